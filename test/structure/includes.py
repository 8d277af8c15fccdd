"""Checks the rules of docs/design.md on which header may include which."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2] / "include" / "weft"
BENEATH = {
    "support": [],
    "core": ["support"],
    "target": ["core"],
    "ir": ["target"],
    "ops": ["ir"],
    "expr": ["ops", "expr/complex"],
    "expr/complex": ["expr"],
    "derive": ["expr"],
    "schedule": ["ir"],
    "passes/graph": ["ops", "schedule"],
    "passes/memory": ["passes/graph"],
    "passes/schedule": ["passes/memory"],
    "passes": ["passes/schedule"],
    "backend": ["ops", "schedule"],
    "backend/reference": ["backend"],
    "backend/cpu/simd": ["backend"],
    "backend/cpu/math": ["backend/cpu/simd"],
    "backend/cpu/loop": ["backend/cpu/math", "backend/cpu/runtime"],
    "backend/cpu/gemm": ["backend/cpu/loop"],
    "backend/cpu/runtime": ["backend/cpu/loop"],
    "backend/cpu": ["backend/cpu/gemm"],
    "kernels": ["expr"],
    "kernels/window": ["kernels", "backend/cpu"],
    "kernels/conv": ["kernels/window", "passes/graph"],
    "kernels/pool": ["kernels/window"],
    "kernels/order": ["kernels"],
    "kernels/sparse": ["kernels"],
    "kernels/fft": ["kernels"],
    "backend/blas": ["backend"],
    "backend/cuda": ["backend"],
    "exec": ["expr", "passes", "backend/reference", "backend/cpu"],
    "check": ["exec"],
    "inspect": ["exec"],
    "debug": ["exec"],
    "nn": ["exec", "derive", "kernels/conv", "kernels/pool"],
    "linalg": ["expr", "backend/cpu"],
    "io": ["core"],
    "mpi": ["exec", "derive"],
    "mpi/device": ["mpi", "backend/cuda"],
    "nn/distributed": ["nn", "mpi"],
    "interop": ["exec"],
    "cuda": ["exec", "kernels/conv", "kernels/order", "kernels/sparse", "backend/cuda", "backend/blas"],
    ".": [
        "kernels/sparse",
        "kernels/fft",
        "linalg",
        "nn/distributed",
        "mpi/device",
        "interop",
        "check",
        "inspect",
        "debug",
        "io",
        "cuda",
    ],
}
LIBRARIES = {
    "oneapi/tbb/": {"."},
    "xsimd/": {"backend/cpu/simd"},
    "boost/hana/": {"support", "core", "ir", "ops", "expr", "derive", "exec", "io"},
    "nlohmann/": {"io"},
    "sys/": {"io"},
}


def reachable(folder):
    found, waiting = set(), [folder]
    while waiting:
        if (each := waiting.pop()) not in found:
            found.add(each)
            waiting += BENEATH[each]
    return found


def is_allowed(folder, included):
    if included == "cblas.h":
        return folder == "backend/blas"
    if included == "fftw3.h":
        return folder == "kernels/fft"
    if included in ("fcntl.h", "unistd.h", "zip.h"):
        return folder == "io"
    if included in ("cuda_runtime.h", "cublas_v2.h", "cudnn.h") or included.startswith("cub/"):
        return folder in ("cuda", "backend/cuda")
    if included in ("mpi.h", "mpi-ext.h"):
        return folder == "mpi"
    if included.startswith("weft/"):
        return str(Path(included).relative_to("weft").parent) in reachable(folder)
    return "/" not in included or any(included.startswith(name) and folder in LIBRARIES[name] for name in LIBRARIES)


def main():
    assert not is_allowed("passes", "weft/expr/tensor.hpp")
    assert not is_allowed("exec", "xsimd/xsimd.hpp")
    assert not is_allowed("exec", "boost/hana.hpp")
    assert not is_allowed("core", "nlohmann/json.hpp")
    assert not is_allowed("core", "unistd.h")
    found = [
        (header.relative_to(ROOT), included)
        for header in sorted(ROOT.rglob("*.hpp"))
        for included in re.findall(r'#include [<"](.*)[>"]', header.read_text())
    ]
    broken = [
        f"{header} includes {included}" for header, included in found if not is_allowed(str(header.parent), included)
    ]
    return "\n".join(broken) or int(not found)


if __name__ == "__main__":
    sys.exit(main())
