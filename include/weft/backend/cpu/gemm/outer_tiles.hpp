#pragma once

#include <weft/backend/cpu/gemm/extents.hpp>
#include <weft/backend/cpu/gemm/micro_kernels.hpp>
#include <weft/backend/cpu/loop/staging.hpp>

// Covers a block of C with tiles of the outer-product micro-kernel. Static extents get tiles of their exact shape,
// inlined. Run-time extents get the nearest of a few tiles that the whole program shares.

namespace weft::detail::simd::inline WEFT_ISA {

/// The register tile is MR x NR. A tile of one vector is taller, so that it has enough independent sums.
inline constexpr int nr_vectors = register_count / 8;
inline constexpr int mr = accumulators / nr_vectors;
inline constexpr int narrow_mr = 8;
template <class T>
inline constexpr int nr = nr_vectors * width<T>;

/// The tile for a single row of A, which has as many sums as a narrow one.
inline constexpr int row_vectors = 8;

template <class T>
WEFT_INLINE constexpr std::int64_t tile_rows_for(std::int64_t n) {
    return n <= width<T> ? narrow_mr : mr;
}

/// Memory that tiles prefetch while they compute, a little at each step of K: the weights that come next.
struct prefetch_stream {
    address at = 0;
    std::int64_t step = 0;

    /// Covers `bytes` for each step of K in the course of so many tiles.
    WEFT_INLINE static prefetch_stream over(address first, std::int64_t bytes, std::int64_t tiles) {
        return {.at = first, .step = lesser<std::int64_t>((bytes + tiles - 1) / tiles, 64)};
    }
};

enum class sums_mode : unsigned char {
    overwrite,
    add,     ///< the finished sums are added to C
    resume,  ///< the sums start from C, as if its terms had come first. Only a single row can do this.
};

/// The operands of a tile, or of a block of tiles. The rows of B and C have unit stride within a tile. If B is packed
/// in panels, its `next_column` holds only for the first column of each.
struct tile_operands {
    plane c;
    plane a;
    plane b;
    std::int64_t k;
    sums_mode mode = sums_mode::overwrite;
    bool is_b_padded = false;  ///< to whole vectors
    prefetch_stream ahead{};
};

/// The vectors that cover the columns of a tile. A single one is masked. Of several, those that would stick out move
/// back over their neighbours, and compute the same sums again.
template <class T, int Rows, int Vectors>
struct tile_columns {
    std::int64_t count;

    /// In bytes. Only the tile for a single row may have vectors to spare.
    WEFT_INLINE std::int64_t offset(int j) const {
        const std::int64_t column = std::int64_t{j} * width<T>;
        const bool stays = j == 0 || (Rows > 1 && j + 1 < Vectors);
        return (stays ? column : lesser(column, count - width<T>)) * std::int64_t{sizeof(T)};
    }

    WEFT_INLINE vec<T> load(address row, int j) const {
        if constexpr (Vectors == 1) return load_first(pointer_to<T>(row), static_cast<int>(count));
        else return vec<T>::load(pointer_to<T>(row + offset(j)));
    }

    WEFT_INLINE void store(vec<T> value, address row, int j) const {
        if constexpr (Vectors == 1) store_first(value, pointer_to<T>(row), static_cast<int>(count));
        else value.store(pointer_to<T>(row + offset(j)));
    }
};

/// Reads A with any strides.
template <class T, int Rows>
struct strided_a {
    tile_starts<Rows> rows;
    std::int64_t step;
    std::int64_t offset = 0;

    WEFT_INLINE vec<T> operator()(int i) const { return *pointer_to<T>(rows.at[i] + offset); }
    WEFT_INLINE void advance() { offset += step; }
};

/// Reads a single row of A with unit stride, four elements to a load. The row's tile is bound by its loads where
/// `spreads_quads` holds. K is a multiple of 4, and the loop is unrolled so that `lane` is a constant.
template <class T>
struct quad_a {
    const T* four;
    int lane = 0;

    WEFT_INLINE vec<T> operator()(int) const {
        const vec<T> all = repeated_quad(four);
        if (lane < 2) return lane == 0 ? shuffled<of_quad<0>>(all, all) : shuffled<of_quad<1>>(all, all);
        return lane == 2 ? shuffled<of_quad<2>>(all, all) : shuffled<of_quad<3>>(all, all);
    }

    WEFT_INLINE void advance() {
        lane = (lane + 1) % 4;
        if (lane == 0) four += 4;
    }
};

/// Reads B, in place or from a panel.
template <class T, int Rows, int Vectors, bool IsPadded = false>
struct strided_b {
    address row;
    std::int64_t step;
    tile_columns<T, Rows, Vectors> columns;

    WEFT_INLINE strided_b(const tile_operands& of, std::int64_t n)
        : row(of.b.at), step(of.b.next_row), columns{IsPadded ? Vectors * width<T> : n} {}

    WEFT_INLINE vec<T> operator()(int j) const { return columns.load(row, j); }
    WEFT_INLINE void advance() { row = __builtin_constant_p(step) ? row + step : in_register(row + step); }
};

/// The same, while it prefetches into L2.
template <class T, int Rows, int Vectors, bool IsPadded = false>
struct prefetching_b : strided_b<T, Rows, Vectors, IsPadded> {
    prefetch_stream ahead;

    WEFT_INLINE prefetching_b(const tile_operands& of, std::int64_t n)
        : strided_b<T, Rows, Vectors, IsPadded>(of, n), ahead(of.ahead) {
        if (ahead.step == 0) ahead.at = of.b.at;  // a prefetch of an unmapped page is slow
    }

    WEFT_INLINE void advance() {
        strided_b<T, Rows, Vectors, IsPadded>::advance();
        __builtin_prefetch(pointer_to<char>(ahead.at), 0, 2);
        ahead.at += ahead.step;
    }
};

/// One tile of `m` x `n` sums, which reads B through `b`.
template <class T, int Rows, int Vectors, int Chains = 1, class B>
WEFT_INLINE void outer_product_tile(const tile_operands& of, const B& b, std::int64_t m, std::int64_t n) {
    const tile_columns<T, Rows, Vectors> columns{n};
    register_tile<T, Rows, Vectors> sums;
    sums.clear();
    if (Rows == 1 && of.mode == sums_mode::resume) {
        WEFT_UNROLLED for (int j = 0; j < Vectors; ++j) sums.at[0][j] = columns.load(of.c.at, j);
    }
    const strided_a<T, Rows> a{.rows = tile_starts<Rows>::strided(of.a.at, of.a.next_row, m), .step = of.a.next_column};
    if constexpr (Rows == 1 && Vectors == row_vectors && spreads_quads<T>) {
        const bool has_quads = of.a.next_column == sizeof(T) && of.k % 4 == 0;
        if (__builtin_constant_p(has_quads) && has_quads)
            add_outer_products<1, 4>(sums, quad_a<T>{pointer_to<T>(of.a.at)}, b, of.k);
        else add_outer_products<Chains>(sums, a, b, of.k);
    } else {
        add_outer_products<Chains>(sums, a, b, of.k);
    }

    const bool adds = of.mode == sums_mode::add;
    const std::int64_t pitch = of.c.next_row;
    address row = of.c.at;
    WEFT_UNROLLED for (int i = 0; i < Rows; ++i) {
        if (i > 0 && i >= m) break;
        // Vectors may overlap, so a row is read before any of it is written.
        if (adds) {
            WEFT_UNROLLED for (int j = 0; j < Vectors; ++j) sums.at[i][j] = sums.at[i][j] + columns.load(row, j);
        }
        WEFT_UNROLLED for (int j = 0; j < Vectors; ++j) columns.store(sums.at[i][j], row, j);
        row += pitch;
    }
}

template <class T, int Rows, int Vectors, bool IsPadded = false>
WEFT_ONE_COPY void shared_tile(const tile_operands& of, std::int64_t m, std::int64_t n) {
    if constexpr (Rows == 1) outer_product_tile<T, 1, Vectors>(of, strided_b<T, 1, Vectors>(of, n), m, n);
    else outer_product_tile<T, Rows, Vectors>(of, prefetching_b<T, Rows, Vectors, IsPadded>(of, n), m, n);
}

/// Runs the tile that suits `m` x `n` sums. A static `m` beside a run-time `n` is a single row.
template <class T, class M, class N>
WEFT_INLINE void multiply_tile(const tile_operands& of, M m, N n) {
    if constexpr (are_static<M, N>) {
        constexpr int vectors = (N::value - 1) / width<T> + 1;
        outer_product_tile<T, M::value, vectors, chains_for(M::value * vectors)>(
            of, strided_b<T, M::value, vectors>(of, n), m, n);
    } else if constexpr (are_static<M>) {
        if (n <= width<T>) shared_tile<T, 1, 1>(of, m, n);
        else shared_tile<T, 1, row_vectors>(of, m, n);
    } else if (n > nr<T> - width<T>) {
        if (m > 4) shared_tile<T, mr, nr_vectors>(of, m, n);
        else if (m > 2) shared_tile<T, 4, nr_vectors>(of, m, n);
        else shared_tile<T, 2, nr_vectors>(of, m, n);
    } else if (n <= width<T>) {
        if (of.is_b_padded || n == width<T>) shared_tile<T, narrow_mr, 1, true>(of, m, n);
        else shared_tile<T, narrow_mr, 1>(of, m, n);
    } else if constexpr (nr_vectors == 4) {
        if (n > 2 * width<T>) shared_tile<T, mr, 3>(of, m, n);
        else shared_tile<T, mr, 2>(of, m, n);
    }
}

/// Takes the tiles of a block strip by strip, so that the rows of A stay in L1 while B passes by. It moves the stream
/// of prefetches on.
template <class T, class M, class N, class Height, class Width>
WEFT_INLINE void for_each_tile(tile_operands& block, M m, N n, Height height, Width breadth) {
    tile_operands tile = block;
    for_each_piece(m, height, [&](std::int64_t i, auto rows) WEFT_INLINE_LAMBDA {
        tile.a.at = moved(block.a, 0, i).at;
        for_each_piece(n, breadth, [&](std::int64_t j, auto columns) WEFT_INLINE_LAMBDA {
            tile.b.at = moved(block.b, j, 0).at;
            tile.c.at = moved(block.c, j, i).at;
            multiply_tile<T>(tile, rows, columns);
            tile.ahead.at += tile.ahead.step * tile.k;
        });
    });
    block.ahead.at = tile.ahead.at;
}

/// A block of `m` x `n` sums, in tiles of NR columns.
template <class T>
WEFT_ONE_COPY void multiply_block(tile_operands& block, std::int64_t m, std::int64_t n) {
    for_each_tile<T>(block, m, n, tile_rows_for<T>(n), nr<T>);
}

template <class T, std::int64_t M, std::int64_t N>
WEFT_INLINE void multiply_block(tile_operands& block, static_extent<M> m, static_extent<N> n) {
    constexpr std::int64_t vectors = lesser<std::int64_t>((N - 1) / width<T> + 1, nr_vectors);
    constexpr std::int64_t rows = lesser<std::int64_t>(accumulators / vectors, narrow_mr);
    for_each_tile<T>(block, m, n, static_extent<rows>{}, static_extent<nr<T>>{});
}

/// One row of `n` sums, from a B that is not in panels.
template <class T, class N>
WEFT_INLINE void multiply_row(tile_operands row, N n) {
    for_each_tile<T>(row, static_extent<1>{}, n, static_extent<1>{}, static_extent<row_vectors * width<T>>{});
}

}  // namespace weft::detail::simd::inline WEFT_ISA
