#pragma once

#include <weft/backend/cpu/loop/staging.hpp>
#include <weft/backend/cpu/simd/transpose.hpp>

// Copies the right operand of a product, a plane of depth by columns, into panels that tiles read in order.

namespace weft::detail::simd::inline WEFT_ISA {

/// `pack_panel` for an operand with unit stride along a depth of at least one vector.
template <class T>
__attribute__((noinline)) void pack_transposed(T* to, const plane& right, std::int64_t depth, int columns, int padded) {
    for (int j = 0; j < padded; j += width<T>) {
        for (std::int64_t next = 0; next < depth; next += width<T>) {
            const std::int64_t k = lesser(next, depth - width<T>);
            vec<T> square[static_cast<unsigned>(width<T>)];
            address from = moved(right, lesser(j, columns - 1), k).at;
            WEFT_UNROLLED_16 for (int i = 0; i < width<T>; ++i) {
                square[i] = vec<T>::load(pointer_to<T>(from));
                from += j + i + 1 < columns ? right.next_column : 0;
            }
            transpose_square(square);
            WEFT_UNROLLED_16 for (int i = 0; i < width<T>; ++i) square[i].store(to + (k + i) * padded + j);
        }
    }
}

/// Packs `columns` of the right operand into rows of `padded`. The last column repeats, so that padding cannot trap.
template <class T>
void pack_panel(T* to, const plane& right, std::int64_t depth, int columns, int padded) {
    if (right.next_column != sizeof(T) && right.next_row == sizeof(T) && depth >= width<T>)
        return pack_transposed(to, right, depth, columns, padded);
    if (right.next_column != sizeof(T))
        copy_plane<sizeof(T)>({address_of(to), sizeof(T), padded * std::int64_t{sizeof(T)}}, right, columns, depth);
    const int whole = right.next_column == sizeof(T) ? columns / width<T> * width<T> : columns;
    for (std::int64_t k = 0; k < depth; ++k, to += padded) {
        const address from = right.at + k * right.next_row;
        for (int j = 0; j < whole && right.next_column == sizeof(T); j += width<T>)
            vec<T>::load(pointer_to<T>(from) + j).store(to + j);
        for (int j = whole; j < padded; ++j) to[j] = *pointer_to<T>(from + lesser(j, columns - 1) * right.next_column);
    }
}

/// The most vectors in a row of a panel. Only the last panel of a block has fewer.
inline constexpr int panel_vectors = register_count / 8;

template <class T>
void pack_block(T* panels, const plane& right, std::int64_t depth, int columns) {
    for (int j = 0; j < columns; j += panel_vectors * width<T>) {
        const int count = lesser(panel_vectors * width<T>, columns - j);
        pack_panel(panels + j * depth, moved(right, j, 0), depth, count, (count + width<T> - 1) & -width<T>);
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
