#pragma once

#include <utility>
#include <weft/backend/cpu/loop/cursor.hpp>
#include <weft/ir/operation.hpp>
#include <weft/ops/reduction.hpp>

// Joins the totals that parts of a reduction have kept apart.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T>
WEFT_INLINE T& element_at(const cursor& access, std::int64_t column, std::int64_t row) {
    return pointer_to<T>(access.at + row * access.next_row)[column];
}

template <class Body, int I>
WEFT_INLINE void merge_element(const cursor* accesses, std::int64_t column, std::int64_t row) {
    constexpr instruction line = Body::lines[I];
    if constexpr (line.act == action::reduce) {
        using Op = described_t<line.op>;
        using Wide = element_t<ops::accumulator_type(line.code, line.type)>;
        Wide& total = element_at<Wide>(accesses[line.access], column, 0);
        const Wide part = element_at<Wide>(accesses[line.access], column, row);
        if constexpr (ops::finds_index(line.code)) {
            auto& winner = element_at<std::int64_t>(accesses[line.access + 1], column, 0);
            const auto rival = element_at<std::int64_t>(accesses[line.access + 1], column, row);
            if (Op::replaces(part, rival, total, winner)) total = part, winner = rival;
        } else {
            total = Op::apply(total, part);
        }
    }
}

/// Folds all rows of each accumulator into its first row.
template <class Body>
void merge_rows(const cursor* accesses, std::int64_t columns, std::int64_t rows) {
    for (std::int64_t row = 1; row < rows; ++row)
        for (std::int64_t column = 0; column < columns; ++column)
            [&]<int... Is>(std::integer_sequence<int, Is...>) {
                (merge_element<Body, Is>(accesses, column, row), ...);
            }(std::make_integer_sequence<int, Body::size>{});
}

}  // namespace weft::detail::simd::inline WEFT_ISA
