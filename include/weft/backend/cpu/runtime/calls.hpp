#pragma once

#include <utility>
#include <weft/backend/call.hpp>
#include <weft/backend/cpu/runtime/context.hpp>

// The driver of opaque operations, and of the regions of other back ends.

namespace weft::detail::simd::inline WEFT_ISA {

/// `arguments` has room for those of the step.
inline void run_call_with(const context& run, const step& each, located* arguments, call_function kernel) {
    const access* accesses = run.enter(each);
    for (int s = 0; s < each.access_count && accesses[s].shape != none; ++s) {
        arguments[s] = locate_argument(run.call, accesses[s].type, accesses[s].shape, run.locations[s].origin,
                                       run.locations[s].stride);
        for (int a = 0; run.part.axes >> a != 0; ++a)
            if (run.part.cuts(a)) arguments[s].extent[a] = run.part.count[a];
    }
    team threads = run.call.threads;
    const call_site site{.stray = run.call.stray,
                         .where = each.where,
                         .lists = run.call.plan->lists.data,
                         .machine = &target_of(*run.call.plan)};
    threads.site = &site;
    kernel(arguments, run.call.values, threads);
}

template <const schedule& Plan, int Step, int... Results>
constexpr call_function kernel_of_call(std::integer_sequence<int, Results...>) {
    constexpr step call = Plan.steps[Step];
    return &described_t<call.op>::template invoke<enclosure<Plan, call.region>,
                                                  Plan.accesses[call.first_access + Results].mode...>;
}

template <const schedule& Plan, int Step>
void run_call(const context& run, const step& each) {
    constexpr call_function function =
        kernel_of_call<Plan, Step>(std::make_integer_sequence<int, count_arguments(Plan, Plan.steps[Step], true)>{});
    located arguments[static_cast<unsigned>(count_arguments(Plan, Plan.steps[Step], false)) + 1];
    run_call_with(run, each, arguments, function);
}

}  // namespace weft::detail::simd::inline WEFT_ISA
