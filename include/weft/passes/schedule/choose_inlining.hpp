#pragma once

#include <weft/passes/memory/cached_buffers.hpp>
#include <weft/schedule/inlining.hpp>
#include <weft/schedule/product_blocks.hpp>
#include <weft/schedule/tree.hpp>
#include <weft/target/tuning.hpp>

// Chooses, for each loop and product, between its driver and inlined code. A driver takes longer to find its way than
// a small kernel takes to run. Inlined code has all that the plan knows as constants, and costs compile time.

namespace weft::detail {

class inlining_chooser {
public:
    constexpr inlining_chooser(schedule& plan, const tuning& how) : plan_(plan), how_(how) {}

    constexpr void run() {
        plan_.steps.own();
        plan_.phases.own();
        int kernels = 0;
        for (const step& each : plan_.steps) kernels += is_kernel(plan_, each) && !is_hoisted(plan_, each) ? 1 : 0;
        const bool is_short = kernels <= how_.machine.loop.inlined_run_time_kernels;
        for (step& each : plan_.steps) {
            if (each.kind == step_kind::product && is_small_batch(plan_, each) &&
                models_.size < how_.machine.loop.inlined_steps) {
                each.is_small_batch = true;
                models_.push(each);
            }
            if (each.phase_count == 0 || each.iterates || each.has_item_loops || each.has_border || each.gathers ||
                plan_.shapes.data[each.shape].rank > 2 || is_hoisted(plan_, each))
                continue;
            if (has_static_extents(each)) inline_always(each);
            else if (is_short && can_inline(each)) inline_if_small(each);
        }
    }

private:
    constexpr bool has_static_extents(const step& each) const {
        const shape& domain = plan_.shapes.data[each.shape];
        for (int a = 0; a < domain.rank; ++a)
            if (!is_constant(domain.extent[a])) return false;
        return each.kind != step_kind::product || is_constant(each.depth);
    }

    constexpr bool is_small(const step& each) const {
        const shape& domain = plan_.shapes.data[each.shape];
        std::int64_t columns = 1;
        std::int64_t rows = 1;
        std::int64_t results = 1;
        for (int a = 0; a < domain.rank; ++a) {
            if (domain.extent[a] > how_.machine.loop.inlined_elements) return false;
            (a == each.inner ? columns : rows) = domain.extent[a];
            if (!is_reduced(each, a)) results *= domain.extent[a];
        }
        return inlining_limits_of(plan_, each).admit(columns, rows, results);
    }

    /// An iota has no memory to point to.
    constexpr bool can_inline(const step& each) const {
        if (each.access_count > how_.machine.loop.inlined_accesses) return false;
        for (int s = 0; s < each.access_count; ++s)
            if (plan_.accesses.data[each.first_access + s].kind == access_kind::iota) return false;
        return each.kind != step_kind::product || can_inline_product(plan_, each);
    }

    constexpr void inline_if_small(const step& each) {
        for (int p = 0; p < each.phase_count; ++p) plan_.phases.data[each.first_phase + p].inlined_if_small = true;
    }

    constexpr void inline_always(step& each) {
        if (!is_small(each)) return;
        const bool packs = would_cache_panels(each);
        step trial = each;
        if (packs) trial.working_memory = plan_.buffers.size;
        if (!can_inline(trial) || !finds_code(trial)) return;
        each.inlined = true;
        if (packs) cache_panels(plan_, each, right_operand(each));
    }

    /// Whether a step can share the code of an earlier one, or else may have its own.
    constexpr bool finds_code(const step& each) {
        for (const step& model : models_)
            if (can_share_code(plan_, model, each)) return true;
        if (models_.size >= how_.machine.loop.inlined_steps) return false;
        models_.push(each);
        return true;
    }

    constexpr const access& right_operand(const step& product) const {
        return plan_.accesses.data[product.first_access + gemm_form_of(plan_, product).b];
    }

    /// An inlined product may want its weights packed where the driver would read them in place.
    constexpr bool would_cache_panels(const step& each) const {
        return each.kind == step_kind::product && how_.has(gain::kept_weights) && wants_cached_panels(plan_, each) &&
               is_invariant(plan_, right_operand(each));
    }

    schedule& plan_;
    const tuning& how_;
    vector<step> models_;  ///< the steps that have code of their own
};

/// Runs before tiling, since an inlined step joins no tile loop. Only a driver can work around a transfer under way.
constexpr void choose_inlining(schedule& plan, const tuning& how) {
    if (how.has(gain::inlining) && !has_asynchronous_calls(plan)) inlining_chooser(plan, how).run();
}

}  // namespace weft::detail
