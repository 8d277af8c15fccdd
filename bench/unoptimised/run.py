#!/usr/bin/env python3
"""Times a solver at -O0 and -Og against -O2, and with only the graph's file optimised.

usage: run.py [COMPILER...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
FLAGS = ("-std=c++20", "-march=native", f"-I{HERE.parents[1] / 'include'}")
BUILDS = (("-O2", "-O2"), ("-Og", "-Og"), ("-O0", "-O0"), ("-O2", "-O0"))  # of the graph's file, and of the rest


def compiled(compiler: str, folder: Path, name: str, level: str) -> Path:
    result = folder / f"{name}{level}.o"
    if not result.exists():
        subprocess.run([compiler, *FLAGS, level, "-c", HERE / f"{name}.cpp", "-o", result], check=True)
    return result


def measure(compiler: str, folder: Path, graph_level: str, other_level: str) -> tuple[float, str]:
    """Returns the seconds, and the mass that the solver has left."""
    objects = compiled(compiler, folder, "main", other_level), compiled(compiler, folder, "solver", graph_level)
    subprocess.run([compiler, *objects, "-o", folder / "solver"], check=True)
    seconds, mass = subprocess.run([folder / "solver"], check=True, capture_output=True, text=True).stdout.split()
    return float(seconds), mass


def main() -> str | None:
    for compiler in sys.argv[1:] or ["g++"]:
        with tempfile.TemporaryDirectory() as folder:
            results = [measure(compiler, Path(folder), *levels) for levels in BUILDS]
        if len({mass for _, mass in results}) != 1:
            return f"{compiler}: the builds disagree: {results}"
        for (graph_level, other_level), (seconds, _) in zip(BUILDS, results, strict=True):
            ratio = seconds / results[0][0]
            print(f"{compiler}: graph {graph_level}, rest {other_level}: {1e3 * seconds:.2f} ms, {ratio:.1f} times -O2")
    return None


if __name__ == "__main__":
    sys.exit(main())
