"""Pointwise operations on known arrays, whose elements may be extents."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..graph.bounds import Bounds
from ..graph.elements import Array, DType, is_floating
from ..graph.extents import Extent, Form, counts_down, exact_quotient, terms_of
from .constants import UndecidedError


def rule(name: str, bounds: Bounds) -> Callable[..., Any] | None:
    """The rule of an operator or a function. It raises `UndecidedError` to leave its operation to run time."""
    if name not in _RULES:
        return None
    on_numbers, on_extents = _RULES[name]

    def function(*arrays: Array) -> Any:
        if all(array.dtype != object for array in arrays):
            return on_numbers(*arrays)
        return np.frompyfunc(partial(on_extents, bounds), len(arrays), 1)(*map(_as_integers, arrays))

    return function


def converted(array: Array, dtype: DType) -> Array:
    """What a cast makes of the elements, apart from their type."""
    return array if array.dtype != object or is_floating(dtype) else _as_integers(array)


def _as_integers(array: Array) -> Array:
    def exact(number: Any) -> Extent:
        if isinstance(number, Form):
            return number
        if not isinstance(number, int) and not (abs(number) < 2**53 and number == int(number)):
            raise UndecidedError
        return int(number)

    return np.asarray(np.frompyfunc(exact, 1, 1)(array), object)


def _undecided(*_: Any) -> Any:
    raise UndecidedError


def _less(bounds: Bounds, a: Extent, b: Extent) -> bool:
    if bounds.holds(b - a - 1) or bounds.holds(a - b):
        return bounds.holds(b - a - 1)
    raise UndecidedError


def _equal(bounds: Bounds, a: Extent, b: Extent) -> bool:
    if a == b or bounds.holds(a - b - 1) or bounds.holds(b - a - 1):
        return a == b
    # Exporters test extents for -1.
    for number, extent in ((a, b), (b, a)):
        if isinstance(number, int) and number < 0:
            bounds.doubt(extent)
    raise UndecidedError


def _exact_quotient(_: Bounds, a: Extent, b: Extent) -> Extent:
    if (quotient := exact_quotient(a, b)) is None:
        raise UndecidedError
    return quotient


def _floor_quotient(bounds: Bounds, a: Extent, b: Extent) -> Extent:
    if isinstance(b, int) and b != 0:
        return a // b if b > 0 else -a // -b
    return _exact_quotient(bounds, a, b)


def _truncated_quotient(bounds: Bounds, a: Extent, b: Extent) -> Extent:
    if not isinstance(b, int) or b == 0 or exact_quotient(a, b) is not None:
        return _exact_quotient(bounds, a, b)
    above = _maximum(bounds, a, 0)
    return (above // abs(b) - (above - a) // abs(b)) * (1 if b > 0 else -1)


def _maximum(bounds: Bounds, a: Extent, b: Extent) -> Extent:
    """If it comes to a guess, the dims are taken to be large, except in 512 - n, which pads to a fixed length."""
    difference = a - b
    if isinstance(difference, int):
        return a if difference > 0 else b
    is_huge = any(abs(times) >= 2**31 for _, times in terms_of(difference))
    if is_huge and not (bounds.holds(difference) or bounds.holds(-difference)):
        raise UndecidedError
    is_first = not counts_down(difference) or b == 0
    return bounds.maximum(a, b) if is_first else bounds.maximum(b, a)


_RULES: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "+": (np.add, lambda _, a, b: a + b),
    "-": (np.subtract, lambda _, a, b: a - b),
    "*": (np.multiply, lambda _, a, b: a * b),
    "/": (np.divide, _exact_quotient),
    "==": (np.equal, _equal),
    "!=": (np.not_equal, lambda bounds, a, b: not _equal(bounds, a, b)),
    "<": (np.less, _less),
    ">": (np.greater, lambda bounds, a, b: _less(bounds, b, a)),
    "<=": (np.less_equal, lambda bounds, a, b: not _less(bounds, b, a)),
    ">=": (np.greater_equal, lambda bounds, a, b: not _less(bounds, a, b)),
    "&": (np.logical_and, _undecided),
    "|": (np.logical_or, _undecided),
    "abs": (np.abs, lambda bounds, a: 2 * _maximum(bounds, a, 0) - a),
    "minimum": (np.minimum, lambda bounds, a, b: a + b - _maximum(bounds, a, b)),
    "maximum": (np.maximum, _maximum),
    "floor_divide": (np.floor_divide, _floor_quotient),
    "remainder": (np.remainder, lambda bounds, a, b: a - _floor_quotient(bounds, a, b) * b),
    "ops::truncated_divide": (lambda a, b: (a - np.fmod(a, b)) // b, _truncated_quotient),
    "floor": (np.floor, lambda _, a: a),
    "ceil": (np.ceil, lambda _, a: a),
    "round": (np.round, lambda _, a: a),
    "isnan": (np.isnan, _undecided),
    "isinf": (np.isinf, _undecided),
    "sqrt": (np.sqrt, _undecided),
    "pow": (np.power, _undecided),
}
"""By operator or function: the rule for arrays of numbers, and that for single elements if some are extents."""
