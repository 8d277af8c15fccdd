#pragma once

#include <utility>
#include <weft/backend/cpu/direct.hpp>
#include <weft/backend/cpu/gemm/product.hpp>
#include <weft/backend/cpu/loop/cumsum.hpp>
#include <weft/backend/cpu/loop/index_check.hpp>
#include <weft/backend/cpu/loop/indexed.hpp>
#include <weft/backend/cpu/loop/kernel.hpp>
#include <weft/backend/cpu/loop/loops.hpp>
#include <weft/backend/cpu/loop/reduction.hpp>
#include <weft/backend/cpu/loop/scatter_sum.hpp>
#include <weft/backend/cpu/runtime/calls.hpp>
#include <weft/backend/cpu/runtime/executor.hpp>

// Runs a plan as a table of calls. Only the drivers and bodies that the plan uses are compiled, each of them once.

namespace weft::detail::simd::inline WEFT_ISA {

enum class driving : unsigned char {
    nothing,
    single_row,
    pointwise,
    rim,
    reduction,
    product,
    cumsum,
    index_check,
    gather,
    scatter,
    scatter_add,
    scatter_sum,
    call,
    fixed_loop,
    fixed_product
};

/// Steps with equal keys share their driver.
struct driver_key {
    driving how;
    element_type type;
    int step = none;  ///< of a call: the first one like it. Of a fixed step: itself.
};

constexpr driver_key key_of(const schedule& plan, int index) {
    const step& each = plan.steps[index];
    if (!does_work(each)) return {};
    if (each.inlined) return {each.kind == step_kind::loop ? driving::fixed_loop : driving::fixed_product, {}, index};
    if (each.kind == step_kind::call) return {driving::call, {}, first_like(plan, each)};
    if (is_index_check(plan, each)) return {.how = driving::index_check, .type = {}};
    const access& first = plan.accesses[each.first_access];
    switch (each.kind) {
    case step_kind::loop:
        return {is_reduction(each)          ? driving::reduction
                : skips_interior(each)      ? driving::rim
                : is_single_row(plan, each) ? driving::single_row
                                            : driving::pointwise,
                {}};
    case step_kind::product: return {driving::product, first.type};
    case step_kind::cumsum: return {driving::cumsum, first.type};
    case step_kind::gather: return {driving::gather, first.type};
    default:
        if (each.working_memory != none) return {driving::scatter_sum, first.type};
        return {first.mode == add_to_mode ? driving::scatter_add : driving::scatter, first.type};
    }
}

inline void run_nothing(const context&, const step&) {}

template <driving How, element_type Type>
constexpr driver driver_of() {
    using T = element_t<Type>;
    if constexpr (How == driving::nothing) return &run_nothing;
    else if constexpr (How == driving::single_row) return &run_single_row;
    else if constexpr (How == driving::pointwise) return &run_pointwise<>;
    else if constexpr (How == driving::rim) return &run_boundary<>;
    else if constexpr (How == driving::reduction) return &run_reduction<>;
    else if constexpr (How == driving::product) return &run_product<T>;
    else if constexpr (How == driving::cumsum) return &run_cumsum<T>;
    else if constexpr (How == driving::index_check) return &run_index_check<>;
    else if constexpr (How == driving::gather) return &run_indexed<T, write_mode>;
    else if constexpr (How == driving::scatter) return &run_indexed<T, in_place_mode>;
    else if constexpr (How == driving::scatter_sum) return &scatter_sum<T>::run;
    else return &run_indexed<T, add_to_mode>;
}

template <const schedule& Plan, int Step>
void run_inlined_product(const context& run, const step&) {
    frame call = run.call;
    call.stale = run.stale;
    inlined_product<Plan, Step>::run(call);
}

template <const schedule& Plan, driving How, element_type Type, int Step>
constexpr driver driver_in() {
    if constexpr (How == driving::call) return &run_call<Plan, Step>;
    else if constexpr (How == driving::fixed_loop) return &fixed_loop<Plan, Step>::drive;
    else if constexpr (How == driving::fixed_product) return &run_inlined_product<Plan, Step>;
    else return driver_of<How, Type>();
}

/// Whether a driver finds a body in the table of kernels. One that only fixed steps use is left out. Those occur in
/// short plans, so a long one is not searched to its end.
constexpr bool is_listed(const schedule& plan, int body) {
    int fixed = 0;
    for (int s = 0; s < plan.steps.size && s < 32; ++s) fixed += plan.steps[s].inlined ? 1 : 0;
    for (int s = 0; s < plan.steps.size && fixed > 0; ++s)
        for (int p = 0; p < plan.steps[s].phase_count && !plan.steps[s].inlined; ++p)
            if (plan.phases[plan.steps[s].first_phase + p].body == body) return true;
    return fixed == 0;
}

template <const schedule& Plan, int Body>
constexpr kernel listed_kernel() {
    if constexpr (is_listed(Plan, Body)) return kernel_of<Plan, Body>();
    else return {};
}

template <const schedule& Plan, bool HasThreads, int... Steps, int... Bodies>
__attribute__((noinline)) void run_steps(frame& call, std::integer_sequence<int, Steps...>,
                                         std::integer_sequence<int, Bodies...>) {
    [[maybe_unused]] static constexpr driver_key keys[] = {key_of(Plan, Steps)..., {}};
    static constexpr driver drivers[] = {driver_in<Plan, keys[Steps].how, keys[Steps].type, keys[Steps].step>()...,
                                         nullptr};
    static constexpr kernel kernels[] = {listed_kernel<Plan, Bodies>()..., {}};
    location locations[unsigned{most_accesses(Plan)}];
    cursor cursors[unsigned{most_accesses(Plan)}];
    context run{call, kernels, locations, cursors, call.stale};
    if constexpr (!HasThreads && Plan.statements.size == 2 && features_of(Plan) == 0) drivers[0](run, Plan.steps[0]);
    else execute<HasThreads, features_of(Plan)>(run, drivers);
}

/// What a program runs on, unless an option says otherwise.
struct backend {
    /// What has to be kept of a plan, beyond what every call needs.
    using tables = table_list<&graph::enclosed, &schedule::phases, &schedule::accesses, &schedule::bodies,
                              &schedule::instructions>;

    /// Whether a call can take so little time that its checks count.
    template <const schedule& Plan>
    static constexpr bool can_be_quick = directness_of(Plan) != directness::never;

    /// If not void, it has the `brevity_of` a call's extents, and `run_briefly` for the two brief ways.
    template <const schedule& Plan>
    using brief_form = std::conditional_t<has_brief_form(Plan), direct<Plan>, void>;

    /// Returns false, having done nothing, if the call needs `run`. The compiler keeps this frame in registers.
    template <const schedule& Plan>
    WEFT_INLINE static bool run_directly([[maybe_unused]] const frame& call) {
        constexpr directness how = directness_of(Plan);
        if constexpr (how != directness::never)
            if ((how != directness::if_small_and_fresh || !call.stale) && direct<Plan>::fits(call))
                return direct<Plan>::run(call), true;
        return false;
    }

    template <const schedule& Plan, bool HasThreads>
    WEFT_INLINE static void run([[maybe_unused]] frame& call) {
        if constexpr (directness_of(Plan) != directness::always)
            run_steps<Plan, HasThreads>(call, std::make_integer_sequence<int, Plan.steps.size>{},
                                        std::make_integer_sequence<int, Plan.bodies.size>{});
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
