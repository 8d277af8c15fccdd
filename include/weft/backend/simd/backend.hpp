#pragma once

#include <utility>
#include <weft/backend/simd/calls.hpp>
#include <weft/backend/simd/indexed.hpp>
#include <weft/backend/simd/kernel.hpp>
#include <weft/backend/simd/loops.hpp>
#include <weft/backend/simd/parallel.hpp>
#include <weft/backend/simd/product.hpp>
#include <weft/backend/simd/reduction.hpp>
#include <weft/backend/simd/sequence.hpp>

// Runs a plan as a table of calls. Only the drivers and bodies that the plan uses are compiled, each of them once.

namespace weft::detail::simd::inline WEFT_ISA {

enum class driving : unsigned char {
    nothing,
    single_row,
    pointwise,
    reduction,
    product,
    cumsum,
    gather,
    scatter,
    scatter_add,
    call
};

struct driver_key {
    driving how;
    element_type type;
    int step = none;  ///< of a call: the first one like it
};

constexpr driver_key key_of(const schedule& plan, const step& each) {
    if (!does_work(each)) return {};
    if (each.kind == step_kind::call) return {driving::call, {}, first_like(plan, each)};
    const stream& first = plan.streams[each.first_stream];
    switch (each.kind) {
    case step_kind::loop:
        return {each.attribute != 0         ? driving::reduction
                : is_single_row(plan, each) ? driving::single_row
                                            : driving::pointwise,
                {}};
    case step_kind::product: return {driving::product, first.type};
    case step_kind::cumsum: return {driving::cumsum, first.type};
    case step_kind::gather: return {driving::gather, first.type};
    default: return {first.mode == add_to_mode ? driving::scatter_add : driving::scatter, first.type};
    }
}

inline void run_nothing(const context&, const step&) {}

template <driving How, element_type Type>
constexpr driver driver_of() {
    using T = element_t<Type>;
    if constexpr (How == driving::nothing) return &run_nothing;
    else if constexpr (How == driving::single_row) return &run_single_row;
    else if constexpr (How == driving::pointwise) return &run_pointwise;
    else if constexpr (How == driving::reduction) return &run_reduction;
    else if constexpr (How == driving::product) return &run_product<T>;
    else if constexpr (How == driving::cumsum) return &run_cumsum<T>;
    else
        return &run_indexed < T, How == driving::gather    ? write_mode
                                 : How == driving::scatter ? in_place_mode
                                                           : add_to_mode > ;
}

template <const schedule& Plan, driving How, element_type Type, int Step>
constexpr driver driver_in() {
    if constexpr (How == driving::call) return &run_call<Plan, Step>;
    else return driver_of<How, Type>();
}

constexpr bool has_scans(const schedule& plan) {
    for (const step& each : plan.steps)
        if (each.kind == step_kind::scan) return true;
    return false;
}

constexpr bool has_late_calls(const schedule& plan) {
    for (const step& each : plan.steps)
        if (each.kind == step_kind::call && each.op->kernel.is_late) return true;
    return false;
}

template <const schedule& Plan, class Strategy, int... Steps, int... Bodies>
WEFT_INLINE void run_steps(frame& call, std::integer_sequence<int, Steps...>, std::integer_sequence<int, Bodies...>) {
    [[maybe_unused]] static constexpr driver_key keys[] = {key_of(Plan, Plan.steps[Steps])..., {}};
    static constexpr driver drivers[] = {driver_in<Plan, keys[Steps].how, keys[Steps].type, keys[Steps].step>()...,
                                         nullptr};
    static constexpr kernel kernels[] = {kernel_of<Plan, Bodies>()..., {}};
    access accesses[unsigned{most_streams(Plan)}];
    cursor cursors[unsigned{most_streams(Plan)}];
    context run{call, kernels, accesses, cursors, call.stale};
    constexpr bool is_plain = std::is_same_v<Strategy, serially> && !has_scans(Plan) && !has_late_calls(Plan);
    if constexpr (Plan.steps.size == 1 && is_plain) drivers[0](run, Plan.steps[0]);
    else sequence<Strategy, has_scans(Plan), has_late_calls(Plan)>(run, drivers).run(0, Plan.steps.size, call.stale);
}

struct backend {
    /// What has to be kept of a plan, beyond what every call needs.
    using tables =
        table_list<&graph::enclosed, &schedule::phases, &schedule::streams, &schedule::bodies, &schedule::instructions>;

    template <const schedule& Plan, bool HasThreads>
    static void run(frame& call) {
        run_steps<Plan, std::conditional_t<HasThreads, in_parallel<>, serially>>(
            call, std::make_integer_sequence<int, Plan.steps.size>{},
            std::make_integer_sequence<int, Plan.bodies.size>{});
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
