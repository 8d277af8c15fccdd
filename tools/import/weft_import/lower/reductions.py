"""Operations that fold axes away, and products."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from ..errors import require
from ..graph.elements import BOOL, INT64, is_floating
from ..graph.extents import product
from ..graph.spelling import show, spell_all
from ..graph.value import Value
from ..limits import PORT_RANK
from .checks import broadcast_shapes, checked_axes, floating, numeric, same_extent
from .constants import folded
from .views import along, broadcast, merged, reshape

_ON_ARRAYS: dict[str, Callable[..., Any]] = {
    "sum": np.sum,
    "prod": np.prod,
    "max": np.max,
    "min": np.min,
    "all_of": np.all,
    "any_of": np.any,
}


def reduce(function: str, x: Value, axes: Sequence[int], keep_dims: bool = True) -> Value:
    """One of weft's reductions, or a helper that is called like one, over at least one axis.

    As in weft, `sum` and `prod` of integers give int64. `argmax` and `argmin` count over all `axes` in row-major order.
    """
    axes = sorted(checked_axes(axes, x.rank))
    assert axes or not x.rank
    if function in ("mean", "variance"):
        floating(x)
    if function in ("max", "min", "argmax", "argmin"):
        require(product(x.shape[axis] for axis in axes) != 0, f"there is no element to take the {function} of")
    if function in ("max", "min", "argmax", "argmin", "ops::log_sum_exp"):
        x.graph.bounds.checked += [x.shape[axis] - 1 for axis in axes]
    require(function not in ("all_of", "any_of") or x.dtype == BOOL, f"it needs bool elements, not {x.dtype}")
    shape = [1 if axis in axes else extent for axis, extent in enumerate(x.shape) if keep_dims or axis not in axes]
    if x.rank > PORT_RANK:
        kinds = [axis in axes for axis in range(x.rank)]
        runs = [run for run, (reduced, _) in enumerate(groupby(kinds)) if reduced]
        return reshape(reduce(function, reshape(x, merged(x.shape, kinds)), runs), shape)
    widens = function.startswith("arg") or (function in ("sum", "prod") and not is_floating(x.dtype))
    dtype = INT64 if widens else x.dtype
    result = x.graph.call(f"{function}<{spell_all(axes)}>", x, *["keep_dims"] * keep_dims, dtype=dtype, shape=shape)
    rule = _ON_ARRAYS.get(function)
    return folded(result, [x], (lambda array: rule(array, tuple(axes))) if rule else None)


def over_axis(function: str, x: Value, axis: int) -> Value:
    """`function<axis>(x)`, which keeps the type and the shape, as `softmax` does."""
    if function != "cumsum":
        x.graph.bounds.checked.append(x.shape[axis] - 1)
    return along(x, axis, lambda y, a: y.graph.call(f"{function}<{a}>", y, dtype=y.dtype, shape=y.shape))


def matmul(a: Value, b: Value) -> Value:
    """NumPy's matrix product."""
    numeric(a, b)
    complaint = f"cannot multiply {show(a.shape)} by {show(b.shape)}"
    require(a.rank and b.rank, complaint)
    same_extent(a.shape[-1], b.shape[max(b.rank - 2, 0)], complaint)
    batch = broadcast_shapes(a.shape[:-2], b.shape[:-2])
    shape = (*batch, *a.shape[-2:-1], *b.shape[1:][-1:])
    if len(batch) + 2 > PORT_RANK:
        flat = (
            x if x.rank <= 2 else reshape(broadcast(x, batch + x.shape[-2:]), (product(batch), *x.shape[-2:]))
            for x in (a, b)
        )
        return reshape(matmul(*flat), shape)
    return a.graph.call("matmul", a, b, dtype=a.dtype, shape=shape)
