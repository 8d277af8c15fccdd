#pragma once

#include <weft/schedule/schedule.hpp>

// `t(inner, inner) = e` needs a copy of `t` if the old one has to stay. Only its rim lasts, so only that is copied.

namespace weft::detail {

/// Whether a view is all of its source but a thin rim.
constexpr bool leaves_a_boundary(const graph& g, int view) {
    if (view == entire) return false;
    const view_map& map = g.views.data[view];
    const shape &inside = g.shapes.data[map.shape], &whole = g.shapes.data[map.source];
    bool thin = !map.flat && inside.rank == whole.rank && whole.rank > 1;
    for (int a = 0; a < whole.rank && thin; ++a) {
        const linear_term part = as_linear(g.formulas.data, inside.extent[a]);
        const linear_term all = as_linear(g.formulas.data, whole.extent[a]);
        thin = map.axis[a] == a && map.step[a] == 1 && part.scale == all.scale &&
               (all.scale == 0 ? all.offset - part.offset <= all.offset / 8 : part.base == all.base);
    }
    return thin;
}

/// Whether the splice `n` has a copy for its base, of which it leaves a rim. `uses` are those of the base.
constexpr bool keeps_a_boundary(const graph& g, const node& n, int uses) {
    const node& base = g.nodes.data[n.operand[0]];
    return base.role == node_role::still_needed && base.flags.demands == 0 && uses == 1 && leaves_a_boundary(g, n.view);
}

}  // namespace weft::detail
