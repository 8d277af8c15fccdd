"""Compiles graphs and runs them."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .graph import Graph
from .judge import judge

ROOT = Path(__file__).resolve().parents[2]
SUPPORT = ("harness/main.cpp", *(f"cuda/emulated/{name}.cpp" for name in ("graphs", "runtime", "threads")))
FASTER_GCC = ("--param=ggc-min-heapsize=1000000", "-ftoplevel-reorder")  # see tools/cmake/development.cmake
LIBRARIES = ("-lopenblas", "-lfftw3", "-lfftw3f", "-lboost_context", "-pthread")


def test_of(graph: Graph) -> str:
    sizes = ", ".join(f'{{{{"n", {n}}}, {{"m", {m}}}}}' for n, m in graph.sizes)
    call = f"show<graph, {str(graph.runs_on_device).lower()}>({graph.seed}, {{{sizes}}});"
    return f'namespace seed_{graph.seed} {{\n{graph.code()}\nTEST_CASE("{graph.seed}") {{ {call} }}\n}}\n'


def run(command: Sequence[str | Path], seconds: int) -> tuple[str, str]:
    """Returns the output, and a complaint if the command fails."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=seconds)
    except subprocess.TimeoutExpired:
        return "", f"it takes over {seconds} s"
    words = [line for line in (done.stdout + done.stderr).splitlines() if not line.startswith("@ ")]
    errors = [line for line in words if "error" in line.lower() or "values:" in line] or words
    return done.stdout, "" if done.returncode == 0 else "\n".join(errors[:5])[:2000] or f"status {done.returncode}"


class Builder:
    def __init__(self, folder: Path, compiler: str, flags: list[str]) -> None:
        """Compiles what all graphs share."""
        test = ROOT / "test"
        self.folder = folder
        self.command = [compiler, "-std=c++20", "-march=native", *flags, "-DWEFT_DETAIL_ONE_INSTRUCTION_SET"]
        if "clang" not in run([compiler, "--version"], 60)[0]:
            self.command += FASTER_GCC
        self.command += [f"-I{each}" for each in (test / "cuda" / "emulated", test, ROOT / "include")]
        self.header = folder / "all.hpp"
        self.header.write_text("#include <stress/ways.hpp>\nusing namespace weft;\nusing namespace harness;\n")
        self.objects = [folder / f"{Path(each).stem}.o" for each in SUPPORT]
        sources = [self.header, *(test / each for each in SUPPORT)]
        for source, target in zip(sources, [folder / "all.hpp.gch", *self.objects], strict=True):
            if complaint := run([*self.command, "-c", source, "-o", target], 600)[1]:
                sys.exit(f"tools/stress: {source} does not compile:\n{complaint}")

    def faults(self, graphs: Sequence[Graph]) -> list[str]:
        """What is wrong with each graph, or an empty string. They share a program, but each has a process."""
        with tempfile.TemporaryDirectory(dir=self.folder) as place:
            source, program = Path(place, "graphs.cpp"), Path(place, "graphs")
            source.write_text("".join(map(test_of, graphs)))
            files = [self.header, source, *self.objects]
            if not (complaint := run([*self.command, "-include", *files, *LIBRARIES, "-o", program], 600)[1]):
                runs = [(graph, *run([program, f"-tc={graph.seed}"], 120)) for graph in graphs]
                return ["\n".join(filter(None, (judge(graph, output), crash))) for graph, output, crash in runs]
        if len(graphs) == 1:
            return [f"it does not compile:\n{complaint}"]
        return [self.faults([graph])[0] for graph in graphs]
