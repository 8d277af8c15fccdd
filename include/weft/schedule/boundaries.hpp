#pragma once

#include <weft/schedule/schedule.hpp>

// `t(inner, inner) = e` needs a copy of `t` if the old one has to stay. Only its boundary lasts, so only that is
// copied.

namespace weft::detail {

/// Whether a view is all of its source but a thin boundary.
constexpr bool is_nearly_all(const schedule& plan, int view) {
    if (view == entire) return false;
    const view_map& map = plan.views.data[view];
    const shape &inside = plan.shapes.data[map.shape], &whole = plan.shapes.data[map.source];
    bool thin = !map.flat && map.border == none && inside.rank == whole.rank;
    for (int a = 0; a < whole.rank && thin; ++a) {
        const linear_term part = as_linear(plan.formulas.data, inside.extent[a]);
        const linear_term all = as_linear(plan.formulas.data, whole.extent[a]);
        thin = map.axis[a] == a && map.step[a] == 1 && part.scale == all.scale &&
               (all.scale == 0 ? all.offset - part.offset <= all.offset / target_of(plan).fusion.thin_boundary_ratio
                               : part.base == all.base);
    }
    return thin;
}

/// The ends of a vector are not worth a kernel of their own.
constexpr bool leaves_a_boundary(const schedule& plan, int view) {
    return is_nearly_all(plan, view) && plan.shapes.data[plan.views.data[view].shape].rank > 1;
}

/// Whether the write `n` has a copy for its base, of which it leaves a boundary. `uses` are those of the base.
constexpr bool keeps_a_boundary(const schedule& plan, const node& n, int uses) {
    const node& base = plan.nodes.data[n.operand[0]];
    return base.role == node_role::still_needed && base.flags.demands == 0 && uses == 1 &&
           leaves_a_boundary(plan, n.view);
}

}  // namespace weft::detail
