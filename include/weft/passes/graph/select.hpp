#pragma once

#include <weft/ops/region_call.hpp>
#include <weft/passes/graph/clusters.hpp>

// Asks a back end which nodes it takes, and sorts those into regions.

namespace weft::detail {

/// A back end's answers, as plain functions.
struct backend_rules {
    const operation* op;
    bool (*takes)(ir::node);
    bool (*joins)(ir::edge);
    bool (*accepts)(ir::graph);
    bool takes_calls;
};

template <class Backend, class Kind>
concept asks_about = requires(Kind kind) { Backend{}.takes(kind); };

template <class Backend, class... Kinds>
constexpr bool asks_about_any(kind_list<Kinds...>) {
    return (asks_about<Backend, Kinds> || ...);
}

template <class Backend>
concept takes_calls = requires { requires Backend::takes_calls; };

template <class Backend>
constexpr backend_rules rules_of() {
    constexpr bool joins = requires(ir::edge use) { Backend{}.joins(use); };
    constexpr bool reviews = requires(ir::graph region) { Backend{}.accepts(region); };
    static_assert(asks_about_any<Backend>(families), "weft: a back end's takes takes a node");
    static_assert(joins == declares_joins<Backend>, "weft: a back end's joins takes an ir::edge");
    static_assert(reviews == declares_review<Backend>, "weft: a back end's accepts takes an ir::graph");
    return {.op = operation_of<ops::region_call<Backend>>,
            .takes =
                [](ir::node n) {
                    return with_kind<bool>(n, [](auto kind) -> bool {
                        if constexpr (asks_about<Backend, decltype(kind)>) return Backend{}.takes(kind);
                        else return false;
                    });
                },
            .joins = [](ir::edge use) -> bool {
                if constexpr (joins) return Backend{}.joins(use);
                else return true;
            },
            .accepts = [](ir::graph region) -> bool {
                if constexpr (reviews) return Backend{}.accepts(region);
                else return true;
            },
            .takes_calls = takes_calls<Backend>};
}

/// Marks the sums that add to what a port holds and go back there. Left outside, they become a region's `add_to`.
constexpr vector<bool> find_accumulations(const graph& g) {
    const auto is_sum = [](const node& n) {
        return n.kind == family::map && (n.code == opcode::add || n.code == opcode::subtract);
    };
    vector<int> accumulator(g.nodes.size, none);  // the port that a node shows, or adds to
    for (int id = 0; id < g.nodes.size; ++id) {
        const node& n = g.nodes.data[id];
        if (n.kind == family::port &&
            (g.ports.data[id].kind == port_kind::acc || g.ports.data[id].kind == port_kind::var))
            accumulator.data[id] = id;
        if (n.kind == family::view || is_mutation(n.kind) || is_sum(n))
            accumulator.data[id] = accumulator.data[n.operand[0]];
        if (is_sum(n) && n.code == opcode::add && accumulator.data[id] == none)
            accumulator.data[id] = accumulator.data[n.operand[1]];
    }
    vector<bool> marked(g.nodes.size, false);
    for (int write : g.roots) {
        for (const int port = accumulator[write]; port != none && write != port; write = g.nodes[write].operand[0]) {
            for (int id = g.nodes[write].operand[1]; is_sum(g.nodes[id]) && accumulator[id] == port;) {
                marked[id] = true;
                id = g.nodes[id].operand[accumulator[g.nodes[id].operand[0]] == port ? 0 : 1];
            }
        }
    }
    return marked;
}

/// Only pure computations are offered, so ports, writes, effects and checks of indices stay as they are. So does what
/// `must` demands, unless the back end can comply.
constexpr bool is_offered(const graph& g, int id, const backend_rules& backend) {
    const node& n = g.nodes.data[id];
    const bool is_opaque = n.kind == family::call && n.region_index() == none && !has_effect(n);
    if (is_opaque ? !backend.takes_calls : !is_fusible(n.kind) && n.kind != family::view && n.kind != family::cumsum)
        return false;
    for (int value = id, end = is_opaque ? end_of_results(g, id) : id + 1; value < end; ++value)
        if ((g.nodes.data[value].flags.demands & ~(backend.op->kernel.modes | write_mode)) != 0) return false;
    for (int k = 0; k < n.arity; ++k)
        if ((g.nodes.data[operand_of(g, n, k)].flags.demands & add_to_mode) != 0) return false;
    return true;
}

/// For each node, a node that stands for its region, or `none`. A call and its results are a region of their own.
constexpr vector<int> select_regions(const graph& g, const vector<int>& uses, const backend_rules& backend) {
    clusters found(g);
    const vector<bool> accumulates = find_accumulations(g);
    vector<int> region(g.nodes.size, none);
    for (int id = 0; id < g.nodes.size; ++id) {
        const node& n = g.nodes.data[id];
        found.enter(id);
        if (accumulates.data[id] || !is_offered(g, id, backend) || !backend.takes(handles::node_in(g, id))) continue;
        region.data[id] = id;
        for (int k = 0; k < n.arity && n.kind != family::call; ++k) {
            const int from = operand_of(g, n, k);
            if (region.data[from] != none && g.nodes.data[from].flags.demands == 0 &&
                backend.joins({.producer = handles::node_in(g, from),
                               .consumer = handles::node_in(g, id),
                               .is_only_use = uses.data[from] == 1}))
                found.try_merge(from, id);
        }
    }
    for (int id = 0; id < g.nodes.size; ++id) {
        if (region.data[id] != none) region.data[id] = found.find(id);
        else if (g.nodes.data[id].kind == family::result) region.data[id] = region.data[g.nodes.data[id].operand[0]];
    }
    return region;
}

}  // namespace weft::detail
