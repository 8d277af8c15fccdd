#pragma once

#include <utility>
#include <weft/ir/graph.hpp>

namespace weft::detail {

/// Leaves a graph with the nodes in `order`, which holds the roots, and each operand before its readers.
constexpr void renumber(graph& g, const vector<int>& order) {
    const vector<node> old = std::move(g.nodes);
    vector<int> made(old.size, none);
    g.nodes.reserve(old.size);
    for (const int id : order) {
        node& n = g.nodes.data[made.data[id] = g.nodes.size++] = old.data[id];
        for (int k = 0; k < n.arity; ++k) n.operand[k] = made.data[n.operand[k]];
    }
    g.roots.own();
    for (int& root : g.roots) root = made[root];
}

/// Sorts the nodes by their keys, which must leave the ports first, operands before readers, and results behind their
/// call.
constexpr void reorder(graph& g, const vector<std::int64_t>& keys) {
    const vector<int> order = sorted_order(keys);
    renumber(g, order);
}

}  // namespace weft::detail
