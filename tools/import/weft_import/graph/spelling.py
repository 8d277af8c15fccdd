"""Extents as C++."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from .extents import Extent, Factor, Factors, Form, FormTooLongError, PositivePart, positive_parts_in, sides, terms_of

# weft takes 126 characters, and an expression has a few more than its normal form.
_LONGEST = 112


class _Spelled(NamedTuple):
    text: str
    bits: int
    """What its integers take of the 64 bits in which weft carries them through a template argument."""


def spell(extent: Extent) -> str:
    """An extent as an expression of dims."""
    return _sum(extent).text


def spell_for_integers(extent: Extent) -> str:
    """The same where the dims are plain integers. No dividend is negative, so C++ rounds as weft does."""
    text = spell(extent).replace("normal_form<", "(").replace(">", ")")
    return text.replace("_extent(", "<std::int64_t>(").replace("min<", "std::min<").replace("max<", "std::max<")


def check_length(extent: Extent) -> None:
    """Refuses an extent whose positive parts make it too long for weft."""
    if positive_parts_in(extent) and len(_normal_form(extent)) > _LONGEST:
        raise FormTooLongError


def _normal_form(extent: Extent) -> str:
    """As weft holds it, apart from the order."""

    def text(factor: Factor) -> str:
        if isinstance(factor, PositivePart):
            return f"max({_normal_form(factor.operand)})(0)"
        return factor if isinstance(factor, str) else f"(({_normal_form(factor.dividend)})/{factor.divisor})"

    terms = ([str(times)] * (times != 1 or not factors) + [*map(text, factors)] for factors, times in terms_of(extent))
    return "+".join(map("*".join, terms))


def show_bound(extent: Extent) -> str:
    """The claim that the extent is not negative, as in `n <= 512`."""
    low, high = sides(extent)
    return f"{spell(high)} >= {low}" if isinstance(low, int) else f"{spell(low)} <= {spell(high)}"


def spell_all(extents: Iterable[Extent]) -> str:
    """A list of template arguments."""
    return ", ".join(map(spell, extents))


def show(shape: Iterable[Extent]) -> str:
    """A shape in a message or a comment."""
    return f"[{spell_all(shape)}]"


def _number(value: int) -> _Spelled:
    return _Spelled(str(value), 7 + abs(value).bit_length())


def _packed(left: _Spelled, right: _Spelled, hidden: int = 0) -> tuple[_Spelled, _Spelled]:
    if left.bits + right.bits + hidden > 64:
        left, right = (_Spelled(f"normal_form<{s.text}>", 25) if s.bits > 25 else s for s in (left, right))
    return left, right


def _joined(left: _Spelled, operator: str, right: _Spelled) -> _Spelled:
    # A subtraction hides a factor of -1.
    hidden = 7 if operator == "-" else 0
    left, right = _packed(left, right, hidden)
    return _Spelled(f"{left.text} {operator} {right.text}", left.bits + right.bits + hidden)


def _extreme(function: str, a: Extent, b: Extent) -> _Spelled:
    left, right = _packed(_sum(a), _sum(b))
    return _Spelled(f"{function}({left.text}, {right.text})", left.bits + right.bits)


def _bracketed(inner: _Spelled) -> _Spelled:
    is_atom = " " not in inner.text or re.fullmatch(r"\w+\([^()]*\)", inner.text)
    return inner if is_atom else _Spelled(f"({inner.text})", inner.bits)


def _factor(factor: Factor) -> _Spelled:
    if isinstance(factor, PositivePart):
        return _extreme("max_extent", factor.operand, 0)
    if isinstance(factor, str):
        return _Spelled(factor, 0)
    return _joined(_bracketed(_sum(factor.dividend)), "/", _number(factor.divisor))


def _term(factors: Factors, times: int) -> _Spelled:
    parts = [_number(times)] * (times != 1 or not factors) + [_factor(factor) for factor in factors]
    result = parts[0] if len(parts) == 1 else _bracketed(parts[0])
    for part in parts[1:]:
        result = _joined(result, "*", _bracketed(part))
    return result


def _sum(extent: Extent) -> _Spelled:
    """Writes `n - max_extent(n - 5, 0)` as `min_extent(n, 5)`, where that is shorter."""
    choices = [_plain_sum(extent)]
    for factors, times in terms_of(extent):
        if len(factors) == 1 and isinstance(part := factors[0], PositivePart) and abs(times) == 1:
            rest = extent - Form(((factors, times),))
            if len(positive_parts_in(extent)) == 1 and not positive_parts_in(rest):
                choices.append(_extreme("max_extent" if times > 0 else "min_extent", rest, rest + times * part.operand))
    return min(choices, key=lambda choice: len(choice.text))


def _plain_sum(extent: Extent) -> _Spelled:
    first, *others = sorted(terms_of(extent), key=lambda term: term[1] < 0)
    result = _term(*first)
    for factors, times in others:
        result = _joined(result, "-" if times < 0 else "+", _term(factors, abs(times)))
    return result
