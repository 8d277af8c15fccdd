#pragma once

#include <weft/backend/cpu/loop/nest.hpp>

// The drivers of pointwise loops.

namespace weft::detail::simd::inline WEFT_ISA {

/// Whether a step is one row in which every access is uniform or has unit stride, whatever the call passes.
constexpr bool is_single_row(const schedule& plan, const step& each) {
    if (each.kind != step_kind::loop || each.reduced_axes != 0 || plan.shapes[each.shape].rank > 1) return false;
    for (int s = 0; s < plan.phases[each.first_phase].access_count; ++s) {
        const access& it = plan.accesses[each.first_access + s];
        if (it.kind != access_kind::memory || it.view != entire || is_alias(plan.buffers[it.source])) return false;
        if (it.source >= plan.ports.size) continue;
        if (plan.ports[it.source].order == layout::any_stride || plan.ports[it.source].declared.rank > 1) return false;
    }
    return true;
}

inline void run_single_row(const context& run, const step& each) {
    const schedule& plan = *run.call.plan;
    const phase& only = plan.phases[each.first_phase];
    const shape& domain = plan.shapes[each.shape];
    const std::int64_t count = run.part.cuts(0)   ? run.part.count[0]
                               : domain.rank == 0 ? 1
                                                  : run.call.value(domain.extent[0]);
    for (int s = 0; s < only.access_count; ++s) {
        const access& it = plan.accesses[only.first_access + s];
        const strided& memory = run.call.buffers[it.source];
        run.cursors[s] = {memory.origin + run.part.start(0) * memory.stride[0] + run.shift_of(s), 0,
                          exceeds_cache(count * run.siblings, it.type)};
    }
    if (count > 0) run.kernels[only.body].run(run.cursors, count, 1);
}

template <class = void>
void run_pointwise(const context& run, const step& each) {
    const box domain = run.domain_of(each);
    if (domain.empty()) return;
    run.enter(each);
    const std::int64_t corner[max_rank] = {};
    nest<> loops;
    loops.prepare(run, each, run.call.plan->phases[each.first_phase], domain);
    loops.run(corner);
}

/// The part of a loop's indices that it need not fill.
inline window hole_of(const frame& call, const step& each) {
    const box size(call, call.plan->views[each.interior].shape);
    window hole{};
    for (int a = 0; a < size.rank; ++a)
        hole.narrow(a, call.value(call.plan->views[each.interior].start[a]), size.count[a]);
    return hole;
}

/// A loop with a hole. One that has to keep to a window fills all of that.
template <class = void>
void run_boundary(const context& run, const step& each) {
    if (run.part.axes != 0 || box(run.call, run.call.plan->views[each.interior].shape).empty())
        return run_pointwise(run, each);
    context own = run;
    for_each_boundary(run.domain_of(each), hole_of(run.call, each),
                      [&](const window& rim) { own.part = rim, run_pointwise(own, each); });
}

}  // namespace weft::detail::simd::inline WEFT_ISA
