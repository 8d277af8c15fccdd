#pragma once

#include <weft/schedule/tree.hpp>

// The two conditions under which a call leaves out steps.

namespace weft::detail {

/// Puts the hoisted work, which comes first, under a branch that runs only when its cached results are stale.
constexpr void branch_on_stale_cache(schedule& plan) {
    int end = 0;
    while (end < plan.steps.size && leading_node(plan, plan.steps.data[end]).flags.invariant) ++end;
    if (end == 0) return;
    wrap(plan,
         {.kind = statement_kind::branch, .end_step = end, .parent = 0, .condition = branch_condition::cache_is_stale});
}

/// Puts the steps from `first_step` on under a branch that runs only if every index has been valid.
constexpr void add_gate(schedule& plan, int first_step) {
    wrap(plan, {.kind = statement_kind::branch,
                .first_step = first_step,
                .end_step = plan.steps.size,
                .parent = 0,
                .condition = branch_condition::indices_are_valid});
}

/// The gate lies ahead of the first step that changes state for good, and of that step's tile loop.
constexpr void place_gate(schedule& plan) {
    bool needs_gate = false;
    for (const step& each : plan.steps) {
        needs_gate = needs_gate || is_before_gate(plan, each);
        if (needs_gate && commits(plan, each)) return add_gate(plan, span_of(plan, each).first_step);
    }
}

}  // namespace weft::detail
