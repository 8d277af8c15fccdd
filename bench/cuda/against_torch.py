"""Runs the GPU rows of weft, and their peers in PyTorch, and prints each ratio beside its target.

usage: against_torch.py PROGRAM, which is built from rows.cu
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable


def seconds_of(work: Callable[[], object], calls: int, wait: Callable[[], None]) -> float:
    """The median of five rounds, after one to warm up."""
    rounds = []
    for _ in range(6):
        start = time.perf_counter()
        for _ in range(calls):
            work()
        wait()
        rounds.append(time.perf_counter() - start)
    return statistics.median(rounds[1:]) / calls


def torch_rows() -> dict[str, float]:
    try:
        import torch
    except ImportError:
        return {}
    if not torch.cuda.is_available():
        return {}
    x = torch.rand(65536, 1024, device="cuda")
    softmax = torch.compile(lambda rows: torch.softmax(rows, 1))
    norm = torch.compile(torch.nn.LayerNorm(1024).cuda().requires_grad_(False))
    model = torch.nn.Sequential(torch.nn.Linear(784, 256), torch.nn.ReLU(), torch.nn.Linear(256, 10)).cuda()
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    images, labels = torch.rand(64, 784, device="cuda"), torch.full((64,), 3, device="cuda")

    def train() -> None:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()

    return {
        "softmax": seconds_of(lambda: softmax(x), 50, torch.cuda.synchronize),
        "layer-norm": seconds_of(lambda: norm(x), 50, torch.cuda.synchronize),
        "train-step": seconds_of(train, 1000, torch.cuda.synchronize),
    }


def main() -> None:
    output = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True, check=True).stdout
    own = {name: float(seconds) for name, seconds in map(str.split, output.splitlines())}
    # Adam reads four arrays and writes three, and a copy reads one and writes one.
    peers = {"adam": own["copy"] * 7 / 2} | torch_rows()
    rows = [
        ("adam", "a copy's bandwidth", 0.9),
        ("softmax", "torch.compile", 1),
        ("layer-norm", "torch.compile", 1),
        ("train-step", "PyTorch eager", 2),
    ]
    for name, peer, target in rows:
        ratio = f"{peers[name] / own[name]:.2f} of {peer}" if name in peers else "skipped: no PyTorch with CUDA"
        print(f"{name:11} {own[name] * 1e6:9.1f} us  {ratio} (target {target})")


if __name__ == "__main__":
    main()
