#pragma once

#include <weft/linalg/householder.hpp>

// Eigenvalues and singular values by Jacobi's rotations. A sweep changes no bit of a matrix that has converged, but
// for the signs of zeros, which the end resets. So a matrix does not depend on how many sweeps its neighbours need.

namespace weft::detail::matrices {

struct linalg_eigh;
struct linalg_svd;

/// Graph code cannot stop early, so it takes the sweeps that the hardest matrices of its size need.
inline constexpr std::int64_t most_unrolled_side = 3;

/// For what the operations of a larger matrix would be.
inline constexpr std::int64_t beyond_unrolling = INT32_MAX;

inline namespace WEFT_ISA {

/// How often to sweep at most, where `three` is what graph code takes for three columns.
template <class V>
WEFT_BODY constexpr int sweeps_for(std::int64_t columns, int two, int three) {
    if constexpr (requires { V::is_graph_code; }) return columns == 2 ? two : three;
    else return 40;
}

/// The least rotation that makes a symmetric 2 x 2 matrix diagonal.
template <class T, class V>
struct rotation {
    V tangent;
    V cosine;
    V sine;

    WEFT_HOST_DEVICE static constexpr rotation of(const V& first, const V& second, const V& coupling) {
        const V gap = V(0.5) * second - V(0.5) * first;
        const V scale = V(1) / greater(V(least_normal<T>), greater(abs(gap), abs(coupling)));
        const V x = abs(gap) * scale;
        const V y = select(gap < V(0), -coupling, coupling) * scale;
        const V t = y / greater(V(least_normal<T>), x + sqrt(x * x + y * y));
        const V c = V(1) / sqrt(V(1) + t * t);
        return {.tangent = t, .cosine = c, .sine = t * c};
    }

    WEFT_BODY constexpr void turn(V& x, V& y) const {
        const V first = cosine * x - sine * y;
        y = sine * x + cosine * y;
        x = first;
    }

    WEFT_HOST_DEVICE constexpr void turn_columns(const matrix<V>& x, std::int64_t p, std::int64_t q) const {
        for (std::int64_t i = 0; i < x.rows; ++i) turn(x(i, p), x(i, q));
    }
};

/// Sorts `values` stably, and the columns of two matrices with them.
template <class V>
WEFT_HOST_DEVICE constexpr void sort_columns(const matrix<V>& values, bool descends, const matrix<V>& one,
                                             const matrix<V>& other) {
    for (std::int64_t end = 1; end < values.rows; ++end) {
        for (std::int64_t j = end; j > 0; --j) {
            const auto swaps = descends ? values(j - 1) < values(j) : values(j) < values(j - 1);
            swap_where(swaps, values(j - 1), values(j));
            swap_rows_where(swaps, one.transposed(), j - 1, j);
            swap_rows_where(swaps, other.transposed(), j - 1, j);
        }
    }
}

template <class V>
WEFT_HOST_DEVICE constexpr void add_to_all(const matrix<V>& x, const V& term) {
    for (std::int64_t i = 0; i < x.rows; ++i)
        for (std::int64_t j = 0; j < x.columns; ++j) x(i, j) = x(i, j) + term;
}

/// One sweep over the lower triangle of `a`. Returns whether a further one may change anything.
template <class T, class V>
WEFT_HOST_DEVICE constexpr bool sweep_both_sides(const matrix<V>& a, const matrix<V>& vectors) {
    bool has_turned = false;
    for (std::int64_t p = 0; p < a.rows; ++p) {
        for (std::int64_t q = p + 1; q < a.rows; ++q) {
            const V first = abs(a(p, p));
            const V second = abs(a(q, q));
            const auto matters = V(epsilon<T> / 4) * select(first < second, first, second) < abs(a(q, p));
            const V coupling = select(matters, a(q, p), V(0));
            a(q, p) = V(0);
            if (!any(matters)) continue;
            has_turned = true;
            const auto by = rotation<T, V>::of(a(p, p), a(q, q), coupling);
            a(p, p) = a(p, p) - by.tangent * coupling;
            a(q, q) = a(q, q) + by.tangent * coupling;
            for (std::int64_t i = 0; i < a.rows; ++i)
                if (i != p && i != q) by.turn(i < p ? a(p, i) : a(i, p), i < q ? a(q, i) : a(i, q));
            by.turn_columns(vectors, p, q);
        }
    }
    return has_turned;
}

/// One sweep that makes pairs of columns orthogonal. Their elements are at most 1 after `scale`.
template <class T, class V>
WEFT_HOST_DEVICE constexpr bool sweep_one_side(const matrix<V>& a, const V& scale, const matrix<V>& vectors) {
    const V tolerance = V(epsilon<T> * static_cast<T>(a.rows < 64 ? 1 + a.rows / 8 : 8));
    bool has_turned = false;
    for (std::int64_t p = 0; p < a.columns; ++p) {
        for (std::int64_t q = p + 1; q < a.columns; ++q) {
            V first = V(0);
            V second = V(0);
            V product = V(0);
            for (std::int64_t i = 0; i < a.rows; ++i) {
                const V x = a(i, p) * scale;
                const V y = a(i, q) * scale;
                first = first + x * x;
                second = second + y * y;
                product = product + x * y;
            }
            // A column whose square underflows is far below the rounding of the others.
            const V lengths = sqrt(greater(V(least_normal<T>), first)) * sqrt(greater(V(least_normal<T>), second));
            const auto matters = tolerance * lengths < abs(product);
            if (!any(matters)) continue;
            has_turned = true;
            const auto by = rotation<T, V>::of(first, second, select(matters, product, V(0)));
            by.turn_columns(a, p, q);
            by.turn_columns(vectors, p, q);
        }
    }
    return has_turned;
}

/// `a` has no more columns than rows. `u` and `v` may have no rows, if they are not wanted.
template <class T, class V>
WEFT_HOST_DEVICE constexpr void decompose_tall(V* memory, const matrix<V>& u, const matrix<V>& values,
                                               const matrix<V>& v, const matrix<V>& a) {
    if (a.columns == 0) return;
    const auto turned = matrix<V>::packed(memory, a.rows, a.columns);
    turned.assign(a);
    V largest = V(least_normal<T>);
    for (std::int64_t i = 0; i < a.rows; ++i)
        for (std::int64_t j = 0; j < a.columns; ++j) largest = greater(largest, abs(a(i, j)));
    const V scale = V(1) / largest;
    v.fill(V(1), V(0));
    for (int left = sweeps_for<V>(a.columns, 2, sizeof(T) == 4 ? 4 : 5); left > 0; --left)
        if (!sweep_one_side<T>(turned, scale, v)) break;
    for (std::int64_t j = 0; j < a.columns; ++j) values(j) = length_of_column(turned, j);
    sort_columns(values, true, turned, v);
    // Dividing the columns by their lengths would fail where the rank is deficient.
    if (u.rows > 0) orthogonalise(turned, u, memory + a.rows * a.columns);
    for (std::int64_t j = 0; j < a.columns; ++j)
        for (std::int64_t i = 0; i < u.rows; ++i) u(i, j) = select(turned(j, j) < V(0), -u(i, j), u(i, j));
    const V taint = zero_if_finite(a);
    add_to_all(u, taint);
    add_to_all(values, taint);
    add_to_all(v, taint);
}

}  // namespace WEFT_ISA

/// Reads the lower triangle. Without `HasVectors` the second result is empty.
template <bool HasVectors>
struct eigh_algorithm {
    using function = linalg_eigh;
    static constexpr const char* name = HasVectors ? "linalg::eigh" : "linalg::eigvalsh";

    template <auto N>
    static auto results(extents<N, N>) -> types<item<N, 1>, std::conditional_t<HasVectors, item<N, N>, item<0, N>>>;
    static constexpr std::int64_t operations(problem_size s) {
        return s.n > most_unrolled_side ? beyond_unrolling : 35 * s.n * s.n * s.n;
    }
    static constexpr std::int64_t work(problem_size s) { return s.n * s.n; }

    template <class T, class V>
    WEFT_HOST_DEVICE static constexpr void compute(V* memory, matrix<V> values, matrix<V> vectors, matrix<V> a) {
        const auto turned = matrix<V>::packed(memory, a.rows, a.rows);
        turned.assign(a);
        vectors.fill(V(1), V(0));
        for (int left = sweeps_for<V>(a.rows, 1, sizeof(T) == 4 ? 4 : 5); left > 0; --left)
            if (!sweep_both_sides<T>(turned, vectors)) break;
        for (std::int64_t i = 0; i < a.rows; ++i) values(i) = turned(i, i);
        sort_columns(values, false, vectors, matrix<V>::packed(memory, 0, a.rows));
        const V taint = zero_if_finite(a, true);
        add_to_all(values, taint);
        add_to_all(vectors, taint);
    }
};

/// Gives U, the singular values and V. Without `HasVectors` the first and the last are empty.
template <bool HasVectors>
struct svd_algorithm {
    using function = linalg_svd;
    static constexpr const char* name = HasVectors ? "linalg::svd" : "linalg::svdvals";

    template <auto Rows, auto Columns>
    using vectors = std::conditional_t<HasVectors, item<Rows, Columns>, item<0, Columns>>;

    template <auto M, auto N, auto K = min_extent(M, N)>
    static auto results(extents<M, N>) -> types<vectors<M, K>, item<K, 1>, vectors<N, K>>;
    static constexpr std::int64_t operations(problem_size s) {
        const std::int64_t k = lesser(s.m, s.n);
        return k > most_unrolled_side ? beyond_unrolling : k * k * k * (10 * greater_of(s.m, s.n) + 26);
    }
    static constexpr std::int64_t work(problem_size s) { return qr_algorithm::work(s); }

    template <class T, class V>
    WEFT_HOST_DEVICE static constexpr void compute(V* memory, matrix<V> u, matrix<V> values, matrix<V> v, matrix<V> a) {
        const bool is_tall = a.rows >= a.columns;
        decompose_tall<T>(memory, is_tall ? u : v, values, is_tall ? v : u, is_tall ? a : a.transposed());
    }
};

}  // namespace weft::detail::matrices
