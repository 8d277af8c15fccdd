"""Writes pytorch_functions.safetensors: PyTorch's values and derivatives of the pointwise functions, in double.

Each function has the rows x, y, value, slope by x and slope by y. It needs torch and safetensors, and is run only when
a case changes.
"""

from itertools import product
from math import inf, nan
from pathlib import Path

import torch
from safetensors.torch import save_file

UNARY = "trunc exp2 log2 log10 asin acos atan sinh cosh asinh acosh atanh erfc lgamma"
BINARY = "atan2 hypot copysign nextafter logaddexp"
ALONE = [0.0, 1e-9, 0.3, 0.999, 1.0, 1.4616321449683622, 2.0, 2.75, 9.5, 40.25, 700.5, inf]
PAIRED = [0.0, -0.0, 0.5, -0.5, -3.0, 900.0, inf, -inf, nan]


def rows(function, pairs):
    x, y = (torch.tensor(each, dtype=torch.float64, requires_grad=True) for each in zip(*pairs, strict=True))
    value = function(x, y)
    slopes = torch.autograd.grad(value.sum(), (x, y), materialize_grads=True)
    return torch.stack([x, y, value, *slopes]).detach()


singles = [(x, 0.0) for size in ALONE for x in (size, -size)] + [(nan, 0.0)]
cases = {name: rows(lambda x, _, name=name: getattr(torch, name)(x), singles) for name in UNARY.split()}
cases |= {name: rows(getattr(torch, name), list(product(PAIRED, PAIRED))) for name in BINARY.split()}
# At an infinite x, PyTorch's slope is the NaN of inf / inf. weft's is 1 or -1, as it is elsewhere.
cases["copysign"] = cases["copysign"][:, ~cases["copysign"][0].isinf()].contiguous()
save_file(cases, Path(__file__).with_suffix(".safetensors"))
