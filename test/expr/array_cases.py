"""Writes array_cases.safetensors: what NumPy, SciPy and PyTorch give, for arrays.cpp, einsum.cpp and kernels/order.

Inputs lie under "in.", and a graph's results under "expected.", its name, and their number in the order of its list.
It needs numpy, scipy, torch and safetensors, and is run only when a case changes.
"""

from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from scipy.special import logsumexp

np.seterr(all="ignore")
random = np.random.default_rng(1)
inf, nan = np.inf, np.nan
tensors = {}


def given(name, value):
    tensors[f"in.{name}"] = np.array(value)
    return tensors[f"in.{name}"]


def expect(graph, *results):
    for number, each in enumerate(results):
        tensors[f"expected.{graph}.{number}"] = np.array(each, order="C")


def derivatives(f, *inputs):
    """The gradient of sum(sin(f)) by each input, and that of the first gradient's squared norm by the first."""
    xs = [torch.tensor(each, requires_grad=True) for each in inputs]
    first = torch.autograd.grad(f(*xs).sin().sum(), xs, create_graph=True)
    (second,) = torch.autograd.grad((first[0] ** 2).sum(), xs[0])
    return [each.detach().numpy() for each in (*first, second)]


def top_k(x, k, axis=-1):
    positions = torch.sort(torch.tensor(x), dim=axis, descending=True, stable=True).indices.narrow(axis, 0, k).numpy()
    return np.take_along_axis(x, positions, axis), positions


def interp(x, xs, ys):
    left = (torch.searchsorted(xs, x, right=True) - 1).clamp(0, len(xs) - 2)
    line = ys[left] + (x - xs[left]) * (ys[left + 1] - ys[left]) / (xs[left + 1] - xs[left])
    return torch.where(x < xs[0], ys[0], torch.where(x >= xs[-1], ys[-1], line))


v, w = given("v", random.normal(size=3)), given("w", random.normal(size=4))
a, b = given("a", random.normal(size=(3, 4))), given("b", random.normal(size=(4, 4)))
c, d = given("c", random.normal(size=(2, 3, 4))), given("d", random.normal(size=(4, 3, 2)))
big = given("big", random.normal(size=(13, 2, 13)))
ints = given("ints", random.integers(0, 4, (3, 4), np.int32) * np.int32(40_000))
bins = given("bins", np.array([[2, 0, 2, 4], [1, 2, 0, 0], [4, 4, 2, 0]], np.int32))
zeros = given("zeros", [[2, 0, 3, 0.5], [0, 1.5, 0, 2], [0.5, 0.5, 0.5, 0.5]])
wild = given("wild", [[-inf, -inf, -inf], [inf, 1, -inf], [nan, inf, 0], [1000, 1000, -inf], [-1e308, -1e308, 1e308]])

expect(
    "sources",
    np.eye(3),
    np.eye(2, 4, 1, np.int32),
    np.eye(3, 2, -1, bool),
    np.linspace(0.1, 0.7, 7),
    np.linspace(v[0], v[1], 4),
    np.linspace(2, 5, 1),
    np.linspace(2, 5, 0),
    np.linspace(-3, 4, 5, dtype=np.int32),
    np.ones_like(ints),
    np.ones((2, 1), np.uint8),
    np.full((2, 3), v),
    np.full((), 2.5),
    np.tril(c),
    np.tril(a, -1),
    np.triu(ints, 2),
    np.triu(a > 0, -1),
    np.tril(v),
    *np.meshgrid(v, w),
    *np.meshgrid(v, w, v[:1], indexing="ij"),
)
six = c.reshape(1, 2, 1, 3, 2, 2)
expect(
    "shapes",
    np.stack([a, a * 2], -1),
    np.stack([v[0], 1.5, v[1]]),
    np.stack(np.unstack(c, axis=1), 0),
    np.unstack(a)[2],
    np.squeeze(six),
    np.squeeze(six, -4),
    np.moveaxis(c, 0, -1),
    np.moveaxis(c, -1, 1),
    np.matrix_transpose(c),
    *np.broadcast_arrays(v[:, None], ints[0], v[0]),
    np.tile(a, 2),
    np.tile(v, (2, 1, 2)),
    np.tile(a, (0, 1)),
    np.tile(six, (2, 1, 1)),
    np.repeat(a, 2, 0),
    np.repeat(a, 3),
    np.repeat(six, 2, -3),
    np.diff(a),
    np.diff(c, 2, 1),
    np.diff(v, 5),
    np.diff(a > 0),
    *derivatives(lambda x: torch.tile(x, (2, 2)).repeat_interleave(2, 0).diff(dim=1), a),
)
expect(
    "statistics",
    np.std(c),
    np.std(c, (0, -1), keepdims=True),
    logsumexp(c),
    logsumexp(c, 1, keepdims=True),
    logsumexp(wild, -1),
    np.full(3, -inf),
    np.cumprod(c, 1),
    np.cumprod(ints, 0),
    np.cumprod(wild, -1),
    np.cumprod(a[:1], 0),
    np.count_nonzero(wild),
    np.count_nonzero(ints, 0, keepdims=True),
    np.bincount(bins.ravel(), minlength=6),
    np.bincount(bins[0], w, 5),
    np.bincount(bins.ravel())[:3],
    *derivatives(lambda x: x.std(1, correction=0), zeros)[:1],
    *derivatives(lambda x: x.logsumexp(0), a),
    *derivatives(lambda x: x.cumprod(1), zeros),
)

expect(
    "einsum",
    np.einsum("ij,jk->ik", a, b),
    np.einsum(" k j , j B ", a, b),
    np.einsum("ii", b),
    np.einsum("iji->ji", big),
    np.einsum("ijk->kj", c),
    np.einsum("...j,kj", c, a),
    np.einsum("i...,...i->...", d, c.transpose(1, 0, 2)[:1]),
    np.einsum("ij,jk", a[:, :1], b),
    np.einsum(",i,->i", v[0], w, 2.0),
    np.einsum("i,j->ji", v, w),
    np.einsum("ijk,kjl->il", c, d),
    np.einsum("ijk,jk->i", c, a),
    np.einsum("bij,jkl->bkil", c, d),
    np.einsum("ij,kj->ki", ints, ints),
    np.einsum("ij->", ints * 4096),
    np.einsum("ij,jk,kl,l->i", a, b, b, w),
    np.einsum("ab,bc,cd,de,ef,fg,gh,hi,ij,j", *[b] * 9, w),
    np.einsum("ij,jk", a[:, :0], b[:0]),
    np.tensordot(c, d.transpose(1, 0, 2)),
    np.tensordot(c, d, 1),
    np.tensordot(v, w, 0),
    np.tensordot(c, d, ([2, 0], [0, -1])),
    np.vecdot(c, a),
    np.vecdot(a, v, axis=0),
    np.vecdot(ints, ints),
    *derivatives(lambda x, y: torch.einsum("ijk,kjl,lm->im", x, y, x[:, 0]), c, d),
    *derivatives(lambda x: torch.einsum("iji,iki->j", x, x), big)[:1],
)

row = given("row", random.choice([-inf, -2.5, -1, -0.0, 0.0, 0.5, 1, 3, inf, nan], (2, 24)))
ties = given("ties", random.integers(-3, 4, (20, 3)) / 2)
xs, ys = given("xs", np.sort(random.normal(size=18))), given("ys", random.normal(size=18))
table = np.sort(row[0])
steps, heights = given("steps", [-2.5, -1, -1, 0.5, 1, 2, 4]), given("heights", [1, 2, 5, inf, inf, 0, -inf])
expect(
    "order",
    *(each for x in (row, row[:, :6]) for each in (np.sort(x, stable=True), np.argsort(x, stable=True), *top_k(x, 4))),
    np.argsort(ties, 0, stable=True),
    *top_k(ties, 20, 0),
    np.sort(ints, 0),
    np.argsort(ties > 0, 0, stable=True),
    *(np.searchsorted(each, row, side) for each in (table, table[::4]) for side in ("left", "right")),
    np.searchsorted(table, 0.5),
    np.interp(row, xs, ys),
    np.interp(row, steps, heights),
    np.interp(v, steps[:1], heights[:1]),
    np.isin(row, ties),
    np.isin(row, row[0, :5]),
    np.isin(bins, 2),
    *derivatives(lambda x: x.sort(dim=0, stable=True).values.cumsum(0), ties),
    *derivatives(lambda x: x.sort(dim=1, stable=True).values.cumsum(1), ties),
    *derivatives(lambda x: x.sort(dim=0, descending=True, stable=True).values[:3].cumsum(0), ties),
    *derivatives(interp, ties * 2, xs, ys),
)
save_file(tensors, Path(__file__).with_suffix(".safetensors"), {"numpy": np.__version__, "torch": torch.__version__})
