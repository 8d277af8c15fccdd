#pragma once

#include <weft/backend/cpu/loop/nest.hpp>

// The driver of pointwise loops.

namespace weft::detail::simd::inline WEFT_ISA {

/// Whether the driver of a pointwise loop may need strips in some call. Several rows do if they are short.
constexpr bool may_stage(const schedule& plan, const step& each) {
    return plan.shapes[each.shape].rank > 1 || !needs_no_strips(plan, plan.phases[each.first_phase]);
}

/// The indices that a loop need not fill, counted within the `domain` that its driver is given. If there are none, the
/// window has no axes.
inline window interior_within(const context& run, const step& each, const box& domain) {
    const view_map& map = run.call.plan->views[each.interior];
    const box size(run.call, map.shape);
    window inside{};
    for (int a = 0; a < size.rank; ++a) {
        const std::int64_t start = run.call.value(map.start[a]) - run.part.start(a);
        const std::int64_t first = greater_of<std::int64_t>(start, 0);
        const std::int64_t end = lesser(start + size.count[a], domain.count[a]);
        if (first >= end) return {};
        inside.narrow(a, first, end - first);
    }
    return inside;
}

template <bool MayStage = true>
void run_pointwise(const context& run, const step& each) {
    const box domain = run.domain_of(each);
    if (domain.empty() || (each.is_overwritten && !box(run.call, run.call.plan->views[each.interior].shape).empty()))
        return;
    run.enter(each);
    nest<MayStage> loops;
    const auto run_within = [&](const window& part) {
        box size = domain;
        std::int64_t corner[max_rank] = {};
        for (int a = 0; part.axes >> a != 0; ++a) {
            corner[a] = part.start(a);
            if (part.cuts(a)) size.count[a] = part.count[a];
        }
        loops.prepare(run, each, run.call.plan->phases[each.first_phase], size);
        loops.run(corner);
    };
    window inside{};
    if (skips_interior(each)) inside = interior_within(run, each, domain);
    if (inside.axes == 0) run_within(inside);
    else for_each_boundary(domain, inside, run_within);
}

}  // namespace weft::detail::simd::inline WEFT_ISA
