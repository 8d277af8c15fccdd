#pragma once

#include <weft/linalg/elimination.hpp>
#include <weft/linalg/jacobi.hpp>

// The scratch of each algorithm on large matrices, as a product of two extents. It holds copies of the matrices by
// columns, integers, and LAPACK's working memory for blocks of 64. That also covers the `work` of the algorithm itself.

namespace weft::detail::matrices {

template <auto N>
auto lapack_scratch(lu_algorithm, extents<N, N>) -> item<N, N + 1>;

template <bool IsTransposed, auto N, auto K>
auto lapack_scratch(solve_algorithm<IsTransposed>, extents<N, N>, extents<N, 1>, extents<N, K>) -> item<N, N + K + 1>;

template <auto N>
auto lapack_scratch(inverse_algorithm, extents<N, N>, extents<N, 1>) -> item<N, 2 * N + 1>;

template <auto N>
auto lapack_scratch(cofactor_algorithm, extents<N, N>, extents<N, 1>) -> item<N, 2 * N + 2>;

template <auto N>
auto lapack_scratch(determinant_algorithm, extents<N, N>, extents<N, 1>) -> item<1, 1>;

template <bool IsLower, bool IsUnit, auto N, auto K>
auto lapack_scratch(triangular_algorithm<IsLower, IsUnit>, extents<N, N>, extents<N, K>) -> item<N, N + K>;

template <auto N>
auto lapack_scratch(cholesky_algorithm, extents<N, N>) -> item<N, N>;

template <auto M, auto N>
auto lapack_scratch(qr_algorithm, extents<M, N>) -> item<min_extent(M, N) + 1, M + N + 65>;

template <bool HasVectors, auto N>
auto lapack_scratch(eigh_algorithm<HasVectors>, extents<N, N>) -> item<N + 1, (HasVectors ? 3 : 1) * N + 80>;

template <bool HasVectors, auto M, auto N>
auto lapack_scratch(svd_algorithm<HasVectors>, extents<M, N>)
    -> item<min_extent(M, N) + 1, (HasVectors ? 2 : 1) * (M + N) + (HasVectors ? 4 : 0) * min_extent(M, N) + 160>;

/// The most for the lesser extent of a matrix, at which LAPACK can still count its working memory in an `int`.
template <class Algorithm>
inline constexpr std::int64_t most_lapack_rank = INT32_MAX / 64;
template <>
inline constexpr std::int64_t most_lapack_rank<eigh_algorithm<true>> = 32766;
template <>
inline constexpr std::int64_t most_lapack_rank<svd_algorithm<true>> = 23169;

}  // namespace weft::detail::matrices
