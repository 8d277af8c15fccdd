"""The rows of a convolution's gradients."""

import torch
from torch import Tensor
from torch_rows import Peers, Row, Work, eager, floats


def gradients(x: Tensor, w: Tensor, by_y: Tensor, *_: Tensor) -> tuple[Tensor, ...]:
    wanted = (True, True, False)
    both = torch.ops.aten.convolution_backward(by_y, x, w, None, (1, 1), (1, 1), (1, 1), False, (0, 0), 1, wanted)
    return tuple(both[:2])


def deterministic(row: Row, tensors: list[Tensor]) -> Work:
    def work() -> None:
        torch.backends.cudnn.deterministic = True
        row.formula(*tensors)
        torch.backends.cudnn.deterministic = False

    return work


IMAGES, WEIGHTS = (32, 64, 56, 56), (64, 64, 3, 3)
TENSORS = floats(IMAGES, WEIGHTS, IMAGES, IMAGES, WEIGHTS)
PEERS: Peers = {"deterministic PyTorch": deterministic, "PyTorch": eager}

ROWS = [
    Row(graph, "32 x 64 x 56 x 56, 3 x 3", TENSORS, gradients, PEERS)
    for graph in ("conv_gradients", "conv_gradients_cudnn")
]
