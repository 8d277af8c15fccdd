"""Convolutions and poolings."""

from dataclasses import replace

from ...errors import require
from ...graph.extents import Extent, product
from ...graph.value import Value
from ...lower.checks import static
from ...lower.convolution import convolve, convolve_transposed
from ...lower.pointwise import iota
from ...lower.pooling import average_pool, max_pool, max_pool_with_indices
from ...lower.slices import take
from ...lower.views import permute, reshape
from ...lower.windows import Window
from ..node import Node, lowers


def _per_axis(node: Node, name: str, default: int, times: int = 1) -> list[int]:
    count = (node[0].rank - 2) * times
    values: list[int] = node.attribute(name) or [default] * count
    require(len(values) == count > 0, f"{name} has {len(values)} values for an input of rank {node[0].rank}")
    return values


def _auto_pad(node: Node) -> str:
    return node.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")


def _windows(node: Node) -> list[Window]:
    """With the explicit padding, which `auto_pad` rules out."""
    strides, dilations = _per_axis(node, "strides", 1), _per_axis(node, "dilations", 1)
    taps = node.attribute("kernel_shape") or [static(extent, "the kernel") for extent in node[1].shape[2:]]
    require(len(taps) == len(strides), f"a kernel of {len(taps)} axes does not match an input of rank {node[0].rank}")
    pads = _per_axis(node, "pads", 0, times=2) if _auto_pad(node) == "NOTSET" else [0] * 2 * len(taps)
    return [Window(*each) for each in zip(taps, strides, dilations, pads, pads[len(taps) :], strict=False)]


def _padded_windows(node: Node) -> list[Window]:
    if "SAME" not in _auto_pad(node):
        return _windows(node)
    pairs = zip(_windows(node), node[0].shape[2:], strict=True)
    return [window.padded_to_cover(extent, more_before=_auto_pad(node) == "SAME_LOWER") for window, extent in pairs]


def _rounds_up(node: Node) -> bool:
    return bool(node.attribute("ceil_mode")) and "SAME" not in _auto_pad(node)


@lowers("Conv")
def _convolution(node: Node) -> Value:
    return convolve(node[0], node[1], node.optional(2), _padded_windows(node), node.attribute("group"))


@lowers("ConvTranspose")
def _transposed_convolution(node: Node) -> Value:
    windows, extents = _windows(node), node[0].shape[2:]
    wanted: list[Extent] = node.attribute("output_shape", [])[-len(windows) :]
    require(len(wanted) in (0, len(windows)), "output_shape does not have the rank of the input")
    if not wanted and "SAME" in _auto_pad(node):
        wanted = [extent * window.stride for extent, window in zip(extents, windows, strict=True)]
    for axis, more in enumerate(_per_axis(node, "output_padding", 0)):
        window = windows[axis]
        if wanted:
            total = (extents[axis] - 1) * window.stride + window.span + more - wanted[axis]
            before = total // 2 if _auto_pad(node) == "SAME_UPPER" else (total + 1) // 2
            before = node.graph.bounds.maximum(before, 0)
            window = replace(window, before=before, after=total - before)
        windows[axis] = replace(window, after=window.after - more)
    return convolve_transposed(node[0], node[1], node.optional(2), windows, node.attribute("group"))


@lowers("AveragePool")
def _average_pool(node: Node) -> Value:
    return average_pool(node[0], _padded_windows(node), bool(node.attribute("count_include_pad")), _rounds_up(node))


@lowers("MaxPool")
def _max_pool(node: Node) -> list[Value]:
    x, windows = node[0], _padded_windows(node)
    if node.output_count == 1:
        return [max_pool(x, windows, _rounds_up(node))]
    y, places = max_pool_with_indices(x, windows, _rounds_up(node))
    if node.attribute("storage_order"):
        # Each plane counts its elements with the first spatial axis running fastest.
        size = product(x.shape)
        numbers = reshape(iota(x, size), (*x.shape[:2], *x.shape[:1:-1]))
        places = take(reshape(permute(numbers, (0, 1, *range(x.rank - 1, 1, -1))), [size]), 0, places)
    return [y, places]
