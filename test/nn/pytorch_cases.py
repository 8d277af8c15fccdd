"""Writes pytorch_cases.safetensors: PyTorch's values and gradients, in double, for layers.cpp and training.cpp.

A case's inputs and state_dict lie under its name. What weft has to make of them lies under "expected.".
It needs torch and safetensors, and is run only when a case changes.
"""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional

torch.set_default_dtype(torch.float64)
torch.manual_seed(1)
tensors = {}


def keep(prefix, named):
    tensors.update({f"{prefix}.{name}": value.detach().clone().contiguous() for name, value in named.items()})


def randomized(module):
    """No bias stays 0, and no scale 1."""
    for name, value in module.state_dict().items():
        if value.is_floating_point():
            value.copy_(torch.rand_like(value) + (0.5 if "running_var" in name else -0.5))
    return module


def case(name, module, shape, forward=None, **given):
    randomized(module)
    x = torch.randn(shape, requires_grad=True)
    keep(name, module.state_dict() | {"x": x} | given)
    y = forward(module, x, **given) if forward else module(x)
    seed = torch.randn_like(y)
    (y * seed).sum().backward()
    keep(name, {"seed": seed})
    keep(f"expected.{name}", {"y": y} | dict(module.named_buffers()))
    keep(f"expected.gradient.{name}", {"x": x.grad} | {key: each.grad for key, each in module.named_parameters()})


def joined(*parts):
    return torch.cat([part.reshape(-1) for part in parts])


def activations(_, x):
    f = functional
    return joined(
        f.leaky_relu(x, 0.1),
        f.elu(x, 0.7),
        f.gelu(x),
        f.gelu(x, approximate="tanh"),
        f.silu(x),
        f.softplus(x),
        f.logsigmoid(x),
    )


def losses(_, x, target, labels):
    f = functional
    return joined(
        f.mse_loss(x, target),
        f.l1_loss(x, target, reduction="sum"),
        f.huber_loss(x, target, reduction="none", delta=0.6),
        f.binary_cross_entropy(x.sigmoid(), target),
        f.binary_cross_entropy_with_logits(x, target),
        f.nll_loss(x, labels, reduction="none"),
        f.cross_entropy(x, labels),
        f.cross_entropy(x, labels, label_smoothing=0.2),
        f.cross_entropy(x, target, label_smoothing=0.1),
    )


def lstm(module, x):
    outputs, (h, c) = module(x, (x[:1, :, :3] * 0.5, x[1:2, :, :3]))
    return joined(outputs, h, c)


def cross_attention(module, x, hidden):
    return module(x[:, :2], x, x * x, attn_mask=hidden)[0]


def pools(_, x):
    f = functional
    return joined(
        f.max_pool2d(x, 2),
        f.max_pool2d(x, 3, 2, 1),
        f.avg_pool2d(x, 3, 2, 1),
        f.max_pool1d(x[0], 2),
        f.avg_pool1d(x[0], 3),
    )


def training(name, make_optimizer, clip=None):
    model = randomized(nn.Linear(3, 2))
    x, target = torch.randn(4, 3), torch.randn(4, 2)
    keep(name, model.state_dict() | {"x": x, "target": target})
    optimizer = make_optimizer(model.parameters())
    for _ in range(3):
        optimizer.zero_grad()
        functional.mse_loss(model(x), target).backward()
        if clip:
            clip(model.parameters(), 0.3)
        optimizer.step()
    keep(f"expected.{name}", model.state_dict())


case("linear", nn.Linear(5, 3), (2, 4, 5))
case("embedding", nn.Embedding(5, 3), (4, 3), lambda m, x, words: m(words) * x, words=torch.tensor([4, 0, 4, 2]))
case("conv1d", nn.Conv1d(4, 6, 3, stride=2, padding=2, dilation=2, groups=2), (2, 4, 7))
case("conv2d", nn.Conv2d(2, 3, (3, 2), stride=(2, 1), padding=(1, 0)), (2, 2, 5, 4))
case("conv_transpose1d", nn.ConvTranspose1d(2, 3, 3, stride=2, bias=False), (2, 2, 4))
case("conv_transpose2d", nn.ConvTranspose2d(4, 2, 3, stride=2, padding=1, output_padding=1, groups=2), (1, 4, 3, 2))
case("pools", nn.Identity(), (1, 2, 5, 6), pools)
case("batch_norm", nn.BatchNorm2d(3), (2, 3, 2, 2))
case("batch_norm_rows", nn.BatchNorm1d(3, eps=0.01, momentum=0.3), (5, 3))
case("batch_norm_eval", nn.BatchNorm1d(3).eval(), (2, 3, 4))
case("layer_norm", nn.LayerNorm(5), (2, 3, 5))
case("group_norm", nn.GroupNorm(2, 4), (2, 4, 3, 2))
case("rms_norm", nn.RMSNorm(5), (3, 5))
case("gru", nn.GRU(2, 3), (4, 2, 2), lambda m, x: joined(*m(x)))
case("gru_stack", nn.GRU(2, 2, num_layers=2), (3, 2), lambda m, x: m(x)[0])
case("lstm", nn.LSTM(4, 3), (3, 2, 4), lstm)
case(
    "attention", nn.MultiheadAttention(4, 2), (3, 4), lambda m, x: m(x, x, x, attn_mask=torch.ones(3, 3).triu(1) > 0)[0]
)
case(
    "cross_attention",
    nn.MultiheadAttention(6, 2, batch_first=True),
    (2, 3, 6),
    cross_attention,
    hidden=torch.tensor([[False, True, False], [True, False, False]]),
)
case(
    "scaled_attention",
    nn.Identity(),
    (2, 3, 4),
    lambda _, x, bias: functional.scaled_dot_product_attention(x, x * x, x, bias),
    bias=torch.randn(3, 3),
)
case("activations", nn.Identity(), (6,), activations)
case("losses", nn.Identity(), (4, 3), losses, target=torch.rand(4, 3), labels=torch.tensor([2, -100, 0, 1]))

training("sgd", lambda p: torch.optim.SGD(p, 0.1), nn.utils.clip_grad_norm_)
training("momentum", lambda p: torch.optim.SGD(p, 0.1, momentum=0.9, weight_decay=0.1), nn.utils.clip_grad_value_)
training("nesterov", lambda p: torch.optim.SGD(p, 0.1, momentum=0.8, nesterov=True))
training("adam", lambda p: torch.optim.Adam(p, 0.05, (0.8, 0.9), 1e-3, weight_decay=0.2))
training("adamw", lambda p: torch.optim.AdamW(p))
save_file(tensors, Path(__file__).with_suffix(".safetensors"), {"torch": torch.__version__})
