#pragma once

#include <weft/backend/cpu/gemm/packing.hpp>
#include <weft/backend/cpu/simd/transfers.hpp>

// The innermost loop of a product. The left operand is a plane of rows by depth, and the right one of depth by columns.

namespace weft::detail::simd::inline WEFT_ISA {

/// The memory that tiles ask for while they compute, a little at each step of the depth: weights that come next.
struct lookahead {
    address at;
    std::int64_t step;

    WEFT_INLINE explicit lookahead(const void* harmless) : at(address_of(harmless)), step(0) {}

    /// `bytes` for each step of the depth, spread over so many tiles.
    WEFT_INLINE lookahead(const void* first, std::int64_t bytes, std::int64_t tiles)
        : at(address_of(first)), step(lesser<std::int64_t>((bytes + tiles - 1) / tiles, 64)) {}

    WEFT_INLINE void advance(std::int64_t depth) { at += step * depth; }
};

/// Where a tile finds its right operand.
enum class reading : unsigned char {
    packed,   ///< in a panel
    packing,  ///< in rows of unit stride, from which it fills the panel as it goes
};

template <class T>
struct tile_work {
    address sums;
    std::int64_t pitch;  ///< of the sums, in bytes
    bool adds;
    int rows;
    int last_lanes;  ///< the columns in the last vector
    plane left;
    plane right;
    T* panel;
    std::int64_t depth;
    lookahead next;
};

template <bool Adds, class T, unsigned Rows, unsigned Vectors>
WEFT_INLINE void store_tile(const vec<T> (&total)[Rows][Vectors], address sums, std::int64_t pitch) {
    WEFT_UNROLLED for (unsigned i = 0; i < Rows; ++i, sums += pitch) {
        WEFT_UNROLLED for (unsigned j = 0; j < Vectors; ++j) all_lanes<T>{}.store(
            total[i][j], pointer_to<T>(sums) + j * width<T>, Adds);
    }
}

/// One register tile, of up to `Rows` rows. Each sum takes its terms in the order of the depth, whatever the tile.
template <class T, int Rows, int Vectors, reading How>
__attribute__((noinline)) void multiply_tile(const tile_work<T>& work) {
    constexpr std::int64_t lanes = width<T>;
    const int rows = work.rows, last_lanes = work.last_lanes;
    vec<T> total[static_cast<unsigned>(Rows)][static_cast<unsigned>(Vectors)];
    address row[static_cast<unsigned>(Rows)];
    WEFT_UNROLLED for (int i = 0; i < Rows; ++i) {
        row[i] = i == 0 ? work.left.at : row[i > 0 ? i - 1 : 0] + (i < rows ? work.left.next_row : 0);
        WEFT_UNROLLED for (int j = 0; j < Vectors; ++j) total[i][j] = 0;
    }
    const std::int64_t step = work.left.next_column, next_row = work.right.next_row;
    T* panel = work.panel;
    address from = work.right.at;
    lookahead next = work.next;
    WEFT_ROLLED for (std::int64_t rest = work.depth, offset = 0; rest > 0; --rest, offset += step, from += next_row) {
        if constexpr (How == reading::packed) __builtin_prefetch(pointer_to<T>(next.at), 0, 2), next.advance(1);
        vec<T> right[static_cast<unsigned>(Vectors)];
        WEFT_UNROLLED for (int j = 0; j < Vectors; ++j) {
            const T* const source = (How == reading::packed ? panel : pointer_to<T>(from)) + j * lanes;
            right[j] =
                How == reading::packed || j + 1 < Vectors ? vec<T>::load(source) : load_first(source, last_lanes);
            if constexpr (How == reading::packing) {
                __builtin_prefetch(pointer_to<T>(from + 8 * next_row) + j * lanes + lanes - 1);
                right[j].store(panel + j * lanes);
            }
        }
        panel += Vectors * lanes;
        WEFT_UNROLLED for (int i = 0; i < Rows; ++i) {
            const vec<T> factor = *pointer_to<T>(row[i] + offset);
            WEFT_UNROLLED for (int j = 0; j < Vectors; ++j) total[i][j] = fused(factor, right[j], total[i][j]);
        }
    }
    const bool adds = work.adds;
    const std::int64_t pitch = work.pitch;
    address sums = work.sums;
    if (rows == Rows && last_lanes == lanes) {
        if (adds) store_tile<true>(total, sums, pitch);
        else store_tile<false>(total, sums, pitch);
        return;
    }
    WEFT_UNROLLED for (int i = 0; i < Rows; ++i, sums += pitch) {
        if (i == rows) break;
        T* const to = pointer_to<T>(sums);
        T* const last = to + (Vectors - 1) * lanes;
        WEFT_UNROLLED for (int j = 0; j + 1 < Vectors; ++j) all_lanes<T>{}.store(total[i][j], to + j * lanes, adds);
        store_first(adds ? total[i][Vectors - 1] + load_first(last, last_lanes) : total[i][Vectors - 1], last,
                    last_lanes);
    }
}

/// The rows of a tile that is so many columns wide.
template <class T>
WEFT_INLINE constexpr int tile_height(std::int64_t columns) {
    return columns <= width<T> ? 8 : 6;
}

/// Runs the tile that fits the work's rows and one panel's `columns`.
template <reading How, class T>
WEFT_INLINE void multiply_by_panel(tile_work<T>& work, int columns) {
    constexpr int wide = panel_vectors, tall = 6;
    work.last_lanes = ((columns - 1) & (width<T> - 1)) + 1;
    if constexpr (How == reading::packed)
        if (columns <= width<T> && work.rows <= tall) return multiply_tile<T, tall, 1, How>(work);
    if (columns <= width<T>) return multiply_tile<T, 8, 1, How>(work);
    if constexpr (wide > 2) {
        if (columns <= 2 * width<T>) return multiply_tile<T, tall, 2, How>(work);
        if (columns <= 3 * width<T>) return multiply_tile<T, tall, 3, How>(work);
    }
    if constexpr (How == reading::packed) {
        if (work.rows <= 2) return multiply_tile<T, 2, wide, How>(work);
        if (work.rows <= 4) return multiply_tile<T, 4, wide, How>(work);
    }
    multiply_tile<T, tall, wide, How>(work);
}

/// The work's rows times all panels of a block.
template <reading How, class T>
WEFT_INLINE void multiply_strip(tile_work<T>& work, int columns) {
    constexpr int breadth = panel_vectors * width<T>;
    for (;; columns -= breadth) {
        multiply_by_panel<How>(work, lesser(columns, breadth));
        if constexpr (How == reading::packed) work.next.advance(work.depth);
        if (columns <= breadth) return;
        work.sums += breadth * std::int64_t{sizeof(T)}, work.right.at += breadth * std::int64_t{sizeof(T)};
        work.panel += breadth * work.depth;
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
