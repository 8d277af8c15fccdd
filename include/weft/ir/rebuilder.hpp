#pragma once

#include <utility>
#include <weft/ir/builder.hpp>

namespace weft::detail {

/// What every pass that replaces, drops or reorders nodes is built on. After `start_rebuilding` the graph is empty, and
/// the pass fills it from `old`: with `keep`, or with any node of its own, which it records in `made`.
class rebuilder : public builder {
public:
    vector<node> old;
    vector<int> made;  ///< for each old node, the new one that has its value, or `none`

    using builder::builder;

    constexpr void start_rebuilding() {
        old = std::move(g.nodes);
        made = vector<int>(old.size, none);
        expect(old.size + old.size / 8);
    }

    /// Old node `id`, with the new nodes as its operands.
    constexpr node translated(int id) {
        node n = old.data[id];
        renumber_operands(g, n, made.data);
        return n;
    }

    /// Appends old node `id`, and merges it with nothing.
    constexpr int keep(int id) {
        node n = old.data[id];
        renumber_operands(g, n, made.data);
        return made.data[id] = g.nodes.push(n);
    }

    /// The index after the last result of an old call.
    constexpr int end_of_old_results(int call_id) const {
        int id = call_id + 1;
        while (id < old.size && old.data[id].kind == family::result) ++id;
        return id;
    }

    constexpr void finish_rebuilding() {
        g.roots.own();
        for (int& root : g.roots) root = made[root];
    }
};

/// Lets `change()` work on a region as if that were the graph. Its ports stay the first nodes.
constexpr void change_region(graph& g, int index, const auto& change) {
    region body = g.regions[index];
    vector<node> nodes;
    vector<int> roots;
    vector<port> ports;
    for (int id = 0; id < body.size; ++id) nodes.push(g.enclosed[body.first + id]);
    for (int i = 0; i < body.outputs; ++i) roots.push(g.lists[body.first_output + i]);
    for (int k = 0; k < body.inputs; ++k)
        ports.push(
            {.kind = port_kind::in, .type = nodes[k].type, .order = any_stride, .declared = g.shapes[nodes[k].shape]});
    const auto change_places = [&] {
        std::swap(g.nodes, nodes);
        std::swap(g.roots, roots);
        std::swap(g.ports, ports);
    };
    change_places();
    change();
    change_places();
    if (g.faults.size > 0) return;
    body.first = g.enclosed.size;
    body.size = nodes.size;
    body.first_output = g.lists.size;
    for (const node& each : nodes) g.enclosed.push(each);
    for (const int root : roots) g.lists.push(root);
    g.regions.own();
    g.regions[index] = body;
}

/// Leaves a graph with the nodes in `order`, which holds the roots, and each operand before its readers.
constexpr void renumber(graph& g, const vector<int>& order) {
    int unmoved = 0;
    while (unmoved < order.size && order.data[unmoved] == unmoved) ++unmoved;
    if (unmoved == g.nodes.size) return;
    rebuilder nodes(g);
    nodes.start_rebuilding();
    for (int i = 0; i < order.size; ++i) nodes.keep(order.data[i]);
    nodes.finish_rebuilding();
}

}  // namespace weft::detail
