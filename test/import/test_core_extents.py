"""Extents keep their value through normal form, spelling and division."""

import itertools

import pytest
from weft_import.graph.bounds import Bounds
from weft_import.graph.extents import dim, exact_quotient, positive_part, substituted
from weft_import.graph.spelling import spell, spell_for_integers

FORMULAS = [
    "(n - 3) // 2 + 1",
    "((n + 1) // 2 + 1) // 2",
    "(4 * n + 6) // 8",
    "(n * m - n) // 3 * (m + 1)",
    "(7 - n) // 2",
    "512 * ((n + 31) // 32) * ((m + 31) // 32) - 1000",
    "3 * (n // 2) - m // 4 // 3",
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_formula_has_the_value_that_it_has_on_integers(formula):
    extent = eval(formula, {"n": dim("n"), "m": dim("m")})
    for n, m in itertools.product(range(40), (0, 1, 13, 70)):
        expected = eval(formula, {"n": n, "m": m})
        assert substituted(extent, {"n": n, "m": m}) == expected
        assert eval(spell_for_integers(extent).replace("/", "//"), {"n": n, "m": m}) == expected


def test_equal_formulas_are_equal():
    n = dim("n")
    assert ((n - 1) // 2 + 1 - 1) // 2 + 1 == (n + 3) // 4
    assert (2 * n + 1) // 2 == n
    assert n - n == 0
    assert spell(5 - n) == "5 - n"


def test_a_quotient_is_exact_or_none():
    n, m = dim("n"), dim("m")
    assert exact_quotient(6 * (n + 1) * (m - 2), 2 * n + 2) == 3 * m - 6
    assert exact_quotient(n * m + 1, n) is None
    assert exact_quotient(n, 2) is None


def test_the_lesser_and_the_greater_extent_have_one_form():
    n, m, bounds = dim("n"), dim("m"), Bounds()
    assert bounds.minimum(n, m) == bounds.minimum(m, n) == n + m - bounds.maximum(n, m)
    assert bounds.minimum(n // 2, n) == n // 2
    assert spell(bounds.minimum(5, n)) == "min_extent(n, 5)"
    assert spell_for_integers(bounds.maximum(n - 5, 0)) == "std::max<std::int64_t>(n - 5, 0)"


def test_a_sign_that_is_proved_holds_at_every_admitted_size():
    n, m, bounds = dim("n"), dim("m"), Bounds()
    bounds.assume(n - 2)
    bounds.assume(9 - m)
    parts = [0, 1, 9, n, m, n * m, n // 2, (n + m) // 3, positive_part(n - 5), positive_part(m - n)]
    proved = [a - b - c for a in parts for b, c in itertools.combinations(parts, 2) if bounds.holds(a - b - c)]
    assert all(each in proved for each in (n - n // 2 - 1, m - positive_part(m - n), 9 - m))
    for extent, size, other in itertools.product(proved, (2, 3, 5, 6, 40), (0, 1, 4, 9)):
        assert substituted(extent, {"n": size, "m": other}) >= 0
