#pragma once

#include <harness/agree.hpp>

// Graphs on `std::int16_t`, for the CPU and for CUDA.

namespace harness {

using shorts = std::vector<std::int16_t>;

constexpr void short_edges(weft::in<std::int16_t, n> a, weft::in<std::int16_t, n> b, weft::in<float, n> real,
                           weft::out<std::int16_t, 4, n> y, weft::out<double, n> back,
                           weft::out<std::int64_t, n> totals) {
    y(0) = a + b;
    y(1) = a * b;
    y(2) = floor_divide(a, b);
    y(3) = weft::cast<std::int16_t>(real);
    back = weft::cast<double>(a);
    totals = weft::cumsum<0>(abs(maximum(a, -32767)));
}

/// `a` has both signs, and products of it wrap.
constexpr void short_kernels(weft::in<float, n, m> x, weft::in<std::int16_t, n, m, weft::any_stride> loose,
                             weft::in<std::int16_t, n> rows, weft::var<std::int16_t, n, m> table,
                             weft::out<std::int16_t, m, n> transposed, weft::out<std::int16_t, n, n> product,
                             weft::out<std::int16_t, m> least, weft::out<std::int64_t, n> by_row,
                             weft::out<float, n, m> real) {
    using namespace weft;
    const auto a = cast<std::int16_t>(x * 16384) + loose;
    update(table, scatter_add<0>(table, rows, take<0>(a, rows)));
    transposed = transpose(where(a < loose, remainder(a, -7), a * a - 3));
    product = matmul(a, transpose(loose));
    least = min<0>(a);
    by_row = sum<1>(a) + argmax<1>(a) + max<1>(cast<std::int64_t>(a));
    real =
        cast<float>(a) + cast<float>(cast<std::int16_t>(cast<std::uint8_t>(a)) + cast<std::int16_t>(cast<bool>(loose)));
}

}  // namespace harness
