#pragma once

#include <type_traits>
#include <utility>
#include <weft/backend/cpu/gemm/inlined.hpp>
#include <weft/backend/cpu/loop/brief_loop.hpp>

// Runs a small graph with no driver, if the call's extents suit that. Threads have a say only where the drivers give
// the same bits.

namespace weft::detail::simd::inline WEFT_ISA {

constexpr bool can_run_directly(const schedule& plan, const step& each) {
    if (each.kind > step_kind::product || !each.has(gain::inlining) || count_copies(plan, each) == none) return false;
    if (each.kind == step_kind::loop) return true;
    return can_inline_product(plan, each) && !gemm_form_of(plan, each).is_static();
}

/// Which calls of a plan go without drivers. A fresh call is one whose kept buffers need no filling.
enum class directness : unsigned char { never, if_small, if_small_and_fresh, always };

constexpr directness directness_of(const schedule& plan) {
    if (plan.steps.size > 32 || gate_of(plan) != none) return directness::never;
    int unfixed = 0;
    bool keeps = false, reduces = false;
    for (const step& each : plan.steps) {
        keeps = keeps || is_hoisted(plan, each) || (each.working_memory != none && !each.inlined);
        if (is_hoisted(plan, each) || each.inlined || (!does_work(each) && each.kind != step_kind::scan)) continue;
        if (!can_run_directly(plan, each) || ++unfixed > 6) return directness::never;
        reduces = reduces || is_reduction(each);
    }
    for (const buffer& each : plan.buffers)
        if (is_folded(each) || is_alias(each)) return directness::never;
    // The drivers, which a stale call goes through, may add the terms of a reduction in another order.
    if (keeps) return reduces ? directness::never : directness::if_small_and_fresh;
    return unfixed > 0 ? directness::if_small : directness::always;
}

/// Whether all steps have a brief form, which on the smallest extents saves the calls of their kernels too.
constexpr bool has_brief_form(const schedule& plan) {
    if (directness_of(plan) != directness::if_small) return false;
    int count = 0;
    for (const step& each : plan.steps) {
        if (!does_work(each)) continue;
        if (each.inlined || ++count > 3) return false;
        if (each.kind != step_kind::loop || !can_loop_briefly(plan, each)) return false;
    }
    return true;
}

template <const schedule& Plan, class Steps = std::make_integer_sequence<int, Plan.steps.size>>
class direct;

template <const schedule& Plan, int... Steps>
class direct<Plan, std::integer_sequence<int, Steps...>> {
public:
    WEFT_INLINE static bool fits([[maybe_unused]] const frame& call) { return (step_fits<Steps>(call) && ...); }
    WEFT_INLINE static void run([[maybe_unused]] const frame& call) { (run_step<Steps>(call), ...); }

    /// Of a call whose rows are all narrow.
    static constexpr brevity briefest =
        ((!does_work(Plan.steps[Steps]) || can_go_by_elements(Plan, Plan.steps[Steps])) && ...) ? brevity::by_elements
                                                                                                : brevity::by_packs;

    WEFT_INLINE static brevity brevity_of(const frame& call) {
        if (!(step_is_brief<Steps>(call) && ...)) return brevity::at_length;
        return (step_is_narrow<Steps>(call) && ...) ? briefest : brevity::by_packs;
    }

    template <brevity How>
    WEFT_INLINE static void run_briefly(const frame& call) {
        (run_step_briefly<Steps, How>(call), ...);
    }

private:
    template <int S>
    static constexpr bool is_needed = does_work(Plan.steps[S]) && !is_hoisted(Plan, Plan.steps[S]);

    template <int S, bool IsLoop = Plan.steps[S].kind == step_kind::loop>
    using code = std::conditional_t<Plan.steps[S].inlined,
                                    std::conditional_t<IsLoop, fixed_loop<Plan, S>, inlined_product<Plan, S>>,
                                    std::conditional_t<IsLoop, direct_loop<Plan, S>, inlined_product<Plan, S>>>;

    template <int S>
    WEFT_INLINE static bool step_fits([[maybe_unused]] const frame& call) {
        if constexpr (is_needed<S> && !Plan.steps[S].inlined) return code<S>::fits(call);
        else return true;
    }

    template <int S>
    WEFT_INLINE static void run_step([[maybe_unused]] const frame& call) {
        if constexpr (is_needed<S> && Plan.steps[S].kind == step_kind::product) code<S>::run(call);
        else if constexpr (is_needed<S>) code<S>::run(call, call.stale);
    }

    template <int S>
    using brief = brief_loop<Plan, S>;

    template <int S>
    WEFT_INLINE static bool step_is_brief([[maybe_unused]] const frame& call) {
        if constexpr (is_needed<S>) return brief<S>::fits(call);
        else return true;
    }

    template <int S>
    WEFT_INLINE static bool step_is_narrow([[maybe_unused]] const frame& call) {
        if constexpr (is_needed<S> && briefest == brevity::by_elements) return brief<S>::is_narrow(call);
        else return true;
    }

    template <int S, brevity How>
    WEFT_INLINE static void run_step_briefly([[maybe_unused]] const frame& call) {
        if constexpr (is_needed<S>) brief<S>::template run<How>(call);
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
