"""Values that are known at import, and the folding of arithmetic on them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..errors import ModelError
from ..graph.builder import Graph, call_code
from ..graph.elements import DOUBLE, FLOAT, INT32, INT64, Array, DType, cpp_type, is_floating, literal
from ..graph.extents import Extent, Form, FormTooLongError, product
from ..graph.spelling import check_length, spell
from ..graph.value import Role, Value, held_shape

# Shapes, axes and scales are small. Anything larger is data, which keeps its name and is weft's to compute.
_MOST_INTEGERS = 1024
_MOST_FLOATS = 8
# In any other type an extent would wrap around or be rounded.
_TYPES_OF_EXTENTS = (INT32, INT64, FLOAT, DOUBLE)


class UndecidedError(ArithmeticError):
    """The result depends on the values of dims in a way that no extent expresses."""


def full(graph: Graph, number: Any, dtype: DType, shape: Sequence[Extent] = ()) -> Value:
    """A tensor that has one number, or one extent, everywhere."""
    if isinstance(number, Form):
        check_length(number)
    text = spell(number) if isinstance(number, Form) else literal(number, dtype)
    arguments = ", ".join([cpp_type(dtype), *map(spell, held_shape(shape))])
    is_zero = text in ("0", "0.0", "0.0f", "false")
    code = call_code(f"zeros<{arguments}>", graph.anchor)
    value = graph.expression(code if is_zero else ("full_like(", *code, f", {text})"), dtype, shape)
    if _is_small(value):
        value.known = np.full(_static(value), number, object if isinstance(number, Form) else dtype)
    return value


def constant(graph: Graph, array: Array, dtype: DType | None = None) -> Value:
    """A tensor of these elements: in the code if that is short, and else a weight. Objects are extents."""
    dtype = dtype or (INT64 if array.dtype == object else array.dtype)
    if array.dtype == object and any(isinstance(each, Form) for each in array.flat):
        if array.size == 1:
            return full(graph, array.item(), dtype, array.shape)
        pieces = call_code("concat<0>", *(full(graph, each, dtype, (1,)) for each in array.flat))
        code = pieces if array.ndim == 1 else (f"reshape<{str(list(array.shape))[1:-1]}>(", *pieces, ")")
        value = graph.expression(code, dtype, array.shape)
        value.known = array
        return value
    array = array.astype(dtype, copy=False)
    if array.size == 0 or array.tobytes() == array.flat[0].tobytes() * array.size:
        value = full(graph, array.flat[0] if array.size else 0, dtype, array.shape)
        value.known = array
        return value
    return graph.weight(None, array)


def as_literal(value: Value) -> str | None:
    """C++ that can stand for a tensor of one element beside another tensor, unless it is a weight."""
    if value.known is None or value.known.size != 1 or value.role is Role.WEIGHT:
        return None
    number = value.known.flat[0]
    if isinstance(number, Form):
        return f"({spell(number)})" if " " in spell(number) else spell(number)
    return literal(number, value.dtype)


def folded(result: Value, operands: Sequence[Value], function: Callable[..., Any] | None) -> Value:
    """`result`, or a constant in its place if `function` can work it out from small known operands."""
    if function is None or not _is_small(result) or not all(x.known is not None and _is_small(x) for x in operands):
        return result
    try:
        with np.errstate(all="ignore"):
            array = np.asarray(function(*(x.known for x in operands)))
        if result.dtype not in _TYPES_OF_EXTENTS and any(isinstance(each, Form) for each in array.flat):
            return result
        return constant(result.graph, array.reshape(_static(result)), result.dtype)
    except (ArithmeticError, FormTooLongError, TypeError):
        return result
    except IndexError as error:
        raise ModelError(str(error)) from error


def _static(value: Value) -> list[int]:
    return [extent for extent in value.shape if isinstance(extent, int)]


def _is_small(value: Value) -> bool:
    size = product(value.shape)
    return isinstance(size, int) and size <= (_MOST_FLOATS if is_floating(value.dtype) else _MOST_INTEGERS)
