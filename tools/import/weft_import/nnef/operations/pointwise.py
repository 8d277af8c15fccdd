"""Operations on each element."""

import functools

from ...errors import require
from ...graph.elements import BOOL
from ...graph.value import Value
from ...lower.constants import as_literal
from ...lower.pointwise import add, apply, infix, multiply, prefix, setting, subtract, where
from ...lower.views import reshape
from .table import RULES, aligned, rule

_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "and": "&", "or": "|"}
_OPERATORS |= {"lt": "<", "gt": ">", "le": "<=", "ge": ">=", "eq": "==", "ne": "!="}
_FUNCTIONS = {
    **{name: name for name in ("exp", "log", "sin", "cos", "tanh", "abs", "floor", "ceil", "sqrt", "rsqrt", "pow")},
    **{name: name for name in ("tan", "sinh", "cosh", "asin", "acos", "atan", "asinh", "acosh", "atanh", "log2")},
    **{"relu": "relu", "sigmoid": "sigmoid", "min": "minimum", "max": "maximum", "sign": "sign"},
    **{"round": "ops::round_half_away", "softplus": "nn::softplus"},
    **{"elu": "nn::elu", "leaky_relu": "nn::leaky_relu", "selu": "ops::selu", "prelu": "ops::parametric_relu"},
    "sqr": "square",
}


def _operator(sign: str, x: Value, y: Value) -> Value:
    x, y = aligned(x, y)
    return infix(x, sign, y)


def _function(name: str, *operands: Value, **settings: float) -> Value:
    return apply(name, *aligned(*operands), settings=list(settings.values()))


RULES.update({name: functools.partial(_operator, sign) for name, sign in _OPERATORS.items()})
RULES.update({name: functools.partial(_function, function) for name, function in _FUNCTIONS.items()})
RULES["copy"] = lambda x: x
RULES["neg"] = lambda x: prefix("-", x)
RULES["rcp"] = lambda x: infix(1, "/", x)
RULES["rsqr"] = lambda x: infix(1, "/", apply("square", x))
# NNEF defines it as this approximation.
RULES["gelu"] = lambda x: multiply(x, apply("sigmoid", multiply(1.702, x)))
# nn::silu has the limit 0 at minus infinity, where this formula is NaN.
RULES["silu"] = lambda x: multiply(x, apply("sigmoid", x))
RULES["select"] = lambda *operands: where(*aligned(*operands))


@rule("not")
def _not(x: Value) -> Value:
    require(x.dtype == BOOL, "it needs logical elements")
    return prefix("!", x)


@rule("clamp")
def _clamp(x: Value, low: Value, high: Value) -> Value:
    # Not `clip`: where the bounds cross, the lower one wins.
    x, low, high = aligned(x, low, high)
    return apply("maximum", apply("minimum", x, high), low)


@rule("add_n")
def _add_n(terms: list[Value]) -> Value:
    require(terms, "it has no tensor to add")
    return functools.reduce(add, aligned(*terms))


@rule("batch_normalization")
def _batch_normalization(*operands: Value, epsilon: float) -> Value:
    x, mean, variance, offset, scale = operands
    if x.rank >= 2 and all(each.shape in ((), (1, x.shape[1])) for each in operands[1:]):
        scale, *others = (reshape(each, each.shape[1:]) for each in (scale, offset, mean, variance))
        arguments = (x, as_literal(scale) or scale, *others, setting(epsilon, x.dtype))
        return x.graph.call("ops::batch_norm", *arguments, dtype=x.dtype, shape=x.shape)
    x, mean, variance, offset, scale = aligned(*operands)
    factor = multiply(scale, apply("rsqrt", add(variance, epsilon)))
    return add(multiply(subtract(x, mean), factor), offset)
