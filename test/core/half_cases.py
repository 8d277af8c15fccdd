"""Writes half_cases.safetensors: digests of NumPy's and ml_dtypes' casts from and to 16 bits."""

from pathlib import Path

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

COUNT = 65536


def digests(numbers):
    """One for every 256 patterns, in which all NaNs count as one."""
    patterns = numbers.view(f"u{numbers.itemsize}").astype("u8")
    patterns[np.isnan(numbers.astype("f4"))] = 1
    return (patterns.reshape(-1, 256) * np.arange(1, 513, 2, dtype="u8")).sum(axis=1)


def main():
    every = np.arange(COUNT, dtype="u4")
    sweep = (every << 16 | every * 40503 & 0xFFFF).view("f4")
    cases = {}
    with np.errstate(all="ignore"):
        for name, kind in [("float16", np.float16), ("bfloat16", ml_dtypes.bfloat16)]:
            cases[f"{name}.widened"] = digests(every.astype("u2").view(kind).astype("f4"))
            cases[f"{name}.narrowed"] = digests(sweep.astype(kind))
    save_file(cases, Path(__file__).with_suffix(".safetensors"))


if __name__ == "__main__":
    main()
