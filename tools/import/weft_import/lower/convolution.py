"""Convolutions of `[batch, channels, ...]` over any number of axes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from .. import limits
from ..errors import require
from ..graph.extents import Extent
from ..graph.value import Value
from .checks import floating, same_shape, static
from .padding import pad, spread
from .pointwise import add
from .slices import Span, sliced
from .views import move_axis, reshape, with_rank
from .windows import Window, options


def convolve(x: Value, weight: Value, bias: Value | None, windows: Sequence[Window], groups: int = 1) -> Value:
    """Correlates `x` with `weight`, of `[out, in / groups, taps...]`, and adds any `bias`, of `[out]`."""
    _check(x, weight, bias, windows, groups, transposed=False)
    if len(windows) > 2 or not all(window.has_plain_padding for window in windows):
        padded = 1 if len(windows) > 2 else len(windows)
        x = pad(x, [(w.before, w.after) if axis < padded else (0, 0) for axis, w in enumerate(windows)])
        windows = [replace(w, before=0, after=0) if axis < padded else w for axis, w in enumerate(windows)]
    if len(windows) > 2:
        return _by_planes(x, weight, bias, windows, groups, transposed=False)
    extents = [window.positions(extent) for window, extent in zip(windows, x.shape[2:], strict=True)]
    x.graph.bounds.checked += [extent - 1 for extent in extents]
    function = f"nn::conv{len(windows)}d{_options(windows, [0] * len(windows), groups)}"
    return x.graph.call(
        function, x, weight, *filter(None, [bias]), dtype=x.dtype, shape=(x.shape[0], weight.shape[0], *extents)
    )


def convolve_transposed(
    x: Value, weight: Value, bias: Value | None, windows: Sequence[Window], groups: int = 1
) -> Value:
    """The adjoint of `convolve`, so `weight` is `[in, out / groups, taps...]`. Negative padding lengthens."""
    _check(x, weight, bias, windows, groups, transposed=True)
    if len(windows) > 2:
        first = windows[0]
        x = pad(
            spread(x, 2, first.stride),
            [(first.span - 1 - first.before, first.span - 1 - first.after), *[(0, 0)] * (x.rank - 3)],
        )
        return _by_planes(
            x, weight, bias, [Window(first.taps, 1, first.dilation), *windows[1:]], groups, transposed=True
        )
    if not all(isinstance(w.before, int) and isinstance(w.after, int) and w.before >= 0 for w in windows):
        whole = convolve_transposed(x, weight, None, [replace(w, before=0, after=0) for w in windows], groups)
        return _biased(pad(whole, [(-w.before, -w.after) for w in windows]), bias)
    extents = [(n - 1) * w.stride + w.span - w.before - w.after for w, n in zip(windows, x.shape[2:], strict=True)]
    longer = [max(-static(w.after, "the padding"), 0) for w in windows]
    windows = [replace(w, after=w.after + more) for w, more in zip(windows, longer, strict=True)]
    function = f"nn::conv_transpose{len(windows)}d{_options(windows, longer, groups)}"
    shape = (x.shape[0], weight.shape[1] * groups, *extents)
    return x.graph.call(function, x, weight, *filter(None, [bias]), dtype=x.dtype, shape=shape)


def _check(
    x: Value, weight: Value, bias: Value | None, windows: Sequence[Window], groups: int, transposed: bool
) -> None:
    floating(x, weight, *filter(None, [bias]))
    require(len(windows) == x.rank - 2 >= 1, f"{len(windows)} spatial axes do not match an input of rank {x.rank}")
    same_shape(weight.shape[2:], [window.taps for window in windows], "the kernel")
    require(groups >= 1 and weight.shape[0] // groups * groups == weight.shape[0], f"the weight has no {groups} groups")
    inputs, outputs = (weight.shape[1] * groups, weight.shape[0])[:: -1 if transposed else 1]
    same_shape(x.shape, (x.shape[0], inputs, *x.shape[2:]), "the input")
    if bias:
        same_shape(bias.shape, [outputs], "the bias")


def _options(windows: Sequence[Window], output_padding: Sequence[Extent], groups: int) -> str:
    ones, zeros, before = [1] * len(windows), [0] * len(windows), [w.before for w in windows]
    members: list[tuple[str, Sequence[Extent], Sequence[Extent]]] = [
        ("stride", [w.stride for w in windows], ones),
        ("padding", before, zeros),
        ("padding_after", [w.after for w in windows], before),
        ("output_padding", output_padding, zeros),
        ("dilation", [w.dilation for w in windows], ones),
        ("groups", [groups], [1]),
    ]
    return f"<{options('conv', members)}>".removesuffix("<nn::conv{}>")


def _by_planes(
    x: Value, weight: Value, bias: Value | None, windows: Sequence[Window], groups: int, transposed: bool
) -> Value:
    """Each tap of the first spatial axis, which is padded, is a convolution with that axis in the batch."""
    first, batch = windows[0], x.shape[0]
    limits.enforce("taps along the first of three or more axes", first.taps, limits.PLANES)
    count = first.positions(x.shape[2])
    terms = []
    for tap in range(first.taps):
        start = tap * first.dilation
        planes = move_axis(sliced(x, {2: Span(start, start + (count - 1) * first.stride + 1, first.stride)}), 2, 1)
        taps = sliced(weight, {2: first.taps - 1 - tap if transposed else tap})
        stacked = reshape(planes, (batch * count, *planes.shape[2:]))
        terms.append((convolve_transposed if transposed else convolve)(stacked, taps, None, windows[1:], groups))
    total = _biased(reduce(add, terms), bias)
    return move_axis(reshape(total, (batch, count, *total.shape[1:])), 1, 2)


def _biased(y: Value, bias: Value | None) -> Value:
    return add(y, with_rank(bias, y.rank - 1, 0)) if bias else y
