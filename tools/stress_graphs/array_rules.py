"""The statements with NumPy's composite functions, on floating values."""

import numpy as np

from .rules import Array, tame, value

# Its diagonal outweighs the rest, so it is well conditioned.
DOMINANT = "(tame({1}) / N + 2 * eye<T, N>({1}))"


def dominant(a: Array) -> Array:
    return tame(a) / len(a) + 2 * np.eye(len(a))


COMPOSITES = [
    value("s", "ss", "hypot({1}, {2}) - asinh({2})", lambda a, b: np.hypot(a, b) - np.arcsinh(b)),
    value("s", "ss", "tril({1}) + triu<1>({2})", lambda a, b: np.tril(a) + np.triu(b, 1)),
    value("s", "s", "sorted<0>({1})", lambda a: np.sort(a, 0)),
    value("s", "s", "cumprod<1>(tame({1}))", lambda a: tame(a).cumprod(1)),
    value("s", "s", "matmul(tame({1}), transpose(tame({1})))", lambda a: tame(a) @ tame(a).T),
    value("c", "swc", 'einsum<"ij,jk,i->j">(tame({1}), tame({2}), {3})', lambda a, b, c: c @ tame(a) * tame(b).sum(1)),
    value("c", "w", "logsumexp<1>({1})", lambda a: np.logaddexp.reduce(a, 1)),
    value("c", "cc", "sum<1>(stack<1>({1}, -{2}, 1))", lambda a, b: a - b + 1),
    value("c", "s", "linalg::diagonal({1})", np.diagonal),
]

# At run-time extents these take LAPACK, and so have no kernel for a device.
SOLVERS = [
    value("c", "sc", "linalg::solve(" + DOMINANT + ", {2})", lambda a, c: np.linalg.solve(dominant(a), c)),
    value("s", "s", "linalg::inv(" + DOMINANT + ")", lambda a: np.linalg.inv(dominant(a))),
    value("s", "s", "linalg::cholesky(" + DOMINANT + ")", lambda a: np.linalg.cholesky(dominant(a))),
    value("c", "s", "linalg::eigvalsh(" + DOMINANT + ")", lambda a: np.linalg.eigvalsh(dominant(a))),
]
