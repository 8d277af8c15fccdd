#pragma once

#include <weft/backend/cpu/loop/indexed.hpp>

// The driver of a scatter that keeps the least, the greatest or the last of the values that meet in an element.

namespace weft::detail::simd::inline WEFT_ISA {

/// It goes through the values in row-major order.
template <class T>
void run_ordered_scatter(const context& run, const step& each) {
    const box domain = run.domain_of(each);
    if (domain.empty()) return;
    run.enter(each);
    index_reader indices(run, each);
    const plane_axes axes{.inner = domain.rank > 0 ? domain.rank - 1 : no_axis,
                          .outer = domain.rank > 1 ? domain.rank - 2 : no_axis};
    for_each_transfer(indices, domain, axes, false, [&](const std::int64_t* index) {
        return [&, table = plane_of(run.locations[0], domain, index, axes.inner, axes.outer),
                dense = plane_of(run.locations[1], domain, index, axes.inner, axes.outer)](
                   std::int64_t column, std::int64_t row, std::int64_t) WEFT_INLINE_LAMBDA {
            address at = moved(table, column, row).at;
            if (!indices.move(at, column, row)) return;
            T& chosen = *pointer_to<T>(at);
            chosen = ops::scattered(each.combines, read_element(&chosen),
                                    read_element(pointer_to<T>(moved(dense, column, row).at)));
        };
    });
}

}  // namespace weft::detail::simd::inline WEFT_ISA
