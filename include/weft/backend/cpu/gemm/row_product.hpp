#pragma once

#include <weft/backend/cpu/loop/staging.hpp>
#include <weft/backend/cpu/simd/transfers.hpp>
#include <weft/schedule/schedule.hpp>

// A vector times a matrix whose rows have unit stride, which it reads where they lie. Each sum takes its terms in the
// order of the depth, as in a tile.

namespace weft::detail::simd::inline WEFT_ISA {

/// Starts or `continues` the sums of so many vectors of columns. None starts beyond column `last`, so they may overlap.
template <int Vectors, class T>
WEFT_INLINE void multiply_vectors(T* sums, bool continues, plane left, plane right, std::int64_t depth,
                                  std::int64_t last) {
    vec<T> total[static_cast<unsigned>(Vectors)];
    const auto column = [&](std::int64_t j) { return lesser(j * width<T>, last); };
    WEFT_UNROLLED for (int j = 0; j < Vectors; ++j) total[j] = 0;
    if (continues) {
        WEFT_UNROLLED for (int j = 0; j < Vectors; ++j) total[j] = vec<T>::load(sums + column(j));
    }
    WEFT_ROLLED for (; depth > 0;
                     --depth, left.at += left.next_column, right.at = in_register(right.at + right.next_row)) {
        const vec<T> factor = *pointer_to<T>(left.at);
        WEFT_UNROLLED for (int j = 0; j < Vectors; ++j) total[j] =
            fused(factor, vec<T>::load(pointer_to<T>(right.at) + column(j)), total[j]);
    }
    WEFT_UNROLLED for (int j = 0; j < Vectors; ++j) total[j].store(sums + column(j));
}

/// Takes eight vectors at a time, since a multiply-add would wait for the one before.
template <class T>
__attribute__((noinline)) void multiply_across(T* sums, bool continues, const plane& vector, const plane& matrix,
                                               std::int64_t depth, std::int64_t columns) {
    constexpr std::int64_t lanes = width<T>, size = sizeof(T);
    const plane left = vector;
    plane right = matrix;
    for (; columns >= 8 * lanes; columns -= 8 * lanes, sums += 8 * lanes, right.at += 8 * lanes * size)
        multiply_vectors<8>(sums, continues, left, right, depth, 7 * lanes);
    if (columns > 5 * lanes) return multiply_vectors<8>(sums, continues, left, right, depth, columns - lanes);
    if (columns > 3 * lanes) return multiply_vectors<5>(sums, continues, left, right, depth, columns - lanes);
    if (columns >= lanes) return multiply_vectors<3>(sums, continues, left, right, depth, columns - lanes);
    if (columns == 0) return;
    const auto count = static_cast<int>(columns);
    vec<T> total = continues ? load_first(sums, count) : 0;
    WEFT_ROLLED for (std::int64_t k = 0; k < depth; ++k) total =
        fused(*pointer_to<T>(moved(left, k, 0).at), load_first(pointer_to<T>(moved(right, 0, k).at), count), total);
    store_first(total, sums, count);
}

/// Long rows are taken few at a time, so that the processor can prefetch each. `block` is the depth of a tile.
template <class T>
__attribute__((noinline)) void multiply_in_blocks(T* sums, const plane& left, const plane& right, std::int64_t depth,
                                                  int columns, std::int64_t block) {
    alignas(64) T later[widest_row];
    const std::int64_t group = columns >= 32 * width<T> ? 8 : block;
    for (std::int64_t first = 0; first < depth; first += block) {
        const std::int64_t end = lesser(depth, first + block);
        for (std::int64_t k = first; k < end; k += group)
            multiply_across(first > 0 ? later : sums, k > first, moved(left, k, 0), moved(right, 0, k),
                            lesser(group, end - k), columns);
        for (int j = 0; j < columns && first > 0; j += width<T>) {
            const int count = lesser(columns - j, width<T>);
            store_first(load_first(later + j, count) + load_first(sums + j, count), sums + j, count);
        }
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
