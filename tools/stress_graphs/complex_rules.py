"""The statements on complex values. Their kind z is [n, n], of the complex type Z."""

import numpy as np

from .rules import Array, Rule, edit, edited, scattered, tame, value

BOUNDED = "make_complex(tame(real({0})), tame(imag({0})))"
FIRST, SECOND = BOUNDED.format("{1}"), BOUNDED.format("{2}")


def bounded(z: Array) -> Array:
    return tame(z.real) + 1j * tame(z.imag)


VALUES = [
    value("z", "ss", "make_complex({1}, {2})", lambda a, b: a + 1j * b),
    value("s", "z", "real({1})", np.real),
    value("s", "zz", "imag({1}) - abs({2})", lambda a, b: a.imag - abs(b)),
    value("z", "zz", "{1} - conj({2})", lambda a, b: a - b.conj()),
    value("z", "zzc", FIRST + " * {2} + {3}", lambda a, b, c: bounded(a) * b + c),
    value("z", "zz", "{1} / (" + SECOND + " + Z(1, 2))", lambda a, b: a / (bounded(b) + 1 + 2j)),
    value("z", "zs", "{1} * exp(Z(0, 1) * tame({2}))", lambda a, b: a * np.exp(1j * tame(b))),
    value("z", "z", "transpose(flip<0>({1}))", lambda a: a[::-1].T),
    value("z", "z", "roll<1, 2>({1})", lambda a: np.roll(a, 2, 1)),
    value("z", "z", "reshape<N, N>(flip<0>(reshape<N * N>({1})))", lambda a: a[::-1, ::-1]),
    value("z", "zz", "matmul(" + FIRST + ", transpose({2}))", lambda a, b: bounded(a) @ b.T),
    value("z", "sz", "matmul(tame({1}), {2})", lambda a, b: tame(a) @ b),
    value("z", "zz", "{1} + matmul({1}, " + SECOND + "(1))", lambda a, b: a + a @ bounded(b)[1]),
    value("z", "z", "cumsum<0>(" + FIRST + ") - mean<1>({1})", lambda a: bounded(a).cumsum(0) - a.mean(1)),
    value("z", "zi", "take<1>({1}, {2})", lambda a, i: a[:, i]),
    value("z", "ziz", "scatter_add<0>({1}, {2}, {3} / 8)", lambda a, i, b: scattered(a, i, b / 8)),
    value("z", "z", "repeat<2>({1}, [](auto h) {{ return transpose(h) * Z(0, 1); }})", np.negative),
    edit("zz", "(range<1>) = {2}(range<0, -1>)", lambda a, b: edited(a, np.s_[1:], b[:-1])),
    edit("zkc", "({2}) -= {3}", lambda a, k, c: edited(a, k, a[k] - c)),
]

# Each transform is scaled to keep the size of its elements. They have no kernel for a device.
TRANSFORMS = [
    value("z", "z", "fft::fft<0>({1}) / N", lambda a: np.fft.fft(a, axis=0) / len(a)),
    value("z", "z", "fft::ifft<0, 1>({1})", np.fft.ifft2),
    value("s", "z", "fft::irfft<N>({1})", lambda a: np.fft.irfft(a, len(a))),
]

WRITES = [
    Rule("z", "z", "tensor {0} = update(z_var, {1});", lambda _, a: a, "z_var"),
    Rule("z", "kz", "tensor {0} = update(z_var({1}), {2}(0));", lambda old, k, a: edited(old, k, a[0]), "z_var"),
    Rule("z", "z", "z_out = {1};", lambda _, a: a, "z_out"),
    Rule("z", "z", "z_out = {1}; z_out(0) *= 2; tensor {0} = z_out;", lambda _, a: edited(a, 0, 2 * a[0]), "z_out"),
]

KEEPER = Rule("z", "z", "z_acc += {1};", np.add, "z_acc")
