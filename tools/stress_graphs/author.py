"""Makes up the graph of a seed."""

import random

from . import complex_rules
from .array_rules import COMPOSITES, SOLVERS
from .graph import READABLE, Graph, Statement
from .rules import EXACT_ON_REALS, KEEPERS, KINKED, ON_INTEGERS, OPAQUE, SMOOTH, SMOOTH_ON_REALS, WRITES, Rule

LENGTHS = (3, 4, 5, 7, 9, 16, 17, 19, 33, 37)
WIDTHS = (1, 2, 3, 8, 17, 35, 67)


class Author:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.random = random.Random(seed)
        self.element = self.random.choice(("float", "float", "double", "double", "std::int64_t", "std::int32_t"))
        self.is_real = "int" not in self.element
        self.smooth = SMOOTH + (SMOOTH_ON_REALS if self.is_real else [])
        self.rules = self.smooth + KINKED + (2 * EXACT_ON_REALS if self.is_real else ON_INTEGERS)
        if self.random.random() < 0.2:
            self.rules += 4 * OPAQUE
        if self.is_real:
            self.rules += 2 * COMPOSITES + self.random.choice((0, 0, 0, 6)) * SOLVERS
        self.writes = list(WRITES)
        if self.is_real and self.random.random() < 0.3:
            self.rules += 6 * complex_rules.VALUES + self.random.choice((0, 8)) * complex_rules.TRANSFORMS
            self.writes += 4 * complex_rules.WRITES
        self.count = 0

    def graph(self) -> Graph:
        names, statements, written = list(READABLE), [], {""}
        for write in [self.random.random() < 0.2 for _ in range(self.random.randint(4, 11))] + 2 * [True]:
            if write:
                each = self.apply([rule for rule in self.writes if rule.port not in written - {"s_acc"}], names)
            elif self.random.random() < 0.08:
                each = self.gradient(names) if self.is_real and self.random.random() < 0.6 else self.scan(names)
            else:
                each = self.apply(self.rules, names)
            statements.append(each)
            written.add(each.port)
            if not isinstance(each.rule, Rule) or "{0}" in each.rule.code:
                names.append(each.name)
        statements += self.keep_alive(statements, names)
        sizes = [(self.random.choice(LENGTHS), self.random.choice(WIDTHS)) for _ in range(self.random.choice((1, 3)))]
        return Graph(self.seed, self.element, tuple(sizes), tuple(statements))

    def keep_alive(self, statements: list[Statement], names: list[str]) -> list[Statement]:
        """Adds to the accumulator what nobody reads."""
        read = {name for each in statements for inner in (each, *each.body) for name in inner.operands}
        unread = [name for name in names if name not in read and name not in READABLE]
        keepers = KEEPERS | {"z": complex_rules.KEEPER}
        return [Statement(keepers[name[0]], self.fresh("s"), (name,)) for name in unread]

    def fresh(self, kind: str) -> str:
        self.count += 1
        return f"{kind}{self.count}"

    def pick(self, kind: str, names: list[str]) -> str:
        """Favours recent values, so that chains grow."""
        fitting = [name for name in names if name[0] == kind]
        return self.random.choice(fitting[-2:] if self.random.random() < 0.6 else fitting)

    def apply(self, rules: list[Rule], names: list[str]) -> Statement:
        rule = self.random.choice(rules)
        return Statement(rule, self.fresh(rule.kind), tuple(self.pick(kind, names) for kind in rule.operands))

    def body(self, rules: list[Rule], names: list[str]) -> tuple[Statement, ...]:
        made = []
        for _ in range(self.random.randint(1, 4)):
            made.append(self.apply(rules, names))
            names.append(made[-1].name)
        return tuple(made)

    def gradient(self, names: list[str]) -> Statement:
        name = self.fresh("s")
        inner = [*names, f"{name}_x"]
        body = self.body(self.smooth, inner)
        result = [each for each in inner if each[0] == "s"][-1]
        return Statement("grad", name, (self.pick("s", names), result, self.pick("c", inner)), body)

    def scan(self, names: list[str]) -> Statement:
        name = self.fresh("s")
        inner = [*names, f"{name}_x", f"c{name}_x"]
        body = self.body(self.rules, inner)
        outer = (self.pick("s", names), self.pick("s", names))
        return Statement("scan", name, (*outer, self.pick("s", inner), self.pick("c", inner)), body)
