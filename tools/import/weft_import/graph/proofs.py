"""Proofs that an extent is not negative. A fact is a form that is known not to be."""

from functools import lru_cache

from .extents import (
    Extent,
    Form,
    FormTooLongError,
    Quotient,
    exact_quotient,
    factors_in,
    never_negative,
    positive_parts_in,
    substituted,
)

_MOST_CASE_SPLITS = 5
_MOST_STEPS = 3


@lru_cache(maxsize=4096)
def follows(extent: Extent, facts: frozenset[Form]) -> bool:
    """Whether `extent >= 0` could be shown, for all values of the dims at which the facts hold."""
    try:
        parts = positive_parts_in(extent)
        if _follows_linearly(extent, facts, 1 if parts else _MOST_STEPS):
            return True
        if not 0 < len(parts) <= _MOST_CASE_SPLITS:
            return False
        part = parts[0]
        for value, case in ((part.operand, part.operand), (0, -part.operand)):
            if follows(-case - 1, facts):
                continue
            known = [case, *(substituted(f, {part: value}) if part in factors_in(f) else f for f in facts)]
            if not follows(substituted(extent, {part: value}), frozenset(f for f in known if isinstance(f, Form))):
                return False
    except FormTooLongError:
        return False
    return True


def _follows_linearly(extent: Extent, facts: frozenset[Form], steps: int) -> bool:
    """Each step cancels a term against a fact, as Fourier-Motzkin elimination does, or divides by a fact."""
    if never_negative(extent):
        return True
    if isinstance(extent, int) or steps == 0:
        return False
    terms = [term for term in extent.terms if term[0]]
    quotients = [term for term in terms if isinstance(term[0][0], Quotient)]
    obstacles = dict.fromkeys(quotients[:1] + ([term for term in terms if term[1] < 0][:1] or terms))
    has_products = any(len(factors) > 1 for factors, _ in terms)
    for fact in (*facts, *_remainder_bounds(extent)):
        coefficients = dict(fact.terms)
        for factors, times in obstacles:
            if times * (weight := coefficients.get(factors, 0)) > 0:
                # An integer is not negative if it exceeds -1.
                rest = abs(weight) * (extent + 1) - 1 - abs(times) * fact
                if _follows_linearly(rest, facts, steps - 1):
                    return True
        if has_products and (other := exact_quotient(extent, fact)) and _follows_linearly(other, facts, steps - 1):
            return True
    return False


def _remainder_bounds(extent: Form) -> list[Form]:
    """The facts that the remainder of each quotient lies between 0 and its divisor."""
    bounds = []
    for factor in factors_in(extent):
        if isinstance(factor, Quotient):
            remainder = factor.dividend - factor.divisor * Form((((factor,), 1),))
            bounds += [remainder, factor.divisor - 1 - remainder]
    return [each for each in bounds if isinstance(each, Form)]
