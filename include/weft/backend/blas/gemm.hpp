#pragma once

#include <cblas.h>

#include <cstdint>
#include <type_traits>
#include <weft/backend/blas/matrix.hpp>
#include <weft/support/vector.hpp>
#include <weft/target/fixed.hpp>

// One product through CBLAS, on any strides.

namespace weft::detail::cblas::inline WEFT_ISA {

/// `c` is row-major, and `a` and `b` suit BLAS.
template <class T>
void call_gemm(T alpha, const matrix<const T>& a, const matrix<const T>& b, T beta, const matrix<T>& c) {
    const auto order = [](const matrix<const T>& m) { return m.pitch() > 0 ? CblasNoTrans : CblasTrans; };
    const auto call = [&](auto routine) {
        routine(CblasRowMajor, order(a), order(b), static_cast<int>(c.rows), static_cast<int>(c.columns),
                static_cast<int>(a.columns), alpha, a.origin, a.leading_dimension(), b.origin, b.leading_dimension(),
                beta, c.origin, c.pitch());
    };
    if constexpr (sizeof(T) == 4) call(cblas_sgemm);
    else call(cblas_dgemm);
}

template <class T>
using wider = std::conditional_t<sizeof(T) == 4, double, long double>;

/// What the two operands and the result are multiplied by.
template <class T>
struct factors {
    wider<T> of[3] = {1, 1, 1};
};

/// The tile of `from` whose corner is (i, j), times `factor`: in its place if that will do, and else in `room`.
template <class T>
matrix<const T> tile_of(const matrix<const T>& from, std::int64_t i, std::int64_t j, wider<T> factor, T* room) {
    const matrix<const T> tile{&from.at(i, j), lesser(blas_tile_side, from.rows - i),
                               lesser(blas_tile_side, from.columns - j), from.row_stride, from.column_stride};
    if (tile.suits_blas() && factor == 1) return tile;
    for (std::int64_t row = 0; row < tile.rows; ++row)
        for (std::int64_t column = 0; column < tile.columns; ++column)
            room[row * blas_tile_side + column] = static_cast<T>(factor * tile.at(row, column));
    return {room, tile.rows, tile.columns, blas_tile_side, 1};
}

/// Through tiles on the stack, with each factor in its own place.
template <class T>
__attribute__((noinline)) void gemm_in_tiles(const factors<T>& scale, const matrix<const T>& a,
                                             const matrix<const T>& b, bool adds, const matrix<T>& c) {
    alignas(64) T room[3][blas_tile_side * blas_tile_side];
    for (std::int64_t i = 0; i < c.rows; i += blas_tile_side) {
        for (std::int64_t j = 0; j < c.columns; j += blas_tile_side) {
            const matrix<T> sums{room[2], lesser(blas_tile_side, c.rows - i), lesser(blas_tile_side, c.columns - j),
                                 blas_tile_side, 1};
            for (T& sum : room[2]) sum = 0;
            for (std::int64_t k = 0; k < a.columns; k += blas_tile_side)
                call_gemm(T{1}, tile_of(a, i, k, scale.of[0], room[0]), tile_of(b, k, j, scale.of[1], room[1]), T{1},
                          sums);
            for (std::int64_t row = 0; row < sums.rows; ++row) {
                for (std::int64_t column = 0; column < sums.columns; ++column) {
                    const auto value = static_cast<T>(scale.of[2] * sums.at(row, column));
                    T& to = c.at(i + row, j + column);
                    to = adds ? to + value : value;
                }
            }
        }
    }
}

/// `c = a @ b`, or `+=`, with factors. Tiles serve where those or the caller's strides turn out not to suit BLAS.
template <class T>
void gemm(const factors<T>& scale, const matrix<const T>& a, const matrix<const T>& b, bool adds, const matrix<T>& c) {
    const bool moderate = is_moderate(scale.of[0]) && is_moderate(scale.of[1]) && is_moderate(scale.of[2]);
    if (a.columns == 0 || !moderate || !a.suits_blas() || !b.suits_blas() || !c.suits_blas())
        return gemm_in_tiles(scale, a, b, adds, c);
    const auto alpha = static_cast<T>(scale.of[0] * scale.of[1] * scale.of[2]);
    if (c.pitch() > 0) call_gemm(alpha, a, b, adds ? T{1} : T{0}, c);
    else call_gemm(alpha, b.transposed(), a.transposed(), adds ? T{1} : T{0}, c.transposed());
}

}  // namespace weft::detail::cblas::inline WEFT_ISA
