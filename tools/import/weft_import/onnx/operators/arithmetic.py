"""Arithmetic, comparisons, logic and casts."""

from functools import reduce

import numpy as np

from ...errors import require
from ...graph.elements import BOOL, is_floating
from ...graph.value import Value
from ...lower.checks import floating, numeric
from ...lower.constants import full
from ...lower.narrow import rounded, wrapped
from ...lower.pointwise import add, apply, as_floating, cast, infix, prefix, where
from ..node import Node, lowers
from ..tensors import element_type

_ARITHMETIC = {"Add": "+", "Sub": "-", "Mul": "*"}
_LOGIC = {"And": "&", "Or": "|", "Xor": "!="}
_COMPARISONS = {"Equal": "==", "Greater": ">", "GreaterOrEqual": ">=", "Less": "<", "LessOrEqual": "<="}


@lowers(*_ARITHMETIC)
def _arithmetic(node: Node) -> Value:
    return wrapped(infix(node[0], _ARITHMETIC[node.kind], node[1]))


@lowers(*_LOGIC, *_COMPARISONS)
def _logic(node: Node) -> Value:
    return infix(node[0], (_LOGIC | _COMPARISONS)[node.kind], node[1])


@lowers("Div")
def _divide(node: Node) -> Value:
    numeric(node[0])
    if is_floating(node[0].dtype):
        return infix(node[0], "/", node[1])
    return wrapped(apply("floor_divide" if node[0].dtype.kind == "u" else "ops::truncated_divide", node[0], node[1]))


@lowers("Mod")
def _modulo(node: Node) -> Value:
    numeric(node[0])
    if is_floating(node[0].dtype):
        return apply("ops::truncated_modulo" if node.attribute("fmod") else "ops::floored_modulo", node[0], node[1])
    return apply("ops::truncated_remainder" if node.attribute("fmod") else "remainder", node[0], node[1])


@lowers("Pow")
def _power(node: Node) -> Value:
    x, exponent = node[0], node[1]
    numeric(x)
    if x.known is None and exponent.known is not None and exponent.known.size == 1 and exponent.rank <= x.rank:
        for power, function in ((2, "square"), (3, "ops::cube")):
            if exponent.known.item() == power:
                return wrapped(apply(function, x))
    base = as_floating(x)
    return wrapped(cast(apply("pow", base, cast(exponent, base.dtype)), x.dtype))


@lowers("Neg")
def _negate(node: Node) -> Value:
    return wrapped(prefix("-", node[0]))


@lowers("Not")
def _not(node: Node) -> Value:
    return prefix("!", node[0])


@lowers("Abs")
def _absolute(node: Node) -> Value:
    numeric(node[0])
    return wrapped(apply("abs", node[0]))


@lowers("Sign")
def _sign(node: Node) -> Value:
    numeric(node[0])
    return apply("sign", node[0])


@lowers("Ceil", "Cos", "Erf", "Exp", "Floor", "Log", "Round", "Sigmoid", "Sin", "Sqrt", "Tanh")
def _function(node: Node) -> Value:
    return cast(apply(node.kind.lower(), as_floating(node[0])), node[0].dtype)


@lowers("Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Cosh", "Sinh", "Tan")
def _floating_function(node: Node) -> Value:
    floating(node[0])
    return apply(node.kind.lower(), node[0])


@lowers("Reciprocal")
def _reciprocal(node: Node) -> Value:
    return infix(1, "/", node[0])


@lowers("Max", "Min")
def _extreme(node: Node) -> Value:
    return reduce(lambda a, b: apply("maximum" if node.kind == "Max" else "minimum", a, b), node.all_inputs())


@lowers("Sum", "Mean")
def _total(node: Node) -> Value:
    total = reduce(add, node.all_inputs())
    return total if node.kind == "Sum" or len(node.inputs) == 1 else infix(total, "/", len(node.inputs))


@lowers("Clip")
def _clip(node: Node) -> Value:
    x, low, high = node[0], node.optional(1), node.optional(2)
    numeric(x)
    if node.version < 11:
        floating(x)
        low, high = (
            full(node.graph, node.attribute(end), x.dtype) if end in node.attributes else None for end in ("min", "max")
        )
    if low and high and x.known is None:
        return apply("clip", x, low, high)
    x = apply("maximum", x, low) if low else x
    return apply("minimum", x, high) if high else x


@lowers("IsNaN")
def _is_nan(node: Node) -> Value:
    return apply("isnan", node[0], dtype=BOOL)


@lowers("IsInf")
def _is_infinite(node: Node) -> Value:
    floating(node[0])
    positive, negative = node.attribute("detect_positive"), node.attribute("detect_negative")
    if not positive and not negative:
        return full(node.graph, False, BOOL, node[0].shape)
    if positive and negative:
        return apply("isinf", node[0], dtype=BOOL)
    return infix(node[0], "==", np.inf if positive else -np.inf)


@lowers("Where")
def _where(node: Node) -> Value:
    return where(node[0], node[1], node[2])


@lowers("Cast", "CastLike")
def _cast(node: Node) -> Value:
    dtype = element_type(node.attribute("to")) if node.kind == "Cast" else node[1].dtype
    return node[0] if node[0].dtype == dtype else rounded(wrapped(cast(node[0], dtype)))


@lowers("Identity")
def _identity(node: Node) -> Value:
    return node[0]


@lowers("Dropout")
def _dropout(node: Node) -> list[Value]:
    if node.optional(2) and node.known(2).any():
        drops = node.optional(1) is None or node.known(1).any()
        require(not drops, "it drops at random, which only training needs: export the model for inference")
    return [node[0], full(node.graph, 1, BOOL if node.version >= 10 else node[0].dtype, node[0].shape)]
