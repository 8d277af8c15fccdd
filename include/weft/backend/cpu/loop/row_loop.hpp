#pragma once

#include <weft/backend/cpu/loop/inline_phases.hpp>
#include <weft/backend/cpu/loop/reduction.hpp>

// A reduction of each row, such as softmax or a norm, that takes one row through all its phases. So only the first of
// them waits for memory, and the second fetches the next row. A last phase that stores past the cache fetches the row
// after that, so that memory is read while it is written. It has the bits of the driver.

namespace weft::detail::simd::inline WEFT_ISA {

/// Whether a loop that can run directly is worth a copy of its bodies for that.
constexpr bool can_loop_by_rows(const schedule& plan, const step& each) {
    return each.inner != none && each.reduced_axes == 1U << each.inner && count_copies(plan, each) == 0 &&
           can_inline_phases(plan, each) && cost_of_phases(plan, each) <= 100;
}

template <const schedule& Plan, int Step>
class row_loop {
public:
    /// The driver takes many short rows through their last phases together, and cuts a long row into chunks.
    WEFT_INLINE static bool fits(const frame& call) {
        const std::int64_t columns = accesses::columns(call), rows = accesses::rows(call);
        return rows > 0 && columns >= (rows <= 16 ? 1 : 2048 / size_of(stored)) &&
               columns < 2 * tiled_reduction<>::grain && (call.threads.size == 1 || rows * columns <= few_elements);
    }

    WEFT_INLINE static void run(const frame& call) {
        std::int64_t rows = accesses::rows(call);
        const std::int64_t columns = accesses::columns(call);
        const one_row way{columns, exceeds_cache(rows * columns, stored)};
        inline_phases<Plan, Step> at(call);
        WEFT_ROLLED do at.template run<1>(way), at.move(0, 1);
        while (--rows > 0);
        if (way.exceeds_cache) finish_bypassing();
    }

private:
    using accesses = direct_accesses<Plan, Step>;
    static constexpr const step& own = accesses::own;
    static constexpr element_type stored = Plan.accesses[own.first_access + own.access_count - 1].type;

    /// Whether no phase reads what the last one overwrites. If one does, it is in the cache already.
    static constexpr bool is_written_once = [] {
        const access* all = Plan.accesses.data + own.first_access;
        for (int s = 0; s + 1 < own.access_count; ++s)
            if (all[s].kind == access_kind::memory && all[s].source == all[own.access_count - 1].source) return false;
        return true;
    }();

    /// The first phase after the one that brings a row into the cache.
    static constexpr int fetching = [] {
        for (int p = own.first_phase + 1; p < own.first_phase + own.phase_count; ++p)
            if (!Plan.phases[p].per_result) return p;
        return none;
    }();

    struct one_row {
        std::int64_t columns;
        bool exceeds_cache;

        template <int Phase>
        WEFT_INLINE void run(auto& cursors) const {
            constexpr phase each = Plan.phases[Phase];
            if constexpr (each.per_result) return loop<body_of<Plan, each.body, true>>::run_short(cursors, 1, 1);
            if constexpr (constexpr body_traits traits = traits_of(Plan, each); traits.overlaps && !each.per_result)
                if (columns < traits.count) return loop<body_of<Plan, each.body, true>>::run_short(cursors, columns, 1);
            if constexpr (Phase == fetching) cursors[0].wanted_next = cursors[0].at + cursors[0].next_row;
            if constexpr (Phase == own.first_phase + own.phase_count - 1 && is_written_once) {
                cursors[each.access_count - 1].bypasses_cache = exceeds_cache;
                if (cursors[0].next_row != 0) cursors[0].wanted_next = cursors[0].at + 2 * cursors[0].next_row;
            }
            if constexpr (!each.per_result) loop<body_of<Plan, each.body>>::run_inline(cursors, columns, 1);
        }
    };
};

}  // namespace weft::detail::simd::inline WEFT_ISA
