#pragma once

#include <weft/backend/cpu/runtime/context.hpp>

// The driver of a gather that only checks its one tensor of indices.

namespace weft::detail::simd::inline WEFT_ISA {

/// A template, so that a plan without checks does not compile it.
template <class = void>
void run_index_check(const context& run, const step& each) {
    const box domain = run.domain_of(each);
    if (domain.empty()) return;
    const element_type type = run.enter(each)[2].type;
    const location& indices = run.locations[2];
    const std::int64_t choices = choices_of(run.call, each, 0);
    const int inner = domain.rank > 0 ? domain.rank - 1 : no_axis;
    std::int64_t row[max_rank] = {};
    do {
        const address first = domain.place(indices, row);
        for (std::int64_t column = 0; column < domain.count[inner]; ++column) {
            const std::int64_t index = read_index(type, first + column * indices.stride[inner]);
            if (index < 0 || index >= choices) [[unlikely]]
                return run.call.report(index, choices, each.where);
        }
    } while (domain.advance(row, 1U << inner));
}

}  // namespace weft::detail::simd::inline WEFT_ISA
