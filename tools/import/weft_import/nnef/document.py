"""A graph as a flat list of standard operations."""

import math
from dataclasses import dataclass
from typing import Any

from ..errors import listed, quoted, require
from ..graph.elements import BOOL, FLOAT, INT32, DType
from ..limits import RANK, TENSOR_ELEMENTS, enforce

ELEMENTS = {"scalar": FLOAT, "integer": INT32, "logical": BOOL}

# The name of a tensor, or a literal.
Operand = str | float | int | bool


def literal_type(literal: float | int | bool) -> DType:
    """The type of the tensor that a literal stands for."""
    return BOOL if isinstance(literal, bool) else INT32 if isinstance(literal, int) else FLOAT


@dataclass(frozen=True)
class Operation:
    """One invocation, with every default filled in. `line` is where the graph's statement that led to it starts."""

    name: str
    inputs: dict[str, Operand | list[Operand]]
    attributes: dict[str, Any]
    results: list[str]
    kind: str
    """What the `?` of a generic operation stands for, such as `scalar`."""
    line: int

    @property
    def place(self) -> str:
        """How a message refers to it."""
        return f"line {self.line}: {self.name} (giving {listed(self.results[:4])})"

    def declared_shape(self) -> list[int]:
        """The shape of an `external`, a `variable` or a `constant`."""
        shape: list[int] = self.attributes["shape"]
        enforce("axes", len(shape), RANK)
        require(min(shape, default=1) > 0, f"the extents of {shape} must be positive")
        enforce("elements in a tensor", math.prod(shape), TENSOR_ELEMENTS)
        return shape


@dataclass(frozen=True)
class Document:
    """A graph whose fragments and expressions are expanded."""

    inputs: list[str]
    outputs: dict[str, Operand]
    """What each result of the graph is."""
    operations: list[Operation]
    named: set[str]
    """The tensors whose names are the author's, and not the parser's."""

    def externals(self) -> dict[str, Operation]:
        """The declaration of each input, in their order."""
        found = {each.results[0]: each for each in self.operations if each.name == "external"}
        for name, each in found.items():
            require(name in self.inputs, f"line {each.line}: an external must be assigned to a parameter of the graph")
        for name in self.inputs:
            require(name in found, f"the graph's parameter {quoted(name)} must be assigned by an external")
        return {name: found[name] for name in self.inputs}
