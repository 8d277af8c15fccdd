#pragma once

#include <type_traits>
#include <utility>
#include <weft/backend/cpu/gemm/inlined.hpp>
#include <weft/backend/cpu/loop/inlined.hpp>
#include <weft/backend/cpu/runtime/context.hpp>
#include <weft/schedule/cost.hpp>
#include <weft/schedule/tree.hpp>

// Calls the steps that `choose_inlining` has marked: from the executor's table, or one after the other without it.

namespace weft::detail::simd::inline WEFT_ISA {

template <const schedule& Plan, int Step>
using inlined_code = std::conditional_t<Plan.steps.data[Step].kind == step_kind::loop, inlined_loop<Plan, Step>,
                                        inlined_product<Plan, Step>>;

/// Whether a later step runs the code of the step `model`.
constexpr bool is_shared(const schedule& plan, int model) {
    for (int later = model + 1; later < plan.steps.size && plan.steps.data[model].inlined; ++later)
        if (plan.steps.data[later].inlined && can_share_code(plan, plan.steps.data[model], plan.steps.data[later]))
            return true;
    return false;
}

constexpr int last_buffer_of(const schedule& plan, const step& each) {
    int last = greater_of(each.working_memory, 0);
    for (int s = 0; s < each.access_count; ++s)
        if (const access& it = plan.accesses.data[each.first_access + s]; it.kind == access_kind::memory)
            last = greater_of(last, it.source);
    return last;
}

/// All that inlined code reads of a call. It has no threads and no indices.
WEFT_INLINE frame bare_frame(const schedule& plan, const std::int64_t* values, strided* buffers, address scratch,
                             bool stale) {
    return {.plan = &plan, .values = values, .buffers = buffers, .scratch = scratch, .stray = {}, .stale = stale};
}

/// Runs the code of `Model` on a call's extents, with the buffers of `each` in the place of its own.
template <const schedule& Plan, int Model>
WEFT_ONE_COPY void run_shared(const std::int64_t* values, const strided* memory, address scratch, bool stale,
                              const step& each) {
    constexpr step model = Plan.steps.data[Model];
    strided buffers[unsigned{last_buffer_of(Plan, model) + 1}];
    WEFT_UNROLLED_16 for (int s = 0; s < model.access_count; ++s) {
        const access& it = Plan.accesses.data[model.first_access + s];
        if (it.kind == access_kind::memory)
            buffers[it.source] = memory[Plan.accesses.data[each.first_access + s].source];
    }
    if constexpr (model.working_memory != none) buffers[model.working_memory] = memory[each.working_memory];
    inlined_code<Plan, Model>::run(bare_frame(Plan, values, buffers, scratch, stale));
}

template <const schedule& Plan, int Model>
WEFT_INLINE void run_inlined_step(const frame& call, bool stale, [[maybe_unused]] const step& each) {
    if constexpr (is_shared(Plan, Model)) run_shared<Plan, Model>(call.values, call.buffers, call.scratch, stale, each);
    else inlined_code<Plan, Model>::run(bare_frame(Plan, call.values, call.buffers, call.scratch, stale));
}

/// The entry of an inlined step in the executor's table. `Driver` is null if it fits every call.
template <const schedule& Plan, int Model, driver Driver>
void inlined_entry(const context& run, const step& each) {
    if constexpr (!Plan.steps.data[Model].inlined)
        if (run.part.axes != 0 || !inlined_code<Plan, Model>::fits(run.call)) return Driver(run, each);
    run_inlined_step<Plan, Model>(run.call, run.stale, each);
}

/// Which calls of a plan need the executor.
enum class executor_use : unsigned char {
    never,
    if_large,           ///< those in which some step is too large to be inlined
    if_large_or_stale,  ///< and those that have to do the hoisted work
    always,
};

constexpr executor_use executor_use_of(const schedule& plan) {
    if (plan.steps.size > target_of(plan).loop.inlined_plan_steps || gate_of(plan) != none ||
        has_statement(plan, statement_kind::loop))
        return executor_use::always;
    bool hoists = false;
    bool reduces = false;
    bool may_be_large = false;
    for (const step& each : plan.steps) {
        if (!does_work(each)) continue;
        reduces = reduces || is_reduction(each);
        if (is_hoisted(plan, each)) hoists = true;
        else if (!may_run_inlined(plan, each)) return executor_use::always;
        else may_be_large = may_be_large || !each.inlined;
    }
    if (!hoists) return may_be_large ? executor_use::if_large : executor_use::never;
    // A stale call would cut a reduction into tiles, and so differ in its last bits from the next call.
    return reduces && has_statement(plan, statement_kind::tile_loop) ? executor_use::always
                                                                     : executor_use::if_large_or_stale;
}

/// All steps of a plan but the hoisted ones, as one function.
template <const schedule& Plan>
class inlined_plan {
public:
    WEFT_INLINE static bool fits(const frame& call) {
        if constexpr (has_statement(Plan, statement_kind::tile_loop))
            if (!are_whole(call, indices<Plan.buffers.size>{})) return false;
        return all_fit(call, indices<Plan.steps.size>{});
    }
    WEFT_INLINE static void run(const frame& call, auto observer) {
        run_all(call, observer, indices<Plan.steps.size>{});
    }

private:
    template <int Step>
    static constexpr bool is_due = does_work(Plan.steps.data[Step]) && !is_hoisted(Plan, Plan.steps.data[Step]);

    template <int... Steps>
    WEFT_INLINE static bool all_fit([[maybe_unused]] const frame& call, std::integer_sequence<int, Steps...>) {
        return (step_fits<Steps>(call) && ...);
    }

    template <int... Steps>
    WEFT_INLINE static void run_all([[maybe_unused]] const frame& call, [[maybe_unused]] auto observer,
                                    std::integer_sequence<int, Steps...>) {
        (run_step<Steps>(call, observer), ...);
    }

    template <int Step>
    WEFT_INLINE static bool step_fits([[maybe_unused]] const frame& call) {
        if constexpr (is_due<Step> && !Plan.steps.data[Step].inlined) return inlined_code<Plan, Step>::fits(call);
        else return true;
    }

    /// The steps of a tile loop can run one after the other if its folded buffers are so small that they stay whole.
    template <int... Buffers>
    WEFT_INLINE static bool are_whole([[maybe_unused]] const frame& call, std::integer_sequence<int, Buffers...>) {
        return (is_whole<Buffers>(call, indices<max_rank>{}) && ...);
    }

    template <int Buffer, int... Axes>
    WEFT_INLINE static bool is_whole([[maybe_unused]] const frame& call, std::integer_sequence<int, Axes...>) {
        constexpr buffer memory = Plan.buffers.data[Buffer];
        if constexpr (is_folded(memory)) {
            constexpr shape size = Plan.shapes.data[memory.shape];
            constexpr std::int64_t room = tile_bytes_of(Plan, Plan.statements.data[memory.level].tiles, 1);
            return (known_value<(Axes < size.rank ? size.extent[Axes] : 1)>(call) * ... * size_of(memory.type)) <= room;
        } else {
            return true;
        }
    }

    template <int Step>
    WEFT_INLINE static void run_step([[maybe_unused]] const frame& call, [[maybe_unused]] auto observer) {
        if constexpr (is_due<Step>) {
            observer.start(Step);
            run_inlined_step<Plan, model_of(Plan, Step)>(call, call.stale, Plan.steps.data[Step]);
            observer.finish(Step);
        }
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
