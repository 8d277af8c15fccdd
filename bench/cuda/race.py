"""Races weft's GPU rows against PyTorch on the same tensors, after checking them against it in double.

usage: race.py LIBRARY [PATTERN], where tools/cuda has built LIBRARY from this folder
"""

import ctypes
import importlib.util
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch_rows import Row

ROUNDS = 7
SECONDS_IN_ROUND = 0.02


class Array(ctypes.Structure):
    """DLPack's DLTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int * 2),
        ("ndim", ctypes.c_int),
        ("type_code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


def as_array(tensor: Any) -> Array:
    axes = ctypes.c_int64 * tensor.ndim
    code = 2 if tensor.is_floating_point() else 0
    bits = 8 * tensor.element_size()
    device = tensor.__dlpack_device__()
    return Array(tensor.data_ptr(), device, tensor.ndim, code, bits, 1, axes(*tensor.shape), axes(*tensor.stride()), 0)


@contextmanager
def bound(library: ctypes.CDLL, name: str, tensors: list[Any]) -> Iterator[Callable[[], object]]:
    """Gives the function that runs weft's graph on the tensors."""
    arrays = (Array * len(tensors))(*map(as_array, tensors))
    bind = getattr(library, f"row_{name}")
    bind.restype = ctypes.c_void_p
    work = ctypes.c_void_p(bind(arrays))
    yield lambda: library.run_row(work)
    library.end_row(work)


def seconds_of(contenders: list[Callable[[], object]], wait: Callable[[], None]) -> list[float]:
    """The median time of a call for each contender, from rounds in which they take turns."""

    def one_round(work: Callable[[], object], calls: int) -> float:
        wait()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        wait()
        return (time.perf_counter() - start) / calls

    for work in contenders:
        work()
    counts = [int(SECONDS_IN_ROUND / one_round(work, 2)) + 1 for work in contenders]
    rounds = [list(map(one_round, contenders, counts)) for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def race(library: ctypes.CDLL, row: "Row", wait: Callable[[], None]) -> bool:
    tensors = row.tensors()
    wanted = row.exact_results(tensors)
    with bound(library, row.graph, tensors) as run:
        run()
        errors = [((got - exact).abs().max() / exact.abs().max()).item() for got, exact in wanted]
        if not all(error <= row.tolerance for error in errors):
            print(f"{row.graph:18} {row.size:32} is wrong by {errors}")
            return False
        del wanted
        peers = {name: make(row, tensors) for name, make in row.peers.items()}
        own, *others = seconds_of([run, *peers.values()], wait)
    ratios = ", ".join(f"{seconds / own:.2f} of {name}" for name, seconds in zip(peers, others, strict=True))
    print(f"{row.graph:18} {row.size:32} {own * 1e6:10.1f} us  {ratios}", flush=True)
    return True


def main() -> int:
    if importlib.util.find_spec("torch") is None:
        print("skipped: the benchmarks need PyTorch")
        return 0
    import torch

    if not torch.cuda.is_available():
        print("skipped: this PyTorch has no CUDA")
        return 0
    torch.backends.cudnn.allow_tf32 = False
    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    library = ctypes.CDLL(sys.argv[1])
    pattern = sys.argv[2] if len(sys.argv) > 2 else ""
    modules = [importlib.import_module(path.stem) for path in sorted(Path(__file__).parent.glob("*_rows.py"))]
    rows = [row for module in modules for row in module.ROWS]
    outcomes = [race(library, row, torch.cuda.synchronize) for row in rows if re.search(pattern, row.graph)]
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
