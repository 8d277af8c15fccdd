"""Writes pytorch_cases.safetensors: what PyTorch makes of the cases of cases.hpp, in double.

For each case and size it holds the matrices `a`, the values `y`, the gradient of `sum(sin(y))`, and the derivative of
that gradient along `cos(3 * a)`. It needs torch and safetensors, and is run only when a case changes.
"""

import math
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import linalg

torch.set_default_dtype(torch.float64)
torch.manual_seed(1)


def systems(a):
    sign, logarithm = linalg.slogdet(a)
    return linalg.solve(a, a.cos()[..., :2]), linalg.inv(a), linalg.det(a), sign * logarithm


def triangles(a):
    b = a.cos()[..., :2]
    return (
        linalg.solve_triangular(a, b, upper=True),
        linalg.solve_triangular(a, b, upper=False, unitriangular=True),
        linalg.cholesky(a @ a.mT),
    )


def symmetric(a):
    w, v = linalg.eigh(a + a.mT)
    return w, v * v, linalg.eigvalsh(a + a.mT)


def singular(a):
    u, s, vh = linalg.svd(a, full_matrices=False)
    return u * u, s, u @ vh, linalg.pinv(a), linalg.svdvals(a)


def bands(a):
    matrix = a[..., 1].diag_embed() + a[..., 1:, 0].diag_embed(-1) + a[..., :-1, 2].diag_embed(1)
    return (linalg.solve(matrix, a[..., 3:]),)


def norms(a):
    vectors = [linalg.vector_norm(a, order, dim=-1) for order in (2, 1, 0, 3, -1.5, math.inf, -math.inf)]
    return *vectors, *(linalg.matrix_norm(a, order) for order in ("fro", "nuc", 1, -1, 2, -math.inf))


def products(a):
    return (
        a.diagonal(0, -2, -1),
        a.diagonal(1, -2, -1).sum(-1),
        a[:, 0, :, None] * a[:, 1, None, :],
        linalg.cross(a[..., :3], a.cos()[:, :1, :3]),
        linalg.matrix_power(a, 5),
        linalg.matrix_power(a, -2),
    )


CASES = {
    systems: [(3, 3), (5, 5), (10, 10)],
    triangles: [(3, 3), (6, 6)],
    symmetric: [(2, 2), (5, 5)],
    linalg.qr: [(3, 2), (4, 4), (6, 3), (3, 6)],
    singular: [(2, 3), (4, 4), (6, 3), (3, 6)],
    bands: [(1, 5), (4, 5), (19, 5)],
    norms: [(3, 4)],
    products: [(3, 3), (4, 4)],
}

tensors = {}
for function, sizes in CASES.items():
    for m, n in sizes:
        name = f"{function.__name__.removeprefix('linalg_')}.{m}x{n}"
        a = (torch.rand(2, m, n) - 0.5 + torch.eye(m, n) * (function is not bands)).requires_grad_()
        y = torch.cat([part.reshape(2, -1) for part in function(a)], dim=1)
        (gradient,) = torch.autograd.grad(y.sin().sum(), a, create_graph=True)
        (second,) = torch.autograd.grad(gradient, a, (3 * a).cos())
        found = {"a": a, "y": y, "gradient": gradient, "second": second}
        tensors |= {f"{name}.{key}": value.detach().contiguous() for key, value in found.items()}
save_file(tensors, Path(__file__).with_suffix(".safetensors"))
