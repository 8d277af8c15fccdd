"""Compares what a graph's program has printed: each way with the reference, and that with NumPy."""

import numpy as np

from .graph import Graph, Values

# Relative to the largest value in the graph. Integers have to be equal.
TOLERANCES = {"float": 2e-5, "double": 1e-12}
INTEGERS = {"std::int64_t": np.int64, "std::int32_t": np.int32}


def difference(got: Values, wanted: Values, allowed: float) -> str:
    for name in sorted(wanted.keys() - {"s_scratch"}):
        own, exact = np.ravel(got[name]), np.ravel(wanted[name])
        close = own == exact if allowed == 0 else np.isclose(own, exact, rtol=0, atol=allowed, equal_nan=True)
        if not close.all():
            first = int(close.argmin())
            return f"{name}, element {first}: {own[first]} instead of {exact[first]}"
    return ""


def judge_size(graph: Graph, n: int, m: int, ways: dict[str, Values]) -> str:
    with np.errstate(over="ignore"):
        once, largest = graph.call(ways.pop("start"))
        twice, largest_again = graph.call(once)
    allowed = TOLERANCES.get(graph.element, 0) * (1 + max(largest, largest_again))
    for way, got in ways.items():
        oracle, wanted = ("NumPy", twice) if way == "reference" else ("reference", ways["reference"])
        if words := difference(got, wanted, allowed):
            return f"{way} differs from {oracle} at n = {n}, m = {m}: {words}"
    return ""


def judge(graph: Graph, output: str) -> str:
    """Describes the first fault. Empty if there is none."""
    lines = iter(line.split()[1:] for line in output.splitlines() if line.startswith("@ "))
    for n, m in graph.sizes:
        shapes = {"s": (n, n), "z": (n, n), "w": (n, m), "c": (n,), "i": (n,), "r": (), "k": ()}
        ways: dict[str, Values] = {}
        for way in ("start", "reference", "simd", "threads", "blas", "cuda")[: 6 if graph.runs_on_device else 5]:
            for number, name in enumerate(graph.ports):
                line = next(lines, [])
                if line[:2] != [way, str(number)]:
                    return f"{way} stops at n = {n}, m = {m}"
                if line[2] != "1":
                    return f"{way} writes beside the elements of {name} at n = {n}, m = {m}"
                element = np.int64 if name[0] in "ik" else INTEGERS.get(graph.element, np.float64)
                numbers = np.array(line[3:], dtype=element)
                numbers = numbers.view(complex) if name[0] == "z" else numbers
                ways.setdefault(way, {})[name] = numbers.reshape(shapes[name[0]])
        if words := judge_size(graph, n, m, ways):
            return words
    return ""
