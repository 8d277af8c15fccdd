#pragma once

#include <harness/agree.hpp>

// Graphs on the bits of integers and of floating numbers, for the CPU and for CUDA.

namespace harness {

template <class T>
constexpr void bit_operations(weft::in<T, n> a, weft::in<T, n> b, weft::out<T, 8, n> y) {
    y(0) = a & b;
    y(1) = a | b;
    y(2) = a ^ b;
    y(3) = ~a;
    y(4) = a << b;
    y(5) = a >> b;
    y(6) = (a >> 3) ^ (a << 5);
    y(7) = sign(a);
}

template <class T>
constexpr void predicates(weft::in<T, n> x, weft::out<bool, 5, n> y) {
    y(0) = isnan(x);
    y(1) = isinf(x);
    y(2) = isfinite(x);
    y(3) = signbit(x);
    y(4) = (signbit(x) ^ isinf(x)) || (~isfinite(x) && signbit(x));
}

}  // namespace harness
