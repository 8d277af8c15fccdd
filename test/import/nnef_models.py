"""Writes NNEF models for the tests, imports them, and builds and runs their programs."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

import nnef
import numpy as np
import pytest
from nnef_formulas import Array
from weft_import import cli
from weft_import.conformance.workshop import compiler
from weft_import.errors import ModelError
from weft_import.model import Options

PREAMBLE = "version 1.0; extension KHR_enable_fragment_definitions, KHR_enable_operator_expressions;\n"
KINDS = {"f": "scalar", "i": "integer", "b": "logical"}


def graph_text(inputs: Mapping[str, Array], outputs: Sequence[str], body: str, fragments: str = "") -> str:
    """A graph with inputs like these arrays. Without `fragments`, its `body` starts on line 3."""
    externals = " ".join(
        f"{name} = external<{KINDS[x.dtype.kind]}>(shape = {list(x.shape)});" for name, x in inputs.items()
    )
    return (
        f"{PREAMBLE}{fragments}graph test({', '.join(inputs)}) -> ({', '.join(outputs)}) {{ {externals}\n{body}\n}}\n"
    )


def write_model(folder: Path, text: str, weights: Mapping[str, Array] | None = None) -> Path:
    """Makes `folder` a model, with a .dat file for each label."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "graph.nnef").write_text(text, encoding="utf-8")
    for label, array in (weights or {}).items():
        path = folder / f"{label}.dat"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            nnef.write_tensor(file, array)
    return folder


def refusal(model: Path) -> str:
    """Why the model is not imported."""
    with pytest.raises(ModelError) as caught:
        cli.read(model, Options(record=False))
    return str(caught.value)


def build(model: Path, folder: Path, *options: str) -> Path:
    """Imports a model into `folder`, and gives its program."""
    assert cli.main([str(model), "-o", str(folder), *options]) == 0
    command, _ = compiler()
    subprocess.run([*command, folder / "main.cpp", "-o", folder / "run"], check=True)
    return folder / "run"


def run(program: Path, calls: Sequence[Mapping[str, Array]], outputs: Sequence[str]) -> list[dict[str, Array]]:
    """The outputs of successive calls of one process."""
    arguments = []
    for number, inputs in enumerate(calls):
        for name, array in inputs.items():
            np.save(program.parent / f"{number}_{name}.npy", array)
        arguments += [program.parent / f"{number}_{name}.npy" for name in (*inputs, *outputs)]
    subprocess.run([program, *arguments], check=True)
    return [
        {name: np.load(program.parent / f"{number}_{name}.npy") for name in outputs} for number in range(len(calls))
    ]
