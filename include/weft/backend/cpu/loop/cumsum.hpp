#pragma once

#include <weft/backend/cpu/runtime/context.hpp>
#include <weft/backend/cpu/simd/rows.hpp>
#include <weft/ops/reduction.hpp>

// The driver of cumsum. The running totals of `float` are kept in `double`.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T>
WEFT_INLINE void cumsum_along_row(row_of<T> to, row_of<T> from, std::int64_t count) {
    using Total = ops::sum_t<T>;
    Total total = to[0] = from[0];
    for (std::int64_t i = 1; i < count; ++i) {
        total = ops::add::apply(total, static_cast<Total>(from[i]));
        to[i] = static_cast<T>(total);
    }
}

/// Goes down `rows` rows, with the totals of a strip of their columns on the stack. The `next` are in bytes.
template <class T>
void cumsum_across_rows(row_of<T> to, std::int64_t next_to, row_of<T> from, std::int64_t next_from,
                        std::int64_t columns, std::int64_t rows, std::int64_t totals_bytes) {
    using Total = ops::sum_t<T>;
    constexpr std::int64_t capacity = 2048;
    alignas(64) Total memory[capacity];
    const std::int64_t strip = greater_of<std::int64_t>(lesser(capacity, totals_bytes / 8), 1);
    const row_of<Total> totals{address_of(memory), sizeof(Total)};
    for (std::int64_t first = 0; first < columns; first += strip) {
        const std::int64_t count = lesser(strip, columns - first);
        for (std::int64_t row = 0; row < rows; ++row) {
            const row_of<T> terms{from.at + first * from.stride + row * next_from, from.stride};
            if (row == 0) copy_row(totals, terms, count);
            else add_row(totals, terms, count);
            copy_row(row_of<T>{to.at + first * to.stride + row * next_to, to.stride}, totals, count);
        }
    }
}

template <class T>
void run_cumsum(const context& run, const step& each) {
    const box domain = run.domain_of(each);
    if (domain.empty()) return;
    run.enter(each);
    const target_record& machine = target_of(*run.call.plan);
    const location& source = run.locations[0];
    const location& result = run.locations[1];
    const int along = each.summed_axis;
    const int axis = row_axis<T>(domain, result);
    std::int64_t index[max_rank] = {};
    do {
        const row_of<T> from{domain.place(source, index), source.stride[axis]};
        const row_of<T> to{domain.place(result, index), result.stride[axis]};
        if (axis == along) cumsum_along_row(to, from, domain.count[axis]);
        else
            cumsum_across_rows(to, result.stride[along], from, source.stride[along], domain.count[axis],
                               domain.count[along], machine.loop.totals_bytes);
    } while (domain.advance(index, 1U << axis | 1U << along));
}

}  // namespace weft::detail::simd::inline WEFT_ISA
