"""A node as its lowering sees it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, SupportsInt, TypeVar, cast

import onnx

from ..errors import ModelError, listed, quoted, require
from ..graph.builder import Graph
from ..graph.elements import Array, is_integer
from ..graph.extents import Extent, Form
from ..graph.value import Role, Value
from ..lower.checks import checked_axis, static
from .tensors import Tensors, text


class NeedsValueError(ModelError):
    """A shape, an axis or the like is known only at run time."""

    def __init__(self, what: str, value: Value) -> None:
        needed = {value}
        for each in reversed(value.graph.values):
            needed.update(each.operands if each in needed else ())
        self.inputs = [x.name or "" for x in value.graph.values if x in needed and x.role is Role.INPUT]
        """The model's inputs that it depends on."""
        remedy = "fix the named axes with --dim" if value.graph.dims else "it is computed in a way that is not folded"
        if self.inputs:
            remedy = f"it depends on {listed(self.inputs)}. Give each a value with --fix"
        super().__init__(f"{what} must be known at import: {remedy}")


class Node:
    """Inputs and attributes that agree with the operator's schema. An absent attribute reads as its default there."""

    def __init__(
        self,
        graph: Graph,
        schema: onnx.defs.OpSchema,
        inputs: Sequence[Value | None],
        attributes: Mapping[str, onnx.AttributeProto],
        output_count: int,
        tensors: Tensors,
    ) -> None:
        self.graph, self.schema, self.inputs, self.attributes = graph, schema, inputs, attributes
        self.kind, self.version, self.output_count = schema.name, schema.since_version, output_count
        self._tensors = tensors
        require(schema.min_input <= len(inputs) <= schema.max_input, f"it cannot have {len(inputs)} inputs")
        require(schema.min_output <= output_count <= schema.max_output, f"it cannot have {output_count} outputs")
        for name, attribute in attributes.items():
            require(name in schema.attributes, f"it has no attribute {quoted(name)} in this opset")
            wanted = int(cast(SupportsInt, schema.attributes[name].type))
            require(attribute.type == wanted, f"the attribute {name} has the wrong type")
        for name, declared in schema.attributes.items():
            require(name in attributes or not declared.required, f"the attribute {name} is missing")

    def __getitem__(self, index: int) -> Value:
        """An input that must be there."""
        value = self.optional(index)
        if value is None:
            raise ModelError(f"input {index} is missing")
        return value

    def optional(self, index: int) -> Value | None:
        """An input that may be left out."""
        return self.inputs[index] if index < len(self.inputs) else None

    def all_inputs(self) -> list[Value]:
        """The inputs of an operator that takes any number."""
        return [self[index] for index in range(len(self.inputs))]

    def attribute(self, name: str, default: Any = None) -> Any:
        """A number, a string, an array or a list. `default` serves where the schema has none."""
        declared = self.schema.attributes.get(name)
        attribute = self.attributes.get(name, declared.default_value if declared else None)
        if attribute is None or attribute.type == onnx.AttributeProto.UNDEFINED:
            return default
        value = onnx.helper.get_attribute_value(attribute)
        if isinstance(value, onnx.TensorProto | onnx.SparseTensorProto):
            return self._tensors.array(value)
        if attribute.type == onnx.AttributeProto.STRINGS:
            return [text(each) for each in value]
        return text(value) if isinstance(value, bytes) else value

    def choice(self, name: str, *choices: str) -> str:
        """A string attribute that must be one of `choices`, and is the first where the opset lacks it."""
        value: str = self.attribute(name) or choices[0]
        require(value in choices, f"{name} is {quoted(value)}, but must be one of {listed(choices)}")
        return value

    def axis(self, rank: int | None = None) -> int:
        """The attribute `axis`, counted from the front of `rank` axes, or of those of the first input."""
        return checked_axis(self.attribute("axis", 0), self[0].rank if rank is None else rank)

    def known(self, index: int) -> Array:
        """The elements of an input that must be known at import."""
        elements = self[index].known
        if elements is None:
            raise NeedsValueError(f"its input {self.schema.inputs[index].name}", self[index])
        return elements

    def extents(self, name: str) -> list[Extent] | None:
        """Integers or extents, from the attribute or the input of this name, whichever the opset has."""
        if name in self.schema.attributes:
            values: list[Extent] | None = self.attribute(name)
            return values
        index = next((i for i, each in enumerate(self.schema.inputs) if each.name == name), len(self.inputs))
        if self.optional(index) is None:
            return None
        require(is_integer(self[index].dtype), f"its input {name} has {self[index].dtype}, not integers")
        require(self.known(index).size <= 4096, f"its input {name} is too long")
        return [each if isinstance(each, Form) else int(each) for each in self.known(index).flat]

    def integers(self, name: str) -> list[int] | None:
        """The same where no dim may have a say."""
        values = self.extents(name)
        return None if values is None else [static(each, name) for each in values]


Lowering = Callable[[Node], Value | Sequence[Value]]
LOWERINGS: dict[str, Lowering] = {}
"""By the operator's name."""

_Function = TypeVar("_Function", bound=Lowering)


def lowers(*kinds: str) -> Callable[[_Function], _Function]:
    """Registers the lowering of some operators."""

    def register(function: _Function) -> _Function:
        LOWERINGS.update(dict.fromkeys(kinds, function))
        return function

    return register
