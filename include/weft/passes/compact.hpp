#pragma once

#include <utility>
#include <weft/ir/graph.hpp>

namespace weft::detail {

/// Drops the nodes that nothing needs, and changes nothing else.
constexpr void compact(graph& g) {
    vector<int> uses = count_uses(g);
    int first_dead = g.ports.size;
    while (first_dead < g.nodes.size && uses.data[first_dead] > 0) ++first_dead;
    if (first_dead == g.nodes.size) return;
    const vector<node> old = std::move(g.nodes);
    vector<int>& made = uses;
    g.nodes.reserve(old.size);
    for (int id = 0; id < old.size; ++id) {
        if (uses.data[id] == 0 && id >= g.ports.size) continue;
        node& n = g.nodes.data[made.data[id] = g.nodes.size++] = old.data[id];
        for (int k = 0; k < n.arity; ++k) n.operand[k] = made.data[n.operand[k]];
    }
    g.roots.own();
    for (int& root : g.roots) root = made[root];
}

}  // namespace weft::detail
