#pragma once

#include <weft/kernels/window/images.hpp>

// The innermost loops of convolutions: a matrix product whose operands stay where they are, and are found through lists
// of offsets.

namespace weft::detail::simd::inline WEFT_ISA {

/// One step along the depth.
struct listed_term {
    std::int64_t left;
    std::int64_t right;
};

/// Element `(i, j)` is the sum over all terms of `left[rows[i] + term.left] * right[term.right + j]`.
template <class T>
struct listed_product {
    const T* left;
    const std::int64_t* rows;
    const T* right;
    const listed_term* terms;
    std::int64_t depth;
};

/// One register tile, from element `(top, first)` on.
template <class T, int Rows, int Vectors>
__attribute__((noinline)) void multiply_listed_tile(T* sums, std::int64_t pitch, bool adds, const listed_product<T>& of,
                                                    std::int64_t top, std::int64_t first) {
    constexpr std::int64_t lanes = width<T>;
    vec<T> total[static_cast<unsigned>(Rows)][static_cast<unsigned>(Vectors)];
    const T* row[static_cast<unsigned>(Rows)];
    WEFT_UNROLLED_16 for (int i = 0; i < Rows; ++i) {
        row[i] = in_register(of.left + of.rows[top + i]);
        WEFT_UNROLLED for (int j = 0; j < Vectors; ++j) total[i][j] = 0;
    }
    const T* const columns = in_register(of.right + first);
    for (const listed_term *next = of.terms, *end = next + of.depth; next != end; ++next) {
        vec<T> right[static_cast<unsigned>(Vectors)];
        WEFT_UNROLLED for (int j = 0; j < Vectors; ++j) right[j] =
            in_register(vec<T>::load(columns + next->right + j * lanes));
        WEFT_UNROLLED_16 for (int i = 0; i < Rows; ++i) {
            const vec<T> factor = row[i][next->left];
            WEFT_UNROLLED for (int j = 0; j < Vectors; ++j) total[i][j] = fused(factor, right[j], total[i][j]);
        }
    }
    T* to = sums + top * pitch + first;
    WEFT_UNROLLED_16 for (int i = 0; i < Rows; ++i, to += pitch) {
        WEFT_UNROLLED for (int j = 0; j < Vectors; ++j) {
            T* const sum = to + j * lanes;
            (adds ? total[i][j] + vec<T>::load(sum) : total[i][j]).store(sum);
        }
    }
}

inline constexpr int listed_tile_rows = register_count / 4;

/// The rows from `top` on, in the tallest tiles that they fill.
template <class T, int Vectors, int Rows = listed_tile_rows>
WEFT_INLINE void multiply_listed_columns(T* sums, std::int64_t pitch, bool adds, const listed_product<T>& of,
                                         std::int64_t rows, std::int64_t first, std::int64_t top = 0) {
    // Alone, the last row of an odd window would take almost as long as a whole tile.
    if constexpr (Rows == listed_tile_rows && Vectors < 3) {
        if (rows > Rows && rows % Rows == 1) {
            multiply_listed_tile<T, Rows + 1, Vectors>(sums, pitch, adds, of, top, first);
            top += Rows + 1;
        }
    }
    for (; top + Rows <= rows; top += Rows) multiply_listed_tile<T, Rows, Vectors>(sums, pitch, adds, of, top, first);
    if constexpr (Rows > 1) multiply_listed_columns<T, Vectors, Rows / 2>(sums, pitch, adds, of, rows, first, top);
}

/// Stores or adds the product. The rows of `sums` and of the right operand have room for a whole number of vectors.
template <class T>
void multiply_listed(T* sums, std::int64_t pitch, bool adds, const listed_product<T>& of, std::int64_t rows,
                     std::int64_t columns) {
    for (std::int64_t first = 0, left = pieces_of(columns, width<T>); left > 0;) {
        // A tile of one vector waits for its loads, so four vectors are two and two.
        const std::int64_t vectors = left == 4 ? 2 : lesser<std::int64_t>(left, 3);
        if (vectors == 3) multiply_listed_columns<T, 3>(sums, pitch, adds, of, rows, first);
        else if (vectors == 2) multiply_listed_columns<T, 2>(sums, pitch, adds, of, rows, first);
        else multiply_listed_columns<T, 1>(sums, pitch, adds, of, rows, first);
        first += vectors * width<T>;
        left -= vectors;
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
