"""The command `weft-import`."""

import argparse
import importlib
import json
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .emit.folder import write_folder
from .emit.project import project
from .errors import ModelError, quoted
from .files import ARCHIVE_SUFFIXES
from .graph.elements import Array
from .model import Model, Options
from .names import RESERVED, identifier
from .samples import read_npy

_NNEF_SUFFIXES = (".nnef", *ARCHIVE_SUFFIXES)


def read(path: Path, options: Options) -> Model:
    """Imports a folder, a .nnef file or an archive as NNEF, and any other file as ONNX."""
    is_nnef = path.is_dir() or path.suffix.lower() in _NNEF_SUFFIXES
    # Each front end takes a while to load its format's packages.
    model: Model = importlib.import_module(".nnef" if is_nnef else ".onnx", __package__).read(path, options)
    return model


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command, and returns its exit status."""
    chosen = _parser().parse_args(arguments)
    try:
        options = Options(
            dims=dict(chosen.dim),
            fixed={name: _array(text) for name, text in chosen.fix},
            samples={name: _array(text) for name, text in chosen.input},
            record=not chosen.no_recording,
        )
        model = read(chosen.model, options)
        name = _name(chosen.name or _stem(chosen.model))
        files = project(model, name, chosen.model.absolute().name, chosen.embed)
        write_folder(chosen.output, files, chosen.force)
    except (ModelError, OSError) as error:
        print(f"weft-import: {error}", file=sys.stderr)
        return 1
    ports = [*((x.name or "", x) for x in model.graph.inputs), *model.graph.outputs]
    flat = [f"{quoted(name)} is flat, since it has over six axes" for name, x in ports if x.shape != x.held_shape]
    for note in model.notes + flat:
        print(f"weft-import: note: {note}", file=sys.stderr)
    recording = f", with a recording by {model.oracle}" if model.recording else ""
    print(f"Wrote models::{name}::graph to {chosen.output / name}.hpp{recording}.")
    print(f"To build it, run this in {chosen.output}: cmake -B build && cmake --build build")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="weft-import", description="Turns an ONNX or NNEF model into a C++ header, its weights and a program."
    )
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="an ONNX file, or an NNEF folder, graph.nnef or archive")
    add("-o", "--output", type=Path, metavar="DIR", required=True, help="the folder to write")
    add("--name", help="of the header and its namespace (default: the model's file name)")
    add("--dim", type=_dim, action="append", default=[], metavar="NAME=SIZE", help="fix a named axis")
    add(
        "--fix",
        type=_pair,
        action="append",
        default=[],
        metavar="INPUT=VALUE",
        help="make an input a constant: 3, 2,-1 or a .npy file",
    )
    add(
        "--input",
        type=_pair,
        action="append",
        default=[],
        metavar="INPUT=VALUE",
        help="record this input, not a generated one",
    )
    add("--embed", action="store_true", help="put the weights into the header")
    add("--no-recording", action="store_true", help="do not run the model to record an input and its output")
    add("--force", action="store_true", help="replace files in DIR even if they have been edited")
    return parser


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{quoted(text)} has no '='")
    return name, value


def _dim(text: str) -> tuple[str, int]:
    name, size = _pair(text)
    if not size.isdecimal():
        raise argparse.ArgumentTypeError(f"{quoted(size)} is no size")
    return name, int(size)


def _array(text: str) -> Array:
    if text.lower().endswith(".npy"):
        return read_npy(Path(text))
    try:
        return np.array(json.loads(text if text.startswith("[") else f"[{text}]"))
    except ValueError as error:
        raise ModelError(f"{quoted(text)} is neither a list of numbers nor the name of a .npy file") from error


def _stem(path: Path) -> str:
    path = path.absolute()
    name = path.parent.name if path.name == "graph.nnef" else path.name
    while Path(name).suffix.lower() in (*_NNEF_SUFFIXES, ".onnx"):
        name = Path(name).stem
    return name


def _name(text: str) -> str:
    name = identifier(text)
    return f"{name}_model" if name in RESERVED else name
