#pragma once

#include <utility>
#include <weft/backend/call.hpp>
#include <weft/backend/simd/context.hpp>

// The driver of opaque operations, and of the regions of other back ends.

namespace weft::detail::simd::inline WEFT_ISA {

/// The number of a call's streams that are arguments, or with `results_only` results.
constexpr int count_arguments(const schedule& plan, const step& call, bool results_only) {
    int count = 0;
    for (int s = 0; s < call.stream_count; ++s) {
        const stream& it = plan.streams[call.first_stream + s];
        count += it.shape != none && (!results_only || it.mode != no_mode) ? 1 : 0;
    }
    return count;
}

/// The first step that runs the same code as `call`, so that equal layers share one instantiation.
constexpr int first_like(const schedule& plan, const step& call) {
    const int results = count_arguments(plan, call, true);
    for (int index = 0;; ++index) {
        const step& other = plan.steps[index];
        bool same = other.kind == step_kind::call && is_same_operation(other.op, call.op) && other.view == call.view;
        for (int s = 0; same && s < results; ++s)
            same = plan.streams[other.first_stream + s].mode == plan.streams[call.first_stream + s].mode;
        if (same) return index;
    }
}

/// `arguments` has room for those of the step.
inline void run_call_with(const context& run, const step& each, located* arguments, call_function kernel) {
    const stream* streams = run.enter(each);
    for (int s = 0; s < each.stream_count && streams[s].shape != none; ++s)
        arguments[s] = locate_argument(run.call, streams[s].type, streams[s].shape, run.accesses[s].origin,
                                       run.accesses[s].stride);
    kernel(arguments, run.call.values, run.call.threads);
}

template <const schedule& Plan, int Step, int... Results>
constexpr call_function kernel_of_call(std::integer_sequence<int, Results...>) {
    constexpr step call = Plan.steps[Step];
    return &described_t<call.op>::template invoke<enclosure<Plan, call.view>,
                                                  Plan.streams[call.first_stream + Results].mode...>;
}

template <const schedule& Plan, int Step>
void run_call(const context& run, const step& each) {
    constexpr call_function function =
        kernel_of_call<Plan, Step>(std::make_integer_sequence<int, count_arguments(Plan, Plan.steps[Step], true)>{});
    located arguments[static_cast<unsigned>(count_arguments(Plan, Plan.steps[Step], false)) + 1];
    run_call_with(run, each, arguments, function);
}

}  // namespace weft::detail::simd::inline WEFT_ISA
