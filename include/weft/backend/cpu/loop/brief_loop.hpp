#pragma once

#include <weft/backend/cpu/loop/inline_phases.hpp>

// A cheap loop on a call whose rows are short or few. It calls no kernel. A reduction runs all its phases on one row,
// or on one pack of columns, and so keeps its totals in registers.

namespace weft::detail::simd::inline WEFT_ISA {

/// Whether a loop that can run directly is worth a second copy of its bodies.
constexpr bool can_loop_briefly(const schedule& plan, const step& each) {
    const bool reduces = each.reduced_axes != 0, goes_down = reduces && !is_reduced(each, each.inner);
    const int cost = cost_of_phases(plan, each);
    if (!can_inline_phases(plan, each)) return false;
    if (count_copies(plan, each) > 0) return !reduces && cost <= 8;
    if (!reduces && plan.bodies[plan.phases[each.first_phase].body].count > 16) return false;
    return cost <= (goes_down ? 12 : 20);
}

/// Whether it is so cheap that, on rows of up to three elements, one at a time beats a masked pack.
constexpr bool can_go_by_elements(const schedule& plan, const step& each) {
    return each.kind == step_kind::loop && cost_of_phases(plan, each) <= 8;
}

template <const schedule& Plan, int Step>
class brief_loop {
public:
    /// Where it goes down columns it has the bits of the driver, which threads need for many of them.
    WEFT_INLINE static bool fits(const frame& call) {
        const std::int64_t columns = accesses::columns(call), rows = accesses::rows(call);
        if (columns < 1 || rows < 1) return false;
        if constexpr (goes_down)
            return rows <= rows_down(columns) && (columns <= few_elements || call.threads.size == 1);
        else if constexpr (is_strided) return columns * rows <= 48;
        else return columns < longest_row && rows <= (own.reduced_axes != 0 ? 8 : columns > 8 ? 64 : 16);
    }

    WEFT_INLINE static bool is_narrow(const frame& call) { return accesses::columns(call) <= 3; }

    template <brevity How>
    WEFT_INLINE static void run(const frame& call) {
        std::int64_t columns = accesses::columns(call), rows = accesses::rows(call);
        position at(call);
        if constexpr (How == brevity::by_elements && (goes_down || own.reduced_axes == 0)) {
            if constexpr (goes_down || first.takes_pairs)
                if (columns == 3) [[likely]]
                    return run_triples(at, rows);
            if constexpr (goes_down) run_along<1>(at, columns, rows);
            else run_singly(at, columns, rows);
        } else if constexpr (goes_down) {
            if constexpr (most_packs > 1) run_along<2 * lanes>(at, columns, rows);
            run_along<lanes>(at, columns, rows), run_along<1>(at, columns, rows);
        } else if constexpr (own.reduced_axes != 0 && !is_reduced(own, accesses::down)) {
            WEFT_ROLLED do run_phases<1, How>(at, columns, 1), at.move(0, 1);
            while (--rows > 0);
        } else if constexpr (is_strided) {
            run_singly(at, columns, rows);
        } else {
            run_phases<1, How>(at, columns, rows);
        }
    }

private:
    using accesses = direct_accesses<Plan, Step>;
    static constexpr const step& own = accesses::own;
    using position = inline_phases<Plan, Step>;

    static constexpr bool goes_down = own.reduced_axes != 0 && !is_reduced(own, own.inner);
    static constexpr bool is_strided = count_copies(Plan, own) > 0;  ///< and so takes one element at a time
    static constexpr body_traits first = traits_of(Plan, Plan.phases[own.first_phase]);
    static constexpr int lanes = first.count;
    static constexpr int longest_row = greater_of(lanes * first.interleaved, first.overlaps ? 64 : lanes + 1);

    static constexpr int most_packs = [] {
        int least = 2;
        for (int p = 0; p < own.phase_count; ++p)
            least = lesser(least, traits_of(Plan, Plan.phases[own.first_phase + p]).interleaved);
        return least;
    }();

    /// Takes `Results` columns at a time, while so many are left.
    template <int Results>
    WEFT_INLINE static void run_along(position& at, std::int64_t& columns, std::int64_t rows) {
        WEFT_ROLLED for (; columns >= Results; columns -= Results, at.move(Results, 0))
            run_phases<Results>(at, Results, rows);
    }

    WEFT_INLINE static void run_singly(position& at, std::int64_t columns, std::int64_t rows) {
        WEFT_ROLLED do {
            position next = at;
            std::int64_t rest = columns;
            WEFT_ROLLED do run_phases<1>(next, 1, 1), next.move(1, 0);
            while (--rest > 0);
        }
        while (at.move(0, 1), --rows > 0);
    }

    /// Three columns, as of points in space. Loads and stores hold such rows up, so two elements share theirs.
    WEFT_INLINE static void run_triples(position& at, std::int64_t rows) {
        if constexpr (goes_down) {
            WEFT_UNROLLED for (int i = 0; i < 3; ++i) run_phases<1>(at, 1, rows), at.move(1, 0);
        } else {
            WEFT_ROLLED do at.run_pair(), at.move(2, 0), run_phases<1>(at, 1, 1), at.move(-2, 1);
            while (--rows != 0);
        }
    }

    template <int Results, brevity How = brevity::by_packs>
    WEFT_INLINE static void run_phases(const position& at, std::int64_t columns, std::int64_t rows) {
        at.template run<Results>(block<Results, How>{columns, rows});
    }

    template <int Results, brevity How>
    struct block {
        std::int64_t columns;
        std::int64_t rows;

        template <int Phase>
        WEFT_INLINE void run(const cursor* cursors) const {
            constexpr phase each = Plan.phases[Phase];
            using code = loop<body_of<Plan, each.body, true>>;
            const std::int64_t height = each.per_result ? 1 : rows;
            if constexpr (How == brevity::by_elements && !each.per_result) code::run_narrow(cursors, columns, height);
            else if constexpr (!goes_down) code::run_short(cursors, each.per_result ? 1 : columns, height);
            else
                code::template run_column<Results == 1>(cursors, 0, height, 0, Results,
                                                        packs<greater_of(Results / lanes, 1)>{});
        }
    };
};

}  // namespace weft::detail::simd::inline WEFT_ISA
