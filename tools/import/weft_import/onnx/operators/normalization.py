"""Normalisations."""

from collections.abc import Sequence

from ...errors import require
from ...graph.extents import Shape, product
from ...graph.spelling import spell_all
from ...graph.value import Value
from ...limits import PORT_RANK
from ...lower.checks import checked_axes, floating, same_shape
from ...lower.pointwise import add, apply, cast, infix, multiply, setting, subtract
from ...lower.reductions import reduce
from ...lower.views import reshape, with_rank
from ..node import Node, lowers
from ..tensors import element_type


def _normalized(node: Node, x: Value, axes: Sequence[int], function: str = "ops::normalized") -> Value:
    floating(x)
    require(axes, "it has no axis to normalise")
    epsilon = setting(node.attribute("epsilon"), x.dtype)
    return node.graph.call(f"{function}<{spell_all(axes)}>", x, epsilon, dtype=x.dtype, shape=x.shape)


def _scaled(node: Node, x: Value, by_channel: bool = False) -> Value:
    """Times input 1, plus any input 2."""
    shape = x.shape
    for operation, operand in ((multiply, node[1]), (add, node.optional(2))):
        if operand and by_channel:
            same_shape(operand.shape, shape[1:2], "the scale or the bias")
        if operand:
            x = operation(x, with_rank(operand, x.rank - 1, 0) if by_channel else operand)
    same_shape(x.shape, shape, "the scaled input")
    return x


@lowers("LayerNormalization")
def _layer(node: Node) -> list[Value]:
    x, axes = node[0], range(node.axis(), node[0].rank)
    results = [_scaled(node, _normalized(node, x, axes))]
    if node.output_count > 1:
        inverse = apply("rsqrt", add(reduce("variance", x, axes), node.attribute("epsilon")))
        results += [
            cast(each, element_type(node.attribute("stash_type"))) for each in (reduce("mean", x, axes), inverse)
        ]
    return results


@lowers("RMSNormalization")
def _root_mean_square(node: Node) -> Value:
    normalized = _normalized(node, node[0], range(node.axis(), node[0].rank), "ops::rms_normalized")
    return _scaled(node, cast(normalized, node[1].dtype))


@lowers("InstanceNormalization")
def _instance(node: Node) -> Value:
    return _scaled(node, _normalized(node, node[0], range(2, node[0].rank)), by_channel=True)


@lowers("MeanVarianceNormalization")
def _mean_variance(node: Node) -> Value:
    x = node[0]
    floating(x)
    axes = checked_axes(node.attribute("axes") or range(x.rank), x.rank)
    # The standard's own body subtracts the square of the mean from the mean square, which cancels far from 0.
    deviation = apply("sqrt", reduce("variance", x, axes))
    return infix(subtract(x, reduce("mean", x, axes)), "/", add(deviation, 1e-9))


@lowers("GroupNormalization")
def _group(node: Node) -> Value:
    x, count = node[0], node.attribute("num_groups")
    require(x.rank >= 2 and count >= 1, "it needs channels, and at least one group")
    groups = reshape(x, (x.shape[0], count, x.shape[1] // count, *_spatial(x)))
    normalized = _normalized(node, groups, range(2, groups.rank))
    # Until opset 21, the scale and the bias belong to groups and not to channels.
    if node.version < 21:
        return reshape(_scaled(node, normalized, by_channel=True), x.shape)
    return _scaled(node, reshape(normalized, x.shape), by_channel=True)


@lowers("BatchNormalization")
def _batch(node: Node) -> list[Value]:
    require(node.attribute("spatial", 1) == 1, "spatial=0 is not supported")
    x = reshape(node[0], (*node[0].shape, 1)) if node[0].rank == 1 else node[0]
    floating(x)
    require(x.rank >= 2, "it needs a batch")
    scale, bias, mean, variance = (cast(node[index], x.dtype) for index in range(1, 5))
    for each in (scale, bias, mean, variance):
        same_shape(each.shape, x.shape[1:2], "a parameter")
    running = []
    if node.attribute("training_mode", node.output_count > 1):
        momentum, old = node.attribute("momentum"), (mean, variance)
        mean, variance = (reduce(each, x, [0, *range(2, x.rank)], keep_dims=False) for each in ("mean", "variance"))
        blends = (
            add(multiply(a, momentum), multiply(b, 1 - momentum)) for a, b in zip(old, (mean, variance), strict=True)
        )
        running = [cast(each, node[3].dtype) for each in blends]
    epsilon = setting(node.attribute("epsilon"), x.dtype)
    y = node.graph.call("ops::batch_norm", x, scale, bias, mean, variance, epsilon, dtype=x.dtype, shape=x.shape)
    return [reshape(y, node[0].shape), *running]


@lowers("LRN")
def _local_response(node: Node) -> Value:
    x, size = node[0], node.attribute("size")
    floating(x)
    require(x.rank >= 2 and 1 <= size < 2**30, "it needs channels, and a size of at least 1")
    rows = reshape(x, (*x.shape[:2], *_spatial(x)))
    settings = [setting(node.attribute(name), x.dtype) for name in ("alpha", "beta", "bias")]
    y = node.graph.call(f"ops::response_normalized<{size}>", rows, *settings, dtype=x.dtype, shape=rows.shape)
    return reshape(y, x.shape)


def _spatial(x: Value) -> Shape:
    """The axes after the channels, as one if there would be no room for another."""
    return x.shape[2:] if x.rank < PORT_RANK else (product(x.shape[2:]),)
