"""Pooling over the last axes of a tensor, one for each window. What weft's layers lack is done an axis at a time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import require
from ..graph.elements import INT32, UINT8, held_as, is_floating
from ..graph.extents import Extent, product
from ..graph.spelling import spell_all
from ..graph.value import Value
from .checks import floating, numeric, static
from .constants import full
from .padding import pad
from .pointwise import cast, infix, iota
from .reductions import reduce
from .slices import take_along
from .views import along, reshape, with_extent, with_rank
from .windows import Window, options


def max_pool(x: Value, windows: Sequence[Window], ceil_mode: bool = False) -> Value:
    """The maximum of each window, which padding never is. With `ceil_mode` the last may overhang the padding."""
    numeric(x)
    if _suits_a_layer(x, windows):
        return _layer("max", x, windows, ceil_mode)
    for axis, window in _moving(x, windows, ceil_mode):
        x = reduce("max", windows_of(x, axis, window, _least(x)), [axis + 1], keep_dims=False)
    return x


def max_pool_with_indices(x: Value, windows: Sequence[Window], ceil_mode: bool = False) -> tuple[Value, Value]:
    """The maxima, and the row-major position in all of `x` of the first element that has each."""
    numeric(x)
    dtype = x.dtype
    places = reshape(iota(x, product(x.shape)), x.shape)
    # The padding has to lose against 0.
    x = cast(x, INT32) if dtype == UINT8 else x
    for axis, window in reversed(_moving(x, windows, ceil_mode)):
        candidates = windows_of(x, axis, window, _least(x))
        x = reduce("max", candidates, [axis + 1], keep_dims=False)
        winners = reduce("argmax", candidates, [axis + 1])
        places = reshape(take_along(windows_of(places, axis, window, -1), axis + 1, winners), x.shape)
    return cast(x, dtype), places


def sum_pool(x: Value, windows: Sequence[Window]) -> Value:
    """The sum of each window, with zeros for padding."""
    floating(x)
    for axis, window in _moving(x, windows, ceil_mode=False):
        x = reduce("sum", windows_of(x, axis, window, 0), [axis + 1], keep_dims=False)
    return x


def average_pool(x: Value, windows: Sequence[Window], counts_padding: bool, ceil_mode: bool = False) -> Value:
    """The mean of each window. What overhangs the padding never counts."""
    floating(x)
    if _suits_a_layer(x, windows) and all(window.dilation == 1 for window in windows):
        return _layer("avg", x, windows, ceil_mode, *[".count_include_pad = false"] * (not counts_padding))
    first = x.rank - len(windows)
    for axis, window in _moving(x, windows, ceil_mode):
        ones, counted = full(x.graph, 1, x.dtype, [x.shape[axis]]), window
        if counts_padding:
            plain = windows[axis - first]
            ones = full(x.graph, 1, x.dtype, [x.shape[axis] + plain.before + plain.after])
            counted = replace(window, before=0, after=window.after - plain.after)
        total = reduce("sum", windows_of(x, axis, window, 0), [axis + 1], keep_dims=False)
        x = infix(total, "/", with_rank(sum_pool(ones, [counted]), x.rank - axis, 0))
    return x


def windows_of(x: Value, axis: int, window: Window, fill: float) -> Value:
    """`x`, padded with `fill`, with two axes in place of one: the window's positions and its taps."""
    count = window.positions(x.shape[axis])
    padded = pad(x, [(window.before, window.after), *[(0, 0)] * (x.rank - 1 - axis)], value=fill)

    def gathered(y: Value, a: int) -> Value:
        function = f"ops::windows<{spell_all([a, count, window.taps])}>"
        shape = with_extent(y.shape, a, count, window.taps)
        return y.graph.call(function, y, str(window.stride), str(window.dilation), dtype=y.dtype, shape=shape)

    return along(padded, axis, gathered, extra_axes=1)


def _least(x: Value) -> float:
    return -np.inf if is_floating(x.dtype) else int(np.iinfo(held_as(x.dtype)).min)


def _rounded_up(window: Window) -> Window:
    """Rounding the number of positions up is more padding, but never so much that a window starts in it."""
    return replace(window, after=min(static(window.after, "the padding") + window.stride, window.span) - 1)


def _moving(x: Value, windows: Sequence[Window], ceil_mode: bool) -> list[tuple[int, Window]]:
    require(len(windows) <= x.rank, f"{len(windows)} windows do not match an input of rank {x.rank}")
    moving = [(axis, w) for axis, w in enumerate(windows, x.rank - len(windows)) if w != Window(1)]
    return [(axis, _rounded_up(window) if ceil_mode else window) for axis, window in moving]


def _suits_a_layer(x: Value, windows: Sequence[Window]) -> bool:
    if not (
        is_floating(x.dtype) and len(windows) == x.rank - 2 in (1, 2) and all(w.has_plain_padding for w in windows)
    ):
        return False
    return all(static(amount, "the padding") < w.span for w in windows for amount in (w.before, w.after))


def _layer(kind: str, x: Value, windows: Sequence[Window], ceil_mode: bool, *more: str) -> Value:
    taps, before, zeros = [w.taps for w in windows], [w.before for w in windows], [0] * len(windows)
    members: list[tuple[str, Sequence[Extent], Sequence[Extent]]] = [
        ("kernel", taps, zeros),
        ("stride", [w.stride for w in windows], taps),
        ("padding", before, zeros),
        ("padding_after", [w.after for w in windows], before),
        ("dilation", [w.dilation for w in windows], [1] * len(windows)),
    ]
    function = f"nn::{kind}_pool{len(windows)}d<{options('pool', members, *['.ceil_mode = true'] * ceil_mode, *more)}>"
    extents = [(_rounded_up(w) if ceil_mode else w).positions(n) for w, n in zip(windows, x.shape[2:], strict=True)]
    x.graph.bounds.checked += [extent - 1 for extent in extents]
    return x.graph.call(function, x, dtype=x.dtype, shape=(*x.shape[:2], *extents))
