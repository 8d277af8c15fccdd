#pragma once

#include <weft/linalg/matrix.hpp>

// QR by Householder's reflections, with the signs of LAPACK.

namespace weft::detail::matrices {

struct linalg_qr;

inline namespace WEFT_ISA {

/// The length of column `j`, from row `first` on. No square overflows, and none that matters underflows.
template <class V>
WEFT_HOST_DEVICE constexpr V length_of_column(const matrix<V>& x, std::int64_t j, std::int64_t first = 0) {
    V scale = abs(x(first, j));
    for (std::int64_t i = first + 1; i < x.rows; ++i) scale = greater(scale, abs(x(i, j)));
    scale = unless_zero(scale, V(1));
    V total = V(0);
    for (std::int64_t i = first; i < x.rows; ++i) {
        const V scaled = x(i, j) / scale;
        total = total + scaled * scaled;
    }
    return scale * sqrt(total);
}

/// Applies the reflection that lies in column `k` of `a` to the columns of `x` from `first` on.
template <class V>
WEFT_HOST_DEVICE constexpr void reflect(const matrix<V>& a, std::int64_t k, const V& weight, const matrix<V>& x,
                                        std::int64_t first) {
    for (std::int64_t j = first; j < x.columns; ++j) {
        V along = x(k, j);
        for (std::int64_t i = k + 1; i < a.rows; ++i) along = along + a(i, k) * x(i, j);
        along = along * weight;
        x(k, j) = x(k, j) - along;
        for (std::int64_t i = k + 1; i < a.rows; ++i) x(i, j) = x(i, j) - along * a(i, k);
    }
}

/// Fills `q`, and leaves R in the upper triangle of `a`. `weights` has room for a value for each column of `q`.
template <class V>
WEFT_HOST_DEVICE constexpr void orthogonalise(const matrix<V>& a, const matrix<V>& q, V* weights) {
    const std::int64_t steps = q.columns < a.rows ? q.columns : a.rows - 1;
    for (std::int64_t k = 0; k < steps; ++k) {
        V below = V(0);
        for (std::int64_t i = k + 1; i < a.rows; ++i) below = below + abs(a(i, k));
        const auto is_reduced = below == V(0);
        const V length = length_of_column(a, k, k);
        const V top = select(is_reduced, a(k, k), select(a(k, k) < V(0), length, -length));
        const V change = a(k, k) - top;
        weights[k] = -change / unless_zero(top, V(1));
        const V divisor = unless_zero(change, V(1));
        for (std::int64_t i = k + 1; i < a.rows; ++i) a(i, k) = a(i, k) / divisor;
        a(k, k) = top;
        reflect(a, k, weights[k], a, k + 1);
    }
    q.fill(V(1), V(0));
    for (std::int64_t k = steps - 1; k >= 0; --k) reflect(a, k, weights[k], q, k);
}

}  // namespace WEFT_ISA

struct qr_algorithm {
    using function = linalg_qr;
    static constexpr const char* name = "linalg::qr";

    template <auto M, auto N>
    static auto results(extents<M, N>) -> types<item<M, min_extent(M, N)>, item<min_extent(M, N), N>>;
    static constexpr std::int64_t operations(problem_size s) { return s.m * lesser(s.m, s.n) * (3 * s.n + 10); }
    static constexpr std::int64_t work(problem_size s) { return s.m * s.n + lesser(s.m, s.n); }

    template <class T, class V>
    WEFT_HOST_DEVICE static constexpr void compute(V* memory, matrix<V> q, matrix<V> r, matrix<V> a) {
        const auto reduced = matrix<V>::packed(memory, a.rows, a.columns);
        reduced.assign(a);
        orthogonalise(reduced, q, memory + a.rows * a.columns);
        for (std::int64_t i = 0; i < r.rows; ++i)
            for (std::int64_t j = 0; j < r.columns; ++j) r(i, j) = j < i ? V(0) : reduced(i, j);
    }
};

}  // namespace weft::detail::matrices
