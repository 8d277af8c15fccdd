#pragma once

#include <new>
#include <span>
#include <weft/backend/cpu/runtime/staging.hpp>
#include <weft/linalg/lapack_routines.hpp>
#include <weft/linalg/lapack_scratch.hpp>

// What LAPACK does in the place of each algorithm. Unlike `lu_algorithm`, it applies each swap to the earlier
// multipliers too. It prints or aborts if it dislikes an argument, so it gets no empty matrix, and its iterations get
// only finite numbers.

namespace weft::detail::matrices::inline WEFT_ISA {

/// The call has checked that it fits.
WEFT_INLINE int narrow(std::int64_t count) { return static_cast<int>(count); }

template <class T>
void copy_matrix(const matrix<T>& to, const matrix<T>& from) {
    if (to.at == from.at) return;
    const auto plane_of = [by_rows = to.next_column == 1 && to.columns > 1](const matrix<T>& x) {
        const matrix<T> lines = by_rows ? x : x.transposed();
        constexpr std::int64_t size = sizeof(T);
        return simd::plane{
            .at = address_of(x.at), .next_column = lines.next_column * size, .next_row = lines.next_row * size};
    };
    if (to.next_column == 1 && to.columns > 1)
        simd::copy_plane<sizeof(T)>(plane_of(to), plane_of(from), to.columns, to.rows);
    else simd::copy_plane<sizeof(T)>(plane_of(to), plane_of(from), to.rows, to.columns);
}

/// Whether LAPACK can take a matrix where it lies.
template <class T>
bool lies_by_columns(const matrix<T>& x) {
    return (x.next_row == 1 || x.rows == 1) &&
           (x.columns == 1 || (x.next_column >= x.rows && x.next_column <= INT32_MAX));
}

/// LAPACK's "leading dimension".
template <class T>
int pitch_of(const matrix<T>& x) {
    return narrow(x.columns == 1 ? x.rows : x.next_column);
}

/// It looks at the bits, which `-ffast-math` leaves alone.
template <class T>
bool is_finite(const matrix<T>& x, bool only_lower = false) {
    using word = word_of_size<sizeof(T)>;
    constexpr auto exponent = __builtin_bit_cast(word, std::numeric_limits<T>::infinity());
    bool all = true;
    for (std::int64_t j = 0; j < x.columns; ++j)
        for (std::int64_t i = only_lower ? j : 0; i < x.rows; ++i)
            all = all && (__builtin_bit_cast(word, x(i, j)) & exponent) != exponent;
    return all;
}

template <class T>
bool has_zero_pivot(const matrix<T>& factors) {
    for (std::int64_t k = 0; k < factors.rows; ++k)
        if (factors(k, k) == 0) return true;
    return false;
}

/// The row of a pivot, which stays within the matrix whatever a search among NaNs has found.
template <class T>
int clamped_pivot(const matrix<T>& pivots, std::int64_t k) {
    return narrow(greater_of(k, lesser(static_cast<std::int64_t>(pivots(k)), pivots.rows - 1)));
}

template <class... Ts>
void fill_with_nan(const matrix<Ts>&... results) {
    WEFT_FOR_EACH(results.fill(not_a_number<Ts>, not_a_number<Ts>));
}

/// Hands out the scratch of one item.
template <class T>
class lapack_memory {
public:
    explicit lapack_memory(std::span<T> scratch) : rest_(scratch) {}

    T* take(std::int64_t count) {
        T* const taken = rest_.data();
        rest_ = rest_.subspan(static_cast<std::size_t>(count));
        return taken;
    }

    int* take_integers(std::int64_t count) {
        return ::new (static_cast<void*>(take(count))) int[static_cast<std::size_t>(count)];
    }

    matrix<T> take_columns(std::int64_t rows, std::int64_t columns) {
        return matrix<T>::packed(take(rows * columns), columns, rows).transposed();
    }

    matrix<T> copy_of(const matrix<T>& x) {
        const matrix<T> own = take_columns(x.rows, x.columns);
        copy_matrix(own, x);
        return own;
    }

    matrix<T> readable(const matrix<T>& x) { return lies_by_columns(x) ? x : copy_of(x); }

    /// Where LAPACK is to leave `result`, which `copy_matrix` then fetches.
    matrix<T> place_for(const matrix<T>& result) {
        return lies_by_columns(result) ? result : take_columns(result.rows, result.columns);
    }

    /// What is left is LAPACK's working memory.
    T* work() const { return rest_.data(); }
    int room() const { return narrow(lesser<std::int64_t>(std::ssize(rest_), INT32_MAX)); }

private:
    std::span<T> rest_;
};

template <class T>
void call_lapack(lu_algorithm, lapack_memory<T> memory, matrix<T> factors, matrix<T> pivots, matrix<T> a) {
    const int n = narrow(a.rows);
    if (n == 0) return;
    const matrix<T> lu = memory.place_for(factors.transposed());
    int* const swaps = memory.take_integers(n);
    int info = 0;
    copy_matrix(lu, a);
    lapack::getrf(n, n, lu.at, pitch_of(lu), swaps, info);
    copy_matrix(factors.transposed(), lu);
    for (int k = 0; k < n; ++k) pivots(k) = static_cast<T>(swaps[k] - 1);
}

/// `start` fills the place of the right-hand sides.
template <class T, class Start>
void solve_with_factors(lapack_memory<T> memory, char transposition, matrix<T> x, matrix<T> factors, matrix<T> pivots,
                        const Start& start) {
    const int n = narrow(x.rows);
    if (n == 0 || x.columns == 0) return;
    if (has_zero_pivot(factors)) return fill_with_nan(x);
    const matrix<T> own = memory.place_for(x);
    const matrix<T> lu = memory.readable(factors.transposed());
    int* const swaps = memory.take_integers(n);
    for (int k = 0; k < n; ++k) swaps[k] = clamped_pivot(pivots, k) + 1;
    int info = 0;
    start(own);
    lapack::getrs(transposition, n, narrow(x.columns), lu.at, pitch_of(lu), swaps, own.at, pitch_of(own), info);
    copy_matrix(x, own);
}

template <bool IsTransposed, class T>
void call_lapack(solve_algorithm<IsTransposed>, lapack_memory<T> memory, matrix<T> x, matrix<T> factors,
                 matrix<T> pivots, matrix<T> b) {
    solve_with_factors(memory, IsTransposed ? 'T' : 'N', x, factors, pivots,
                       [&](const matrix<T>& own) { copy_matrix(own, b); });
}

template <class T>
void call_lapack(inverse_algorithm, lapack_memory<T> memory, matrix<T> inverse, matrix<T> factors, matrix<T> pivots) {
    solve_with_factors(memory, 'N', inverse, factors, pivots, [](const matrix<T>& own) { own.fill(1, 0); });
}

template <class T>
void call_lapack(determinant_algorithm, lapack_memory<T> memory, matrix<T> determinant, matrix<T> sign, matrix<T> sizes,
                 matrix<T> factors, matrix<T> pivots) {
    determinant_algorithm::compute<T>(memory.work(), determinant, sign, sizes, factors, pivots);
}

/// LAPACK has nothing for a singular matrix.
template <class T>
void call_lapack(cofactor_algorithm, lapack_memory<T> memory, matrix<T> cofactors, matrix<T> factors,
                 matrix<T> pivots) {
    T determinant = 0;
    T sign = 0;
    determinant_algorithm::compute<T>(memory.work(), matrix<T>::packed(&determinant, 1, 1),
                                      matrix<T>::packed(&sign, 1, 1), memory.take_columns(pivots.rows, 1), factors,
                                      pivots);
    if (determinant != 0)
        return solve_with_factors(memory, 'T', cofactors, factors, pivots,
                                  [&](const matrix<T>& own) { own.fill(determinant, 0); });
    const matrix<T> lu = memory.copy_of(factors.transposed());
    for (std::int64_t k = lu.rows - 1; k > 0; --k)
        for (std::int64_t j = 0; j < k; ++j) std::swap(lu(k, j), lu(clamped_pivot(pivots, k), j));
    cofactor_algorithm::compute<T>(memory.work(), cofactors, lu.transposed(), pivots);
}

template <bool IsLower, bool IsUnit, class T>
void call_lapack(triangular_algorithm<IsLower, IsUnit>, lapack_memory<T> memory, matrix<T> x, matrix<T> a,
                 matrix<T> b) {
    if (x.rows == 0 || x.columns == 0) return;
    const bool is_transposed = !lies_by_columns(a);
    const matrix<T> triangle = memory.readable(is_transposed ? a.transposed() : a);
    const matrix<T> own = memory.place_for(x);
    int info = 0;
    copy_matrix(own, b);
    lapack::trtrs(IsLower != is_transposed ? 'L' : 'U', is_transposed ? 'T' : 'N', IsUnit ? 'U' : 'N', narrow(x.rows),
                  narrow(x.columns), triangle.at, pitch_of(triangle), own.at, pitch_of(own), info);
    if (info != 0) fill_with_nan(x);
    else copy_matrix(x, own);
}

/// A lower triangle in rows is an upper one to LAPACK.
template <class T>
void call_lapack(cholesky_algorithm, lapack_memory<T> memory, matrix<T> l, matrix<T> a) {
    if (a.rows == 0) return;
    const matrix<T> own = memory.place_for(l.transposed());
    int info = 0;
    copy_matrix(own, a.transposed());
    lapack::potrf('U', narrow(a.rows), own.at, pitch_of(own), info);
    if (info != 0) fill_with_nan(l);
    else copy_matrix(l.transposed(), own);
    for (std::int64_t i = 0; i < l.rows; ++i)
        for (std::int64_t j = i + 1; j < l.columns; ++j) l(i, j) = 0;
}

template <class T>
void call_lapack(qr_algorithm, lapack_memory<T> memory, matrix<T> q, matrix<T> r, matrix<T> a) {
    const int m = narrow(a.rows);
    const int k = narrow(r.rows);
    if (k == 0) return;
    matrix<T> own = memory.copy_of(a);
    T* const weights = memory.take(k);
    int info = 0;
    lapack::geqrf(m, narrow(a.columns), own.at, m, weights, memory.work(), memory.room(), info);
    for (std::int64_t i = 0; i < r.rows; ++i)
        for (std::int64_t j = 0; j < r.columns; ++j) r(i, j) = j < i ? 0 : own(i, j);
    lapack::orgqr(m, k, k, own.at, m, weights, memory.work(), memory.room(), info);
    own.columns = k;
    copy_matrix(q, own);
}

template <bool HasVectors, class T>
void call_lapack(eigh_algorithm<HasVectors>, lapack_memory<T> memory, matrix<T> values, matrix<T> vectors,
                 matrix<T> a) {
    const int n = narrow(a.rows);
    if (n == 0) return;
    const matrix<T> own = memory.copy_of(a);
    if (!is_finite(own, true)) return fill_with_nan(values, vectors);
    const matrix<T> found = memory.place_for(values);
    const int integer_room = 5 * n + 3;
    int* const integers = memory.take_integers(integer_room);
    int info = 0;
    lapack::syevd(HasVectors ? 'V' : 'N', 'L', n, own.at, n, found.at, memory.work(), memory.room(), integers,
                  integer_room, info);
    if (info != 0) return fill_with_nan(values, vectors);
    copy_matrix(values, found);
    if constexpr (HasVectors) copy_matrix(vectors, own);
}

template <bool HasVectors, class T>
void call_lapack(svd_algorithm<HasVectors>, lapack_memory<T> memory, matrix<T> u, matrix<T> values, matrix<T> v,
                 matrix<T> a) {
    const int m = narrow(a.rows);
    const int k = narrow(values.rows);
    if (k == 0) return;
    const matrix<T> own = memory.copy_of(a);
    if (!is_finite(own)) return fill_with_nan(u, values, v);
    const matrix<T> found = memory.place_for(values);
    const matrix<T> left = memory.take_columns(u.rows, k);
    const matrix<T> right = memory.take_columns(k, v.rows);
    int* const integers = memory.take_integers(8 * values.rows);
    int info = 0;
    lapack::gesdd(HasVectors ? 'S' : 'N', m, narrow(a.columns), own.at, m, found.at, left.at, m, right.at, k,
                  memory.work(), memory.room(), integers, info);
    if (info != 0) return fill_with_nan(u, values, v);
    copy_matrix(values, found);
    if constexpr (HasVectors) {
        copy_matrix(u, left);
        copy_matrix(v.transposed(), right);
    }
}

}  // namespace weft::detail::matrices::inline WEFT_ISA
