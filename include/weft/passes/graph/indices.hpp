#pragma once

#include <weft/ir/rebuilder.hpp>
#include <weft/schedule/cost.hpp>
#include <weft/target/tuning.hpp>

// The tracer widens all indices to `int64_t`, and a gather or a scatter is a kernel of its own. This pass
// lets kernels read narrow indices as they are. And it moves a gather or an adding scatter of single elements into the
// loop that computes around it.

namespace weft::detail {

class index_simplifier : public rebuilder {
public:
    constexpr index_simplifier(schedule& plan, const tuning& how) : rebuilder(plan), how_(how) {}

    constexpr void run() {
        start_rebuilding();
        for (int id = 0; id < old.size; ++id) {
            node n = translated(id);
            where = n.where;
            if (is_indexed(n)) {
                change_operands(g, n, [&](int k, int from) { return k < first_index(n) ? from : narrowest(from); });
                if (n.kind == family::gather ? suits_loop(n) : may_add_in_loop(n)) n.role = node_role::in_loop;
            }
            made.data[id] = g.nodes.push(n);
        }
        finish_rebuilding();
    }

private:
    constexpr int narrowest(int indices) {
        const node widened = g.nodes[beneath(g, indices)];
        if (widened.kind != family::map || widened.code != opcode::cast ||
            !is_index_type(g.nodes[widened.operand[0]].type))
            return indices;
        return seen_through(widened.operand[0], view_in_node(g, indices));
    }

    /// The driver copies a row that shares its index faster than a loop would load its lanes.
    constexpr bool suits_loop(const node& n) const {
        const int indices = n.operand[first_index(n)];
        const shape& domain = g.shapes[g.nodes[indices].shape];
        if (n.arity != first_index(n) + 1 || domain.rank == 0 || !may_hold(domain, how_.machine.fusion.long_axis) ||
            (n.kind == family::gather && is_generated(g.nodes[beneath(g, n.operand[0])].kind)) ||
            is_generated(g.nodes[indices].kind) || (n.view != entire && g.views[n.view].flat))
            return false;
        const int view = view_in_node(g, indices);
        return view == entire || g.views[view].axis[by_columns_ ? 0 : domain.rank - 1] != none;
    }

    /// Several updates of one variable rely on their order.
    constexpr bool may_add_in_loop(const node& scatter) const {
        int updates = 0;
        for (const int root : g.roots) updates += old[root].operand[0] == scatter.operand[0] ? 1 : 0;
        return how_.scatters_in_loops() && adds_without_memory(scatter) &&
               (scatter.operand[0] >= g.ports.size || updates < 2) && suits_loop(scatter);
    }

    const tuning& how_;
    const bool by_columns_ = prefers_columns(g);
};

/// What `must` demands may count on the memory of a gather.
constexpr void simplify_indices(schedule& plan, const tuning& how) {
    if (!how.has(gain::inner_gathers) || plan.demand_lines.size > 0) return;
    for (const node& n : plan.nodes)
        if (n.kind == family::gather || n.kind == family::scatter) return index_simplifier(plan, how).run();
}

}  // namespace weft::detail
