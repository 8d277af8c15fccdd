"""Operators that cut, join and pad."""

from typing import cast

from ...errors import require
from ...graph.bounds import Bounds
from ...graph.extents import Extent, counts_down, dims_in, never_negative, substituted
from ...graph.value import Value
from ...lower.checks import checked_axes
from ...lower.padding import Mode, Padding, pad
from ...lower.slices import Span, concat, sliced, split
from ..node import Node, lowers

# Exporters write "to the end" as a number such as 10^9, or as the greatest integer of a type.
_FAR = 10**8 - 1
_ENDLESS = 2**31 - 1


@lowers("Slice")
def _slice(node: Node) -> Value:
    x, starts, ends = node[0], node.extents("starts") or [], node.extents("ends") or []
    axes = checked_axes(node.integers("axes") or range(len(starts)), x.rank)
    steps = node.integers("steps") or [1] * len(starts)
    require(len(starts) == len(ends) == len(axes) == len(steps), "starts, ends, axes and steps differ in length")
    require(0 not in steps, "a step is 0")
    parts = zip(axes, starts, ends, steps, strict=True)
    return sliced(
        x, {axis: _span(node.graph.bounds, x.shape[axis], start, end, step) for axis, start, end, step in parts}
    )


def _span(bounds: Bounds, extent: Extent, start: Extent, end: Extent, step: int) -> Span:
    """Clamps the bounds to the axis, which they probably fit."""
    if extent == 0:
        return Span(0, 0)
    step = max(min(step, 2**32), -(2**32))
    start, end = (_from_front(bounds, bound, extent) for bound in (start, end))
    if step > 0:
        start, end = bounds.maximum(start, 0), bounds.minimum(end, extent)
        # Where the bounds cannot cross, their difference is the shorter formula of the length.
        first, last = bounds.minimum(start, extent), bounds.maximum(end, 0)
        length = last - first if bounds.holds(last - first) else bounds.maximum(end - start, 0)
        return Span(first, first + length, step)
    start, end = bounds.minimum(bounds.maximum(start, 0), extent - 1), bounds.maximum(end, -1)
    last = bounds.minimum(end, extent - 1)
    return Span(start, last if bounds.holds(start - last) else start - bounds.maximum(start - end, 0), step)


def _from_front(bounds: Bounds, bound: Extent, extent: Extent) -> Extent:
    """Where the sign of a form is open, it is taken to be that at small sizes, and the call checks that."""
    if isinstance(bound, int):
        if abs(bound) < _FAR or isinstance(extent, int):
            return bound + extent if bound < 0 else bound
        if abs(bound) < _ENDLESS:
            bounds.assume(abs(bound) - 1 - extent)
        return extent if bound > 0 else -1
    if bound + extent == 0:
        return 0
    at_small_sizes = substituted(bound, dict.fromkeys(dims_in(bound), 2))
    if bounds.holds(-bound) or (counts_down(bound) and not never_negative(at_small_sizes)):
        bounds.assume(-bound - 1)
        return bound + extent
    bounds.assume(bound)
    return bound


@lowers("Split")
def _split(node: Node) -> list[Value]:
    axis, count, lengths = node.axis(), node.output_count, node.extents("split")
    require(node.attribute("num_outputs", count) == count, "num_outputs is not the number of its outputs")
    if not lengths:
        extent = node[0].shape[axis]
        length = (extent + count - 1) // count
        lengths = [length] * count
        if node.version >= 18 and isinstance(extent, int) and isinstance(length, int):
            lengths = [max(min(length, extent - part * length), 0) for part in range(count)]
        elif node.version >= 18:
            lengths[-1] = extent - (count - 1) * length
    require(len(lengths) == count, f"it has {count} outputs for {len(lengths)} parts")
    return split(node[0], axis, lengths)


@lowers("Concat")
def _concat(node: Node) -> Value:
    return concat(node.all_inputs(), node.axis())


@lowers("Pad")
def _pad(node: Node) -> Value:
    x, amounts, given = node[0], node.extents("pads") or [], node.integers("axes")
    axes = checked_axes(range(x.rank) if given is None else given, x.rank)
    require(len(amounts) == 2 * len(axes), f"{len(amounts)} pads do not match {len(axes)} axes")
    paddings: list[Padding] = [(0, 0)] * x.rank
    for axis, before, after in zip(axes, amounts, amounts[len(axes) :], strict=False):
        paddings[axis] = before, after
    mode = cast(Mode, node.choice("mode", "constant", "reflect", "edge", "wrap"))
    value = node.optional(2)
    return pad(x, paddings, mode, value if value and value.shape != (0,) else node.attribute("value", 0))
