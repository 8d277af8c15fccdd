"""An import from start to end."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..errors import located, quoted, require
from ..graph.elements import Array
from ..isolation import Stopped, isolated
from ..limits import RECORDED_ELEMENTS
from ..model import Call, Model, Options
from ..samples import check_names, converted
from . import executor, limits
from .container import opened
from .document import ELEMENTS, Document, Operation
from .operations.table import extents
from .parsing import parse
from .translation import SUPPORTED, Translation
from .variables import Variable, variables_of

_CALLS_WITH_STATE = 3


def read(path: Path, options: Options) -> Model:
    """Imports a folder, an archive or the text file of a graph, and has Khronos's executor record it if that can."""
    with opened(path) as container:
        content = container.read_graph()
        with located(container.graph_name):
            document = parse(content, SUPPORTED)
            variables = variables_of(document, container)
            externals = document.externals()
        notes = []
        if container.has("graph.quant"):
            notes.append("graph.quant is ignored: the model computes in float")
    check_names(options.dims, [], "axis")
    fixed, samples = _inputs(options.fixed, externals), _inputs(options.samples, externals)
    with located(container.graph_name):
        translation = Translation(document, variables, fixed)
    model = Model(translation.graph, notes=notes)
    if options.record:
        try:
            model.recording, model.oracle = _recording(document, translation, variables, samples | fixed), executor.NAME
        except Stopped as how:
            notes.append(f"there is no recording to check the model against: {executor.NAME} {how}")
    return model


def _inputs(arrays: Mapping[str, Array], externals: Mapping[str, Operation]) -> dict[str, Array]:
    """What the user gave, in the types and shapes of the inputs."""
    check_names(arrays, externals, "input")
    result = {}
    for name, array in arrays.items():
        shape = externals[name].declared_shape()
        fits = list(array.shape) == shape or array.shape == (math.prod(shape),)
        require(fits, f"the input {quoted(name)} has the shape {shape}, not {list(array.shape)}")
        result[name] = converted(name, array, ELEMENTS[externals[name].kind]).reshape(shape)
    return result


def _recording(
    document: Document, translation: Translation, variables: Mapping[str, Variable], given: dict[str, Array]
) -> list[Call]:
    graph = translation.graph
    ports = [*graph.inputs, *(value for _, value in graph.outputs)]
    if sum(math.prod(extents(port)) for port in ports) > RECORDED_ELEMENTS:
        raise Stopped(f"is not asked for more than {RECORDED_ELEMENTS:,} elements of inputs and outputs")
    random = np.random.default_rng(0)
    # Positive numbers lie in the domain of more functions, and small integers can serve as indices.
    bounds = {"f": (0.05, 1), "i": (0, _least_indexed(document, translation)), "b": (0, 2)}
    calls = []
    for _ in range(_CALLS_WITH_STATE if graph.updates else 1):
        drawn = [random.uniform(*bounds[x.dtype.kind], extents(x)) for x in graph.inputs]
        arrays = [
            np.array(each if x.dtype.kind == "f" else np.floor(each), x.dtype)
            for x, each in zip(graph.inputs, drawn, strict=True)
        ]
        calls.append({str(x.name): array for x, array in zip(graph.inputs, arrays, strict=True)} | given)
    answers = isolated(
        lambda: executor.execute(document, translation, variables, calls),
        limits.EXECUTOR_SECONDS,
        limits.EXECUTOR_BYTES,
    )
    return [
        Call([inputs[str(x.name)] for x in graph.inputs], outputs)
        for inputs, outputs in zip(calls, answers, strict=True)
    ]


def _least_indexed(document: Document, translation: Translation) -> int:
    """The length of the shortest axis that the graph gathers from."""
    gathers = [each for each in document.operations if each.name == "gather"]
    tables = [(each.inputs["input"], each.attributes["axis"]) for each in gathers]
    return min((extents(translation.tensors[str(name)])[axis] for name, axis in tables), default=8)
