"""The model's inputs, and what is known about their extents."""

import onnx

from ..errors import located, quoted, require
from ..graph.builder import Graph
from ..graph.elements import Array, DType
from ..graph.extents import Extent, Form, Quotient, dim, dims_in, exact_quotient, never_negative, substituted, terms_of
from ..graph.spelling import spell
from ..graph.value import Value
from ..model import Options
from ..samples import check_names, converted
from .document import Document
from .tensors import element_type, text

Axes = list[int | str]
"""For each axis, its size or its name."""


class Ports:
    """The inputs that are no weights, with the user's choices applied."""

    def __init__(self, document: Document, options: Options) -> None:
        graph = document.model.graph
        weights = {each.name for each in graph.initializer} | {each.values.name for each in graph.sparse_initializer}
        declared = {text(each.name): each.type for each in graph.input if each.name not in weights}
        given = {**options.samples, **options.fixed}
        check_names(given, declared, "input")
        self.types: dict[str, tuple[DType, Axes]] = {}
        for name, kind in declared.items():
            with located(f"the input {quoted(name)}"):
                self.types[name] = _described(name, kind, given.get(name))
        names = dict.fromkeys(axis for _, axes in self.types.values() for axis in axes if isinstance(axis, str))
        check_names(options.dims, names, "axis")
        self._sizes = options.dims
        self._names = [name for name in names if name not in options.dims]
        self._relations: dict[str, Extent] = {}
        self.assumed: list[Form] = []
        """Forms that are taken not to be negative, so that the model's shapes agree."""
        self.fixed = {name: self._conformed(name, array) for name, array in options.fixed.items()}
        self.samples = {name: self._conformed(name, array) for name, array in options.samples.items()}
        self.notes: list[str] = []

    def declare(self, graph: Graph) -> dict[str, Value]:
        """Adds a port for each input that is not fixed."""
        extents: dict[int | str, Extent] = {name: size for name, size in self._sizes.items()}
        extents |= {name: substituted(graph.dim(name), self._relations) for name in self._names}
        for bound in self.assumed:
            graph.bounds.assume(substituted(bound, self._relations))
        return {
            name: graph.input(name, dtype, [axis if isinstance(axis, int) else extents[axis] for axis in axes])
            for name, (dtype, axes) in self.types.items()
            if name not in self.fixed
        }

    def relate(self, graph: Graph, difference: Extent) -> bool:
        """Expresses one dim through the others, as a step to making `difference` 0. Returns whether it found a way."""
        for name in reversed(graph.dims.values()):
            rest = substituted(difference, {name: 0})
            value = exact_quotient(-rest, exact_quotient(difference - rest, dim(name)) or 0)
            if value and name not in dims_in(value) and never_negative(value):
                return self._replace(name, value)
        for factor in (factor for factors, _ in terms_of(difference) for factor in factors):
            if isinstance(factor, Quotient) and len(names := dims_in(factor.dividend)) == 1:
                name = names.pop()
                self._names.append(f"{name}_over_{factor.divisor}")
                return self._replace(name, factor.divisor * graph.dim(self._names[-1]))
        return False

    def _replace(self, name: str, value: Extent) -> bool:
        self._relations = {each: substituted(old, {name: value}) for each, old in self._relations.items()}
        self._relations[name] = value
        self.notes.append(f"the axis {name} is taken to be {spell(value)}, so that the model's shapes agree")
        return True

    def _conformed(self, name: str, array: Array) -> Array:
        dtype, axes = self.types[name]
        sizes = [self._sizes.get(axis, axis) if isinstance(axis, str) else axis for axis in axes]
        array = array.reshape(()) if not axes and array.size == 1 else array
        fits = array.ndim == len(axes) and all(
            isinstance(a, str) or a == b for a, b in zip(sizes, array.shape, strict=True)
        )
        require(fits, f"the input {quoted(name)} has the shape {sizes}, but the given array has {list(array.shape)}")
        return converted(name, array, dtype)


def _described(name: str, kind: onnx.TypeProto, given: Array | None) -> tuple[DType, Axes]:
    require(kind.HasField("tensor_type"), "only tensors are supported, and no sequences, maps or optionals")
    dtype = element_type(kind.tensor_type.elem_type)
    if not kind.tensor_type.HasField("shape"):
        require(given is not None, "the model does not give its shape, so pass an example with --input")
        return dtype, list(given.shape if given is not None else ())
    return dtype, [_axis(each, f"{name}_axis{axis}") for axis, each in enumerate(kind.tensor_type.shape.dim)]


def _axis(dimension: onnx.TensorShapeProto.Dimension, default_name: str) -> int | str:
    if dimension.HasField("dim_value") and dimension.dim_value >= 0:
        return dimension.dim_value
    return default_name if dimension.dim_param in ("", "?", "None", "-1") else text(dimension.dim_param)
