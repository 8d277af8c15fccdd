"""The GPU rows: their tensors, their formulas in PyTorch, and their peers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

Work = Callable[[], object]
Peers = dict[str, Callable[["Row", list[Tensor]], Work]]


@dataclass
class Row:
    graph: str
    size: str
    tensors: Callable[[], list[Tensor]]  # one for each port
    formula: Callable[..., Tensor | tuple[Tensor, ...]]  # of all the tensors; gives the new values of the last ones
    peers: Peers
    tolerance: float = 1e-5  # as a part of the largest element

    def exact_results(self, tensors: list[Tensor]) -> list[tuple[Tensor, Tensor]]:
        """Each tensor that the graph writes, with what it has to hold after one call."""
        wide = [each.to(torch.double if each.is_floating_point() else each.dtype, copy=True) for each in tensors]
        exact = self.formula(*wide)
        results = exact if isinstance(exact, tuple) else (exact,)
        return list(zip(tensors[-len(results) :], results, strict=True))


def floats(*shapes: tuple[int, ...], dtype: torch.dtype = torch.float) -> Callable[[], list[Tensor]]:
    return lambda: [torch.rand(shape, dtype=dtype, device="cuda") for shape in shapes]


def doubles(*shapes: tuple[int, ...]) -> Callable[[], list[Tensor]]:
    return floats(*shapes, dtype=torch.double)


def indexed(first: tuple[int, ...], count: int, choices: int, last: tuple[int, ...]) -> Callable[[], list[Tensor]]:
    return lambda: [*floats(first)(), torch.randint(choices, (count,), device="cuda"), *floats(last)()]


def copy_of(rewritten: int = 0) -> Peers:
    """A copy that moves as many bytes as the graph, which both reads and writes its last `rewritten` tensors."""

    def make(_: Row, tensors: list[Tensor]) -> Work:
        moved = sum(each.nbytes for each in tensors + tensors[len(tensors) - rewritten :])
        source, target = floats((moved // 8,), (moved // 8,))()
        return lambda: target.copy_(source)

    return {"a copy": make}


def eager(row: Row, tensors: list[Tensor]) -> Work:
    return partial(row.formula, *tensors)


def compiled(row: Row, tensors: list[Tensor]) -> Work:
    return partial(torch.compile(row.formula, dynamic=False), *tensors)


def deterministic(row: Row, tensors: list[Tensor]) -> Work:
    def work() -> None:
        torch.use_deterministic_algorithms(True)
        row.formula(*tensors)
        torch.use_deterministic_algorithms(False)

    return work


COPY = copy_of()
EAGER: Peers = {"PyTorch": eager}
COMPILED: Peers = {"torch.compile": compiled} | COPY
SCATTERS: Peers = {"deterministic PyTorch": deterministic, "PyTorch's atomics": eager}


def adam(g: Tensor, w: Tensor, first: Tensor, second: Tensor) -> tuple[Tensor, ...]:
    mean, square = 0.9 * first + 0.1 * g, 0.999 * second + 0.001 * g * g
    return w - 1e-3 * mean / (square.sqrt() + 1e-8), mean, square


def jacobi(u: Tensor, v: Tensor) -> Tensor:
    v[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return v


def heat(u: Tensor, v: Tensor) -> Tensor:
    around = sum(u.roll(shift, axis) for shift in (-1, 1) for axis in range(3))
    v[1:-1, 1:-1, 1:-1] = (0.4 * u + 0.1 * around)[1:-1, 1:-1, 1:-1]
    return v


def periodic(u: Tensor, _: Tensor) -> Tensor:
    return 0.25 * (u.roll(1, 0) + u.roll(-1, 0) + u.roll(1, 1) + u.roll(-1, 1))


def interpolate(table: Tensor, x: Tensor, _: Tensor) -> Tensor:
    place = x * 1024
    cell = place.long()
    return torch.lerp(table[cell], table[cell + 1], place - cell)


def smooth(x: Tensor, y: Tensor) -> Tensor:
    average = torch.zeros_like(x[0])
    for i, row in enumerate(x):
        y[i] = average = average + 0.1 * (row - average)
    return y


def attention(q: Tensor, k: Tensor, v: Tensor, _: Tensor) -> Tensor:
    return (q @ k.mT * 0.125).softmax(3) @ v


def network() -> list[Tensor]:
    x, *weights, loss = floats((64, 784), (256, 784), (256,), (10, 256), (10,), ())()
    return [x, torch.randint(10, (64,), device="cuda"), *[(each - 0.5) / 10 for each in weights], loss]


def train(x: Tensor, labels: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
    weights = w1, b1, w2, b2 = [each.detach().requires_grad_() for each in state[:4]]
    loss = functional.cross_entropy(functional.linear(functional.linear(x, w1, b1).relu(), w2, b2), labels)
    torch._foreach_add_(state[:4], torch.autograd.grad(loss, weights), alpha=-0.01)
    return *state[:4], loss.detach()


def replayed(row: Row, tensors: list[Tensor]) -> Work:
    graph = torch.cuda.CUDAGraph()
    row.formula(*tensors)
    with torch.cuda.graph(graph):
        row.formula(*tensors)
    replay: Work = graph.replay
    return replay


def softmax(n: int, m: int) -> Row:
    return Row("softmax", f"{n} x {m}", floats((n, m), (n, m)), lambda x, _: x.softmax(1), COMPILED)


def layer_norm(n: int, m: int) -> Row:
    def formula(x: Tensor, gain: Tensor, bias: Tensor, _: Tensor) -> Tensor:
        return functional.layer_norm(x, (m,), gain, bias)

    return Row("layer_norm", f"{n} x {m}", floats((n, m), (m,), (m,), (n, m)), formula, COMPILED)


def cumsum(axis: int, n: int, m: int) -> Row:
    graph = ("cumsum_columns", "cumsum_rows")[axis]
    return Row(graph, f"{n} x {m}", floats((n, m), (n, m)), lambda x, _: x.cumsum(axis), EAGER | COPY)


def scatter(graph: str, count: int, choices: int, *width: int) -> Row:
    tensors = indexed((count, *width), count, choices, (choices, *width))
    size = f"{' x '.join(map(str, (count, *width)))} into {choices}"
    return Row(graph, size, tensors, lambda x, rows, table: table.index_add_(0, rows, x), SCATTERS)


def product(graph: str, n: int, k: int, m: int) -> Row:
    return Row(graph, f"{n} x {k} x {m}", floats((n, k), (k, m), (n, m)), lambda a, b, _: a @ b, EAGER)


def convolution(graph: str) -> Row:
    tensors = floats((32, 64, 56, 56), (64, 64, 3, 3), (32, 64, 56, 56))
    return Row(graph, "32 x 64 x 56 x 56, 3 x 3", tensors, lambda x, w, _: functional.conv2d(x, w, padding=1), EAGER)


LINE, PLANE, CUBE = (1 << 26,), (8192, 8192), (400, 400, 400)
TRAINING = EAGER | {"its CUDA graph": replayed}

ROWS = [
    Row("adam", "2^26", floats(*[LINE] * 4), adam, copy_of(rewritten=3)),
    Row("triad", "2^26 doubles", doubles(*[LINE] * 3), lambda a, b, _: a + 3 * b, COPY),
    Row("bias_tanh", "8192 x 8192", floats(PLANE, PLANE[1:], PLANE), lambda x, bias, _: (x + bias).tanh(), COPY),
    Row("transpose", "8192 x 8192", floats(PLANE, PLANE), lambda x, _: x.T, COPY),
    Row("jacobi_float", "8192 x 8192", floats(PLANE, PLANE), jacobi, COPY),
    Row("jacobi_double", "8192 x 8192", doubles(PLANE, PLANE), jacobi, COPY),
    Row("heat", "400 x 400 x 400 doubles", doubles(CUBE, CUBE), heat, COPY),
    Row("periodic", "8192 x 8192", floats(PLANE, PLANE), periodic, COPY),
    Row("interpolate", "2^26 in 1025", floats((1025,), LINE, LINE), interpolate, COPY),
    Row("smooth", "256 steps of 2^18", floats(*[(256, 1 << 18)] * 2), smooth, COPY),
    Row("attention", "8 x 16 x 1024 x 64", floats(*[(8, 16, 1024, 64)] * 4), attention, EAGER),
    *[row(n, m) for row in (softmax, layer_norm) for n, m in ((65536, 1024), (524288, 100), (8192, 8192))],
    Row("dot", "2^26", floats(LINE, LINE, ()), lambda a, b, _: a @ b, EAGER | COPY),
    Row("column_sums", "8192 x 8192", floats(PLANE, PLANE[1:]), lambda x, _: x.sum(0), EAGER | COPY),
    cumsum(1, 1, 1 << 26),
    cumsum(1, 8192, 8192),
    cumsum(0, 8192, 8192),
    Row(
        "take_rows",
        "524288 x 128",
        indexed((1 << 20, 128), 1 << 19, 1 << 20, (1 << 19, 128)),
        lambda table, rows, _: table.index_select(0, rows),
        EAGER,
    ),
    scatter("scatter_rows", 16384, 30000, 768),
    scatter("scatter_rows", 1 << 20, 1 << 16, 3),
    scatter("histogram", 1 << 22, 1024),
    scatter("histogram", 1 << 22, 3),
    product("product", 4096, 4096, 4096),
    product("product", 64, 1000000, 64),
    product("product", 1, 8192, 8192),
    product("product_cublas", 4096, 4096, 4096),
    Row("matrix_vector", "8192 x 8192", floats(PLANE, PLANE[1:], PLANE[1:]), lambda a, x, _: a @ x, EAGER | COPY),
    convolution("convolution"),
    convolution("convolution_cudnn"),
    Row("train_step", "64 x 784 x 256 x 10", network, train, TRAINING),
    Row("train_step_cublas", "64 x 784 x 256 x 10", network, train, TRAINING),
]
