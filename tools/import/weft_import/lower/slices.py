"""Parts of tensors, and tensors that are put together from parts."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import require
from ..graph.extents import Extent, counts_down, product
from ..graph.spelling import check_length, show, spell
from ..graph.value import Binding, Operand, Value
from ..limits import PORT_RANK
from .checks import broadcast_shapes, integer_indices, same_shape, same_type
from .constants import UndecidedError, folded, full
from .views import along, around, broadcast, reshape, with_extent


class Span(NamedTuple):
    """The indices from `begin` up to, but without, `end`. Both count from the front, so a reversal ends at -1."""

    begin: Extent
    end: Extent
    step: int = 1

    @property
    def length(self) -> Extent:
        """The number of indices."""
        distance = self.end - self.begin if self.step > 0 else self.begin - self.end
        count = (distance + abs(self.step) - 1) // abs(self.step)
        return max(count, 0) if isinstance(count, int) else count


def sliced(x: Value, parts: Mapping[int, Span | Extent]) -> Value:
    """A span of each of some axes, or one index, which drops its axis. What depends on a dim is checked by the call."""
    parts = {axis: part for axis, part in parts.items() if part != Span(0, x.shape[axis])}
    if not parts:
        return x
    if x.rank > PORT_RANK:
        *others, last = sorted(parts)
        x = along(x, last, lambda y, a: sliced(y, {a: parts[last]}))
        return sliced(x, {axis: parts[axis] for axis in others})
    every = [parts.get(axis, Span(0, extent)) for axis, extent in enumerate(x.shape)]
    shape = [part.length for part in every if isinstance(part, Span)]
    if 0 in shape:
        return full(x.graph, 0, x.dtype, shape)
    texts = [_index_code(every[axis], x.shape[axis]) for axis in range(max(parts) + 1)]
    result = x.graph.expression((Operand(x, Binding.ATOM), f"({', '.join(texts)})"), x.dtype, shape)
    return folded(result, [x], lambda array: array[tuple(map(_numpy_index, every))])


def _index_code(part: Span | Extent, extent: Extent) -> str:
    ends = (part.begin, part.begin + (part.length - 1) * part.step) if isinstance(part, Span) else (part,)
    for index in ends:
        fits = not isinstance(index, int) or index >= 0
        beyond = index - extent
        require(fits and not (isinstance(beyond, int) and beyond >= 0), f"{show([index])} is outside {show([extent])}")
    if not isinstance(part, Span):
        return _bound_code(part, extent)
    if part == Span(0, extent):
        return "whole"
    is_open = part.end == (extent if part.step > 0 else -1)
    begin, end = (_bound_code(bound, extent) for bound in part[:2])
    if part.step == 1:
        return f"range<{begin}>" if is_open else f"range<{begin}, {end}>"
    return f"range<{begin}, {'to_end' if is_open else end}, {part.step}>"


def _bound_code(bound: Extent, extent: Extent) -> str:
    check_length(bound)
    check_length(extent - bound)
    # weft counts a bound such as 512 - n from the end.
    return spell(bound - extent if counts_down(bound) else bound)


def _numpy_index(part: Span | Extent) -> Any:
    if isinstance(part, Span):
        return slice(part.begin, None if part.end == -1 else part.end, part.step)
    if not isinstance(part, int):
        raise UndecidedError
    return part


def split(x: Value, axis: int, lengths: Sequence[Extent]) -> list[Value]:
    """Consecutive parts of an axis, which they must fill."""
    same_shape([sum(lengths)], [x.shape[axis]], "the sum of the parts")
    require(not any(isinstance(length, int) and length < 0 for length in lengths), "a part has a negative length")
    parts = []
    start: Extent = 0
    for length in lengths:
        parts.append(sliced(x, {axis: Span(start, start + length)}))
        start += length
    return parts


def concat(values: Sequence[Value], axis: int) -> Value:
    """Joins tensors along an axis."""
    first = values[0]
    same_type(*values)
    for x in values:
        same_shape(with_extent(x.shape, axis, 1), with_extent(first.shape, axis, 1), "apart from the axis, an operand")
    if len(values) == 1:
        return first
    shape = with_extent(first.shape, axis, sum(x.shape[axis] for x in values))
    if first.rank > PORT_RANK:
        rows = [reshape(x, (product(x.shape[:axis]), product(x.shape[axis:]))) for x in values]
        return reshape(concat(rows, 1), shape)
    result = first.graph.call(f"concat<{axis}>", *values, dtype=first.dtype, shape=shape)
    return folded(result, values, lambda *arrays: np.concatenate(arrays, axis))


def take(x: Value, axis: int, indices: Value) -> Value:
    """The slices at `indices`, whose axes replace `axis`. An index does not count from the end."""
    integer_indices(indices)
    if indices.known is not None and indices.known.dtype != object:
        require((indices.known >= 0).all(), "an index lies outside its axis")
    shape = with_extent(x.shape, axis, *indices.shape)
    if len(shape) > PORT_RANK or x.rank > PORT_RANK:
        flat = reshape(indices, [product(indices.shape)])
        return reshape(along(x, axis, lambda y, a: take(y, a, flat)), shape)
    result = x.graph.call(f"take<{axis}>", x, indices, dtype=x.dtype, shape=shape)
    return folded(result, [x, indices], lambda array, places: np.take(array, places, axis))


def take_along(x: Value, axis: int, indices: Value) -> Value:
    """One element for each of `indices`, which gives its position along `axis`. The other axes are broadcast."""
    integer_indices(indices)
    require(indices.rank == x.rank, f"the indices have rank {indices.rank}, not {x.rank}")
    shape = broadcast_shapes(with_extent(x.shape, axis, 1), indices.shape)
    if x.rank > PORT_RANK:
        x, indices = broadcast(x, with_extent(shape, axis, x.shape[axis])), broadcast(indices, shape)
        return reshape(take_along(around(x, axis), 1, around(indices, axis)), shape)
    return x.graph.call(f"take_along<{axis}>", x, indices, dtype=x.dtype, shape=shape)
