"""The same elements at other indices. Tensors of over six axes pass through these with some axes merged."""

from collections.abc import Callable, Hashable, Sequence
from itertools import groupby

import numpy as np

from ..errors import require
from ..graph.builder import call_code
from ..graph.extents import Extent, Shape, product
from ..graph.spelling import check_length, show, spell_all
from ..graph.value import Value, held_shape
from ..limits import PORT_RANK
from .checks import broadcast_shapes, checked_axes, same_extent, same_shape
from .constants import folded


def with_extent(shape: Shape, axis: int, *extents: Extent) -> Shape:
    """The shape with one axis replaced by any number of others."""
    return (*shape[:axis], *extents, *shape[axis + 1 :])


def reshape(x: Value, shape: Sequence[Extent]) -> Value:
    """The same elements in row-major order."""
    if x.shape == tuple(shape):
        return x
    same_extent(product(x.shape), product(shape), f"cannot reshape {show(x.shape)} into {show(shape)}")
    check_length(product(shape))
    result = x.graph.expression(call_code(f"reshape<{spell_all(held_shape(shape))}>", x), x.dtype, shape)
    return folded(result, [x], lambda array: array)


def with_rank(x: Value, rank: int, first_axis: int) -> Value:
    """`x` among axes of extent 1, so that it has `rank` axes and its own start at `first_axis`."""
    require(0 <= first_axis <= rank - x.rank, f"{show(x.shape)} does not fit rank {rank} from axis {first_axis} on")
    return reshape(x, [*[1] * first_axis, *x.shape, *[1] * (rank - first_axis - x.rank)])


def squeeze(x: Value, axes: Sequence[int]) -> Value:
    """`x` without some axes of extent 1, which count from the front."""
    return reshape(x, [extent for axis, extent in enumerate(x.shape) if axis not in axes])


def unsqueeze(x: Value, axes: Sequence[int]) -> Value:
    """`x` with new axes of extent 1, which count from the front of the result."""
    shape = list(x.shape)
    for axis in sorted(axes):
        shape.insert(axis, 1)
    return reshape(x, shape)


def merged(shape: Sequence[Extent], kinds: Sequence[Hashable]) -> list[Extent]:
    """The shape with each run of neighbouring axes of one kind as a single axis."""
    return [product(shape[axis] for axis in run) for _, run in groupby(range(len(shape)), kinds.__getitem__)]


def around(x: Value, axis: int) -> Value:
    """`x` with three axes: all before one axis, that axis, and all after it."""
    return reshape(x, (product(x.shape[:axis]), x.shape[axis], product(x.shape[axis + 1 :])))


def along(x: Value, axis: int, operation: Callable[[Value, int], Value], extra_axes: int = 0) -> Value:
    """`operation(x, axis)`, which changes only that axis and may need `extra_axes` more, for `x` of any rank."""
    if x.rank + extra_axes <= PORT_RANK:
        return operation(x, axis)
    result = operation(around(x, axis), 1)
    return reshape(result, with_extent(x.shape, axis, *result.shape[1:-1]))


def permute(x: Value, order: Sequence[int]) -> Value:
    """Axis `j` of the result is axis `order[j]` of `x`."""
    axes = checked_axes(order, x.rank)
    require(len(axes) == x.rank, f"{axes} is no permutation of {x.rank} axes")
    if axes == sorted(axes):
        return x
    if x.rank > PORT_RANK:
        return _permute_in_steps(x, axes)
    function = "transpose" if x.rank == 2 else f"permute<{spell_all(axes)}>"
    result = x.graph.call(function, x, dtype=x.dtype, shape=[x.shape[axis] for axis in axes])
    return folded(result, [x], lambda array: array.transpose(axes))


def _permute_in_steps(x: Value, axes: list[int]) -> Value:
    """Brings one run of axes at a time to its place."""
    shape, current = x.shape, list(range(x.rank))
    for place in range(x.rank):
        start = end = current.index(axes[place])
        while end < len(axes) and current[end] == axes[place + end - start]:
            end += 1
        if start != place:
            blocks = [current[:place], current[place:start], current[start:end], current[end:]]
            x = permute(reshape(x, [product(shape[axis] for axis in block) for block in blocks]), (0, 2, 1, 3))
            current = blocks[0] + blocks[2] + blocks[1] + blocks[3]
    return reshape(x, [shape[axis] for axis in axes])


def move_axis(x: Value, source: int, target: int) -> Value:
    """`x` with one axis in another position."""
    order = [axis for axis in range(x.rank) if axis != source]
    return permute(x, [*order[:target], source, *order[target:]])


def broadcast(x: Value, shape: Sequence[Extent]) -> Value:
    """Repeats `x` to fill a shape, by NumPy's rule."""
    same_shape(broadcast_shapes(x.shape, shape), shape, "the broadcast")
    if product(x.shape) == product(shape) != 0:
        return reshape(x, shape)
    if len(shape) > PORT_RANK:
        x = with_rank(x, len(shape), len(shape) - x.rank)
        for axis, extent in enumerate(shape):
            if extent != x.shape[axis]:
                rows = around(x, axis)
                x = reshape(broadcast(rows, with_extent(rows.shape, 1, extent)), with_extent(x.shape, axis, extent))
        return x
    result = x.graph.call(f"broadcast<{spell_all(shape)}>", x, dtype=x.dtype, shape=shape)
    return folded(result, [x], lambda array: np.broadcast_to(array, np.array(shape).tolist()))


def flip(x: Value, axis: int) -> Value:
    """Reverses the order of the elements along an axis."""
    return along(x, axis, lambda y, a: y.graph.call(f"flip<{a}>", y, dtype=y.dtype, shape=y.shape))


def tile(x: Value, repeats: Sequence[Extent]) -> Value:
    """Whole copies of `x`, side by side along each axis."""
    require(len(repeats) == x.rank, f"{len(repeats)} repeats do not match rank {x.rank}")
    for axis, times in enumerate(repeats):
        extent = x.shape[axis]
        if times != 1 and extent == 1:
            x = broadcast(x, with_extent(x.shape, axis, times))
        elif times != 1:
            copies = broadcast(
                reshape(x, with_extent(x.shape, axis, 1, extent)), with_extent(x.shape, axis, times, extent)
            )
            x = reshape(copies, with_extent(x.shape, axis, times * extent))
    return x
