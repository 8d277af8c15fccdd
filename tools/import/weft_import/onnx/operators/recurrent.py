"""RNN, GRU and LSTM. Each direction is a call of a function that `cells` writes."""

from collections.abc import Iterator

import onnx

from ...errors import quoted, require
from ...graph.elements import INT64, DType
from ...graph.value import Value
from ...lower.checks import floating, same_shape, static
from ...lower.constants import full
from ...lower.pointwise import cast, infix, iota, setting
from ...lower.slices import concat, sliced
from ...lower.views import flip, move_axis, reshape, with_extent, with_rank
from ..node import Node, lowers
from .activations import FUNCTIONS
from .cells import Cell, Layer

_GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
_DEFAULTS = {"RNN": ["Tanh"], "GRU": ["Sigmoid", "Tanh"], "LSTM": ["Sigmoid", "Tanh", "Tanh"]}
_ACTIVATIONS = {name: FUNCTIONS[name] for name in FUNCTIONS if name not in ("Celu", "HardSwish", "Mish", "Selu")} | {
    "Affine": ("ops::affine", "alpha", "beta"),
    "Relu": ("relu",),
    "ScaledTanh": ("ops::scaled_tanh", "alpha", "beta"),
    "Sigmoid": ("sigmoid",),
    "Tanh": ("tanh",),
}


@lowers(*_GATES)
def _recurrence(node: Node) -> list[Value]:
    require(node[0].rank == node[2].rank == 3, "X and R need three axes")
    direction, batch_first = node.choice("direction", "forward", "reverse", "bidirectional"), node.attribute("layout")
    reversals = [False, True] if direction == "bidirectional" else [direction == "reverse"]
    x = move_axis(node[0], 1, 0) if batch_first else node[0]
    operands = _operands(node, x, len(reversals))
    state = (x.dtype, (x.shape[1], node[2].shape[2]))
    zeros = full(node.graph, 0, *state)
    zeros.name = "zero_state"
    results = [(x.dtype, (x.shape[0], *state[1])), state, state][: 3 if node.kind == "LSTM" else 2]
    sequences = {"x": x, **_activity(node, x)}
    passes = []
    for index, (reverse, cell) in enumerate(zip(reversals, _cells(node, len(reversals)), strict=True)):
        arguments = {name: flip(value, 0) if reverse else value for name, value in sequences.items()}
        arguments |= {name: sliced(value, {0: index}) if value else zeros for name, value in operands.items()}
        function = node.graph.helper(node.kind.lower(), Layer(node.kind, list(arguments), cell).source())
        y, *last = node.graph.call_tuple(function, *arguments.values(), results=results)
        for value, name in zip((y, *last), ("states", "last_state", "last_cell"), strict=False):
            value.name = f"{'backward' if reverse else 'forward'}_{name}"
        passes.append([flip(y, 0) if reverse else y, *last])
    y, *last = (_stacked(each) for each in zip(*passes, strict=True))
    return [move_axis(each, each.rank - 2, 0) if batch_first else each for each in (y, *last)]


def _stacked(directions: tuple[Value, ...]) -> Value:
    """Along a new axis before the batch."""
    axis, shape = directions[0].rank - 2, directions[0].shape
    return concat([reshape(each, with_extent(shape, axis, 1, shape[axis])) for each in directions], axis)


def _operands(node: Node, x: Value, directions: int) -> dict[str, Value | None]:
    """The inputs that have an axis of directions, by the names of the function's parameters. None stands for zeros."""
    hidden = static(node[2].shape[2], "the hidden size")
    require(node.attribute("hidden_size", hidden) == hidden > 0, "hidden_size does not match R")
    rows, state = _GATES[node.kind] * hidden, (x.shape[1], hidden)
    inputs = {"w": (1, (rows, x.shape[2])), "r": (2, (rows, hidden)), "bias": (3, (2 * rows,)), "h0": (5, state)}
    if node.kind == "LSTM":
        inputs |= {"c0": (6, state), "peepholes": (7, (3 * hidden,))}
    operands: dict[str, Value | None] = {}
    for name, (index, shape) in inputs.items():
        value = node[index] if index < 3 else node.optional(index)
        if name in ("h0", "c0"):
            value = move_axis(value, 1, 0) if value and node.attribute("layout") else value
            operands[name] = None
        if value:
            floating(x, value)
            same_shape(value.shape, (directions, *shape), node.schema.inputs[index].name)
            operands[name] = value
    return operands


def _activity(node: Node, x: Value) -> dict[str, Value]:
    if (lengths := node.optional(4)) is None:
        return {}
    same_shape(lengths.shape, x.shape[1:2], "sequence_lens")
    return {"active": infix(with_rank(iota(x, x.shape[0]), 3, 0), "<", with_rank(cast(lengths, INT64), 2, 0))}


def _cells(node: Node, directions: int) -> Iterator[Cell]:
    count = len(_DEFAULTS[node.kind])
    names = node.attribute("activations") if "activations" in node.attributes else _DEFAULTS[node.kind] * directions
    require(len(names) >= count * directions, f"it needs {count * directions} activations")
    given = {each: list(node.attribute(f"activation_{each}", [])) for each in ("alpha", "beta")}
    calls = [_activation(name, given, node[0].dtype) for name in names]
    limit = node.attribute("clip")
    for first in range(0, count * directions, count):
        yield Cell(
            calls[first : first + count],
            clip=None if limit is None else setting(abs(limit), node[0].dtype),
            couples_gates=bool(node.attribute("input_forget")),
            resets_late=bool(node.attribute("linear_before_reset")),
        )


def _activation(name: str, given: dict[str, list[float]], dtype: DType) -> str:
    """A call with `{}` for its operand. It uses up the given values of the settings that it has."""
    kind = next((each for each in _ACTIVATIONS if each.lower() == name.lower()), "")
    require(kind, f"there is no activation {quoted(name)}")
    function, *settings = _ACTIVATIONS[kind]
    values = []
    for each in settings:
        require(given[each] or onnx.defs.has(kind), f"{kind} needs an activation_{each}")
        values.append(
            given[each].pop(0) if given[each] else onnx.defs.get_schema(kind).attributes[each].default_value.f
        )
    return f"{function}({', '.join(['{}', *(setting(value, dtype) for value in values)])})"
