"""Operators that rearrange a tensor."""

import math

from ...errors import require
from ...graph.extents import Extent, Form, exact_quotient, product
from ...graph.spelling import show, spell
from ...graph.value import Value
from ...lower.checks import broadcast_shapes, checked_axes, same_extent
from ...lower.views import broadcast, permute, reshape, squeeze, tile, unsqueeze
from ..node import Node, lowers


@lowers("Reshape")
def _reshape(node: Node) -> Value:
    x, shape = node[0], node.extents("shape") or []
    complaint = f"cannot reshape {show(x.shape)} into {show(shape)}"
    if not node.attribute("allowzero"):
        require(0 not in shape[x.rank :], complaint)
        _rule_out_zeros(x, shape)
        shape = [x.shape[axis] if extent == 0 else extent for axis, extent in enumerate(shape)]
    if -1 in shape:
        size, others = product(x.shape), product(extent for extent in shape if extent != -1)
        require(shape.count(-1) == 1 and others != 0, complaint)
        inferred = size // others if isinstance(others, int) and others > 0 else exact_quotient(size, others)
        require(inferred is not None, f"{complaint}: fix the named axes with --dim")
        shape[shape.index(-1)] = inferred or 0
    return reshape(x, shape)


def _rule_out_zeros(x: Value, shape: list[Extent]) -> None:
    """A form that is 0 in some call would copy an extent of `x`. Refuses the calls where that gives another shape."""
    for axis, (old, new) in enumerate(zip(x.shape, shape, strict=False)):
        others = [*shape[:axis], *shape[axis + 1 :]]
        source_fails = all(isinstance(each, int) and each > 0 for each in others)
        if isinstance(new, Form) and exact_quotient(old, new) is None and not source_fails:
            # If 0 is what it would copy, both readings agree.
            times = exact_quotient(new, old) or new
            x.graph.bounds.assume(new - 1 if isinstance(old, int) else (times - 1) * old)


@lowers("Flatten")
def _flatten(node: Node) -> Value:
    x, axis = node[0], node.attribute("axis")
    require(-x.rank <= axis <= x.rank, f"there is no axis {axis} in a tensor of rank {x.rank}")
    return reshape(x, (product(x.shape[:axis]), product(x.shape[axis:])))


@lowers("Squeeze")
def _squeeze(node: Node) -> Value:
    x = node[0]
    for extent in () if node.integers("axes") else x.shape:
        is_decided = isinstance(extent, int) or node.graph.bounds.holds(extent - 2) or _has_common_factor(extent)
        require(is_decided, f"the rank of its result depends on whether {spell(extent)} is 1: fix that with --dim")
    axes = checked_axes(node.integers("axes") or [axis for axis, n in enumerate(x.shape) if n == 1], x.rank)
    for axis in axes:
        same_extent(x.shape[axis], 1, f"axis {axis} of {show(x.shape)} is not 1")
    return squeeze(x, axes)


def _has_common_factor(extent: Form) -> bool:
    return math.gcd(*(times for _, times in extent.terms)) > 1


@lowers("Unsqueeze")
def _unsqueeze(node: Node) -> Value:
    x, axes = node[0], node.integers("axes") or []
    return unsqueeze(x, checked_axes(axes, x.rank + len(axes)))


@lowers("Transpose")
def _transpose(node: Node) -> Value:
    return permute(node[0], node.attribute("perm") or range(node[0].rank)[::-1])


@lowers("Expand")
def _expand(node: Node) -> Value:
    return broadcast(node[0], broadcast_shapes(node[0].shape, node.extents("shape") or ()))


@lowers("Tile")
def _tile(node: Node) -> Value:
    return tile(node[0], node.extents("repeats") or ())


@lowers("DepthToSpace", "SpaceToDepth")
def _blocks(node: Node) -> Value:
    x, size = node[0], node.attribute("blocksize")
    require(x.rank == 4 and size >= 1, "it needs an input of rank 4, and blocks of at least 1")
    batch, channels, rows, columns = x.shape
    depth_first = node.choice("mode", "DCR", "CRD") == "DCR"
    if node.kind == "SpaceToDepth":
        blocks = reshape(x, (batch, channels, rows // size, size, columns // size, size))
        moved = permute(blocks, (0, 3, 5, 1, 2, 4) if depth_first else (0, 1, 3, 5, 2, 4))
        return reshape(moved, (batch, channels * size * size, rows // size, columns // size))
    depth = channels // (size * size)
    blocks = reshape(x, (batch, *((size, size, depth) if depth_first else (depth, size, size)), rows, columns))
    moved = permute(blocks, (0, 3, 4, 1, 5, 2) if depth_first else (0, 1, 4, 2, 5, 3))
    return reshape(moved, (batch, depth, rows * size, columns * size))
