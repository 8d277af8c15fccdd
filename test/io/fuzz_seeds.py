"""Writes small valid files for the fuzzer to start from, into FOLDER/npy and FOLDER/safetensors."""

import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

for name in ("npy", "safetensors"):
    Path(sys.argv[1], name).mkdir(parents=True, exist_ok=True)
for code in ("f2", "f4", "f8", "u1", "i1", "i2", "u2", "i4", "u4", "i8", "u8", "?"):
    matrix = np.arange(6).reshape(2, 3).astype(code)
    variants = (matrix, np.asfortranarray(matrix.astype(f">{code}")), matrix[0, 0], matrix[:0])
    for number, array in enumerate(variants):
        with Path(sys.argv[1], "npy", f"{matrix.dtype}-{number}").open("wb") as file:
            np.lib.format.write_array(file, np.asanyarray(array), (1 + number % 3, 0))
    tensors = {"w": matrix, "bias \u00e9": matrix[0].copy(), "empty": matrix[:0].copy()}
    save_file(tensors, Path(sys.argv[1], "safetensors", str(matrix.dtype)), {"weft.format": "1", "step": "7"})
