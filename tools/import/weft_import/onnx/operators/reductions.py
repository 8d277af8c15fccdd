"""Reductions, and running sums."""

import numpy as np

from ...errors import require
from ...graph.elements import BOOL, INT64, is_floating
from ...graph.extents import product
from ...graph.value import Value
from ...lower.checks import checked_axes, checked_axis, floating, numeric
from ...lower.constants import full
from ...lower.narrow import wrapped
from ...lower.padding import pad
from ...lower.pointwise import apply, as_floating, cast, subtract
from ...lower.reductions import over_axis, reduce
from ...lower.views import flip
from ..node import Node, lowers

# What is done to each element, the reduction, and what is done to its result.
_STEPS = {
    "ReduceL1": ("abs", "sum", None),
    "ReduceL2": ("square", "sum", "sqrt"),
    "ReduceLogSum": (None, "sum", "log"),
    "ReduceLogSumExp": (None, "ops::log_sum_exp", None),
    "ReduceMax": (None, "max", None),
    "ReduceMean": (None, "mean", None),
    "ReduceMin": (None, "min", None),
    "ReduceProd": (None, "prod", None),
    "ReduceSum": (None, "sum", None),
    "ReduceSumSquare": ("square", "sum", None),
}


@lowers(*_STEPS)
def _reduce(node: Node) -> Value:
    x, (before, function, after) = node[0], _STEPS[node.kind]
    everything = () if node.attribute("noop_with_empty_axes") else range(x.rank)
    axes = checked_axes(node.integers("axes") or everything, x.rank)
    if function not in ("max", "min"):
        numeric(x)
    x = as_floating(x) if after or function in ("mean", "ops::log_sum_exp") else x
    x = apply(before, x) if before else x
    if axes and function in ("max", "min", "ops::log_sum_exp") and product(x.shape[axis] for axis in axes) == 0:
        shape = reduce("sum", x, axes, bool(node.attribute("keepdims"))).shape
        x = full(node.graph, _extreme(x, greatest=function == "min"), x.dtype, shape)
    elif axes:
        x = reduce(function, x, axes, bool(node.attribute("keepdims")))
    return wrapped(cast(apply(after, x) if after else x, node[0].dtype))


def _extreme(x: Value, greatest: bool) -> float:
    if x.dtype == BOOL:
        return greatest
    if is_floating(x.dtype):
        return np.inf if greatest else -np.inf
    return int(np.iinfo(x.dtype).max if greatest else np.iinfo(x.dtype).min)


@lowers("ArgMax", "ArgMin")
def _position(node: Node) -> Value:
    x, axis, keep = node[0], node.axis(), bool(node.attribute("keepdims"))
    if node.attribute("select_last_index"):
        return subtract(x.shape[axis] - 1, reduce(node.kind.lower(), flip(x, axis), [axis], keep))
    return reduce(node.kind.lower(), x, [axis], keep)


@lowers("GlobalAveragePool", "GlobalMaxPool")
def _global_pool(node: Node) -> Value:
    x = node[0]
    floating(x)
    require(x.rank >= 2, "it needs a batch and channels")
    return reduce("max" if "Max" in node.kind else "mean", x, range(2, x.rank)) if x.rank > 2 else x


@lowers("CumSum")
def _running_sum(node: Node) -> Value:
    x, axes = node[0], node.integers("axis") or []
    numeric(x)
    require(len(axes) == 1, "its axis must have one element")
    axis, reverse = checked_axis(axes[0], x.rank), node.attribute("reverse")
    x = x if is_floating(x.dtype) else cast(x, INT64)
    x = flip(x, axis) if reverse else x
    if node.attribute("exclusive") and x.shape[axis] != 0:
        x = pad(x, [(1, -1), *[(0, 0)] * (x.rank - 1 - axis)])
    x = over_axis("cumsum", x, axis)
    return wrapped(cast(flip(x, axis) if reverse else x, node[0].dtype))
