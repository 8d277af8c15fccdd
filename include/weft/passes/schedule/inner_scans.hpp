#pragma once

#include <weft/ir/region.hpp>
#include <weft/schedule/schedule.hpp>
#include <weft/target/tuning.hpp>

// A scan whose body is one pointwise kernel runs inside that kernel. Such a kernel reads what it overwrites only at the
// element that it is computing, so each element can go through all the iterations without waiting for the others.

namespace weft::detail {

/// Whether a plan is the body of a scan, with one pointwise kernel that has its operands in memory.
constexpr bool is_single_kernel_body(const schedule& plan) {
    if (!has_carries(plan) || !plan.ports[0].may_iterate || plan.steps.size != 1 || plan.buffers.size > plan.ports.size)
        return false;
    if (plan.ports[plan.ports.size - 1].alternates_with != none) return false;
    const step& only = plan.steps[0];
    for (int s = 0; s < only.access_count; ++s)
        if (plan.accesses[only.first_access + s].kind == access_kind::iota) return false;
    return is_pointwise(only) && only.phase_count == 1 && !skips_interior(only) && !only.has_border && !only.gathers &&
           !leading_node(plan, only).flags.invariant;
}

/// Whether the one kernel of a body finds the loop's condition among its own values, or the loop has none.
constexpr bool knows_condition(const schedule& plan) {
    for (int p = 0; p < plan.ports.size; ++p) {
        bool is_known = !plan.ports[p].is_condition;
        for (const access& it : plan.accesses)
            is_known = is_known ||
                       (it.kind == access_kind::memory && it.source == p && it.mode != no_mode && it.mode != skip_mode);
        if (!is_known) return false;
    }
    return true;
}

/// On the CPU, the driver can test a condition that the kernel does not.
constexpr void move_scan_into_kernel(schedule& plan, const tuning& how) {
    if (!how.has(gain::inner_scans) || !is_single_kernel_body(plan) || (how.for_device && !knows_condition(plan)))
        return;
    plan.steps.own();
    plan.steps[0].iterates = true;
}

}  // namespace weft::detail
