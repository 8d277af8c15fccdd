"""Builds and runs the programs of the benchmarks."""

import importlib.util
import os
import re
import subprocess
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("WEFT_BUILD", ROOT / "build" / "bench"))
Times = dict[str, float]

# The package that each script of peers needs.
SCRIPTS = {
    "jax_peers": "jax",
    "jax_kernels": "jax",
    "onnx_peers": "onnxruntime",
    "torch_peers": "torch",
    "model_peers": "transformers",
    "torch_epoch": "torch",
    "scikit_kmeans": "sklearn",
}


def output_of(*command: str | Path, cores: int = 1) -> str:
    """Runs a command on so many cores, with one thread unless it asks for more. OpenBLAS chooses its own kernels."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    environment |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OMP_PROC_BIND": "true"}
    environment |= {"OMPI_MCA_btl": "self", "OMPI_MCA_ess_singleton_isolated": "1"}
    # JAX takes every core that it may use.
    confine = partial(os.sched_setaffinity, 0, sorted(os.sched_getaffinity(0))[-cores:])
    result = subprocess.run(command, env=environment, capture_output=True, text=True, preexec_fn=confine)
    if result.returncode != 0:
        sys.exit(f"{result.stdout}{result.stderr}bench/run: {command[0]} failed")
    return result.stdout


def times_in(output: str) -> Times:
    return {name: float(seconds) for name, seconds in map(str.split, output.splitlines())}


@cache
def configure() -> str:
    """Returns CMake's settings."""
    output_of("cmake", "-S", ROOT, "-B", BUILD, "-GNinja", "-DWEFT_BUILD_BENCHMARKS=ON", "-DWEFT_BUILD_TESTS=OFF")
    return (BUILD / "CMakeCache.txt").read_text()


def compiler_command(compiler: str, headers: Path = ROOT / "include") -> list[str]:
    """Compiles against weft for this machine, with the dependencies that CMake has found."""
    folders = [headers, *re.findall(r"WEFT_(?:XSIMD|HANA)_INCLUDE_DIR:PATH=(.*)", configure())]
    return [compiler, "-std=c++20", "-march=native", *(f"-I{folder}" for folder in folders)]


def build(target: str) -> None:
    configure()
    output_of("cmake", "--build", BUILD, "--target", target)


def race_in_memory(program: str, *arguments: str) -> tuple[Times, float]:
    """Also returns the peak memory of the process, in bytes."""
    build(f"bench_{program}")
    cores = 2 if "threads" in arguments or program.endswith("_threads") else 1
    times = times_in(output_of(BUILD / "bench" / f"bench_{program}", *arguments, cores=cores))
    return times, times.pop("peak-memory", 0)


def race(program: str, *arguments: str) -> Times:
    return race_in_memory(program, *arguments)[0]


def with_python_peers(measure: Callable[[], Times], scripts: tuple[str, ...], *arguments: str) -> Times:
    """Each script runs in a process of its own, so `measure` runs on both sides of them."""
    times = measure()
    present = [script for script in scripts if importlib.util.find_spec(SCRIPTS[script])]
    for script in present:
        times |= times_in(output_of(sys.executable, ROOT / "bench" / f"{script}.py", *arguments))
    return times | {name: min(times[name], again) for name, again in (measure() if present else {}).items()}


def race_kernel(name: str, variant: str = "", scripts: tuple[str, ...] = ()) -> Times:
    """Runs a program of bench/kernels and its peers in Python, and prints the memory that the graph needs."""
    times = with_python_peers(partial(race, f"kernels_{name}{variant}"), scripts, name)
    workspace, arguments = times.pop("workspace-bytes"), times.pop("argument-bytes")
    print(f"  workspace: {workspace:,.0f} bytes, beside {arguments:,.0f} bytes of arguments")
    return times
