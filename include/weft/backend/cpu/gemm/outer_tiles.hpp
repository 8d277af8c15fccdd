#pragma once

#include <weft/backend/cpu/gemm/extents.hpp>
#include <weft/backend/cpu/gemm/micro_kernels.hpp>
#include <weft/backend/cpu/runtime/staging.hpp>
#include <weft/target/fixed.hpp>

// Covers a block of C with tiles of the outer-product micro-kernel. Static extents get tiles of their exact shape,
// inlined. Run-time extents get the nearest of a few tiles that the whole program shares.

namespace weft::detail::simd::inline WEFT_ISA {

/// The register tile is MR x NR.
inline constexpr int nr_vectors = register_count / 8;
inline constexpr int mr = accumulators / nr_vectors;
inline constexpr int narrow_mr = register_tiles.narrow_rows;
template <class T>
inline constexpr int nr = nr_vectors * width<T>;
inline constexpr int row_vectors = register_tiles.row_vectors;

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

/// The operands of a block of tiles. The rows of B and C have unit stride within a tile. If B is packed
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
template <class T, int Rows, int Vectors, class Stored = T>
struct tile_columns {
    std::int64_t count;

    /// In bytes. Only the tile for a single row may have vectors to spare.
    WEFT_INLINE std::int64_t offset(int j) const {
        const std::int64_t column = std::int64_t{j} * width<T>;
        const bool stays = j == 0 || (Rows > 1 && j + 1 < Vectors);
        return (stays ? column : lesser(column, count - width<T>)) * std::int64_t{sizeof(Stored)};
    }

    WEFT_INLINE vec<T> load(address row, int j) const {
        if constexpr (Vectors == 1) return load_wide(pointer_to<Stored>(row), static_cast<int>(count));
        else return load_wide(pointer_to<Stored>(row + offset(j)));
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
template <class T, class Stored, int Rows, int Vectors, bool IsPadded = false>
struct strided_b {
    address row;
    std::int64_t step;
    tile_columns<T, Rows, Vectors, Stored> columns;

    WEFT_INLINE strided_b(const tile_operands& of, std::int64_t first, std::int64_t n)
        : row(moved(of.b, first, 0).at), step(of.b.next_row), columns{IsPadded ? Vectors * width<T> : n} {}

    WEFT_INLINE vec<T> operator()(int j) const { return columns.load(row, j); }
    WEFT_INLINE void advance() { row = __builtin_constant_p(step) ? row + step : in_register(row + step); }
};

/// Reads up to one vector of each row of B, with any strides.
template <class T>
struct gathering_b {
    plane row;
    int count;

    WEFT_INLINE vec<T> operator()(int) const {
        if (row.next_column == sizeof(T)) return load_first(pointer_to<T>(row.at), count);
        vec<T> all = *pointer_to<T>(row.at);
        for (int j = 1; j < count; ++j)
            all = select(first_lanes<T>(j), all, vec<T>(*pointer_to<T>(moved(row, j, 0).at)));
        return all;
    }

    WEFT_INLINE void advance() { row.at += row.next_row; }
};

/// `strided_b`, while it prefetches into L2.
template <class T, class Stored, int Rows, int Vectors, bool IsPadded = false>
struct prefetching_b : strided_b<T, Stored, Rows, Vectors, IsPadded> {
    prefetch_stream ahead;

    WEFT_INLINE prefetching_b(const tile_operands& of, std::int64_t first, std::int64_t n)
        : strided_b<T, Stored, Rows, Vectors, IsPadded>(of, first, n), ahead(of.ahead) {
        if (ahead.step == 0) ahead.at = of.b.at;  // a prefetch of an unmapped page is slow
    }

    WEFT_INLINE void advance() {
        strided_b<T, Stored, Rows, Vectors, IsPadded>::advance();
        __builtin_prefetch(pointer_to<char>(ahead.at), 0, 2);
        ahead.at += ahead.step;
    }
};

/// `strided_b` for the whole tiles of a single row, while it prefetches further along the `n` columns, or at their end
/// the start of the next `k` rows. The processor alone is too slow to follow the short runs of a narrow B.
template <class T, class Stored>
struct streaming_b : strided_b<T, Stored, 1, row_vectors> {
    static constexpr std::int64_t breadth = row_vectors * width<T>;
    static constexpr std::int64_t size = sizeof(Stored);
    std::int64_t distance = 1024;  ///< in bytes

    WEFT_INLINE streaming_b(const tile_operands& of, std::int64_t first, std::int64_t n)
        : strided_b<T, Stored, 1, row_vectors>(of, first, breadth) {
        if (distance <= n * size && first * size + distance >= n * size) distance += of.k * of.b.next_row - n * size;
    }

    WEFT_INLINE void advance() {
        WEFT_UNROLLED for (std::int64_t line = 0; line < breadth * size; line += 64)
            __builtin_prefetch(pointer_to<char>(this->row + distance + line));
        strided_b<T, Stored, 1, row_vectors>::advance();
    }
};

/// The tile of `m` x `n` sums that starts at element `(top, first)` of a block. It reads B through `b`. A static
/// product need not match the bits of the driver, so its small tiles use several chains.
template <class T, int Rows, int Vectors, bool IsStatic = false, class B>
WEFT_INLINE void outer_product_tile(const tile_operands& of, const B& b, std::int64_t top, std::int64_t first,
                                    std::int64_t m, std::int64_t n) {
    const tile_columns<T, Rows, Vectors> columns{n};
    const std::int64_t pitch = of.c.next_row;
    address row = of.c.at + top * pitch + first * std::int64_t{sizeof(T)};
    register_tile<T, Rows, Vectors> sums;
    sums.clear();
    if (Rows == 1 && of.mode == sums_mode::resume) {
        WEFT_UNROLLED for (int j = 0; j < Vectors; ++j) sums.at[0][j] = columns.load(row, j);
    }

    const strided_a<T, Rows> a{.rows = tile_starts<Rows>::strided(moved(of.a, 0, top).at, of.a.next_row, m),
                               .step = of.a.next_column};
    if constexpr (IsStatic && Rows == 1 && Vectors == row_vectors && spreads_quads<T>) {
        if (a.step == sizeof(T) && of.k % 4 == 0)
            add_outer_products<1, 4>(sums, quad_a<T>{pointer_to<T>(a.rows.at[0])}, b, of.k);
        else add_outer_products(sums, a, b, of.k);
    } else {
        add_outer_products<IsStatic ? chains_for(Rows * Vectors) : 1, IsStatic && (Rows > 1) ? 2 : 1>(sums, a, b, of.k);
    }

    const bool adds = of.mode == sums_mode::add;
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

/// A tile that reads whole vectors of B prefetches. One that reads B through a mask, or for a single row, is never
/// given cached panels.
template <class T, class Stored, int Rows, int Vectors, bool IsPadded = false>
WEFT_ONE_COPY void shared_tile(const tile_operands& of, std::int64_t top, std::int64_t first, std::int64_t m,
                               std::int64_t n) {
    using reader =
        std::conditional_t<(Rows > 1 && (Vectors > 1 || IsPadded)), prefetching_b<T, Stored, Rows, Vectors, IsPadded>,
                           strided_b<T, Stored, Rows, Vectors>>;
    outer_product_tile<T, Rows, Vectors>(of, reader(of, first, n), top, first, m, n);
}

/// The whole tiles of a single row, whose vectors have constant offsets. Returns the columns that they cover.
template <class T, class Stored>
WEFT_ONE_COPY std::int64_t shared_row_tiles(const tile_operands& of, std::int64_t top, std::int64_t n) {
    constexpr std::int64_t breadth = row_vectors * width<T>;
    std::int64_t first = 0;
    for (; first + breadth <= n; first += breadth) {
        if constexpr (std::is_same_v<T, Stored>)
            outer_product_tile<T, 1, row_vectors>(of, strided_b<T, Stored, 1, row_vectors>(of, first, breadth), top,
                                                  first, 1, breadth);
        else outer_product_tile<T, 1, row_vectors>(of, streaming_b<T, Stored>(of, first, n), top, first, 1, breadth);
    }
    return first;
}

/// Runs the tile that suits `m` x `n` sums.
template <class T, class Stored, class M, class N>
WEFT_INLINE void multiply_tile(const tile_operands& of, std::int64_t top, std::int64_t first, M m, N n) {
    if constexpr (are_static<M, N>) {
        constexpr int vectors = (N::value - 1) / width<T> + 1;
        outer_product_tile<T, M::value, vectors, true>(of, strided_b<T, Stored, M::value, vectors>(of, first, n), top,
                                                       first, m, n);
    } else if (n > nr<T> - width<T>) {
        constexpr int low = register_tiles.leftover_rows[0];
        constexpr int high = register_tiles.leftover_rows[1];
        if (m > high) shared_tile<T, Stored, mr, nr_vectors>(of, top, first, m, n);
        else if (m > low) shared_tile<T, Stored, high, nr_vectors>(of, top, first, m, n);
        else shared_tile<T, Stored, low, nr_vectors>(of, top, first, m, n);
    } else if (n <= width<T>) {
        if (of.is_b_padded || n == width<T>) shared_tile<T, Stored, narrow_mr, 1, true>(of, top, first, m, n);
        else shared_tile<T, Stored, narrow_mr, 1>(of, top, first, m, n);
    } else if constexpr (nr_vectors == 4) {
        if (n > 2 * width<T>) shared_tile<T, Stored, mr, 3>(of, top, first, m, n);
        else shared_tile<T, Stored, mr, 2>(of, top, first, m, n);
    }
}

/// Takes the tiles of a block strip by strip, so that the rows of A stay in L1 while B passes by. It moves the stream
/// of prefetches on.
template <class T, class Stored = T, class M, class N, class Height, class Width>
WEFT_INLINE void for_each_tile(tile_operands& block, M m, N n, Height height, Width breadth) {
    for_each_piece(m, height, [&](std::int64_t top, auto rows) WEFT_INLINE_LAMBDA {
        for_each_piece(n, breadth, [&](std::int64_t first, auto columns) WEFT_INLINE_LAMBDA {
            multiply_tile<T, Stored>(block, top, first, rows, columns);
            block.ahead.at += block.ahead.step * block.k;
        });
    });
}

/// A block of `m` x `n` sums, in tiles of NR columns.
template <class T, class Stored = T>
WEFT_INLINE void multiply_block(tile_operands& block, std::int64_t m, std::int64_t n) {
    for_each_tile<T, Stored>(block, m, n, tile_rows_for<T>(n), nr<T>);
}

template <class T, std::int64_t M, std::int64_t N>
WEFT_INLINE void multiply_block(tile_operands& block, static_extent<M> m, static_extent<N> n) {
    constexpr std::int64_t vectors = lesser<std::int64_t>((N - 1) / width<T> + 1, nr_vectors);
    constexpr std::int64_t rows = lesser<std::int64_t>(accumulators / vectors, narrow_mr);
    constexpr std::int64_t size = sizeof(T);
    // A tile needs a register for each of its rows in A and in C, unless it knows how far apart those lie.
    if (rows >= narrow_mr && M >= 4 && block.a.next_row == block.k * size && block.c.next_row == N * size) {
        tile_operands packed = block;
        packed.a.next_row = block.k * size;
        packed.c.next_row = N * size;
        return for_each_tile<T>(packed, m, n, static_extent<rows>{}, static_extent<nr<T>>{});
    }
    for_each_tile<T>(block, m, n, static_extent<rows>{}, static_extent<nr<T>>{});
}

/// A block of `m` x `n` sums, one row at a time, from a B that is not in panels.
template <class T, class Stored = T>
WEFT_INLINE void multiply_rows(const tile_operands& block, std::int64_t m, std::int64_t n) {
    for (std::int64_t top = 0; top < m; ++top) {
        const std::int64_t first = n >= row_vectors * width<T> ? shared_row_tiles<T, Stored>(block, top, n) : 0;
        const std::int64_t rest = n - first;
        constexpr int narrow = register_tiles.leftover_vectors[0];
        constexpr int wide = register_tiles.leftover_vectors[1];
        if (rest > wide * width<T>) shared_tile<T, Stored, 1, row_vectors>(block, top, first, 1, rest);
        else if (rest > narrow * width<T>) shared_tile<T, Stored, 1, wide>(block, top, first, 1, rest);
        else if (rest > width<T>) shared_tile<T, Stored, 1, narrow>(block, top, first, 1, rest);
        else if (rest > 0) shared_tile<T, Stored, 1, 1>(block, top, first, 1, rest);
    }
}

template <class T, std::int64_t M, std::int64_t N>
WEFT_INLINE void multiply_rows(tile_operands& block, static_extent<M> m, static_extent<N> n) {
    for_each_tile<T>(block, m, n, static_extent<1>{}, static_extent<row_vectors * width<T>>{});
}

}  // namespace weft::detail::simd::inline WEFT_ISA
