#pragma once

#include <weft/ir/graph.hpp>

namespace weft::detail {

/// The operand that a result has to replace, or `none`.
constexpr int replaced_operand(const graph& g, const node& result) {
    if (result.kind != family::result || (result.flags.demands & in_place_mode) == 0) return none;
    const node& call = g.nodes.data[result.operand[0]];
    for (int k = 0; k < call.arity; ++k)
        if (reads_in_step(g, result.operand[0], k)) return operand_of(g, call, k);
    return none;
}

/// If a variable's next value starts with partial writes to its old one, they are made in the variable.
constexpr void adopt_partial_writes(graph& g) {
    for (int i = 0; i < g.roots.size; ++i) {
        const node& root = g.nodes.data[g.roots.data[i]];
        const int variable = root.operand[0];
        if (root.kind != family::insert_slice || root.view != entire || variable >= g.ports.size ||
            g.ports.data[variable].kind != port_kind::var)
            continue;
        int last_write = none;
        int id = root.operand[1];
        for (int earlier = id; earlier != none;) {
            const node& n = g.nodes.data[id = earlier];
            earlier = is_mutation(n.kind) ? n.operand[0] : replaced_operand(g, n);
            if (earlier != none) last_write = !is_mutation(n.kind) ? none : last_write == none ? id : last_write;
        }
        if (id != variable || last_write == none) continue;
        g.nodes.own();
        g.roots.own();
        if (last_write == g.nodes[g.roots[i]].operand[1]) g.roots[i] = last_write;
        else g.nodes[g.roots[i]].operand[0] = last_write;
    }
}

}  // namespace weft::detail
