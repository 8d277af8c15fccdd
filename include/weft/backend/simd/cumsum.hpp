#pragma once

#include <weft/backend/simd/context.hpp>
#include <weft/backend/simd/rows.hpp>

namespace weft::detail::simd::inline WEFT_ISA {

/// The driver of cumsum. Where it sums across the rows, it adds each to the one before.
template <class T>
void run_cumsum(const context& run, const step& each) {
    const box domain = run.domain_of(each);
    if (domain.empty()) return;
    run.enter(each);
    const access& source = run.accesses[0];
    const access& result = run.accesses[1];
    const auto along = static_cast<int>(each.attribute);
    const int axis = row_axis<T>(domain, result);
    std::int64_t index[max_rank] = {};
    do {
        const row_of<T> from{domain.place(source, index), source.stride[axis]};
        const row_of<T> to{domain.place(result, index), result.stride[axis]};
        if (axis == along) {
            T total = to[0] = from[0];
            for (std::int64_t i = 1; i < domain.count[axis]; ++i) to[i] = total = ops::add::apply(total, from[i]);
        } else if (index[along] == 0) {
            copy_row(to, from, domain.count[axis]);
        } else {
            add_rows(to, {to.at - result.stride[along], to.stride}, from, domain.count[axis]);
        }
    } while (domain.advance(index, 1U << axis));
}

}  // namespace weft::detail::simd::inline WEFT_ISA
