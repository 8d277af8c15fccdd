"""Operations on each element, with NumPy's broadcasting. A Python number takes the type of the tensor beside it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..errors import require
from ..graph.builder import Argument, call_code
from ..graph.elements import BOOL, DOUBLE, INT64, DType, cpp_type, held_as, is_floating, literal
from ..graph.extents import Extent, Form, Shape
from ..graph.spelling import spell
from ..graph.value import Binding, Code, Operand, Value
from ..limits import PORT_RANK
from . import folding
from .checks import broadcast_shapes, floating, numeric, same_type
from .constants import as_literal, folded, full
from .views import broadcast

Term = Value | int | float | Form

_BINDINGS = {"+": Binding.SUM, "-": Binding.SUM, "*": Binding.PRODUCT, "/": Binding.PRODUCT}
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


def infix(a: Term, operator: str, b: Term) -> Value:
    """`a operator b`, for `+ - * /`, the comparisons, and `& |` on bool. `/` needs floating point."""
    operands = _values(a, b)
    (floating if operator == "/" else numeric if operator in _BINDINGS else same_type)(*operands)
    require(operator not in "&|" or operands[0].dtype == BOOL, f"it needs bool elements, not {operands[0].dtype}")
    binding = _BINDINGS.get(operator, Binding.LOGIC)
    # Compilers warn of `!a & b`.
    left = Binding.ATOM if operands[0].dtype == BOOL else Binding(max(binding, Binding.SUM))
    right = Binding(binding + 1)

    def code(x: Argument, y: Argument) -> Code:
        return _piece(x, left), f" {operator} ", _piece(y, right)

    dtype = BOOL if operator in _COMPARISONS else operands[0].dtype
    return folded(
        _broadcasting(code, operands, dtype, binding), operands, folding.rule(operator, operands[0].graph.bounds)
    )


def add(a: Term, b: Term) -> Value:
    """`a + b`."""
    return infix(a, "+", b)


def subtract(a: Term, b: Term) -> Value:
    """`a - b`."""
    return infix(a, "-", b)


def multiply(a: Term, b: Term) -> Value:
    """`a * b`."""
    return infix(a, "*", b)


def prefix(operator: str, x: Value) -> Value:
    """`-x`, or `!x` of bool."""
    require((operator == "!") == (x.dtype == BOOL), f"it does not take elements of {x.dtype}")
    result = x.graph.expression((operator, Operand(x, Binding.ATOM)), x.dtype, x.shape, Binding.PREFIX)
    return folded(result, [x], np.logical_not if operator == "!" else np.negative)


def apply(function: str, *terms: Term, settings: Sequence[float] = (), dtype: DType | None = None) -> Value:
    """`function(terms..., settings...)` on terms of one type, which is the result's unless `dtype` is given.

    The first term stays a tensor. Each other may become a literal. Settings are passed as `double`.
    """
    operands = _values(*terms)
    same_type(*operands)
    texts = [setting(each, operands[0].dtype) for each in settings]
    result = _broadcasting(lambda *xs: call_code(function, *xs, *texts), operands, dtype or operands[0].dtype, kept=1)
    return folded(result, operands, folding.rule(function, result.graph.bounds))


def setting(number: float, dtype: DType) -> str:
    """A `double` literal for tensors of `dtype`. Where they round it to `float`, it has the digits of its author."""
    with np.errstate(over="ignore"):
        narrow = np.float32(number)
    return literal(float(str(narrow)) if float(narrow) == number and dtype != DOUBLE else number, DOUBLE)


def where(condition: Value, a: Term, b: Term) -> Value:
    """`a` where the condition holds, and `b` elsewhere. One of the two is a tensor."""
    require(condition.dtype == BOOL, f"the condition is {condition.dtype}, not bool")
    operands = [condition, *_values(a, b)]
    same_type(*operands[1:])
    # Between two literals, weft would choose the type.
    kept = 2 if as_literal(operands[2]) else 1
    result = _broadcasting(lambda *xs: call_code("where", *xs), operands, operands[1].dtype, kept=kept)
    return folded(result, operands, np.where)


def cast(x: Value, dtype: DType) -> Value:
    """Converts each element to the type that holds `dtype`. It neither rounds nor wraps to a narrower one."""
    if x.dtype == dtype:
        return x
    if held_as(x.dtype) == held_as(dtype):
        return folded(x.graph.expression((Operand(x, Binding.ATOM),), dtype, x.shape), [x], np.asarray)
    result = x.graph.expression(call_code(f"cast<{cpp_type(dtype)}>", x), dtype, x.shape)
    return folded(result, [x], lambda array: folding.converted(array, dtype))


def as_floating(x: Value) -> Value:
    """`x`, as `double` if it has integers."""
    return x if is_floating(x.dtype) else cast(x, DOUBLE)


def iota(like: Value, extent: Extent) -> Value:
    """The integers below `extent`, in the graph of `like`."""
    return like.graph.call(f"iota<{spell(extent)}>", like.graph.anchor, dtype=INT64, shape=[extent])


def _values(*terms: Term) -> list[Value]:
    tensor = next(term for term in terms if isinstance(term, Value))
    return [term if isinstance(term, Value) else full(tensor.graph, term, tensor.dtype) for term in terms]


def _piece(argument: Argument, needs: Binding) -> str | Operand:
    return argument if isinstance(argument, str) else Operand(argument, needs)


def _broadcasting(
    code: Callable[..., Code], operands: list[Value], dtype: DType, binding: Binding = Binding.ATOM, kept: int = 0
) -> Value:
    """The value of `code`. Operands after the first `kept` become literals where the others give the same shape."""
    shape: Shape = broadcast_shapes(*(x.shape for x in operands))
    tensors = [i for i, x in enumerate(operands) if i < kept or as_literal(x) is None]
    if not any(operands[i].rank == len(shape) for i in tensors):
        tensors.append(next(i for i, x in enumerate(operands) if x.rank == len(shape)))
    arguments: list[Any] = [x if i in tensors else as_literal(x) for i, x in enumerate(operands)]
    if len(shape) > PORT_RANK:
        arguments = [x if isinstance(x, str) else broadcast(x, shape) for x in arguments]
    return operands[0].graph.expression(code(*arguments), dtype, shape, binding)
