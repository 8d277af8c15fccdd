#pragma once

#include <utility>
#include <weft/backend/cpu/loop/staging.hpp>
#include <weft/backend/cpu/simd/folds.hpp>
#include <weft/backend/cpu/simd/transpose.hpp>

// Products whose operands both have unit stride along the depth, where the vectors then run.

namespace weft::detail::simd::inline WEFT_ISA {

/// Lane `i` of the result is the sum of the lanes of `totals[i]`.
template <int Count, int First = 0, int Distance = 1, class T>
WEFT_INLINE vec<T> sum_each(const vec<T>* totals) {
    if constexpr (Distance == width<T>) {
        return totals[First];
    } else if constexpr (First + Distance >= Count) {
        const vec<T> a = sum_each<Count, First, 2 * Distance>(totals);
        return a + swapped<Distance>(a, std::make_integer_sequence<int, width<T>>{});
    } else {
        const vec<T> a = sum_each<Count, First, 2 * Distance>(totals);
        const vec<T> b = sum_each<Count, First + Distance, 2 * Distance>(totals);
        return shuffled<exchanged<Distance, 0>>(a, b) + shuffled<exchanged<Distance, 1>>(a, b);
    }
}

/// A register tile whose vectors run along the depth, so that no lane is spent on padding: four rows of `left`, of
/// which `rows` exist, times `Columns` columns. Both have unit stride along the depth. It prefetches one row from
/// `ahead` on, and a wide tile two.
template <class T, int Columns>
__attribute__((noinline)) void dot_tile(T* sums, std::int64_t pitch, const plane& left, int rows, const plane& right,
                                        std::int64_t depth, address ahead) {
    vec<T> total[4][static_cast<unsigned>(Columns)];
    const T* row[4];
    const T* column[static_cast<unsigned>(Columns)];
    WEFT_UNROLLED for (int i = 0; i < 4; ++i) {
        row[i] = pointer_to<T>(left.at + lesser(i, rows - 1) * left.next_row);
        WEFT_UNROLLED for (int j = 0; j < Columns; ++j) total[i][j] = 0,
                                                        column[j] = pointer_to<T>(right.at + j * right.next_column);
    }
    std::int64_t k = 0;
    for (; k + width<T> <= depth; k += width<T>) {
        __builtin_prefetch(pointer_to<T>(ahead + k * std::int64_t{sizeof(T)}), 0, 2);
        if constexpr (Columns > 3)
            __builtin_prefetch(pointer_to<T>(ahead + left.next_row + k * std::int64_t{sizeof(T)}), 0, 2);
        vec<T> factors[static_cast<unsigned>(Columns)];
        WEFT_UNROLLED for (int j = 0; j < Columns; ++j) factors[j] = in_register(vec<T>::load(column[j] + k));
        WEFT_UNROLLED for (int i = 0; i < 4; ++i) {
            const vec<T> own = in_register(vec<T>::load(row[i] + k));
            WEFT_UNROLLED for (int j = 0; j < Columns; ++j) total[i][j] = fused(own, factors[j], total[i][j]);
        }
    }
    WEFT_UNROLLED for (int j = 0; j < Columns; ++j) {
        WEFT_UNROLLED for (int i = 0; i < 4; i += 2)
            sum_both(total[i][j], total[i + 1][j], sums[i * pitch + j], sums[(i + 1) * pitch + j],
                     std::make_integer_sequence<int, width<T>>{});
    }
    for (; k < depth; ++k)
        for (int i = 0; i < 4; ++i)
            for (int j = 0; j < Columns; ++j)
                sums[i * pitch + j] = ops::fused(row[i][k], column[j][k], sums[i * pitch + j]);
}

/// Lane `j` is a sequence times column `j` of `Columns`, of which `columns` exist. Its bits do not depend on either
/// count.
template <class T, int Columns>
WEFT_INLINE vec<T> dots(const T* a, const plane& right, int columns, std::int64_t depth) {
    constexpr std::int64_t lanes = width<T>;
    constexpr int ways = register_count / 8;
    vec<T> total[ways][static_cast<unsigned>(Columns)];
    const T* b[static_cast<unsigned>(Columns)];
    WEFT_UNROLLED for (int j = 0; j < Columns; ++j) b[j] = pointer_to<T>(moved(right, lesser(j, columns - 1), 0).at),
                                                    total[0][j] = 0;
    const auto add_terms = [&](vec<T>* sums, std::int64_t k, const auto& which) WEFT_INLINE_LAMBDA {
        const vec<T> own = which.load(a + k);
        WEFT_UNROLLED for (int j = 0; j < Columns; ++j) sums[j] = fused(own, which.load(b[j] + k), sums[j]);
    };
    std::int64_t k = 0;
    if (depth >= 2 * ways * lanes) {
        WEFT_UNROLLED_16 for (int i = Columns; i < ways * Columns; ++i) total[i / Columns][i % Columns] = 0;
        for (; k + ways * lanes <= depth; k += ways * lanes) {
            WEFT_UNROLLED for (int way = 0; way < ways; ++way) add_terms(total[way], k + way * lanes, all_lanes<T>{});
        }
        WEFT_UNROLLED_16 for (int i = Columns; i < ways * Columns; ++i) total[0][i % Columns] =
            total[0][i % Columns] + total[i / Columns][i % Columns];
    }
    for (; k + lanes < depth; k += lanes) add_terms(total[0], k, all_lanes<T>{});
    add_terms(total[0], k, leading_lanes<T>(depth - k));
    return sum_each<Columns>(total[0]);
}

/// A row times some columns, `Group` at a time. As in a sum, the running totals in `T` take only so many terms.
template <class T, int Group>
__attribute__((flatten)) void multiply_along_depth(T* sums, const T* row, const plane& matrix, std::int64_t depth,
                                                   int columns) {
    const plane right = matrix;
    constexpr std::int64_t stretch = 64 * register_count / 8 * width<T>;
    int j = 0;
    // On a short depth, adding up the lanes is most of the work, and more columns share it.
    for (constexpr int many = lesser(width<T>, 8);
         Group > 1 && depth < register_count / 4 * width<float> && j + many <= columns; j += many)
        store_first(dots<T, many>(row, moved(right, j, 0), many, depth), sums + j, many);
    for (; j < columns; j += Group) {
        const int count = lesser(Group, columns - j);
        double totals[static_cast<unsigned>(Group)] = {};
        for (std::int64_t k = 0;;) {
            const vec<T> all = dots<T, Group>(row + k, moved(right, j, k), count, lesser(stretch, depth - k));
            if (depth <= stretch) {
                store_first(all, sums + j, count);
                break;
            }
            const lane_values<T> part(all);
            WEFT_UNROLLED for (int i = 0; i < Group; ++i) totals[i] += part.at[i];
            if ((k += stretch) < depth) continue;
            WEFT_UNROLLED for (int i = 0; i < Group; ++i) if (i < count) sums[j + i] = static_cast<T>(totals[i]);
            break;
        }
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
