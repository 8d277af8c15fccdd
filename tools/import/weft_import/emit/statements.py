"""The body of the graph's function, and the names in it."""

import re
from collections import Counter
from copy import deepcopy

from ..graph.builder import Graph
from ..graph.elements import Array, cpp_type
from ..graph.extents import sides
from ..graph.spelling import show, show_bound, spell
from ..graph.value import Binding, Operand, Role, Value
from ..names import Scope, identifier, string_literal, weight_key
from .layout import WIDTH, wrapped

_LONGEST_INLINE = 100


class Body:
    """The statements that the outputs and the updates need.

    A value gets a statement if it is used twice, or if the model names it and it is no mere step within a module.
    Others stand where they are used, as long as that is short.
    """

    def __init__(self, graph: Graph) -> None:
        self._scope = deepcopy(graph.scope)
        self._uses = _count_uses(graph)
        self.inputs = [self._claim(x.name or "", "input") for x in graph.inputs]
        self.outputs = [self._claim(name, "output") for name, _ in graph.outputs]
        self.weights: dict[str, Array] = {}
        self.statements: list[str] = []
        self._keys = Scope(frozenset({"__metadata__"}))
        self._text = dict(zip(graph.inputs, self.inputs, strict=True))
        self._text[graph.anchor] = [*self.inputs, *self.outputs, "p"][0]
        self._bindings: dict[Value, Binding] = {}
        self._last_shape = ""
        checks = self._checks(graph)
        self.statements += checks
        self._steps = _steps_within_modules(graph)
        results = {value for _, value in graph.outputs}
        # A weight comes just before its first use.
        computed = [value for value in graph.values if self._uses[value] and value.initial is None]
        stored = [value for value in graph.values if self._uses[value] and value.initial is not None]
        for value in [*(each for user in computed for each in (*user.operands, user)), *stored]:
            if value not in self._text:
                self._define(value, is_result=value in results)
        for name, (_, value) in zip(self.outputs, graph.outputs, strict=True):
            self.statements.append(wrapped(f"{name} = {self._text[value]};"))
        for state, value in graph.updates.items():
            self.statements.append(wrapped(f"update({self._text[state]}, {self._text[value]});"))
        anchored = graph.inputs[:1] if self._uses[graph.anchor] or checks else []
        self.unused = [self._text[x] for x in graph.inputs if not self._uses[x] and x not in anchored]

    def _checks(self, graph: Graph) -> list[str]:
        """Slices that do not fit unless the graph's bounds hold. weft checks the extents of the values that it sees."""
        seen = {extent for value in graph.values if self._uses[value] for extent in value.shape}
        statements = []
        for bound in graph.bounds.assumed + [extent for extent in graph.bounds.extents if extent not in seen]:
            low, high = map(spell, sides(bound))
            check = f"static_cast<void>(zeros<bool, {high}>({self._text[graph.anchor]})(range<0, {low}>));"
            statements += [f"    // Refuses a call unless {show_bound(bound)}.", wrapped(check)]
        return statements

    def _claim(self, name: str, kind: str = "t") -> str:
        return self._scope.claim(identifier(f"{kind}_{name}" if name.isdecimal() or not name else name))

    def _define(self, value: Value, is_result: bool) -> None:
        code = self._stored(value) if value.initial is not None else "".join(map(self._piece, value.code))
        if value.parts:
            names = [self._claim(part.name or "part") for part in value.parts]
            self._text.update(zip(value.parts, names, strict=True))
            self._text[value] = f"[{', '.join(names)}]"
            self.statements.append(wrapped(f"const auto {self._text[value]} = {code};"))
            return
        has_name = value.name is not None and (value.role is not Role.WEIGHT or value.key is not None)
        is_named = has_name and not is_result and value not in self._steps
        if not is_named and self._uses[value] == 1 and (is_result or len(code) <= _LONGEST_INLINE):
            self._text[value], self._bindings[value] = code, value.binding
            return
        self._text[value] = self._claim(_shortened(value.name) if value.name else "t")
        statement = wrapped(f"const auto {self._text[value]} = {code};")
        shape = show(value.shape)
        if (
            value.initial is None
            and shape != self._last_shape
            and len(statement.rpartition("\n")[2] + shape) + 5 <= WIDTH
        ):
            statement, self._last_shape = f"{statement}  // {shape}", shape
        self.statements.append(statement)

    def _stored(self, value: Value) -> str:
        assert value.initial is not None
        key = self._keys.claim(weight_key(value.key or value.name or "constant"))
        self.weights[key] = value.initial
        arguments = ", ".join([cpp_type(value.dtype), *map(str, value.initial.shape)])
        return f"p.{'state' if value.role is Role.STATE else 'get'}<{arguments}>({string_literal(key.encode())})"

    def _piece(self, piece: str | Operand) -> str:
        if isinstance(piece, str):
            return piece
        text = self._text[piece.value]
        return text if self._bindings.get(piece.value, Binding.ATOM) >= piece.needs else f"({text})"


def _count_uses(graph: Graph) -> Counter[Value]:
    uses = Counter([*(value for _, value in graph.outputs), *graph.updates, *graph.updates.values()])
    for value in reversed(graph.values):
        if uses[value]:
            uses.update(value.operands)
    return uses


def _steps_within_modules(graph: Graph) -> set[Value]:
    """The values with a user whose name starts with the same path, as `/fc/MatMul` has in `/fc/Add`."""
    modules = {value: (value.name or "").rpartition("/")[0] for value in graph.values}
    return {each for user in graph.values for each in user.operands if modules[each] == modules[user] != ""}


def _shortened(name: str) -> str:
    """Without what PyTorch's exporter repeats: `/layer1/layer1.0/Relu_output_0` becomes `layer1.0/Relu`."""
    return re.sub(r"/([^/]{1,64})/(?=\1\.)", "/", name[-1000:]).removesuffix("_output_0")
