#pragma once

#include <weft/ir/geometry.hpp>
#include <weft/passes/graph/invariant_work.hpp>
#include <weft/schedule/schedule.hpp>
#include <weft/schedule/workspace.hpp>

// Gives the results of hoisted work, and the packed operands of products by weights, buffers that outlive a run.

namespace weft::detail {

/// Whether an access reads the same values until a weight changes. A view that moves with a dim does not.
constexpr bool is_invariant(const schedule& plan, const access& it) {
    if (it.kind != access_kind::memory || !is_static_view(plan, it.view)) return false;
    return it.source < plan.ports.size ? plan.ports[it.source].invariant : is_cached(plan.buffers[it.source]);
}

/// Gives a product room for its packed operand.
constexpr void cache_panels(schedule& plan, step& each, const access& packed) {
    const term columns = cached_panel_columns(plan, each);
    const int size = geometry(plan).add_shape({.rank = 2, .extent = {each.depth, columns}});
    each.working_memory = plan.buffers.push({.type = packed.type,
                                             .shape = size,
                                             .value = packed.node,
                                             .kind = buffer_kind::working_memory,
                                             .owner = statement_of(plan, each).first_step,
                                             .level = across_calls});
}

/// Whether the right operand of a product is the same in every run and for the whole batch, and is worth packing.
constexpr bool has_invariant_panels(const schedule& plan, const step& each) {
    if (!is_matrix_product(each) || is_hoisted(plan, each) || !each.has(gain::tiles) || !each.has(gain::kept_weights))
        return false;
    const shape& result = plan.shapes[each.shape];
    const access& right = plan.accesses[each.first_access + 1];
    const bool has_few_rows = gemm_form_of(plan, each).has_few_rows(target_of(plan).gemm);
    if (!has_fractions(right.type) || each.inner != result.rank - 1 || has_few_rows ||
        !repeats_along(plan, right.view, result.rank - 2))
        return false;
    return is_constant(each.depth) && each.depth > 0 && is_constant(result.extent[each.inner]) &&
           result.extent[each.inner] > 0 && is_invariant(plan, right);
}

/// Finds the buffers in which the hoisted steps leave their results for the others.
constexpr void cache_invariant_work(schedule& plan) {
    if (!may_hoist(plan)) return;
    plan.buffers.own();
    vector<bool> filled(plan.buffers.size, false);
    for (const step& each : plan.steps) {
        const bool hoisted = is_hoisted(plan, each);
        for (int s = 0; s < each.access_count; ++s) {
            const access& it = plan.accesses.data[each.first_access + s];
            if (it.kind != access_kind::memory || it.source < plan.ports.size) continue;
            if (hoisted) filled.data[it.source] = true;
            else if (filled.data[it.source]) plan.buffers.data[it.source].level = across_calls;
        }
    }
}

/// Gives products by weights room to cache their panels.
constexpr void cache_packed_panels(schedule& plan) {
    if (!may_hoist(plan)) return;
    plan.steps.own();
    for (step& each : plan.steps)
        if (has_invariant_panels(plan, each)) cache_panels(plan, each, plan.accesses[each.first_access + 1]);
}

}  // namespace weft::detail
