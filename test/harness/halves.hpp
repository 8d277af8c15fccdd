#pragma once

#include <harness/agree.hpp>

// Graphs on `float16` and `bfloat16`, and on the integers without a sign, for the CPU and for CUDA.

namespace harness {

using weft::bfloat16;
using weft::float16;

inline constexpr auto terms = weft::dim<"terms">;

/// All that moves elements. What is rounded is exact before that, so both sides round alike.
constexpr void moves_halves(weft::in<float16, n, m, weft::any_stride> a, weft::in<bfloat16, n, m> b,
                            weft::in<float16> filler, weft::in<std::uint16_t, n> rows, weft::var<bfloat16, n, m> state,
                            weft::out<float16, m, 2 * n + 1> joined, weft::out<float16, n, m> carried,
                            weft::out<float, n> totals, weft::out<double, n, m> taken) {
    using namespace weft;
    const auto chosen = where(cast<float>(a) > 0, a, cast<float16>(b));
    joined = pad<1, 1, 0>(transpose(concat<0>(chosen, roll<1, 1>(flip<0>(a)))), filler);
    update(state, scatter<0>(state, rows, where(cast<bool>(a), b, 1.5)));
    carried = repeat<3>(chosen, [](auto it) { return cast<float16>(cast<float>(it) * 0.75F); });
    totals = sum<1>(cast<float>(b)) + cast<float>(a(rows, full_like(rows, 1)));
    taken = take<0>(cast<double>(b), rows);
}

/// A narrow operand on either side, as it lies and transposed, with a matrix and with a vector.
template <class Half>
constexpr void multiplies_halves(weft::in<float, n, terms> x, weft::in<Half, terms, m> w,
                                 weft::in<Half, m, terms, weft::any_stride> rows, weft::out<float, 2, n, m> y,
                                 weft::out<float, m, n> left, weft::out<float, 3, m> vectors) {
    using namespace weft;
    y(0) = matmul(x, cast<float>(w));
    y(1) = relu(matmul(x, transpose(cast<float>(rows))));
    left = matmul(cast<float>(rows), transpose(x));
    vectors(0) = matmul(x(0), cast<float>(w));
    vectors(1) = matmul(cast<float>(rows), x(0));
    vectors(2) = matmul(transpose(cast<float>(w)), x(-1));
}

/// The integers fill their range.
template <class T>
constexpr void integer_kernels(weft::in<std::int64_t, n, m> seeds, weft::in<T, n> rows, weft::var<T, n, m> table,
                               weft::out<T, 3, n, m> y, weft::out<T, n, n> product, weft::out<T, m> least,
                               weft::out<std::int64_t, n> by_row, weft::out<weft::detail::total_t<T>, n, m> totals) {
    using namespace weft;
    const auto spread = (seeds + reshape<n, m>(iota<n * m>(seeds))) * 0x6a09e667f3bcc909;
    const auto a = cast<T>(spread);
    const auto b = cast<T>(floor_divide(spread, 977) * 0x3c6ef372fe94f82b);
    update(table, scatter_max<0>(scatter_add<0>(table, rows, take<0>(a, rows)), rows, b));
    y(0) = where((a < b) | (a >= 100), a * b - 3, maximum(a, b) + abs(-a));
    y(1) = floor_divide(a, b) + remainder(a, b) + floor_divide(a, 7) * remainder(b, 10);
    y(2) = minimum(a, b) + expand_dims<1>(a(rows, rows));
    product = matmul(a, transpose(b));
    least = min<0>(a);
    by_row = argmax<1>(a) + argmin<1>(b);
    totals = cumsum<1>(a) + sum<0>(b) + prod<1>(a, keep_dims);
}

}  // namespace harness
