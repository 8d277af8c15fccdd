"""Operators that pick elements."""

import numpy as np

from ...errors import require
from ...graph.elements import INT64
from ...graph.extents import Extent, Form, product
from ...graph.value import Value
from ...lower.checks import integer_indices, same_shape
from ...lower.constants import as_literal, constant, full
from ...lower.pointwise import add, apply, cast, iota, multiply
from ...lower.slices import Span, sliced, take, take_along
from ...lower.views import reshape, with_rank
from ..node import Node, lowers


def from_front(indices: Value, extent: Extent) -> Value:
    """Indices into an axis, of which the negative ones counted from its end."""
    integer_indices(indices)
    known = indices.known
    if known is not None and known.dtype != object:
        fits = isinstance(extent, Form) or ((-extent <= known) & (known < extent)).all()
        require(fits, "an index lies outside its axis")
        if (known >= 0).all():
            return indices
        if isinstance(extent, int):
            return constant(indices.graph, np.where(known < 0, known.astype(INT64) + extent, known))
    indices.graph.index_bounds.setdefault(indices, set()).add(extent)
    return apply("ops::from_front", cast(indices, INT64), extent)


@lowers("Gather")
def _gather(node: Node) -> Value:
    x, indices, axis = node[0], node[1], node.axis()
    if indices.rank == 0 and indices.known is not None:
        (index,) = node.extents("indices") or []
        if node.graph.bounds.holds(index):
            return sliced(x, {axis: index})
        if node.graph.bounds.holds(-index - 1):
            return sliced(x, {axis: index + x.shape[axis]})
    return take(x, axis, from_front(indices, x.shape[axis]))


@lowers("GatherElements")
def _gather_elements(node: Node) -> Value:
    x, indices, axis = node[0], node[1], node.axis()
    require(indices.rank == x.rank, f"the indices have rank {indices.rank}, not {x.rank}")
    reached = sliced(x, {other: Span(0, extent) for other, extent in enumerate(indices.shape) if other != axis})
    return take_along(reached, axis, from_front(indices, x.shape[axis]))


@lowers("GatherND")
def _gather_nd(node: Node) -> Value:
    x, indices, shared = node[0], node[1], node.attribute("batch_dims", 0)
    require(0 <= shared < min(x.rank, indices.rank), "batch_dims must be below both ranks")
    depth = indices.shape[-1]
    require(isinstance(depth, int) and 1 <= depth <= x.rank - shared, "the last axis of the indices does not fit")
    assert isinstance(depth, int)
    same_shape(indices.shape[:shared], x.shape[:shared], "the batch of the indices")
    row = None
    if shared:
        row = with_rank(reshape(iota(x, product(x.shape[:shared])), x.shape[:shared]), indices.rank - 1, 0)
    for axis in range(shared, shared + depth):
        extent = x.shape[axis]
        index = cast(from_front(sliced(indices, {indices.rank - 1: axis - shared}), extent), INT64)
        if row is None:
            row = index
        elif row.known is not None and index.known is not None and isinstance(product(x.shape[: axis + 1]), int):
            row = add(multiply(row, extent), index)
        else:
            row = apply("ops::flat_index", row, product(x.shape[:axis]), index, extent)
    assert row
    return take(reshape(x, (product(x.shape[: shared + depth]), *x.shape[shared + depth :])), 0, row)


@lowers("Trilu")
def _triangle(node: Node) -> Value:
    x = node[0]
    require(x.rank >= 2, "it needs at least two axes")
    offset = cast(reshape(node.optional(1) or full(node.graph, 0, INT64), ()), INT64)
    function = "ops::upper_triangle" if node.attribute("upper") else "ops::lower_triangle"
    return node.graph.call(function, x, as_literal(offset) or offset, dtype=x.dtype, shape=x.shape)
