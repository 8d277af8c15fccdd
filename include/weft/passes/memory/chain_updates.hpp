#pragma once

#include <weft/ir/overlap.hpp>

// Each update of a slice yields the variable with that slice alone replaced, so reading two of them would cost a copy
// of the whole. Where no reader could tell, they become one chain of writes to the variable instead.

namespace weft::detail {

/// Whether the updates `chain` are read, and each only where no earlier one writes.
constexpr bool is_read_apart(const graph& g, const vector<int>& uses, const vector<int>& chain) {
    bool any = false;
    for (int id = chain[0] + 1; id < g.nodes.size; ++id) {
        const node& n = g.nodes.data[id];
        for (int k = 0; k < n.arity && uses.data[id] > 0; ++k) {
            const node& read = g.nodes.data[operand_of(g, n, k)];
            if (read.kind != family::insert_slice || read.operand[0] != g.nodes.data[chain[0]].operand[0]) continue;
            if (n.kind != family::view) return false;
            any = true;
            for (int i = 0; i < chain.size && chain.data[i] < operand_of(g, n, k); ++i)
                if (!provably_disjoint(g, g.nodes.data[chain.data[i]].view, n.view)) return false;
        }
    }
    return any;
}

constexpr void chain_updates(graph& g) {
    vector<int> updates(g.ports.size, 0);
    bool several = false;
    for (const int root : g.roots)
        if (const int base = g.nodes.data[root].operand[0]; base < g.ports.size)
            several = ++updates.data[base] > 1 || several;
    if (!several) return;
    const vector<int> uses = count_uses(g);
    for (int variable = 0; variable < g.ports.size; ++variable) {
        if (updates.data[variable] < 2) continue;
        vector<int> chain;
        vector<int> others;
        for (const int root : g.roots) {
            const node& n = g.nodes.data[root];
            const bool follows = n.operand[0] == variable && n.kind == family::insert_slice &&
                                 n.role != node_role::early_update && (chain.size == 0 || chain[chain.size - 1] < root);
            (follows ? chain : others).push(root);
        }
        if (chain.size < updates.data[variable] || !is_read_apart(g, uses, chain)) continue;
        g.nodes.own();
        for (int i = 1; i < chain.size; ++i) g.nodes.data[chain.data[i]].operand[0] = chain.data[i - 1];
        others.push(chain[chain.size - 1]);
        g.roots = others;
    }
}

}  // namespace weft::detail
