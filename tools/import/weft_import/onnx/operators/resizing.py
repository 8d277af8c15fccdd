"""Resize and Upsample, by the nearest element or linearly, one axis at a time.

Which element is the nearest depends on how a scale such as 0.2 is rounded. So positions are computed as ONNX Runtime
does it, in `float` and in the same order.
"""

import math
from fractions import Fraction

import numpy as np

from ...errors import require
from ...graph.elements import BOOL, DOUBLE, FLOAT, INT64, DType
from ...graph.extents import Extent, Form
from ...graph.spelling import spell
from ...graph.value import Value
from ...lower.checks import checked_axes, floating
from ...lower.constants import full
from ...lower.pointwise import add, apply, cast, infix, iota, multiply, subtract, where
from ...lower.slices import take
from ...lower.views import with_rank
from ..node import Node, lowers

_COORDINATES = ("asymmetric", "half_pixel", "pytorch_half_pixel", "align_corners")
_ROUNDINGS = {
    "floor": "floor",
    "ceil": "ceil",
    "round_prefer_floor": "ops::round_half_down",
    "round_prefer_ceil": "ops::round_half_up",
}

_Targets = dict[int, tuple[Extent, float | None]]
"""For each axis, its new extent, and the scale if that was given."""


@lowers("Resize", "Upsample")
def _resize(node: Node) -> Value:
    x, is_linear = node[0], node.choice("mode", "nearest", "linear") == "linear"
    require(not node.attribute("antialias"), "antialias is not supported")
    node.choice("keep_aspect_ratio_policy", "stretch")
    targets = _targets(node)
    keeps_shape = _keeps_shape(x, targets)
    if keeps_shape.known is not None and keeps_shape.known:
        return x
    for axis, (extent, scale) in targets.items():
        old = x.shape[axis]
        if extent == old and scale in (None, 1):
            continue
        steps = cast(iota(x, extent), DOUBLE if is_linear and x.dtype == DOUBLE else FLOAT)
        places = _places(node, steps, old, scale)
        places = places if keeps_shape.known is not None else where(keeps_shape, steps, places)
        places = apply("clip", places if is_linear else apply(_rounding(node, scale), places), 0, old - 1)
        low = _checked(cast(places, INT64), old, scale)
        if not is_linear:
            x = take(x, axis, low)
            continue
        floating(x)
        below, above = take(x, axis, low), take(x, axis, apply("minimum", add(low, 1), old - 1))
        share = with_rank(cast(subtract(places, apply("floor", places)), x.dtype), x.rank - axis, 0)
        x = apply("ops::interpolate", below, above, share)
    return x


def _targets(node: Node) -> _Targets:
    x, sizes, index = node[0], node.extents("sizes"), 2 if node.version >= 11 else 1
    axes = checked_axes(node.attribute("axes") or range(x.rank), x.rank)
    if sizes:
        require(len(sizes) == len(axes), f"{len(sizes)} sizes do not match {len(axes)} axes")
        return {axis: (size, None) for axis, size in zip(axes, sizes, strict=True)}
    scales = node.attribute("scales") or node.known(index).ravel().tolist()
    require(len(scales) == len(axes), f"{len(scales)} scales do not match {len(axes)} axes")
    require(
        all(isinstance(each, float) and 0 < each < 2**32 for each in scales), "a scale must be above 0, and below 2^32"
    )
    return {axis: (_scaled(x.shape[axis], scale), scale) for axis, scale in zip(axes, scales, strict=True)}


def _scaled(extent: Extent, scale: float) -> Extent:
    if isinstance(extent, int):
        return math.floor(np.float32(scale) * np.float32(extent))
    ratio = _ratio(scale)
    return extent * ratio.numerator // ratio.denominator


def _ratio(scale: float) -> Fraction:
    """A simple fraction that `float` rounds to the scale."""
    ratios = (Fraction(scale).limit_denominator(10**digits) for digits in range(1, 8))
    return next((ratio for ratio in ratios if np.float32(ratio) == np.float32(scale)), Fraction(scale))


def _checked(indices: Value, old: Extent, scale: float | None) -> Value:
    """Bad indices at the rare sizes where a product in `float` gives another extent than the fraction, as 1.3 * 90."""
    if scale is None or not isinstance(old, Form) or _ratio(scale) == scale:
        return indices
    ratio, sizes = _ratio(scale), np.arange(2**16)
    differing = sizes[np.floor(sizes.astype(FLOAT) * np.float32(scale)) != sizes * ratio.numerator // ratio.denominator]
    if differing.size:
        indices.graph.notes.append(
            f"a call reports a bad index at sizes such as {spell(old)} = {differing[0]}, where the scale "
            f"{np.float32(scale)!s} gives another extent in float than {ratio} does. Import those with --dim"
        )
    wanted = cast(multiply(full(indices.graph, old, FLOAT), scale), INT64)
    return where(infix(wanted, "==", indices.shape[0]), indices, -1)


def _keeps_shape(x: Value, targets: _Targets) -> Value:
    """Whether scales just above 1 add no element. ONNX Runtime and PyTorch then copy the input."""
    if not all(scale is not None and 1 <= scale < 2 for _, scale in targets.values()):
        return full(x.graph, False, BOOL)
    return infix(full(x.graph, sum(new - x.shape[axis] for axis, (new, _) in targets.items()), INT64), "==", 0)


def _places(node: Node, steps: Value, old: Extent, scale: float | None) -> Value:
    """Where each new element lies among the old ones."""
    mode, new = node.choice("coordinate_transformation_mode", *_COORDINATES), steps.shape[0]

    def number(value: Extent | float, dtype: DType = steps.dtype) -> Value:
        return full(node.graph, value, dtype)

    if mode == "align_corners":
        return infix(multiply(steps, old - 1), "/", apply("maximum", number(new - 1), 1))
    factor = infix(number(new), "/", old) if scale is None else number(scale)
    if mode == "asymmetric":
        return infix(steps, "/", factor)
    places = subtract(infix(add(steps, 0.5), "/", factor), 0.5)
    if mode == "half_pixel" or node.graph.bounds.holds(new - 2):
        return places
    return where(infix(number(new, INT64), ">", 1), places, 0)


def _rounding(node: Node, scale: float | None) -> str:
    if node.version < 11 and scale is not None and scale < 1:
        return "ceil"
    return _ROUNDINGS[node.choice("nearest_mode", *_ROUNDINGS)]
