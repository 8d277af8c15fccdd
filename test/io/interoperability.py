"""Checks that the program in the first argument reads the files of NumPy and safetensors, and that they read its."""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import numpy as np
    from safetensors import safe_open
    from safetensors.numpy import load_file, save_file
except ImportError as error:
    print(f"skipped: Python's {error.name} is missing")
    sys.exit()

CODES = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1", "c8", "c16"]
SHAPES = [(), (5,), (3, 0), (2, 3, 4), (2, 1, 3, 2, 1, 2)]
RANDOM = np.random.default_rng(0)


def sample(code, shape):
    """Random bits, so that every exponent and both signs occur."""
    bits = RANDOM.integers(0, 2 if code == "b1" else 256, (*shape, np.dtype(code).itemsize), np.uint8)
    return bits.view(code).reshape(shape)


def check_same(name, got, original):
    assert got.dtype == np.dtype(original.dtype.str[1:]), name
    assert got.shape == original.shape, name
    assert np.array_equal(got, original, equal_nan=True), name


def main():
    tensors = {f'{code} "é😀\\{shape}': sample(code, shape) for code in CODES for shape in SHAPES}
    tensors["every half"] = np.arange(65536, dtype="u2").view("f2")
    arrays = [
        (tensor.astype(tensor.dtype.newbyteorder(byte_order), order=order), (version, 0))
        for tensor in tensors.values()
        for (byte_order, order), version in zip(itertools.product("<>", "CF"), [1, 2, 3, 1], strict=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        theirs, ours = Path(folder, "from_python"), Path(folder, "from_weft")
        theirs.mkdir()
        ours.mkdir()
        tensors = {name: tensor for name, tensor in tensors.items() if tensor.dtype != "c16"}  # safetensors lacks it
        save_file(tensors, theirs / "plain.safetensors")
        save_file({}, theirs / "noted.safetensors", metadata={"format": "np", "note": "ü\n"})
        for number, (array, version) in enumerate(arrays):
            with (theirs / f"{number}.npy").open("wb") as file:
                np.lib.format.write_array(file, array, version)

        subprocess.run([sys.argv[1], "--no-skip", "--test-case=*from_python*"], cwd=folder, check=True)

        for number, (array, _) in enumerate(arrays):
            check_same(f"{number}.npy", np.load(ours / f"{number}.npy"), array)
        again = load_file(ours / "plain.safetensors")
        assert again.keys() == tensors.keys()
        for name, tensor in tensors.items():
            check_same(name, again[name], tensor)
        with safe_open(ours / "noted.safetensors", "np") as file:
            assert file.metadata() == {"format": "np", "note": "ü\n", "weft.format": "1"}


if __name__ == "__main__":
    main()
