#pragma once

#include <weft/schedule/schedule.hpp>

// A `float` loses digits when many terms are added to it one by one. So a scatter that may do that gets memory for
// sums in `double`.

namespace weft::detail {

/// Whether more than a few terms of a scatter can meet in one element, at some extents.
constexpr bool can_add_many_terms(const schedule& plan, const step& each) {
    const shape& domain = plan.shapes[each.shape];
    std::int64_t terms = 1;
    for (int a = 0; a < domain.rank && terms <= few_scattered_terms; ++a) {
        if (is_apart(plan, each, a)) continue;
        if (!is_constant(domain.extent[a])) return true;
        terms *= lesser(domain.extent[a], few_scattered_terms + 1);
    }
    return terms > few_scattered_terms;
}

constexpr void add_scatter_sums(schedule& plan) {
    for (int index = 0; index < plan.steps.size; ++index) {
        const step& each = plan.steps.data[index];
        if (each.kind != step_kind::scatter) continue;
        const access& table = plan.accesses[each.first_access];
        if (table.type != element_type::f32 || table.mode != add_to_mode || !can_add_many_terms(plan, each)) continue;
        const int sums = plan.buffers.push({.type = element_type::f64,
                                            .shape = plan.views[each.table_view].source,

                                            .first_step = index,
                                            .last_step = index,
                                            .value = table.node,
                                            .kind = buffer_kind::working_memory,
                                            .owner = index});
        plan.steps.own();
        plan.steps.data[index].working_memory = sums;
    }
}

}  // namespace weft::detail
