"""Prints the least time of an epoch of PyTorch on a network of examples/fashion.

usage: torch_epoch.py mlp|cnn FOLDER
"""

import gzip
import sys
import time
from pathlib import Path

import numpy as np
import torch
from torch import nn


def network(name: str) -> nn.Module:
    if name == "mlp":
        return nn.Sequential(nn.Flatten(), nn.Linear(784, 256), nn.ReLU(inplace=True), nn.Linear(256, 10))
    blocks = [
        nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True), nn.MaxPool2d(2)
        )
        for inputs, outputs in [(1, 16), (16, 32)]
    ]
    return nn.Sequential(*blocks, nn.Flatten(), nn.Dropout(0.25), nn.Linear(32 * 7 * 7, 10))


def read(path: Path, header: int) -> torch.Tensor:
    return torch.from_numpy(np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header).copy())


def epoch_time(name: str, layout: torch.memory_format, images: torch.Tensor, labels: torch.Tensor) -> float:
    model = network(name).to(memory_format=layout)
    optimizer = torch.optim.Adam(model.parameters(), 1e-3, fused=True)
    times, losses = [], []
    for _ in range(3 if name == "mlp" else 1):
        start = time.perf_counter()
        for rows in torch.randperm(len(labels)).split(64):
            loss = nn.functional.cross_entropy(model(images[rows].to(memory_format=layout)), labels[rows])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        times.append(time.perf_counter() - start)
    if not np.mean(losses[-100:]) < 0.5:
        sys.exit("PyTorch has not learnt")
    return min(times)


def main() -> None:
    name, folder = sys.argv[1], Path(sys.argv[2])
    torch.set_num_threads(1)
    torch.manual_seed(1)
    images = read(folder / "train-images-idx3-ubyte.gz", 16).reshape(-1, 1, 28, 28) / 255
    labels = read(folder / "train-labels-idx1-ubyte.gz", 8).long()
    print(f"pytorch {epoch_time(name, torch.contiguous_format, images, labels):.4g}")
    if name == "cnn":
        print(f"pytorch-channels-last {epoch_time(name, torch.channels_last, images, labels):.4g}")


if __name__ == "__main__":
    main()
