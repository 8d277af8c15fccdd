#pragma once

#include <weft/backend/cpu/gemm/micro_kernels.hpp>
#include <weft/kernels/window/images.hpp>

// The outer-product micro-kernel on operands that stay where they are, and are found through lists of offsets. With it
// a direct convolution needs no copy of each window.

namespace weft::detail::simd::inline WEFT_ISA {

/// One step along K, as offsets in elements.
struct listed_term {
    std::int64_t a;
    std::int64_t b;
};

/// Element `(i, j)` of C gets the sum over all terms of `a[rows[i] + term.a] * b[term.b + j]`. The rows of B and C have
/// room for whole vectors.
template <class T>
struct listed_operands {
    T* c;
    std::int64_t pitch;  ///< of C
    bool adds;
    const T* a;
    const std::int64_t* rows;
    const T* b;
    const listed_term* terms;
    std::int64_t k;
};

template <class T, int Rows>
struct listed_a {
    tile_starts<Rows> rows;
    const listed_term* term;

    WEFT_INLINE vec<T> operator()(int i) const { return pointer_to<T>(rows.at[i])[term->a]; }
    WEFT_INLINE void advance() { ++term; }
};

template <class T>
struct listed_b {
    const T* columns;
    const listed_term* term;

    WEFT_INLINE vec<T> operator()(int j) const { return vec<T>::load(columns + term->b + std::int64_t{j} * width<T>); }
    WEFT_INLINE void advance() { ++term; }
};

/// The tile of `m` rows that starts at element `(top, first)`.
template <class T, int Rows, int Vectors>
WEFT_ONE_COPY void listed_tile(const listed_operands<T>& of, std::int64_t top, std::int64_t first, std::int64_t m) {
    register_tile<T, Rows, Vectors> sums;
    sums.clear();
    add_outer_products(sums, listed_a<T, Rows>{tile_starts<Rows>::listed(of.a, of.rows + top, m), of.terms},
                       listed_b<T>{in_register(of.b + first), of.terms}, of.k);
    const bool adds = of.adds;
    const std::int64_t pitch = of.pitch;
    T* row = of.c + top * pitch + first;
    WEFT_UNROLLED for (int i = 0; i < Rows; ++i) {
        if (i > 0 && i >= m) break;
        WEFT_UNROLLED for (int j = 0; j < Vectors; ++j) {
            all_lanes<T>{}.store(sums.at[i][j], row + std::int64_t{j} * width<T>, adds);
        }
        row += pitch;
    }
}

/// All `m` rows of so many vectors. The last rows get a lower tile, so that few of its sums are spare.
template <class T, int Vectors>
WEFT_INLINE void multiply_listed_columns(const listed_operands<T>& of, std::int64_t m, std::int64_t first) {
    constexpr int high = lesser(accumulators / Vectors, 8);
    constexpr int middle = high > 4 ? 4 : 2;
    constexpr int low = high > 4 && Vectors < 3 ? 2 : 1;
    for_each_interval(m, high, [&](interval rows) WEFT_INLINE_LAMBDA {
        if (rows.count > middle) listed_tile<T, high, Vectors>(of, rows.first, first, rows.count);
        else if (rows.count > low) listed_tile<T, middle, Vectors>(of, rows.first, first, rows.count);
        else listed_tile<T, low, Vectors>(of, rows.first, first, rows.count);
    });
}

/// Stores or adds `m` x `n` sums.
template <class T>
void multiply_listed(const listed_operands<T>& of, std::int64_t m, std::int64_t n) {
    for (std::int64_t first = 0, rest = pieces_of(n, width<T>); rest > 0;) {
        // A tile of one vector waits for its loads, so four vectors are two and two.
        const std::int64_t vectors = rest == 4 ? 2 : lesser<std::int64_t>(rest, 3);
        if (vectors == 3) multiply_listed_columns<T, 3>(of, m, first);
        else if (vectors == 2) multiply_listed_columns<T, 2>(of, m, first);
        else multiply_listed_columns<T, 1>(of, m, first);
        first += vectors * width<T>;
        rest -= vectors;
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
