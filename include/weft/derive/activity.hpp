#pragma once

#include <weft/ir/graph.hpp>
#include <weft/ir/region.hpp>

// Activity analysis: which nodes have a derivative by the sources.

namespace weft::detail {

/// Whether `n` has the value of its first operand, and a declared derivative by the others.
constexpr bool is_override(const node& n) { return n.code == opcode::mark && n.role == node_role::overridden; }

/// Whether `n` changes smoothly with an operand that is active. `active` starts at node `first`, and no earlier
/// node is.
constexpr bool is_active(const graph& g, const node& n, const bool* active, int first = 0) {
    if (n.kind != family::call && (!has_fractions(n.type) || (n.kind == family::map && n.op->is_flat))) return false;
    const bool is_mark = n.code == opcode::mark;
    if (is_mark && n.role == node_role::stopped) return false;
    for (int k = is_mark && n.role == node_role::overridden ? 1 : 0; k < n.arity; ++k)
        if (const int from = k < inline_operands ? n.operand[k] : operand_of(g, n, k);
            from >= first && active[from - first])
            return true;
    return false;
}

/// Whether each element of node `id` depends on no other element of node `source` than that at its own index.
constexpr bool is_pointwise_in(const graph& g, int id, int source) {
    if (g.nodes.data[id].shape != g.nodes.data[source].shape) return false;
    if (id <= source || g.nodes.data[source].kind == family::constant) return true;
    enum : unsigned char { reads = 1, mixes = 2 };
    vector<int> found(id - source + 1, 0);
    found.data[0] = reads;
    for (int each = source + 1; each <= id; ++each) {
        const node& n = g.nodes.data[each];
        int& own = found.data[each - source];
        for (int k = 0; k < n.arity; ++k)
            if (const int from = k < inline_operands ? n.operand[k] : operand_of(g, n, k); from >= source)
                own |= found.data[from - source];
        if (own != 0 && n.kind != family::map) own |= mixes;
    }
    return (found.data[id - source] & mixes) == 0;
}

/// Which nodes of a body depend on the operands that are `active`, in any iteration.
constexpr vector<bool> active_in_body(const graph& g, const node& scan, const vector<bool>& active, int first) {
    const region& body = body_of(g, scan);
    const node* const nodes = nodes_of(g, body);
    vector<bool> inside(body.size, false);
    for (int k = 0; k < body.inputs; ++k)
        inside[k] = operand_of(g, scan, k) >= first && active[operand_of(g, scan, k) - first];
    for (bool grows = true; grows;) {
        for (int id = body.inputs; id < body.size; ++id) inside.data[id] = is_active(g, nodes[id], inside.data);
        grows = false;
        for (int k = 0; k < body.carries; ++k)
            if (!inside[k] && inside[output_of(g, body, k)]) inside[k] = grows = true;
    }
    return inside;
}

}  // namespace weft::detail
