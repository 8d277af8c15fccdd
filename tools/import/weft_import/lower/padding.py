"""Elements around a tensor."""

from collections.abc import Sequence
from typing import Literal

from ..errors import require
from ..graph.extents import Extent, never_negative
from ..graph.spelling import spell_all
from ..graph.value import Value
from .checks import same_type
from .constants import as_literal, full
from .slices import Span, sliced
from .views import along, broadcast, reshape, with_extent

Mode = Literal["constant", "edge", "reflect", "symmetric", "wrap"]
"""As in `numpy.pad`."""

Padding = tuple[Extent, Extent]
"""Before and after one axis."""


def pad(x: Value, paddings: Sequence[Padding], mode: Mode = "constant", value: Value | float = 0) -> Value:
    """Pads the last axes, one for each of `paddings`. A negative amount cuts, which happens first."""
    fill = reshape(value, ()) if isinstance(value, Value) else full(x.graph, value, x.dtype)
    same_type(x, fill)
    axes = list(enumerate(paddings, x.rank - len(paddings)))
    cuts = {axis: [_cut(x, amount) for amount in padding] for axis, padding in axes}
    if mode == "constant" and any(never_negative(sum(cut) - x.shape[axis] - 1) for axis, cut in cuts.items()):
        kept = x.shape[: x.rank - len(paddings)]
        return broadcast(fill, [*kept, *(x.shape[axis] + sum(padding) for axis, padding in axes)])
    x = sliced(x, {axis: Span(front, x.shape[axis] - back) for axis, (front, back) in cuts.items()})
    for axis, (before, after) in axes:
        x = _pad_axis(x, axis, (before + cuts[axis][0], after + cuts[axis][1]), mode, fill)
    return x


def _cut(x: Value, amount: Extent) -> Extent:
    # A formula such as 512 - n is the usual way to pad to a fixed length, so it probably cuts nothing.
    return x.graph.bounds.maximum(0, -amount)


def _pad_axis(x: Value, axis: int, padding: Padding, mode: Mode, fill: Value) -> Value:
    if padding == (0, 0):
        return x
    require(mode == "constant" or x.shape[axis] != 0, "an empty axis has no element to pad with")

    def padded(y: Value, a: int) -> Value:
        function = f"{'pad' if mode == 'constant' else f'ops::pad_{mode}'}<{spell_all([a, *padding])}>"
        text = as_literal(fill)
        extra = [] if mode != "constant" or text in ("0", "0.0", "0.0f") else [text or fill]
        return y.graph.call(
            function, y, *extra, dtype=y.dtype, shape=with_extent(y.shape, a, y.shape[a] + sum(padding))
        )

    return along(x, axis, padded)


def spread(x: Value, axis: int, stride: int) -> Value:
    """`x` with `stride - 1` zeros between neighbours along an axis."""
    if stride == 1:
        return x
    extent = x.shape[axis]
    columns = reshape(x, with_extent(x.shape, axis, extent, 1))
    filled = _pad_axis(columns, axis + 1, (0, stride - 1), "constant", full(x.graph, 0, x.dtype))
    joined = reshape(filled, with_extent(x.shape, axis, extent * stride))
    return sliced(joined, {axis: Span(0, (extent - 1) * stride + 1)})
