"""Extents that are known only at run time, in the normal form in which weft compares them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from ..errors import ModelError


class FormTooLongError(ModelError):
    """An extent has more terms or characters than weft takes."""

    def __init__(self) -> None:
        super().__init__("the formula of an extent is too long: fix a named axis with --dim")


@dataclass(frozen=True)
class Quotient:
    """A factor that is `dividend / divisor`, rounded down."""

    dividend: Form
    divisor: int


@dataclass(frozen=True)
class PositivePart:
    """A factor that is `max(operand, 0)`. The first coefficient of the operand is positive."""

    operand: Form


Factor: TypeAlias = str | Quotient | PositivePart
"""No factor is ever negative."""
Factors: TypeAlias = tuple[Factor, ...]


@dataclass(frozen=True)
class Form:
    """A sum of multiples of products of factors. It mixes with `int`, and is never constant."""

    terms: tuple[tuple[Factors, int], ...]

    def __add__(self, other: Extent) -> Extent:
        return _sum([*self.terms, *terms_of(other)])

    def __mul__(self, other: Extent) -> Extent:
        return _sum((a + b, m * n) for a, m in self.terms for b, n in terms_of(other))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Extent:
        return self * -1

    def __sub__(self, other: Extent) -> Extent:
        return self + -other

    def __rsub__(self, other: Extent) -> Extent:
        return -self + other

    def __floordiv__(self, divisor: int) -> Extent:
        whole = _sum((factors, times // divisor) for factors, times in self.terms)
        shared = math.gcd(divisor, *(times for factors, times in self.terms if factors))
        rest = _sum((factors, times % divisor // shared) for factors, times in self.terms)
        if isinstance(rest, int):
            return whole
        for factors, times in rest.terms:
            if times == 1 and len(factors) == 1 and isinstance(inner := factors[0], Quotient):
                others = rest - Form(((factors, 1),))
                return whole + (inner.dividend + others * inner.divisor) // (inner.divisor * divisor // shared)
        return whole + Form((((Quotient(rest, divisor // shared),), 1),))


Extent: TypeAlias = int | Form
Shape: TypeAlias = tuple[Extent, ...]


def dim(name: str) -> Form:
    """The dim of this C++ name. `Graph.dim` makes one from a model's name."""
    return Form((((name,), 1),))


def terms_of(extent: Extent) -> tuple[tuple[Factors, int], ...]:
    """Each product with its coefficient. The constant comes last, and has no factors."""
    return extent.terms if isinstance(extent, Form) else (((), int(extent)),)


def _sum(terms: Iterable[tuple[Factors, int]]) -> Extent:
    total: Counter[Factors] = Counter()
    for factors, times in terms:
        total[tuple(sorted(factors, key=repr))] += times
    kept = sorted((term for term in total.items() if term[1]), key=lambda term: (not term[0], repr(term[0])))
    if len(kept) > 13 or len(repr(kept)) >= 2000:
        raise FormTooLongError
    return Form(tuple(kept)) if kept and kept[0][0] else total[()]


def product(extents: Iterable[Extent]) -> Extent:
    """The number of elements of a shape."""
    result: Extent = 1
    for extent in extents:
        result = result * extent
    return result


def positive_part(extent: Extent) -> Extent:
    """`max(extent, 0)`. `Bounds.maximum` gives a simpler form where it knows the sign."""
    if isinstance(extent, int):
        return max(extent, 0)
    if (flat := _flat_positive_part(extent)) is not None:
        return flat
    if extent.terms[0][1] < 0:
        return extent + positive_part(-extent)
    return extent if never_negative(extent) else Form((((PositivePart(extent),), 1),))


def _flat_positive_part(extent: Form) -> Extent | None:
    """Of a sum of multiples of one dim `n` and of parts `max(n - k, 0)`: another such sum, and not a nested part."""
    parts, names = positive_parts_in(extent), dims_in(extent)
    if not parts or len(names) > 1:
        return None
    (name,) = names
    knots = [knot for part in parts if isinstance(knot := dim(name) - part.operand, int)]
    is_linear = all(len(factors) < 2 for factors, _ in extent.terms) and {*factors_in(extent)} == {name, *parts}
    if len(knots) < len(parts) or not is_linear:
        return None

    def at(size: int) -> int:
        value = substituted(extent, {name: size})
        assert isinstance(value, int)
        return value

    roots = [knot - at(knot) // slope for knot in (0, *knots) if (slope := at(knot + 1) - at(knot))]
    result: Extent = max(at(0), 0) + (max(at(1), 0) - max(at(0), 0)) * dim(name)
    for knot in {*knots, *roots, *(root - 1 for root in roots)}:
        if knot > 0:
            bend = max(at(knot + 1), 0) - 2 * max(at(knot), 0) + max(at(knot - 1), 0)
            result += bend * positive_part(dim(name) - knot)
    return result


def exact_quotient(dividend: Extent, divisor: Extent) -> Extent | None:
    """The extent that gives `dividend` when multiplied by `divisor`, if there is one."""
    if divisor == 0:
        return None
    lead, lead_times = max(terms_of(divisor), key=_degree)
    result: Extent = 0
    while dividend != 0:
        factors, times = max(terms_of(dividend), key=_degree)
        if times % lead_times or not Counter(lead) <= Counter(factors):
            return None
        step = _sum([(tuple((Counter(factors) - Counter(lead)).elements()), times // lead_times)])
        result, dividend = result + step, dividend - step * divisor
    return result


def multiple_of(extent: Extent, name: str) -> int | None:
    """How many times the extent is the dim `name`, if that is a positive integer. Its size then tells the dim's."""
    times = exact_quotient(extent, dim(name))
    return times if isinstance(times, int) and times > 0 else None


def _degree(term: tuple[Factors, int]) -> tuple[int, list[str]]:
    return len(term[0]), [repr(factor) for factor in term[0]]


def substituted(extent: Extent, values: Mapping[str, Extent] | Mapping[PositivePart, Extent]) -> Extent:
    """The extent with some of its dims or positive parts replaced."""
    replacements: dict[Factor, Extent] = dict(values.items())

    def value(factor: Factor) -> Extent:
        if factor in replacements:
            return replacements[factor]
        if isinstance(factor, Quotient):
            return substituted(factor.dividend, values) // factor.divisor
        return dim(factor) if isinstance(factor, str) else positive_part(substituted(factor.operand, values))

    return sum(times * product(map(value, factors)) for factors, times in terms_of(extent))


def factors_in(extent: Extent) -> Iterator[Factor]:
    """All factors at any depth, each after those within it."""
    for factors, _ in terms_of(extent):
        for factor in factors:
            if not isinstance(factor, str):
                yield from factors_in(factor.dividend if isinstance(factor, Quotient) else factor.operand)
            yield factor


def dims_in(extent: Extent) -> set[str]:
    """The names of the dims that the extent depends on."""
    return {factor for factor in factors_in(extent) if isinstance(factor, str)}


def positive_parts_in(extent: Extent) -> list[PositivePart]:
    """Each once, and after those within it."""
    return list(dict.fromkeys(factor for factor in factors_in(extent) if isinstance(factor, PositivePart)))


def sides(extent: Extent) -> tuple[Extent, Extent]:
    """`low` and `high`, with positive coefficients, such that the extent is `high - low`."""
    high = _sum(term for term in terms_of(extent) if term[1] > 0)
    return high - extent, high


def never_negative(extent: Extent) -> bool:
    """Whether it is plainly at least 0, whatever the dims are."""
    return all(times >= 0 for _, times in terms_of(extent))


def counts_down(extent: Extent) -> bool:
    """Whether it is negative once the dims are large, so that as an index it counts from the end."""
    return extent < 0 if isinstance(extent, int) else all(times < 0 for factors, times in extent.terms if factors)
