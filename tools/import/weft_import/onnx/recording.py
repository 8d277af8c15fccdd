"""Calls of the model, as ONNX Runtime answers them, or else ONNX's reference evaluator."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
import onnx

from .. import limits
from ..emit.header import dims_of
from ..errors import ModelError, quoted, require
from ..graph.builder import Graph
from ..graph.elements import BOOL, Array, is_floating
from ..graph.extents import Shape, dim, multiple_of, substituted
from ..graph.spelling import show
from ..graph.value import Value
from ..isolation import Stopped, isolated
from ..model import Call, Model
from .document import Document
from .ports import Ports

_ORACLE_SECONDS = 60
_ORACLE_BYTES = 2**34
_SINGLE_TRIES = 3
_AUTHORITY = "ONNX Runtime"

_Sizes = Mapping[str, int]
_Oracle = Callable[[Document, Mapping[str, Array]], list[Array]]


class _OtherShapes(Stopped):
    """The oracle ran, and its outputs do not have the shapes of the graph's."""


def record(model: Model, document: Document, ports: Ports) -> None:
    """Adds a recording to the model, or a note that says why there is none. Refuses a model that it proves wrong."""
    graph = model.graph
    failures: list[tuple[str, Stopped]] = []
    choices = list(_sizes(graph, ports.samples))
    for name, oracle in _ORACLES.items():
        ask = partial(_call, graph, partial(oracle, document), ports)
        for sizes in choices:
            try:
                first = ask(sizes)
            except Stopped as error:
                failures.append((name, error))
                continue
            model.recording, model.oracle = [first, *_small_call(graph, sizes, name, ask)], name
            return
    for name, failure in failures:
        require(name != _AUTHORITY or not isinstance(failure, _OtherShapes), f"{name} {failure}")
    why = f"{failures[0][0]} {str(failures[0][1])[:400]}" if failures else "no small input fits the model"
    require(not ports.samples, f"cannot record the given inputs: {why}")
    model.notes.append(f"there is no recording, since {why}. Try --input with an example of each input")


def _call(graph: Graph, run: Callable[[Mapping[str, Array]], list[Array]], ports: Ports, sizes: _Sizes) -> Call:
    """An example that is larger than these sizes is cut to them."""
    arrays = [
        np.array(ports.samples[x.name][tuple(map(slice, _sized(x.shape, sizes)))])
        if x.name in ports.samples
        else _generated(x, sizes)
        for x in graph.inputs
    ]
    feeds = {x.name or "": array for x, array in zip(graph.inputs, arrays, strict=True)}
    outputs = isolated(partial(run, feeds | ports.fixed), _ORACLE_SECONDS, _ORACLE_BYTES)
    theirs, ours = [list(y.shape) for y in outputs], [list(_sized(y.shape, sizes)) for _, y in graph.outputs]
    if theirs != ours:
        given = [list(array.shape) for array in arrays]
        raise _OtherShapes(
            f"gives outputs of the shapes {theirs} for inputs of {given}, and the import would give {ours}"
        )
    return Call(arrays, outputs)


def _small_call(graph: Graph, sizes: _Sizes, oracle: str, ask: Callable[[_Sizes], Call]) -> list[Call]:
    """A call with as many dims at 1 as the model takes. That is where broadcasting and clamping change."""
    ones = dict(sizes)
    for name in dims_of(graph):
        if sizes[name] > 1 and _fits(graph, ones | {name: 1}):
            ones[name] = 1
    single = [{**sizes, name: 1} for name in sizes if ones[name] != sizes[name]]
    for small in [ones, *single[:_SINGLE_TRIES]] if len(single) > 1 else single:
        try:
            return [ask(small)] if _fits(graph, small) else []
        except Stopped as error:
            agrees = oracle != _AUTHORITY or not isinstance(error, _OtherShapes)
            require(agrees, f"{oracle} {error}: fix the named axes with --dim")
    return []


def _fits(graph: Graph, sizes: _Sizes) -> bool:
    shapes = [_sized(shape, sizes) for shape in {value.shape for value in graph.values}]
    return graph.bounds.admits(sizes) and all(math.prod(shape) <= limits.RECORDED_ELEMENTS for shape in shapes)


def _sized(shape: Shape, sizes: Mapping[str, int]) -> tuple[int, ...]:
    return tuple(each for extent in shape if isinstance(each := substituted(extent, sizes), int))


def _sizes(graph: Graph, samples: Mapping[str, Array]) -> Iterator[dict[str, int]]:
    """Values of the dims to try. They differ, so that an axis in the place of another shows."""
    given = {}
    examples = [(x, samples[x.name or ""]) for x in graph.inputs if x.name in samples]
    for x, array in examples:
        for extent, size in zip(x.shape, array.shape, strict=True):
            for name in graph.dims.values():
                if times := multiple_of(extent, name):
                    given[name] = size // times
    free = [name for name in graph.dims.values() if name not in given]
    leading = {x.shape[0] for x in graph.inputs if x.rank > 1}
    for batch, scale in ((1, 1), (1, 16), (1, 75), (16, 1), (16, 16)) if free else ((1, 1),):
        sizes = given | {name: (2 + i) * (batch if dim(name) in leading else scale) for i, name in enumerate(free)}
        for x, array in examples:
            if _sized(x.shape, sizes) != array.shape:
                raise ModelError(f"the example of {quoted(x.name or '')} does not have the shape {show(x.shape)}")
        if _fits(graph, sizes):
            yield sizes


def _generated(x: Value, sizes: Mapping[str, int]) -> Array:
    """Random numbers. Integers that index a table stay within it, and the others, such as masks, are 1."""
    random, shape = np.random.default_rng(x.graph.inputs.index(x)), _sized(x.shape, sizes)
    if is_floating(x.dtype):
        return np.asarray(random.standard_normal(shape), x.dtype)
    if x in x.graph.index_bounds:
        end = min(*_sized(tuple(x.graph.index_bounds[x]), sizes), np.iinfo(x.dtype).max)
        return np.asarray(random.integers(0, max(end, 1), shape), x.dtype)
    return np.asarray(random.random(shape) < 0.8 if x.dtype == BOOL else np.ones(shape), x.dtype)


def _onnx_runtime(document: Document, feeds: Mapping[str, Array]) -> list[Array]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(str(document.path), options, providers=["CPUExecutionProvider"])
    return [np.asarray(y) for y in session.run(None, dict(feeds))]


def _reference_evaluator(document: Document, feeds: Mapping[str, Array]) -> list[Array]:
    from onnx.reference import ReferenceEvaluator

    onnx.load_external_data_for_model(document.model, str(document.path.parent))
    with warnings.catch_warnings(action="ignore"):
        return [np.asarray(y) for y in ReferenceEvaluator(document.model).run(None, dict(feeds))]


_ORACLES: dict[str, _Oracle] = {_AUTHORITY: _onnx_runtime, "ONNX's reference evaluator": _reference_evaluator}
