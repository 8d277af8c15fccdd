#pragma once

#include <weft/linalg/matrix.hpp>

// Gaussian elimination with partial pivoting, what follows from its factors, and Cholesky's.
//
// The factors of a matrix lie transposed, as LAPACK wants them, with U on and above the diagonal and the multipliers
// below. Step k has swapped rows k and `pivots(k)`, which is a floating number. As in LINPACK, a swap leaves the
// earlier multipliers where they are.

namespace weft::detail::matrices {

struct linalg_solve_inv_or_det;
struct linalg_solve_triangular;
struct linalg_cholesky;

inline namespace WEFT_ISA {

/// Replaces `x` by the solution of a triangular system. A zero on the diagonal gives NaN.
template <class T, class V>
WEFT_HOST_DEVICE constexpr void substitute(const matrix<V>& a, const matrix<V>& x, bool is_lower, bool is_unit) {
    const std::int64_t n = a.rows;
    for (std::int64_t step = 0; step < n; ++step) {
        const std::int64_t k = is_lower ? step : n - 1 - step;
        const V pivot = is_unit ? V(1) : unless_zero(a(k, k), V(not_a_number<T>));
        for (std::int64_t j = 0; j < x.columns && !is_unit; ++j) x(k, j) = x(k, j) / pivot;
        for (std::int64_t i = is_lower ? k + 1 : 0; i < (is_lower ? n : k); ++i)
            for (std::int64_t j = 0; j < x.columns; ++j) x(i, j) = x(i, j) - a(i, k) * x(k, j);
    }
}

/// Swaps the rows of `x` as step `k` has, from column `first` on.
template <class V>
WEFT_HOST_DEVICE constexpr void swap_with_pivot(const matrix<V>& x, const matrix<V>& pivots, std::int64_t k,
                                                std::int64_t first = 0) {
    for (std::int64_t i = k + 1; i < x.rows; ++i) swap_rows_where(pivots(k) == V(i), x, k, i, first);
}

/// Multiplies `x` by the transpose of all the swaps and eliminations.
template <class V>
WEFT_HOST_DEVICE constexpr void eliminate_transposed(const matrix<V>& lu, const matrix<V>& pivots, const matrix<V>& x) {
    for (std::int64_t k = lu.rows - 2; k >= 0; --k) {
        for (std::int64_t i = k + 1; i < lu.rows; ++i)
            for (std::int64_t j = 0; j < x.columns; ++j) x(k, j) = x(k, j) - lu(i, k) * x(i, j);
        swap_with_pivot(x, pivots, k);
    }
}

/// The determinant of the swaps.
template <class V>
WEFT_HOST_DEVICE constexpr V parity_of(const matrix<V>& pivots) {
    V sign = V(1);
    for (std::int64_t k = 0; k + 1 < pivots.rows; ++k) sign = select(pivots(k) == V(k), sign, -sign);
    return sign;
}

}  // namespace WEFT_ISA

struct lu_algorithm {
    using function = linalg_solve_inv_or_det;
    static constexpr const char* name = "LU factors";

    template <auto N>
    static auto results(extents<N, N>) -> types<item<N, N>, item<N, 1>>;
    static constexpr std::int64_t operations(problem_size s) { return 4 * s.n * s.n * s.n / 3 + 4 * s.n * s.n; }
    static constexpr std::int64_t work(problem_size) { return 0; }

    template <class T, class V>
    WEFT_HOST_DEVICE static constexpr void compute(V*, matrix<V> factors, matrix<V> pivots, matrix<V> a) {
        const matrix<V> lu = factors.transposed();
        const std::int64_t n = a.rows;
        lu.assign(a);
        for (std::int64_t k = 0; k < n; ++k) {
            V best = abs(lu(k, k));
            pivots(k) = V(k);
            for (std::int64_t i = k + 1; i < n; ++i) {
                const V size = abs(lu(i, k));
                const auto is_better = best < size;
                best = select(is_better, size, best);
                pivots(k) = select(is_better, V(i), pivots(k));
            }
            swap_with_pivot(lu, pivots, k, k);
            // Below a pivot of 0 there are only zeros, and the determinant needs the later pivots to be finite.
            const V divisor = unless_zero(lu(k, k), V(1));
            for (std::int64_t i = k + 1; i < n; ++i) lu(i, k) = lu(i, k) / divisor;
            for (std::int64_t j = k + 1; j < n; ++j)
                for (std::int64_t i = k + 1; i < n; ++i) lu(i, j) = lu(i, j) - lu(i, k) * lu(k, j);
        }
    }
};

/// Solves with a matrix or with its transpose, given its factors.
template <bool IsTransposed>
struct solve_algorithm {
    using function = linalg_solve_inv_or_det;
    static constexpr const char* name = "linalg::solve";

    template <class Factors, class Pivots, class B>
    static auto results(Factors, Pivots, B) -> types<B>;
    static constexpr std::int64_t operations(problem_size s) { return s.n * s.n * (3 * s.k + 2); }
    static constexpr std::int64_t work(problem_size) { return 0; }

    template <class T, class V>
    WEFT_HOST_DEVICE static constexpr void compute(V*, matrix<V> x, matrix<V> factors, matrix<V> pivots, matrix<V> b) {
        const matrix<V> lu = factors.transposed();
        x.assign(b);
        if constexpr (IsTransposed) {
            substitute<T>(factors, x, true, false);
            eliminate_transposed(lu, pivots, x);
        } else {
            for (std::int64_t k = 0; k + 1 < lu.rows; ++k) {
                swap_with_pivot(x, pivots, k);
                for (std::int64_t i = k + 1; i < lu.rows; ++i)
                    for (std::int64_t j = 0; j < x.columns; ++j) x(i, j) = x(i, j) - lu(i, k) * x(k, j);
            }
            substitute<T>(lu, x, false, false);
        }
    }
};

struct inverse_algorithm {
    using function = linalg_solve_inv_or_det;
    static constexpr const char* name = "linalg::inv";

    template <class Factors, class Pivots>
    static auto results(Factors, Pivots) -> types<Factors>;
    static constexpr std::int64_t operations(problem_size s) { return 5 * s.n * s.n * s.n / 2 + 3 * s.n * s.n; }
    static constexpr std::int64_t work(problem_size) { return 0; }

    template <class T, class V>
    WEFT_HOST_DEVICE static constexpr void compute(V*, matrix<V> inverse, matrix<V> factors, matrix<V> pivots) {
        const matrix<V> lu = factors.transposed();
        inverse.fill(V(0), V(0));
        for (std::int64_t j = 0; j < lu.rows; ++j) {
            inverse(j, j) = V(1) / unless_zero(lu(j, j), V(not_a_number<T>));
            for (std::int64_t i = 0; i < j; ++i) {
                V total = V(0);
                for (std::int64_t k = i; k < j; ++k) total = total - inverse(i, k) * lu(k, j);
                inverse(i, j) = total * inverse(j, j);
            }
        }
        eliminate_transposed(lu, pivots, inverse.transposed());
    }
};

/// The derivative of the determinant by each element. It divides by nothing, so the matrix may be singular.
struct cofactor_algorithm {
    using function = linalg_solve_inv_or_det;
    static constexpr const char* name = "cofactors";

    template <class Factors, class Pivots>
    static auto results(Factors, Pivots) -> types<Factors>;
    static constexpr std::int64_t operations(problem_size s) { return inverse_algorithm::operations(s); }
    static constexpr std::int64_t work(problem_size) { return 0; }

    template <class T, class V>
    WEFT_HOST_DEVICE static constexpr void compute(V*, matrix<V> cofactors, matrix<V> factors, matrix<V> pivots) {
        const matrix<V> lu = factors.transposed();
        const matrix<V> adjugate = cofactors.transposed();
        adjugate.fill(V(0), V(0));
        // This is back substitution, with each row's divisor multiplied into the other rows.
        V after = parity_of(pivots);
        for (std::int64_t j = lu.rows - 1; j >= 0; --j) {
            adjugate(j, j) = after;
            for (std::int64_t i = j - 1; i >= 0; --i) {
                V total = V(0);
                for (std::int64_t k = j; k > i; --k) total = total * lu(k, k) - lu(i, k) * adjugate(k, j);
                adjugate(i, j) = total;
            }
            V before = V(1);
            for (std::int64_t i = 0; i <= j; ++i) {
                adjugate(i, j) = adjugate(i, j) * before;
                before = before * lu(i, i);
            }
            after = after * lu(j, j);
        }
        eliminate_transposed(lu, pivots, cofactors);
    }
};

/// Gives the determinant, its sign, and the magnitudes of its factors in some order.
struct determinant_algorithm {
    using function = linalg_solve_inv_or_det;
    static constexpr const char* name = "linalg::det";

    template <class Factors, class Pivots>
    static auto results(Factors, Pivots) -> types<item<1, 1>, item<1, 1>, Pivots>;
    static constexpr std::int64_t operations(problem_size s) { return 5 * s.n * s.n; }
    static constexpr std::int64_t work(problem_size) { return 0; }

    template <class T, class V>
    WEFT_HOST_DEVICE static constexpr void compute(V* /*work*/, matrix<V> determinant, matrix<V> sign, matrix<V> sizes,
                                                   matrix<V> factors, matrix<V> pivots) {
        const std::int64_t n = factors.rows;
        V unit = parity_of(pivots);
        for (std::int64_t k = 0; k < n; ++k) {
            sizes(k) = abs(factors(k, k));
            unit = unit * select(V(0) < sizes(k), select(factors(k, k) < V(0), V(-1), V(1)), sizes(k));
        }
        // A product above 1 takes the least factor next, and any other the greatest. So it leaves the range of `T` only
        // if the determinant does.
        V product = n > 0 ? sizes(0) : V(1);
        for (std::int64_t k = 1; k < n; ++k) {
            const V direction = select(V(1) < product, V(1), V(-1));
            for (std::int64_t i = k + 1; i < n; ++i)
                swap_where(direction * sizes(i) < direction * sizes(k), sizes(k), sizes(i));
            product = product * sizes(k);
        }
        sign(0) = select(unit == V(0), V(0), unit);
        determinant(0) = select(unit == V(0), V(0), unit * product);
    }
};

/// Reads only one triangle of its matrix, and with `IsUnit` not its diagonal.
template <bool IsLower, bool IsUnit>
struct triangular_algorithm {
    using function = linalg_solve_triangular;
    static constexpr const char* name = "linalg::solve_triangular";

    template <class A, class B>
    static auto results(A, B) -> types<B>;
    static constexpr std::int64_t operations(problem_size s) { return s.n * (s.n + 2) * (s.k + 1); }
    static constexpr std::int64_t work(problem_size) { return 0; }

    template <class T, class V>
    WEFT_HOST_DEVICE static constexpr void compute(V*, matrix<V> x, matrix<V> a, matrix<V> b) {
        x.assign(b);
        substitute<T>(a, x, IsLower, IsUnit);
    }
};

/// Reads the lower triangle. A pivot that is not positive gives NaN from its column on.
struct cholesky_algorithm {
    using function = linalg_cholesky;
    static constexpr const char* name = "linalg::cholesky";

    template <class A>
    static auto results(A) -> types<A>;
    static constexpr std::int64_t operations(problem_size s) { return s.n * s.n * s.n / 3 + 3 * s.n * s.n; }
    static constexpr std::int64_t work(problem_size) { return 0; }

    template <class T, class V>
    WEFT_HOST_DEVICE static constexpr void compute(V*, matrix<V> l, matrix<V> a) {
        l.fill(V(0), V(0));
        for (std::int64_t j = 0; j < a.rows; ++j) {
            for (std::int64_t i = j; i < a.rows; ++i) {
                V rest = a(i, j);
                for (std::int64_t k = 0; k < j; ++k) rest = rest - l(i, k) * l(j, k);
                l(i, j) = i == j ? sqrt(select(V(0) < rest, rest, V(not_a_number<T>))) : rest / l(j, j);
            }
        }
    }
};

}  // namespace weft::detail::matrices
