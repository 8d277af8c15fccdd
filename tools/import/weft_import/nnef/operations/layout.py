"""Operations that move elements, and compute nothing."""

import math

from ...errors import require
from ...graph.spelling import show
from ...graph.value import Value
from ...limits import NODES, enforce
from ...lower.slices import Span, concat, sliced, split, take
from ...lower.views import permute, reshape, squeeze, tile, unsqueeze
from .borders import extended
from .table import check_axes, check_length, extents, rule


@rule("reshape")
def _reshape(x: Value, shape: list[int], axis_start: int, axis_count: int) -> Value:
    old = extents(x)
    end = x.rank if axis_count == -1 else axis_start + axis_count
    require(0 <= axis_start <= end <= x.rank, f"its axis_start and axis_count do not fit {show(old)}")
    require(min(shape, default=0) >= -1 and shape.count(-1) <= 1, f"in {shape}, only a single -1 may be negative")
    new = [extent or math.prod(old[axis : axis + 1]) for axis, extent in enumerate(shape, axis_start)]
    if -1 in new:
        whole, rest = math.prod(old[axis_start:end]), -math.prod(new)
        require(rest and whole % rest == 0, f"cannot reshape {show(old[axis_start:end])} into {shape}")
        new[new.index(-1)] = whole // rest
    return reshape(x, [*old[:axis_start], *new, *old[end:]])


@rule("squeeze")
def _squeeze(x: Value, axes: list[int]) -> Value:
    check_axes(axes, x.rank)
    require(all(x.shape[axis] == 1 for axis in axes), f"the axes {axes} of {show(x.shape)} are not all of extent 1")
    return squeeze(x, axes)


@rule("unsqueeze")
def _unsqueeze(x: Value, axes: list[int]) -> Value:
    check_axes(axes, x.rank + len(axes))
    return unsqueeze(x, axes)


@rule("transpose")
def _transpose(x: Value, axes: list[int]) -> Value:
    require(sorted(axes) == list(range(len(axes))), f"the axes {axes} are no permutation")
    check_axes(axes, x.rank)
    return permute(x, [*axes, *range(len(axes), x.rank)])


@rule("concat")
def _concat(values: list[Value], axis: int) -> Value:
    require(values, "it has no tensor to join")
    for x in values:
        check_axes([axis], x.rank)
    return concat(values, axis)


@rule("stack")
def _stack(values: list[Value], axis: int) -> Value:
    return _concat([_unsqueeze(x, [axis]) for x in values], axis)


@rule("split")
def _split(x: Value, axis: int, ratios: list[int]) -> list[Value]:
    check_axes([axis], x.rank)
    require(min(ratios, default=0) > 0, f"the ratios {ratios} must be positive")
    unit, rest = divmod(extents(x)[axis], sum(ratios))
    require(rest == 0, f"the ratios {ratios} do not divide axis {axis} of {show(x.shape)}")
    return split(x, axis, [unit * ratio for ratio in ratios])


@rule("unstack")
def _unstack(x: Value, axis: int) -> list[Value]:
    check_axes([axis], x.rank)
    enforce("results", extents(x)[axis], NODES)
    return [sliced(x, {axis: index}) for index in range(extents(x)[axis])]


@rule("slice")
def _slice(x: Value, axes: list[int], begin: list[int], end: list[int], stride: list[int]) -> Value:
    check_axes(axes, x.rank)
    stride = stride or [1] * len(axes)
    for name, items in (("begin", begin), ("end", end), ("stride", stride)):
        check_length(name, items, len(axes))
    return sliced(
        x, {axis: _span(extents(x)[axis], *rest) for axis, *rest in zip(axes, begin, end, stride, strict=True)}
    )


def _span(extent: int, begin: int, end: int, step: int) -> Span:
    bounds = (begin, extent if (end, step) == (0, 1) else end)
    first, last = (min(max(bound + extent if bound < 0 else bound, -1), extent) for bound in bounds)
    is_valid = 0 <= first <= last if step > 0 else step < 0 and last <= first < extent
    require(is_valid, f"{begin}:{end}:{step} is no range of an axis of {extent}")
    return Span(first, last, step)


@rule("tile")
def _tile(x: Value, repeats: list[int]) -> Value:
    require(min(repeats, default=1) > 0, f"the repeats {repeats} must be positive")
    return tile(x, repeats)


@rule("pad")
def _pad(x: Value, padding: list[tuple[int, int]], border: str, value: float) -> Value:
    check_length("padding", padding, x.rank)
    require(border != "ignore", "it cannot pad with the border 'ignore'")
    return extended(x, padding, border, value)


@rule("gather")
def _gather(x: Value, indices: Value, axis: int) -> Value:
    check_axes([axis], x.rank)
    return take(x, axis, indices)
