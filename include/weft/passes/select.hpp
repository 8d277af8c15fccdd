#pragma once

#include <weft/ops/region_call.hpp>
#include <weft/passes/clusters.hpp>

// Asks a back end which nodes it takes, and sorts those into regions.

namespace weft::detail {

/// A back end's answers, as plain functions.
struct backend_rules {
    const operation* op;
    bool (*takes)(ir::node);
    bool (*joins)(ir::edge);
    bool (*accepts)(ir::graph);
};

template <class Backend>
constexpr backend_rules rules_of() {
    return {operation_of<ops::region_call<Backend>>,
            [](ir::node n) {
                return with_kind<bool>(n, [](auto kind) -> bool {
                    if constexpr (requires { Backend::takes(kind); }) return Backend::takes(kind);
                    else return false;
                });
            },
            [](ir::edge use) -> bool {
                if constexpr (requires { Backend::joins(use); }) return Backend::joins(use);
                else return true;
            },
            [](ir::graph region) -> bool {
                if constexpr (requires { Backend::accepts(region); }) return Backend::accepts(region);
                else return true;
            }};
}

/// Only pure computations are offered, so ports, writes, effects and checks of indices stay as they are. So does what
/// `must` demands, unless the back end can comply.
constexpr bool is_offered(const graph& g, const node& n, unsigned modes) {
    if (n.kind < family::view || n.kind > family::cumsum || (n.demands & ~(modes | write_mode)) != 0) return false;
    for (int k = 0; k < n.arity; ++k)
        if ((g.nodes.data[n.operand[k]].demands & add_to_mode) != 0) return false;
    return true;
}

/// For each node, a node that stands for its region, or `none`.
constexpr vector<int> select_regions(const graph& g, const vector<int>& uses, const backend_rules& backend) {
    clusters found(g);
    vector<int> region(g.nodes.size, none);
    for (int id = 0; id < g.nodes.size; ++id) {
        const node& n = g.nodes.data[id];
        found.enter(id);
        if (!is_offered(g, n, backend.op->kernel.modes) || !backend.takes(handles::node_in(g, id))) continue;
        region.data[id] = id;
        for (int k = 0; k < n.arity; ++k) {
            const int from = n.operand[k];
            if (region.data[from] != none && g.nodes.data[from].demands == 0 &&
                backend.joins({handles::node_in(g, from), handles::node_in(g, id), uses.data[from] == 1}))
                found.try_merge(from, id);
        }
    }
    for (int id = 0; id < g.nodes.size; ++id)
        if (region.data[id] != none) region.data[id] = found.find(id);
    return region;
}

}  // namespace weft::detail
