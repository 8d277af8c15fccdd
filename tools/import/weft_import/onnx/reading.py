"""From an ONNX file to an imported model."""

from pathlib import Path

from .. import limits
from ..errors import ModelError
from ..graph.builder import Graph
from ..graph.extents import Form, positive_parts_in
from ..graph.spelling import show_bound
from ..lower.checks import ExtentsDifferError
from ..lower.constants import constant
from ..model import Model, Options
from .document import Document
from .ports import Ports
from .recording import record
from .survey import survey
from .translation import translate

_SINGLE_ASSUMPTIONS = 16


def read(path: Path, options: Options) -> Model:
    """Imports the model, and records a call of it."""
    document = Document(path)
    survey(document)
    ports = Ports(document, options)
    model = Model(_graph(document, ports), notes=ports.notes)
    model.notes += [f"a call is refused unless {show_bound(bound)}" for bound in model.graph.bounds.assumed]
    model.notes += dict.fromkeys(model.graph.notes)
    if options.record:
        record(model, document, ports)
    return model


def _graph(document: Document, ports: Ports) -> Graph:
    """Exporters name axes as if they were independent, and of any size. Each constraint costs one more try."""
    while True:
        graph = Graph()
        inputs = ports.declare(graph) | {name: constant(graph, array) for name, array in ports.fixed.items()}
        try:
            translate(document, graph, inputs)
        except ModelError as error:
            if not _constrain(ports, graph, error):
                raise
        else:
            return graph


def _constrain(ports: Ports, graph: Graph, error: ModelError) -> bool:
    """Narrows the sizes that the next try takes, as a step past the error. Returns whether it found a way."""
    doubts: list[Form] = [each for each in graph.bounds.doubts if each not in ports.assumed]
    chosen = doubts[-1:]
    if isinstance(error, ExtentsDifferError):
        operands = {part.operand for part in positive_parts_in(error.difference)}
        if culprits := [each for each in doubts if each in operands or -each in operands]:
            chosen = culprits[:1]
        elif not (operands and doubts) and len(ports.notes) < limits.DIMS and ports.relate(graph, error.difference):
            return True
    ports.assumed += chosen if len(ports.assumed) < _SINGLE_ASSUMPTIONS else doubts
    return bool(chosen)
