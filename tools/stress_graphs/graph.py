"""A graph as a list of statements, which can be written as C++ and evaluated with NumPy."""

import re
from dataclasses import dataclass, replace

import numpy as np

from .array_rules import SOLVERS
from .complex_rules import TRANSFORMS
from .rules import OPAQUE, Array, Rule, tame

PORTS = {
    "s_in": "in<T, N, N>",
    "w_in": "in<T, N, M, any_stride>",
    "c_in": "in<T, N>",
    "r_in": "in<T>",
    "i_in": "in<std::int64_t, N>",
    "k_in": "in<std::int64_t>",
    "s_scratch": "scratch<T, N, N>",
    "s_var": "var<T, N, N>",
    "s_columns": "var<T, N, N, col_major>",
    "c_var": "var<T, N>",
    "s_acc": "acc<T, N, N>",
    "s_out": "out<T, N, N>",
    "s_strided": "out<T, N, N, any_stride>",
    "w_out": "out<T, N, M, col_major>",
    "r_out": "out<T>",
    "z_in": "in<Z, N, N, any_stride>",
    "z_var": "var<Z, N, N, col_major>",
    "z_acc": "acc<Z, N, N>",
    "z_out": "out<Z, N, N>",
}
READABLE = [name for name, declared in PORTS.items() if not declared.startswith(("acc", "out"))]

Values = dict[str, Array]


@dataclass(frozen=True)
class Statement:
    """A rule, or "grad" or "scan" of a body. A body calls its arguments by the statement's name and a suffix."""

    rule: Rule | str
    name: str
    operands: tuple[str, ...]
    body: tuple["Statement", ...] = ()

    @property
    def port(self) -> str:
        return self.rule.port if isinstance(self.rule, Rule) else ""

    def code(self) -> str:
        if isinstance(self.rule, Rule):
            return self.rule.code.format(self.name, *self.operands)
        name, body = self.name, " ".join(each.code() for each in self.body)
        if self.rule == "grad":
            point, result, weight = self.operands
            return (
                f"const auto {name}_x = watch({point}); {body} "
                f"tensor {name} = tame(grad(sum(tame({result}) * ({weight} + {name}_x)), {name}_x));"
            )
        start, rows, carried, stacked = self.operands
        return (
            f"const auto {name}_all = scan<0>({start}, {rows}, [&](auto {name}_x, auto c{name}_x) {{ {body} "
            f"return std::pair{{tame({carried} + {name}_x), {stacked} + c{name}_x}}; }}); "
            f"tensor {name} = {name}_all.first + {name}_all.second;"
        )

    def renamed(self, names: dict[str, str]) -> "Statement":
        operands = tuple(names.get(each, each) for each in self.operands)
        return replace(self, operands=operands, body=tuple(each.renamed(names) for each in self.body))

    def evaluate(self, values: Values) -> Array:
        if isinstance(self.rule, Rule):
            return self.rule.function(*(values[each] for each in self.operands))
        return self._gradient(values) if self.rule == "grad" else self._scan(values)

    def _run_body(self, values: Values) -> Values:
        for each in self.body:
            values[each.name] = each.evaluate(values)
        return values

    def _gradient(self, values: Values) -> Array:
        point, result, weight = self.operands
        step, slopes = 1e-30, np.empty_like(values[point])
        for index in np.ndindex(slopes.shape):
            moved = values[point].astype(complex)
            moved[index] += step * 1j
            inner = self._run_body(values | {f"{self.name}_x": moved})
            slopes[index] = (tame(inner[result]) * (inner[weight] + moved)).sum().imag / step
        return tame(slopes)

    def _scan(self, values: Values) -> Array:
        start, rows, carried, stacked = self.operands
        carry, outputs = values[start], []
        for row in values[rows]:
            inner = self._run_body(values | {f"{self.name}_x": carry, f"c{self.name}_x": row})
            carry = tame(inner[carried] + carry)
            outputs.append(inner[stacked] + row)
        return carry + np.stack(outputs)


@dataclass(frozen=True)
class Graph:
    """With one pair of `sizes`, the extents are static."""

    seed: int
    element: str
    sizes: tuple[tuple[int, int], ...]
    statements: tuple[Statement, ...]

    @property
    def ports(self) -> list[str]:
        """Those that it names."""
        words = set(re.findall(r"\w+", " ".join(each.code() for each in self.statements)))
        return [name for name in PORTS if name in words]

    @property
    def runs_on_device(self) -> bool:
        return not any(
            inner.rule in OPAQUE + TRANSFORMS + SOLVERS for each in self.statements for inner in (each, *each.body)
        )

    def code(self) -> str:
        n, m = map(str, self.sizes[0]) if len(self.sizes) == 1 else ("n", "m")
        return "\n".join(
            [
                f"using T = {self.element};",
                "using Z = std::complex<T>;",
                f"[[maybe_unused]] constexpr auto N = {n};",
                f"[[maybe_unused]] constexpr auto M = {m};",
                f"constexpr void graph({', '.join(f'{PORTS[name]} {name}' for name in self.ports)}) {{",
                *(f"    {each.code()}" for each in self.statements),
                "}",
            ]
        )

    def without(self, first: int, count: int) -> "Graph":
        """Whoever read a dropped value reads an operand of it instead, or else an input."""
        names: dict[str, str] = {}
        for each in self.statements[first : first + count]:
            stand_in = next((name for name in each.operands[:1] if name[0] == each.name[0]), f"{each.name[0]}_in")
            names[each.name] = names.get(stand_in, stand_in)
        rest = (each.renamed(names) for each in self.statements[first + count :])
        return replace(self, statements=(*self.statements[:first], *rest))

    def call(self, ports: Values) -> tuple[Values, float]:
        """What the ports hold after a call, and the largest magnitude on the way."""
        values, after = dict(ports), dict(ports)
        for each in self.statements:
            if isinstance(each.rule, Rule) and each.port:
                operands = (values[name] for name in each.operands)
                values[each.name] = after[each.port] = each.rule.function(after[each.port], *operands)
            else:
                values[each.name] = each.evaluate(values)
        return after, max(float(np.abs(np.nan_to_num(each)).max(initial=0)) for each in values.values())
