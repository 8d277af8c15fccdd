#pragma once

#include <utility>
#include <weft/backend/cpu/gemm/product.hpp>
#include <weft/backend/cpu/gemm/small_batch.hpp>
#include <weft/backend/cpu/gemm/summed_tiles.hpp>
#include <weft/backend/cpu/gemm/symmetric.hpp>
#include <weft/backend/cpu/inlined_steps.hpp>
#include <weft/backend/cpu/loop/cells.hpp>
#include <weft/backend/cpu/loop/cumsum.hpp>
#include <weft/backend/cpu/loop/index_check.hpp>
#include <weft/backend/cpu/loop/indexed.hpp>
#include <weft/backend/cpu/loop/item_loops.hpp>
#include <weft/backend/cpu/loop/iterated.hpp>
#include <weft/backend/cpu/loop/kernel.hpp>
#include <weft/backend/cpu/loop/ordered_scatter.hpp>
#include <weft/backend/cpu/loop/pointwise.hpp>
#include <weft/backend/cpu/loop/reduction.hpp>
#include <weft/backend/cpu/loop/scatter_sum.hpp>
#include <weft/backend/cpu/runtime/calls.hpp>
#include <weft/backend/cpu/runtime/executor.hpp>

// Runs a plan from two tables: a function for each step, and a kernel for each body. Only the drivers and bodies that
// the plan uses are compiled, each of them once.

namespace weft::detail::simd::inline WEFT_ISA {

enum class driving : unsigned char {
    nothing,
    pointwise_in_place,  ///< needs no strips
    pointwise,
    bordered,
    iterated,
    item_loops,
    reduction,
    bordered_reduction,
    product,
    symmetric_product,
    summed_tiles,
    cumsum,
    index_check,
    gather,
    scatter,
    scatter_add,
    scatter_sum,
    ordered_scatter,
    call,
    small_batch,
    inlined
};

/// Steps with equal keys share their function.
struct driver_key {
    driving how = driving::nothing;
    element_type type{};
    int step = none;  ///< the first step that runs the same generated code, if it has any
};

/// The driver of a step, whether or not the step is inlined.
constexpr driver_key driver_key_of(const schedule& plan, const step& each) {
    const auto typed = [&](driving how) {
        return driver_key{.how = how, .type = plan.accesses[each.first_access].type};
    };
    if (!does_work(each)) return {};
    switch (each.kind) {
    case step_kind::loop:
        if (each.iterates) return {.how = driving::iterated};
        if (each.has_item_loops) return {.how = driving::item_loops};
        if (each.has_border) return {.how = is_reduction(each) ? driving::bordered_reduction : driving::bordered};
        if (is_reduction(each)) return {.how = driving::reduction};
        return {.how = may_stage(plan, each) ? driving::pointwise : driving::pointwise_in_place};
    case step_kind::product:
        if (is_symmetric_product(plan, each)) return typed(driving::symmetric_product);
        return {.how = each.sums_tiles ? driving::summed_tiles : driving::product, .type = stored_type_of(plan, each)};
    case step_kind::cumsum: return typed(driving::cumsum);
    case step_kind::gather:
        return is_index_check(plan, each) ? driver_key{.how = driving::index_check} : typed(driving::gather);
    case step_kind::scatter:
        if (is_ordered_scatter(each)) return typed(driving::ordered_scatter);
        if (each.working_memory != none) return typed(driving::scatter_sum);
        return typed(plan.accesses[each.first_access].mode == add_to_mode ? driving::scatter_add : driving::scatter);
    case step_kind::call: return {.how = driving::call, .step = first_like(plan, each)};
    case step_kind::scan: break;
    }
    return {};
}

constexpr driver_key key_of(const schedule& plan, int index) {
    const step& each = plan.steps[index];
    if (may_run_inlined(plan, each) && !each.sums_tiles)
        return {.how = driving::inlined, .step = model_of(plan, index)};
    if (each.is_small_batch) return {.how = driving::small_batch, .step = index};
    return driver_key_of(plan, each);
}

inline void run_nothing(const context&, const step&) {}

/// The drivers that depend on no graph.
template <driving How, element_type Type>
constexpr driver driver_of() {
    using T = moved_t<Type>;
    if constexpr (How == driving::pointwise_in_place) return &run_pointwise<false>;
    else if constexpr (How == driving::pointwise) return &run_pointwise<true>;
    else if constexpr (How == driving::bordered) return &run_bordered<>;
    else if constexpr (How == driving::iterated) return &run_iterated<>;
    else if constexpr (How == driving::item_loops) return &run_item_loops<>;
    else if constexpr (How == driving::reduction) return &run_reduction<>;
    else if constexpr (How == driving::bordered_reduction) return &run_reduction<true>;
    else if constexpr (How == driving::product) return &run_product<element_t<compute_type_of(Type)>, element_t<Type>>;
    else if constexpr (How == driving::symmetric_product) return &symmetric_driver<T>::run;
    else if constexpr (How == driving::summed_tiles) return &summed_tiles<T>::run;
    else if constexpr (How == driving::cumsum) return &run_cumsum<T>;
    else if constexpr (How == driving::index_check) return &run_index_check<>;
    else if constexpr (How == driving::gather) return &run_indexed<T, write_mode>;
    else if constexpr (How == driving::scatter) return &run_indexed<T, in_place_mode>;
    else if constexpr (How == driving::scatter_add) return &run_indexed<T, add_to_mode>;
    else if constexpr (How == driving::ordered_scatter) return &run_ordered_scatter<T>;
    else if constexpr (How == driving::scatter_sum) return &scatter_sum<T>::run;
    else {
        static_assert(How == driving::nothing);
        return &run_nothing;
    }
}

template <const schedule& Plan, driving How, element_type Type, int Step>
constexpr driver function_of() {
    if constexpr (How == driving::call) {
        return &run_call<Plan, Step>;
    } else if constexpr (How == driving::small_batch) {
        return &small_batch<Plan, Step>::run;
    } else if constexpr (How == driving::inlined) {
        constexpr driver_key otherwise =
            Plan.steps[Step].inlined ? driver_key{} : driver_key_of(Plan, Plan.steps[Step]);
        return &inlined_entry<Plan, Step, driver_of<otherwise.how, otherwise.type>()>;
    } else {
        return driver_of<How, Type>();
    }
}

/// For each body, whether some driver calls its kernel.
template <const schedule& Plan>
inline constexpr auto driven_bodies = [] {
    exact_table<bool, Plan.bodies.size> driven{};
    for (const step& each : Plan.steps)
        for (int p = 0; p < each.phase_count && !each.inlined && !each.is_small_batch; ++p)
            driven.elements[Plan.phases.data[each.first_phase + p].body] = true;
    return driven;
}();

template <const schedule& Plan, int Body>
constexpr kernel kernel_of() {
    if constexpr (driven_bodies<Plan>.elements[Body]) return loop<Plan, Body>::functions();
    else return {};
}

template <const schedule& Plan, bool HasThreads, class Observer, int... Steps, int... Bodies>
__attribute__((noinline)) void run_steps(frame& call, Observer observer, std::integer_sequence<int, Steps...>,
                                         std::integer_sequence<int, Bodies...>) {
    [[maybe_unused]] static constexpr driver_key keys[] = {key_of(Plan, Steps)..., {}};
    static constexpr driver drivers[] = {function_of<Plan, keys[Steps].how, keys[Steps].type, keys[Steps].step>()...,
                                         nullptr};
    static constexpr kernel kernels[] = {kernel_of<Plan, Bodies>()..., {}};
    location locations[unsigned{most_accesses(Plan)}];
    cursor cursors[unsigned{most_accesses(Plan)}];
    context run{.call = call, .kernels = kernels, .locations = locations, .cursors = cursors, .stale = call.stale};
    if constexpr (!HasThreads && Plan.statements.size == 2 && features_of(Plan) == 0) {
        observer.start(0);
        drivers[0](run, Plan.steps[0]);
        observer.finish(0);
    } else {
        execute<HasThreads, features_of(Plan)>(run, drivers, observer);
    }
}

/// What a program runs on, unless an option says otherwise.
struct backend {
    /// What has to be kept of a plan, beyond what every call needs.
    using tables = table_list<&graph::enclosed, &schedule::phases, &schedule::accesses, &schedule::lookups,
                              &schedule::bodies, &schedule::instructions>;

    /// Returns false, having done nothing, if the call needs `run`. The compiler keeps this frame in registers.
    template <const schedule& Plan, class Observer = unobserved>
    WEFT_INLINE static bool run_inlined([[maybe_unused]] const frame& call, [[maybe_unused]] Observer observer = {}) {
        constexpr executor_use use = executor_use_of(Plan);
        if constexpr (use == executor_use::always) {
            return false;
        } else {
            if ((use == executor_use::if_large_or_stale && call.stale) || !inlined_plan<Plan>::fits(call)) return false;
            inlined_plan<Plan>::run(call, observer);
            return true;
        }
    }

    template <const schedule& Plan, bool HasThreads, class Observer = unobserved>
    WEFT_INLINE static void run([[maybe_unused]] frame& call, [[maybe_unused]] Observer observer = {}) {
        if constexpr (executor_use_of(Plan) != executor_use::never)
            run_steps<Plan, HasThreads>(call, observer, indices<Plan.steps.size>{}, indices<Plan.bodies.size>{});
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
