"""One call of the model, as ONNX Runtime answers it, or else ONNX's reference evaluator."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
import onnx

from .. import limits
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

_Oracle = Callable[[Document, Mapping[str, Array]], list[Array]]


def record(model: Model, document: Document, ports: Ports) -> None:
    """Adds a recording to the model, or a note that says why there is none."""
    graph, reasons = model.graph, []
    choices = list(_sizes(graph, ports.samples))
    for name, oracle in _ORACLES.items():
        for sizes in choices:
            inputs = [ports.samples.get(x.name or "", None) for x in graph.inputs]
            arrays = [
                _generated(x, sizes) if array is None else array for x, array in zip(graph.inputs, inputs, strict=True)
            ]
            feeds = {x.name or "": array for x, array in zip(graph.inputs, arrays, strict=True)}
            try:
                outputs = isolated(partial(oracle, document, feeds | ports.fixed), _ORACLE_SECONDS, _ORACLE_BYTES)
            except Stopped as error:
                reasons.append(f"{name} {str(error)[:400]}")
                continue
            if [y.shape for y in outputs] == [_sized(y.shape, sizes) for _, y in graph.outputs]:
                model.recording, model.oracle = [Call(arrays, outputs)], name
                return
            reasons.append(f"{name} gives other shapes: {[list(y.shape) for y in outputs]}")
    why = reasons[0] if reasons else "no small input fits the model"
    require(not ports.samples, f"cannot record the given inputs: {why}")
    model.notes.append(f"there is no recording, since {why}. Try --input with an example of each input")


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
    for scale in (1, 16, 75) if free else (1,):
        sizes = given | {name: (2 + i) * (1 if dim(name) in leading else scale) for i, name in enumerate(free)}
        for x, array in examples:
            if _sized(x.shape, sizes) != array.shape:
                raise ModelError(f"the example of {quoted(x.name or '')} does not have the shape {show(x.shape)}")
        shapes = [_sized(shape, sizes) for shape in {value.shape for value in graph.values}]
        if all(min(shape, default=0) >= 0 and math.prod(shape) <= limits.RECORDED_ELEMENTS for shape in shapes):
            yield sizes


def _generated(x: Value, sizes: Mapping[str, int]) -> Array:
    """Random numbers. Integers that index a table stay within it, and the others, such as masks, are 1."""
    random, shape = np.random.default_rng(x.graph.inputs.index(x)), _sized(x.shape, sizes)
    if is_floating(x.dtype):
        return np.asarray(random.standard_normal(shape), x.dtype)
    if x in x.graph.index_bounds:
        return np.asarray(random.integers(0, min(x.graph.index_bounds[x], np.iinfo(x.dtype).max), shape), x.dtype)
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


_ORACLES: dict[str, _Oracle] = {"ONNX Runtime": _onnx_runtime, "ONNX's reference evaluator": _reference_evaluator}
