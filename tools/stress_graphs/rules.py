"""The statements that graphs are made of, in weft's spelling and in NumPy's.

The first letter of a value's name is its kind: s is [n, n], w is [n, m], c is [n], and r has rank 0.
i is a tensor of n indices, and k is one index.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = Any  # an array or a scalar of NumPy's


@dataclass(frozen=True)
class Rule:
    """`{0}` in the code is the result's name, and `{1}` onwards are the operands'.

    With a `port`, the statement writes to it, and the function gets what the port holds ahead of the operands. It then
    makes a value only if the code names one.
    """

    kind: str
    operands: str
    code: str
    function: Callable[..., Array]
    port: str = ""


def tame(x: Array) -> Array:
    return x if x.dtype.kind == "i" else np.tanh(x * 0.125)


def edited(x: Array, where: Any, value: Array) -> Array:
    result = np.array(x, dtype=np.result_type(x, value))
    result[where] = value
    return result


def scattered(base: Array, rows: Array, values: Array) -> Array:
    result = np.array(base, dtype=np.result_type(base, values))
    np.add.at(result, rows, values)
    return result


def total(x: Array, axis: int | None = None) -> Array:
    return x.sum(axis, dtype=x.dtype)


def softmax(x: Array, axis: int) -> Array:
    powers = np.exp(x - x.real.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def value(kind: str, operands: str, code: str, function: Callable[..., Array]) -> Rule:
    return Rule(kind, operands, f"tensor {{0}} = {code};", function)


def edit(operands: str, code: str, function: Callable[..., Array]) -> Rule:
    """A write to part of a copy of the first operand."""
    return Rule(operands[0], operands, f"tensor {{0}} = {{1}}; {{0}}{code};", function)


def pointwise(k: str) -> list[Rule]:
    return [
        value(k, k + k, "{1} + {2}", np.add),
        value(k, k + k, "{1} - {2}", np.subtract),
        value(k, k + k + k, "tame({1} * {2}) + {3}", lambda a, b, c: tame(a * b) + c),
        value(k, k + "r", "2 * {1} - {2}", lambda a, b: 2 * a - b),
        value(k, k, "-{1}", np.negative),
    ]


def kinked(k: str) -> list[Rule]:
    return [
        value(k, k + k, "maximum({1}, {2})", np.maximum),
        value(k, k + k, "where({1} < {2}, {1}, {2}) * 2", lambda a, b: np.where(a < b, a, b) * 2),
        value(k, k + k, "gap({1}, {2})", lambda a, b: np.maximum(a, b) - np.minimum(a, b) + 1),
    ]


# These are analytic, so a complex step gives their derivatives.
SMOOTH = [
    *pointwise("s"),
    *pointwise("w")[1:3],
    *pointwise("c")[1:3],
    value("s", "s", "transpose({1})", np.transpose),
    value("s", "s", "flip<0>({1})", lambda a: a[::-1]),
    value("s", "s", "roll<1, 2>({1})", lambda a: np.roll(a, 2, 1)),
    value("s", "s", "reshape<N, N>(flip<0>(reshape<N * N>({1})))", lambda a: a[::-1, ::-1]),
    value("s", "ss", "matmul(tame({1}), {2})", lambda a, b: tame(a) @ b),
    value("s", "sss", "{1} + matmul(tame({2}), transpose({3}))", lambda a, b, c: a + tame(b) @ c.T),
    value("s", "ww", "tame(matmul({1}, transpose({2})))", lambda a, b: tame(a @ b.T)),
    value("s", "sc", "{1} + {2}", np.add),
    value("s", "c", "broadcast<N, N>(expand_dims<1>({1}))", lambda c: np.tile(c[:, None], len(c))),
    value("s", "s", "{1} - cast<T>(sum<1>(tame({1}), keep_dims))", lambda a: a - total(tame(a), 1)[:, None]),
    value("s", "s", "{1} + cast<T>(sum<0>(tame({1})))", lambda a: a + total(tame(a), 0)),
    value("s", "ss", "concat<0>({1}(range<1>), {2}(range<0, 1>))", lambda a, b: np.concatenate([a[1:], b[:1]])),
    value("s", "sr", "pad<1, 1, 0>({1}(whole, range<1>), {2})", lambda a, b: edited(a, np.s_[:, 0], b)),
    value("s", "si", "take<0>({1}, {2})", lambda a, i: a[i]),
    value("s", "sis", "scatter_add<0>({1}, {2}, tame({3}))", lambda a, i, b: scattered(a, i, tame(b))),
    value("s", "s", "cast<T>(cumsum<1>(tame({1})))", lambda a: tame(a).cumsum(1, dtype=a.dtype)),
    value("w", "sw", "matmul(tame({1}), {2})", lambda a, b: tame(a) @ b),
    value("w", "w", "reshape<N, M>(transpose({1}))", lambda a: a.T.reshape(a.shape)),
    value("w", "wc", "{1} + expand_dims<1>({2})", lambda a, c: a + c[:, None]),
    value("c", "w", "cast<T>(sum<1>(tame({1})))", lambda a: total(tame(a), 1)),
    value("c", "s", "{1}(1)", lambda a: a[1]),
    value("c", "sk", "{1}(whole, {2})", lambda a, k: a[:, k]),
    value("c", "sc", "matmul({1}, tame({2}))", lambda a, c: a @ tame(c)),
    value("c", "cs", "matmul(tame({1}), {2})", lambda c, a: tame(c) @ a),
    value("r", "w", "tame(cast<T>(sum({1})))", lambda a: tame(total(a))),
    value("r", "c", "{1}(-1)", lambda c: c[-1]),
    edit("ss", "(range<1>) = {2}(range<0, -1>)", lambda a, b: edited(a, np.s_[1:], b[:-1])),
    edit("sc", "(0) += {2}", lambda a, c: edited(a, 0, a[0] + c)),
    edit("sc", "(whole, -1) = {2}", lambda a, c: edited(a, np.s_[:, -1], c)),
    edit("sc", "(range<0, to_end, 2>) = {2}", lambda a, c: edited(a, np.s_[::2], c)),
    edit("skc", "({2}) = {3}", edited),
    edit("skr", "(window<1>({2}), whole) += {3}", lambda a, k, r: edited(a, k, a[k] + r)),
    edit("sss", " += matmul(tame({2}), {3})", lambda a, b, c: a + tame(b) @ c),
    edit(
        "ss",
        "(range<1, -1>, range<1, -1>) *= tame({2})(range<0, -2>, range<2>)",
        lambda a, b: edited(a, np.s_[1:-1, 1:-1], a[1:-1, 1:-1] * tame(b)[:-2, 2:]),
    ),
]

SMOOTH_ON_REALS = [
    value("s", "s", "softmax<1>({1})", lambda a: softmax(a, 1)),
    value("w", "w", "softmax<0>({1})", lambda a: softmax(a, 0)),
    value("s", "ss", "{1} / sqrt(1 + {2} * {2})", lambda a, b: a / np.sqrt(1 + b * b)),
    value("s", "s", "exp(tame({1})) - mean({1})", lambda a: np.exp(tame(a)) - a.mean()),
]

KINKED = [
    *kinked("s"),
    *kinked("c")[1:],
    value("s", "s", "{1} - max<1>({1}, keep_dims)", lambda a: a - a.max(1, keepdims=True)),
    value("s", "s", "zeros_like({1})", np.zeros_like),
    value("c", "s", "min<0>({1})", lambda a: a.min(0)),
    value("c", "ck", "{1} + cast<T>(iota<N>({2}))", lambda c, _: c + np.arange(len(c), dtype=c.dtype)),
]

# The identities of test/harness/identities.hpp hold exactly, so these add 0. A failure exceeds any tolerance.
EXACT_ON_REALS = [
    value("s", "ss", f"{{1}} + 1000 * failures_of_identity({which}, tame({{1}}), tame({{2}}))", lambda a, _: a)
    for which in range(6)
]

ON_INTEGERS = [
    value("c", "s", "cast<T>(argmax<0>({1}))", lambda a: a.argmax(0).astype(a.dtype)),
    value("c", "w", "cast<T>(argmin<1>({1}))", lambda a: a.argmin(1).astype(a.dtype)),
]

# The operations of test/harness/operations.hpp. They have no kernel for a device.
OPAQUE = [
    value("s", "s", "foo({1})", lambda a: 2 * a[::-1]),
    value("s", "ss", "{1} + foo({2})", lambda a, b: a + 2 * b[::-1]),
    value("s", "ss", "{1} + writing_foo({2})", lambda a, b: a + 2 * b[::-1]),
    value("s", "s", "adding_foo({1})", lambda a: 2 * a[::-1]),
    value("s", "ss", "mixed({1}, {2})", lambda a, b: a - b[::-1]),
    value("s", "ss", "std::get<0>(two({1}, {2}))", lambda a, _: a + 1),
    value("s", "ss", "std::get<0>(two({1}, {2})) + std::get<1>(two({1}, {2}))", lambda a, b: 2 * a + 1 - b[::-1]),
]


def updates(v: str) -> list[Rule]:
    return [
        Rule("s", "s", f"tensor {{0}} = update({v}, {{1}});", lambda _, a: a, v),
        Rule("s", "s", f"update({v}, {{1}});", lambda _, a: a, v),
        Rule("s", "ss", f"update({v}, {v} + matmul(tame({{1}}), {{2}}));", lambda old, a, b: old + tame(a) @ b, v),
        Rule("s", "kc", f"tensor {{0}} = update({v}({{1}}), {{2}});", edited, v),
        Rule(
            "s",
            "is",
            f"update({v}, scatter_add<0>({v}, {{1}}, tame({{2}})));",
            lambda old, i, a: scattered(old, i, tame(a)),
            v,
        ),
        Rule(
            "s",
            "s",
            f"tensor {{0}} = update({v}(range<1>), {{1}}(range<0, -1>));",
            lambda old, a: edited(old, np.s_[1:], a[:-1]),
            v,
        ),
    ]


WRITES = [
    *updates("s_var"),
    *updates("s_columns"),
    Rule("c", "c", "update(c_var, {1});", lambda _, c: c, "c_var"),
    Rule("s", "s", "s_acc += {1};", np.add, "s_acc"),
    Rule("s", "ww", "s_acc -= matmul(tame({1}), transpose({2}));", lambda old, a, b: old - tame(a) @ b.T, "s_acc"),
    Rule("s", "kc", "s_acc({1}) += {2};", lambda old, k, c: edited(old, k, old[k] + c), "s_acc"),
    Rule("s", "s", "s_out = {1};", lambda _, a: a, "s_out"),
    Rule(
        "s", "sc", "s_out = {1}; s_out(0) += {2}; tensor {0} = s_out;", lambda _, a, c: edited(a, 0, a[0] + c), "s_out"
    ),
    Rule("s", "s", "s_strided = {1};", lambda _, a: a, "s_strided"),
    Rule(
        "s",
        "s",
        "s_strided(range<1, -1>) = {1}(range<2>);",
        lambda old, a: edited(old, np.s_[1:-1], a[2:]),
        "s_strided",
    ),
    Rule("w", "w", "w_out = {1};", lambda _, a: a, "w_out"),
    Rule("r", "r", "r_out = {1};", lambda _, a: a, "r_out"),
]

KEEPERS = {
    "s": Rule("s", "s", "s_acc -= {1};", np.subtract, "s_acc"),
    "w": Rule(
        "s", "w", "s_acc(1) += cast<T>(sum<1>({1}));", lambda old, a: edited(old, 1, old[1] + total(a, 1)), "s_acc"
    ),
    "c": Rule("s", "c", "s_acc(whole, 0) += {1};", lambda old, c: edited(old, np.s_[:, 0], old[:, 0] + c), "s_acc"),
    "r": Rule("s", "r", "s_acc += {1};", np.add, "s_acc"),
}
