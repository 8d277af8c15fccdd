"""The rows of solvers.cu. PyTorch tests for convergence on the host."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional
from torch_rows import EAGER, Peers, Row, Work, doubles, eager


def neighbours(u: Tensor) -> Tensor:
    return u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]


def as_graph(work: Work) -> Work:
    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    replay: Work = graph.replay
    return replay


def solver(right: Tensor, prepare: Callable[[Work], Work]) -> Callable[[], Tensor]:
    """Conjugate gradients, each iteration of which is what `prepare` makes of it."""
    x, residual, direction = right.clone(), right.clone(), functional.pad(right, (1, 1, 1, 1))
    p, square = direction[1:-1, 1:-1], right.square().sum()

    def improve() -> None:
        image = 4.02 * p - neighbours(direction)
        length = square / (p * image).sum()
        x.addcmul_(length, p)
        residual.addcmul_(length, image, value=-1)
        next_square = residual.view(-1).dot(residual.view(-1))
        torch.addcmul(residual, next_square / square, p, out=p)
        square.copy_(next_square)

    iterate = prepare(improve)

    def solve() -> Tensor:
        x.zero_()
        residual.copy_(right)
        p.copy_(right)
        limit = 1e-20 * square.copy_(right.square().sum()).item()
        while square.item() > limit:
            iterate()
        return x

    return solve


def conjugate_gradients(right: Tensor, _: Tensor) -> Tensor:
    return solver(right, lambda work: work)()


def jacobi_sweeps(u: Tensor) -> Tensor:
    for _ in range(1000):
        torch.mul(neighbours(u), 0.25, out=u[1:-1, 1:-1])
    return u


def recurrence(sources: Tensor, states: Tensor) -> Tensor:
    state = torch.zeros_like(sources[0])
    for source, target in zip(sources, states, strict=True):
        state = torch.tanh(torch.add(source, state.flip(0), alpha=0.5), out=target)
    return states


SOLVERS: Peers = EAGER | {"its CUDA graph of an iteration": lambda _, tensors: solver(tensors[0], as_graph)}
SWEEPS: Peers = EAGER | {"its CUDA graph": lambda row, tensors: as_graph(eager(row, tensors))}

ROWS = [
    *(
        Row("conjugate_gradients", f"{n} x {n} doubles", doubles((n, n), (n, n)), conjugate_gradients, SOLVERS, 1e-8)
        for n in (128, 2048)
    ),
    Row("jacobi_sweeps", "1000 of 256 x 256 doubles", doubles((256, 256)), jacobi_sweeps, SWEEPS, 1e-12),
    Row("recurrence", "1000 x 256 doubles", doubles((1000, 256), (1000, 256)), recurrence, SWEEPS, 1e-12),
]
