#pragma once

#include <weft/passes/graph/reorder.hpp>

// A training step names its updates last, so in the order of its statements every gradient, or all that it is made
// from, would live to the end. This moves what is done with a gradient up to where the gradient is made.

namespace weft::detail {

constexpr void schedule_updates_early(graph& g) {
    int first = g.ports.size;
    while (first < g.nodes.size && !g.nodes.data[first].flags.backward) ++first;
    if (first == g.nodes.size) return;
    g.nodes.own();
    const vector<int> uses = count_uses(g);
    // A node goes behind the one whose index is its key. Its low bits leave room for the updates that go there too.
    const std::int64_t room = g.roots.size + 1;
    vector<std::int64_t> keys(g.nodes.size, 0);
    vector<std::int64_t> last_read(g.nodes.size, 0);
    for (int id = 0; id < g.nodes.size; ++id) {
        const node& n = g.nodes.data[id];
        const bool moves = id > first && !reads_memory(n.kind) && !is_mutation(n.kind) && n.epoch == 0 &&
                           (n.flags.demands & ~unsigned{write_mode}) == 0;
        std::int64_t& key = keys.data[id] = room * (moves ? first : id);
        for (int k = 0; k < n.arity; ++k) key = greater_of(key, keys.data[operand_of(g, n, k)]);
        if (n.kind == family::result) key = keys.data[n.operand[0]];
        for (int k = first_read(n.kind); k < n.arity && uses.data[id] > 0; ++k)
            last_read.data[beneath(g, operand_of(g, n, k))] =
                greater_of(last_read.data[beneath(g, operand_of(g, n, k))], key);
    }
    for (int i = 0; i < g.roots.size; ++i) {
        node& n = g.nodes[g.roots[i]];
        const int target = n.operand[0];
        if (n.kind != family::insert_slice || n.view != entire || uses[g.roots[i]] > 1 || g.roots[i] < first) continue;
        // Of several that are due at once, the last goes first: it is the weight's, and has to wait longest.
        keys[g.roots[i]] =
            greater_of(room * first, greater_of(keys[n.operand[1]], greater_of(keys[target], last_read[target]))) +
            room - 1 - i;
        n.role = node_role::early_update;
    }
    reorder(g, keys);
}

}  // namespace weft::detail
