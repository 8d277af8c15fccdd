#pragma once

#include <utility>
#include <weft/backend/cpu/gemm/extents.hpp>
#include <weft/backend/cpu/gemm/micro_kernels.hpp>
#include <weft/backend/cpu/runtime/staging.hpp>
#include <weft/backend/cpu/simd/folds.hpp>
#include <weft/target/fixed.hpp>

// Covers a block of C with tiles of the dot-product micro-kernel. Static extents get tiles of their exact shape,
// inlined. Run-time extents get the nearest of a few tiles that the whole program shares.

namespace weft::detail::simd::inline WEFT_ISA {

/// The register tile.
inline constexpr int dot_mr = register_tiles.dot_rows;
template <class T>
inline constexpr int dot_nr = lesser(register_count == 32 ? 5 : 3, width<T>);

/// The tiles for a single row. The wide one spreads the cost of folding, which dominates if K is short.
template <class T>
inline constexpr int dot_row_nr = lesser(4, width<T>);
template <class T>
inline constexpr int wide_dot_row_nr = lesser(8, width<T>);
inline constexpr int dot_row_chains = register_count / 8;

/// A and B have unit stride along K, and C along its rows.
struct dot_operands {
    plane c;
    plane a;
    plane b;
    std::int64_t k;
    std::int64_t prefetch_rows = 0;  ///< how far ahead in A
};

/// Lane `j` of the result is the sum of the lanes of `sums[j]`. The order of the additions does not depend on `Count`.
template <int Count, int First = 0, int Distance = 1, class T>
WEFT_INLINE vec<T> fold_each(const vec<T>* sums) {
    if constexpr (Distance == width<T>) {
        return sums[First];
    } else if constexpr (First + Distance >= Count) {
        const vec<T> a = fold_each<Count, First, 2 * Distance>(sums);
        return a + swapped<Distance>(a, std::make_integer_sequence<int, width<T>>{});
    } else {
        const vec<T> a = fold_each<Count, First, 2 * Distance>(sums);
        const vec<T> b = fold_each<Count, First + Distance, 2 * Distance>(sums);
        return shuffled<exchanged<Distance, 0>>(a, b) + shuffled<exchanged<Distance, 1>>(a, b);
    }
}

/// The tile of `m` x `n` sums that starts at element `(top, first)` of a block. The tiles of a strip prefetch different
/// rows of a later strip. That of a single row prefetches the next columns of a narrow B.
template <class T, class Stored, int Rows, int Columns, int Chains, bool Prefetches>
WEFT_INLINE void dot_tile(const dot_operands& of, std::int64_t top, std::int64_t first, std::int64_t m,
                          std::int64_t n) {
    constexpr int prefetched = Prefetches ? Columns / 2 : 0;
    constexpr int streamed = Rows == 1 && half_precision<Stored> ? Columns : 0;
    const address ahead = moved(of.a, 0, top + of.prefetch_rows + first / Columns * prefetched % Rows).at;
    const std::int64_t next_row = of.a.next_row;
    register_tile<T, Rows, Columns> sums;
    sums.clear();
    add_dot_products<Chains, Stored>(
        sums, tile_starts<Rows>::strided(moved(of.a, 0, top).at, next_row, m),
        tile_starts<Columns>::strided(moved(of.b, first, 0).at, of.b.next_column, n), of.k,
        [&](std::int64_t offset) WEFT_INLINE_LAMBDA {
            WEFT_UNROLLED for (int j = 0; j < streamed; ++j) {
                __builtin_prefetch(pointer_to<char>(moved(of.b, first + Columns + j, 0).at + (offset >> 1)));
            }
            WEFT_UNROLLED for (int i = 0; i < prefetched; ++i) {
                __builtin_prefetch(pointer_to<char>(ahead + i * next_row + offset), 0, 2);
            }
        });
    WEFT_UNROLLED for (int i = 0; i < Rows; ++i) {
        if (i > 0 && i >= m) break;
        T* const row = pointer_to<T>(moved(of.c, 0, top + i).at);
        store_first(fold_each<Columns>(sums.at[i]), row + first, static_cast<int>(n));
    }
}

/// The columns from `first` up to `end` of the strip of `m` rows that starts at row `top`. With `IsWhole` they fill
/// their last tile.
template <class T, class Stored, int Rows, int Columns, int Chains = 1, bool IsWhole = false>
WEFT_ONE_COPY void shared_dot_tiles(const dot_operands& block, std::int64_t top, std::int64_t m, std::int64_t first,
                                    std::int64_t end) {
    const dot_operands of = block;  // which the compiler would load again after each store
    for (; first < end; first += Columns)
        dot_tile<T, Stored, Rows, Columns, Chains, (Rows > 1)>(
            of, top, first, m, IsWhole ? Columns : lesser<std::int64_t>(Columns, end - first));
}

/// One dot product, with the bits of its tile. It prefetches as many elements from `upcoming` on.
template <class T>
WEFT_ONE_COPY T prefetching_dot(address a, address b, std::int64_t k, address upcoming) {
    register_tile<T, 1, 1> sums;
    sums.clear();
    add_dot_products<dot_row_chains>(sums, tile_starts<1>{{a}}, tile_starts<1>{{b}}, k,
                                     [upcoming](std::int64_t offset) WEFT_INLINE_LAMBDA {
                                         __builtin_prefetch(pointer_to<char>(upcoming + offset));
                                     });
    return first_lane(fold_each<1>(sums.at[0]));
}

/// Runs the tiles that suit a strip of `m` x `n` sums. A static `m` beside a run-time `n` is a single row.
template <class T, class Stored, class M, class N>
WEFT_INLINE void multiply_dot_strip(const dot_operands& of, std::int64_t top, M m, N n) {
    if constexpr (are_static<M, N>) {
        constexpr int breadth = M::value == 1 ? wide_dot_row_nr<T> : dot_nr<T>;
        for_each_piece(n, static_extent<breadth>{}, [&](std::int64_t first, auto count) WEFT_INLINE_LAMBDA {
            constexpr int columns = decltype(count)::value;
            dot_tile<T, Stored, M::value, columns, chains_for(M::value * columns), false>(of, top, first, m, columns);
        });
    } else if constexpr (are_static<M>) {
        // Below this K the micro-kernel uses one chain in any case, so both widths give the same bits.
        const bool is_short = of.k < 2 * dot_row_chains * width<T>;
        const std::int64_t wide = is_short ? n - n % wide_dot_row_nr<T> : 0;
        if (wide > 0) shared_dot_tiles<T, Stored, 1, wide_dot_row_nr<T>, 1, true>(of, top, m, 0, wide);
        if (n - wide == 1) shared_dot_tiles<T, Stored, 1, 1, dot_row_chains, true>(of, top, m, wide, n);
        else if (n > wide) shared_dot_tiles<T, Stored, 1, dot_row_nr<T>, dot_row_chains>(of, top, m, wide, n);
    } else {
        // A last column alone would waste most of a tile, so it and the tile before it make two narrow ones.
        constexpr int narrow_nr = (dot_nr<T> + 1) / 2;
        const std::int64_t rest = n % dot_nr<T> == 1 && n > 1 ? dot_nr<T> + 1 : n % dot_nr<T>;
        const std::int64_t wide = rest <= narrow_nr || rest > dot_nr<T> ? n - rest : n;
        if (wide > 0) shared_dot_tiles<T, Stored, dot_mr, dot_nr<T>>(of, top, m, 0, wide);
        if (n > wide) shared_dot_tiles<T, Stored, dot_mr, narrow_nr>(of, top, m, wide, n);
    }
}

/// A block of `m` x `n` sums. `ByRows` takes each row on its own, with more chains, and so gives other bits.
template <class T, bool ByRows, class Stored = T, class M, class N>
WEFT_INLINE void multiply_dots(const dot_operands& block, M m, N n) {
    constexpr int height = ByRows ? 1 : dot_mr;
    for_each_piece(m, static_extent<height>{}, [&](std::int64_t top, [[maybe_unused]] auto rows) WEFT_INLINE_LAMBDA {
        if constexpr (ByRows) multiply_dot_strip<T, Stored>(block, top, static_extent<1>{}, n);
        else multiply_dot_strip<T, Stored>(block, top, rows, n);
    });
}

}  // namespace weft::detail::simd::inline WEFT_ISA
