"""The graph that a front end fills."""

from collections.abc import Sequence
from itertools import count

from .. import limits
from ..errors import quoted, require
from ..names import Scope, identifier
from .bounds import Bounds
from .elements import BOOL, Array, DType, held_as, widened
from .extents import Extent, Form, Shape, dim, product
from .spelling import check_length, show
from .value import Binding, Code, Operand, Role, Value

Argument = Value | str
"""An argument of a call: a value, or C++ that holds no text from the model."""


class Graph:
    """Ports, weights and the values between them. What no output or update needs is never written."""

    def __init__(self) -> None:
        self.scope = Scope()
        self.dims: dict[str, str] = {}
        """The C++ name of each dim, by the model's."""
        self.bounds = Bounds()
        self.inputs: list[Value] = []
        self.outputs: list[tuple[str, Value]] = []
        self.updates: dict[Value, Value] = {}
        self.anchor = Value(self, BOOL, (), role=Role.ANCHOR)
        self.values = [self.anchor]
        """Every value, after those that it needs."""
        self.helpers: dict[str, str] = {}
        """The source of each function of `ops::` that was written for this model, by its name."""
        self.index_bounds: dict[Value, set[Extent]] = {}
        """For values that serve as indices, the extents that they stay below."""
        self.notes: list[str] = []
        """What the user should be told about the way in which an operation was lowered."""
        self._weight_bytes = 0

    def dim(self, name: str) -> Form:
        """The run-time extent of this name. An axis of some input must be that dim, or a multiple of it."""
        if name not in self.dims:
            limits.enforce("named axes", len(self.dims) + 1, limits.DIMS)
            self.dims[name] = self.scope.claim(identifier(name, longest=24))
        return dim(self.dims[name])

    def input(self, name: str, dtype: DType, shape: Sequence[Extent]) -> Value:
        """Adds an `in` port."""
        if not isinstance(product(shape), int):
            limits.enforce(f"axes of the input {quoted(name)}, which has named ones,", len(shape), limits.PORT_RANK)
        self.inputs.append(self._add(Value(self, dtype, tuple(shape), role=Role.INPUT, name=name)))
        return self.inputs[-1]

    def output(self, name: str, value: Value) -> None:
        """Adds an `out` port."""
        self.outputs.append((name, value))

    def weight(self, name: str | None, array: Array) -> Value:
        """A tensor of the store that the graph only reads."""
        return self._add(
            Value(self, array.dtype, array.shape, role=Role.WEIGHT, name=name, known=array, initial=self._stored(array))
        )

    def state(self, name: str, initial: Array) -> Value:
        """A tensor of the store that lasts from call to call. It reads as its value at the start of the call."""
        return self._add(
            Value(self, initial.dtype, initial.shape, role=Role.STATE, name=name, initial=self._stored(initial))
        )

    def update(self, state: Value, value: Value) -> None:
        """Gives a `state` its value after the call."""
        require(state.role is Role.STATE, "only a variable can be updated")
        require(state not in self.updates, f"the variable {quoted(state.name or '')} is updated twice")
        require(
            (state.dtype, state.shape) == (value.dtype, value.shape),
            f"a variable of {state.dtype}{show(state.shape)} cannot take {value.dtype}{show(value.shape)}",
        )
        self.updates[state] = value

    def expression(self, code: Code, dtype: DType, shape: Sequence[Extent], binding: Binding = Binding.ATOM) -> Value:
        """The value of any C++, whose type and shape the caller vouches for."""
        return self._add(Value(self, dtype, tuple(shape), code, binding))

    def call(self, function: str, *arguments: Argument, dtype: DType, shape: Sequence[Extent]) -> Value:
        """The value of `function(arguments...)`. A function of `ops::` is copied from the folder `helpers`."""
        ranks = [len(shape), *(each.rank for each in arguments if isinstance(each, Value))]
        limits.enforce("axes in this operation", max(ranks), limits.PORT_RANK)
        return self.expression(call_code(function, *arguments), dtype, shape)

    def call_tuple(self, function: str, *arguments: Argument, results: Sequence[tuple[DType, Shape]]) -> list[Value]:
        """The values of a call that returns a `std::pair` or a `std::tuple`."""
        whole = self.call(function, *arguments, dtype=BOOL, shape=())
        whole.parts = [self._add(Value(self, *result, (Operand(whole),), role=Role.PART)) for result in results]
        return whole.parts

    def helper(self, name: str, source: str) -> str:
        """Adds a function whose source has `@` for its name, unless it is there already. Returns what to call."""
        names = (f"{name}_{number}" if number else name for number in count())
        free = next(
            each
            for each in names
            if self.helpers.setdefault(each, source.replace("@", each)) == source.replace("@", each)
        )
        return f"ops::{free}"

    def _stored(self, array: Array) -> Array:
        self._weight_bytes += array.size * held_as(array.dtype).itemsize
        limits.enforce("bytes of weights", self._weight_bytes, limits.WEIGHT_BYTES)
        return widened(array).reshape(-1 if array.ndim > limits.PORT_RANK else array.shape)

    def _add(self, value: Value) -> Value:
        held_as(value.dtype)
        static = [extent for extent in value.shape if isinstance(extent, int)]
        require(all(extent >= 0 for extent in static), f"the shape {show(value.shape)} has a negative extent")
        elements = product(max(extent, 1) for extent in static)
        assert isinstance(elements, int)
        limits.enforce("elements in a tensor", elements, limits.TENSOR_ELEMENTS)
        limits.enforce("axes", value.rank, limits.RANK)
        limits.enforce("values", len(self.values), limits.VALUES)
        for extent in value.shape:
            check_length(extent)
            self.bounds.add_extent(extent)
        self.values.append(value)
        return value


def call_code(function: str, *arguments: Argument) -> Code:
    """The code of `function(arguments...)`."""
    pieces = [piece for each in arguments for piece in (", ", Operand(each) if isinstance(each, Value) else each)]
    return (f"{function}(", *pieces[1:], ")")
