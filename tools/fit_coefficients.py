"""Prints include/weft/backend/cpu/math/coefficients.hpp. Needs mpmath. Pipe the output through clang-format."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp

mp.mp.dps = 80
Function = Callable[[Any], Any]


@dataclass(frozen=True)
class Format:
    """A floating-point type, with the bounds that the kernels assume for it."""

    name: str
    digits: int
    suffix: str
    quadrant_bits: int
    erf_limit: int
    erfc_limit: int


@dataclass(frozen=True)
class Fit:
    """A polynomial for `target`. An error in it, times `weight`, is the relative error of the function's result."""

    name: str
    meaning: str
    target: Function
    weight: Function
    low: Any
    high: Any


def rounded(value: Any, digits: int) -> Any:
    with mp.workprec(digits):
        return +value


def solve(fit: Fit, form: Format) -> list[Any]:
    """Returns the shortest weighted least-squares fit on Chebyshev nodes that errs by under a third of an ULP."""
    count = 120
    middle, half = (fit.high + fit.low) / 2, (fit.high - fit.low) / 2
    nodes = [middle + half * mp.cos(mp.pi * (i + mp.mpf(0.5)) / count) for i in range(count)]
    weights = [fit.weight(x) for x in nodes]
    targets = [fit.target(x) * w for x, w in zip(nodes, weights, strict=True)]
    for terms in range(2, 30):
        rows = mp.matrix([[w * x**k for k in range(terms)] for x, w in zip(nodes, weights, strict=True)])
        solution = mp.lu_solve(rows.T * rows, rows.T * mp.matrix(targets))
        if mp.norm(rows * solution - mp.matrix(targets), mp.inf) < mp.mpf(2) ** -form.digits / 3:
            return list(solution)
    raise ValueError(f"no polynomial fits {fit.name}")


def split(value: Any, part_digits: int, parts: int, form: Format) -> list[Any]:
    """Returns a sum for `value`. All terms but the last are so short that small multiples of them are exact."""
    terms: list[Any] = []
    for index in range(parts):
        terms.append(rounded(value - sum(terms), part_digits if index < parts - 1 else form.digits))
    return terms


def fits(form: Format) -> list[Fit]:
    reach = mp.log(2) / 2 * 1.01
    quarter = (mp.pi / 4 * 1.01) ** 2
    ratio = ((mp.sqrt(2) - 1) / (mp.sqrt(2) + 1) * 1.001) ** 2
    floor = mp.mpf(2) ** (8 - form.digits)
    root = mp.sqrt
    return [
        Fit(
            "exp",
            "exp(r) = 1 + r + r^2 p(r)",
            lambda r: (mp.expm1(r) - r) / r**2,
            lambda r: abs(r**2 / mp.expm1(r)),
            -reach,
            reach,
        ),
        Fit(
            "log",
            "2 atanh(s) = 2s + s^3 p(s^2)",
            lambda z: (2 * mp.atanh(root(z)) / root(z) - 2) / z,
            lambda z: z / 2,
            0,
            ratio,
        ),
        Fit(
            "tanh",
            "tanh(r) = r + r^3 p(r^2)",
            lambda z: (mp.tanh(root(z)) / root(z) - 1) / z,
            lambda z: z / 4,
            0,
            (reach / 2) ** 2,
        ),
        Fit(
            "coth",
            "r coth(r / 2) = 2 + r^2 p(r^2)",
            lambda z: (root(z) * mp.coth(root(z) / 2) - 2) / z,
            lambda z: z * root(z) * 2,
            0,
            reach**2,
        ),
        Fit("sin", "sin(r) = r + r^3 p(r^2)", lambda z: (mp.sinc(root(z)) - 1) / z, lambda z: z, 0, quarter),
        Fit("cos", "cos(r) = 1 + r^2 p(r^2)", lambda z: (mp.cos(root(z)) - 1) / z, lambda z: z * 1.5, 0, quarter),
        Fit(
            "erf_near",
            "erf(x) = x + x p(x^2), below 1",
            lambda z: mp.erf(root(z)) / root(z) - 1,
            lambda z: mp.mpf(1),
            mp.mpf(0),
            mp.mpf(1),
        ),
        Fit(
            "erf_far",
            "erf(x) = 1 - exp(p(x - 1)), from 1 to erf_limit",
            lambda t: mp.log(mp.erfc(t + 1)),
            lambda t: max(mp.erfc(t + 1), floor),
            mp.mpf(0),
            mp.mpf(form.erf_limit - 1),
        ),
    ]


def special_fits(form: Format) -> list[Fit]:
    root, half = mp.sqrt, mp.mpf(0.5)

    def scaled_erfc(q: Any) -> Any:
        x = 3 * (1 + q) / (1 - q)
        return 2 * x * mp.exp(x * x) * mp.erfc(x) - 1

    def stirling_rest(z: Any) -> Any:
        x = 1 / root(z)
        return (mp.loggamma(x) - (x - half) * mp.log(x) + x - mp.log(2 * mp.pi) / 2) * x

    return [
        Fit(
            "asin",
            "asin(x) = x + x^3 p(x^2), up to 1/2",
            lambda z: (mp.asin(root(z)) / root(z) - 1) / z,
            lambda z: z,
            mp.mpf(0),
            half / 2,
        ),
        Fit(
            "sinh",
            "sinh(x) = x + x^3 p(x^2), below 1",
            lambda z: (mp.sinh(root(z)) / root(z) - 1) / z,
            lambda z: z,
            mp.mpf(0),
            mp.mpf(1),
        ),
        Fit(
            "erfc",
            "erfc(x) = exp(-x^2) (1 + p((x - 3) / (x + 3))) / 2x, from 3/4 to erfc_limit",
            scaled_erfc,
            lambda q: 1 / (1 + scaled_erfc(q)),
            mp.mpf(-3) / 5,
            mp.mpf(form.erfc_limit - 3) / (form.erfc_limit + 3),
        ),
        Fit(
            "lgamma_near_1",
            "lgamma(1 + t) = t (t - 1) p(t), within 1/2",
            lambda t: mp.loggamma(1 + t) / (t * (t - 1)),
            lambda t: t * (t - 1) / mp.loggamma(1 + t),
            -half,
            half,
        ),
        Fit(
            "lgamma_near_2",
            "lgamma(2 + t) = t (t + 1) p(t), within 1/2",
            lambda t: mp.loggamma(2 + t) / (t * (t + 1)),
            lambda t: t * (t + 1) / mp.loggamma(2 + t),
            -half,
            half,
        ),
        Fit(
            "stirling",
            "lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + p(1 / x^2) / x, from 8",
            stirling_rest,
            lambda z: root(z) / mp.loggamma(1 / root(z)),
            mp.mpf(0),
            mp.mpf(1) / 64,
        ),
    ]


def long_log() -> Fit:
    """The logarithm within `pow`, which multiplies its error by up to 708. This fit gets a tenth of the usual error."""
    return Fit(
        "long_log",
        "2 atanh(u / 2) = u + u^3 / 12 + u^5 p(u^2)",
        lambda z: (2 * mp.atanh(mp.sqrt(z) / 2) / mp.sqrt(z) - 1 - z / 12) / z**2,
        lambda z: z**2 * 708 * 10,
        0,
        (2 * (mp.sqrt(2) - 1) / (mp.sqrt(2) + 1) * 1.001) ** 2,
    )


def tanh_piece(slot: int) -> list[Any]:
    """Degree 6 on the half octave whose pattern has `slot` in bits 22 to 25. The one below 1/8 reaches down to 0."""
    halves = (slot - 7) % 16 + 1
    start, end = (mp.mpf(2 + h % 2) * mp.mpf(2) ** (h // 2 - 5) for h in (halves, halves + 1))
    if start >= 12:
        return [1, *[0] * 6]
    origin = 0 if halves == 1 else start
    known = [0, 1] if halves == 1 else [rounded(mp.tanh(start), 24)]
    nodes = [(end - origin) * (1 + mp.cos(mp.pi * (i + mp.mpf(0.5)) / 60)) / 2 for i in range(60)]
    exact = [mp.tanh(origin + t) for t in nodes]
    # Each coefficient is rounded before the later ones are fitted, so that these make up for it.
    while len(known) < 7:
        rows = mp.matrix([[t**k / y for k in range(len(known), 7)] for t, y in zip(nodes, exact, strict=True)])
        rest = mp.matrix([1 - mp.polyval(known[::-1], t) / y for t, y in zip(nodes, exact, strict=True)])
        known.append(rounded(mp.lu_solve(rows.T * rows, rows.T * rest)[0], 24))
    return known


def print_table(name: str, meaning: str, values: list[Any], form: Format) -> None:
    shown = 9 if form.suffix else 17
    literals = ", ".join(f"{float(rounded(value, form.digits)):.{shown - 1}e}{form.suffix}" for value in values)
    print(f"    /// {meaning}\n    static constexpr {form.name} {name}[] = {{{literals}}};")


def main() -> None:
    print("#pragma once\n\n// Written by tools/fit_coefficients.py. Each polynomial starts with its constant term.\n")
    print("namespace weft::detail::simd {\n\ntemplate <class T>\nstruct coefficients;")
    for form in (Format("float", 24, "F", 12, 4, 11), Format("double", 53, "", 20, 6, 28)):
        print(f"\ntemplate <>\nstruct coefficients<{form.name}> {{")
        print(f"    static constexpr int erf_limit = {form.erf_limit};")
        print(f"    static constexpr int erfc_limit = {form.erfc_limit};")
        print(f"    static constexpr int angle_limit = {2**form.quadrant_bits};")
        print_table("ln2", "log(2), as a sum", split(mp.log(2), form.digits - 11, 2, form), form)
        print_table("half_pi", "pi/2, as a sum", split(mp.pi / 2, form.digits - form.quadrant_bits, 4, form), form)
        print_table("log2_e", "log2(e), as a sum", split(1 / mp.log(2), form.digits, 2, form), form)
        print_table("log10_e", "log10(e), as a sum", split(1 / mp.log(10), form.digits, 2, form), form)
        print_table("log10_2", "log10(2), as a sum", split(mp.log10(2), form.digits - 11, 2, form), form)
        for fit in fits(form) + special_fits(form):
            print_table(fit.name, fit.meaning, solve(fit, form), form)
        if form.suffix:
            print_table("sixteenths", "2^(j / 16)", [mp.mpf(2) ** (mp.mpf(j) / 16) for j in range(16)], form)
            pieces = [tanh_piece(slot) for slot in range(16)]
            meaning = "tanh(a + t) = p(t), from the start a of a half octave. Each coefficient is a row of sixteen."
            print_table("tanh_pieces", meaning, [piece[k] for k in range(7) for piece in pieces], form)
        else:
            print_table("twelfth", "1/12, as a sum", split(mp.mpf(1) / 12, form.digits, 2, form), form)
            fit = long_log()
            print_table(fit.name, fit.meaning, solve(fit, form), form)
        print("};")
    print("\n}  // namespace weft::detail::simd")


if __name__ == "__main__":
    main()
