"""Writes cases.safetensors: PyTorch's values and gradients and NumPy's special values, for complex numbers and FFTs.

A complex array has a last axis of its two parts. It needs torch and safetensors, and is run only when a case changes.
"""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import fft

torch.manual_seed(1)
tensors = {}


def keep(name, value):
    value = torch.as_tensor(value).detach().resolve_conj()
    tensors[name] = (torch.view_as_real(value) if value.is_complex() else value).clone().contiguous()


def random(name, *shape, dtype=torch.complex128):
    value = torch.randn(*shape, dtype=dtype, requires_grad=True)
    keep(name, value)
    return value


def keep_gradient(name, y, seed, x):
    keep(f"{name}.value", y)
    keep(f"{name}.gradient", torch.autograd.grad(y, x, seed)[0])


def functions():
    """Row k of z is the operand of function k."""
    listed = [torch.exp, torch.log, torch.sqrt, torch.rsqrt, torch.expm1, torch.log1p, torch.exp2, torch.log2]
    listed += [torch.log10, torch.sin, torch.cos, torch.tan, torch.sinh, torch.cosh, torch.tanh, torch.sgn]
    listed += [lambda z: z**-3, lambda z: z ** z.flip(0), lambda z: z.conj() / z.flip(0), lambda z: z.abs() * z]
    listed += [lambda z: torch.complex(z.angle(), z.imag), lambda z: z.prod() + z.var(correction=0) * z]
    z = random("functions.z", len(listed), 9)
    y = torch.stack([f(row) for f, row in zip(listed, z, strict=True)])
    keep_gradient("functions", y, random("functions.seed", *y.shape), z)


def product():
    a, b = random("product.a", 2, 3, 4), random("product.b", 4, 5)
    loss = (a @ b).abs().pow(2).sum()
    by_a, by_b = torch.autograd.grad(loss, (a, b), create_graph=True)
    keep("product.by_b", by_b)
    keep("product.second", torch.autograd.grad((by_a * a).imag.sum(), b)[0])
    keep("product.tangent", torch.func.jvp(lambda x: (x @ b).exp(), (a,), (a.conj().resolve_conj(),))[1])


def special_values():
    parts = [0.0, -0.0, 1.0, -4.0, 1 + 2**-30, 2**-20, 709.9, 1.7e308, -1.7e308, 1e-310, np.inf, -np.inf, np.nan]
    z = np.array([complex(x, y) for x in parts for y in parts])
    keep("special.z", z)
    with np.errstate(all="ignore"):
        keep("special.value", np.stack([np.sqrt(z), np.log(z), np.exp(z), np.abs(z) + 0j]))


def transforms():
    z = random("fft.z", 3, 5, 4)
    y = torch.stack([fft.fft(z), fft.ifftn(z, dim=(0, 2)), fft.fftshift(fft.fftn(z)), fft.ifftshift(z, dim=1)])
    keep_gradient("fft", y, random("fft.seed", *y.shape), z)
    x = random("rfft.x", 3, 5, 4, dtype=torch.float64)
    y = torch.cat([fft.rfft(x).flatten(), fft.rfftn(x, dim=(2, 1)).flatten()])
    keep_gradient("rfft", y, random("rfft.seed", *y.shape), x)
    inverses = [fft.irfft(z, 6), fft.irfftn(z, (3, 9), dim=(0, 1)), fft.irfft(z, 3), fft.irfft(z, 10)]
    y = torch.cat([each.flatten() for each in inverses])
    keep_gradient("irfft", y, random("irfft.seed", *y.shape, dtype=torch.float64), z)


functions()
product()
special_values()
transforms()
save_file(tensors, Path(__file__).with_suffix(".safetensors"))
