#pragma once

#include <weft/ir/state.hpp>
#include <weft/passes/graph/addends.hpp>

// Finds the nodes that have to run before the gate: see guard_state.hpp.

namespace weft::detail {

class gate_analysis {
public:
    struct facts {
        bool early = false;        ///< it goes before the gate
        bool overwritten = false;  ///< by an early node, so all its readers are early
    };

    vector<int> origins;  ///< `origin_of` each node
    int boundary = none;  ///< the first node that may store into state, or `none` if the graph needs no gate
    vector<facts> of;     ///< each node

    constexpr explicit gate_analysis(const graph& g) : origins(origins_of(g)), of(g.nodes.size, {}), g_(g) {
        boundary = first_possible_write();
        if (boundary != none) find_early_nodes();
    }

private:
    /// Nodes with a `must`, and calls that are paired with a sum into state, count so that they keep their modes.
    /// Hoisted work writes no state, and has to stay in one piece at the front.
    constexpr int first_possible_write() const {
        int first = g_.nodes.size;
        int hoisted_end = g_.ports.size;
        bool writes = false;
        for (int id = 0; id < g_.nodes.size; ++id) {
            const node& n = g_.nodes.data[id];
            const bool is_write = is_mutation(n.kind) && is_state(g_, origins.data[id]);
            writes = writes || is_write;
            if (n.flags.invariant) hoisted_end = id + 1;
            if (is_write || (n.flags.demands & (add_to_mode | in_place_mode)) != 0)
                first = lesser(first, maker_of(g_, id));
            if (n.role == node_role::accumulates && is_state(g_, origins[beneath(g_, accumulator_of(n))]))
                first = lesser(first, maker_of(g_, addend_of(n)));
            if (is_write && n.kind == family::insert_slice) first = lesser(first, start_of_indexed(n.operand[1]));
        }
        return writes ? greater_of(first, hoisted_end) : none;
    }

    /// Where the making of a gathered or scattered value starts. Checking its indices costs less than holding it back.
    constexpr int start_of_indexed(int value) const {
        const int origin = origins[value];
        const bool is_fresh = origin >= g_.ports.size && !g_.nodes.data[origin].flags.invariant;
        return is_fresh && is_indexed(g_.nodes.data[value]) ? maker_of(g_, origin) : g_.nodes.size;
    }

    /// Early nodes are those before `boundary`, and all that the later indices wait for.
    constexpr void find_early_nodes() {
        bool has_early_effect = false;
        for (int id = g_.nodes.size - 1; id >= boundary; --id) {
            const node& n = g_.nodes.data[id];
            bool& early = of.data[id].early;
            early = early || reads_overwritten(n) ||
                    (n.kind == family::call && ((has_effect(n) && has_early_effect) || reads_indices(g_, n)));
            if (early) {
                has_early_effect = has_early_effect || has_effect(n);
                note_early(id);
            } else if (is_indexed(n)) {
                for (int k = first_index(n); k < n.arity; ++k) of.data[beneath(g_, operand_of(g_, n, k))].early = true;
            }
        }
        for (int id = 0; id < boundary; ++id) of.data[id].early = true;
    }

    constexpr void note_early(int id) {
        const node& n = g_.nodes.data[id];
        for (int k = 0; k < n.arity; ++k) of.data[operand_of(g_, n, k)].early = true;
        if (n.kind != family::call) return note_overwritten(n);
        for (int result = end_of_results(g_, id); --result > id;) {
            of.data[result].early = true;
            note_overwritten(g_.nodes.data[result]);
        }
    }

    constexpr bool reads_overwritten(const node& n) const {
        for (int k = first_read(n.kind); k < n.arity && n.kind != family::view; ++k)
            if (of.data[beneath(g_, operand_of(g_, n, k))].overwritten) return true;
        return false;
    }

    /// A mutation overwrites its base, and a node with a `must` may overwrite an operand.
    constexpr void note_overwritten(const node& n) {
        if (is_mutation(n.kind)) {
            of.data[n.operand[0]].overwritten = true;
            return;
        }
        bool replaces = (n.flags.demands & in_place_mode) != 0;
        for (int k = 0; k < n.arity; ++k)
            replaces = replaces || (g_.nodes.data[operand_of(g_, n, k)].flags.demands & add_to_mode) != 0;
        const node& maker = n.kind == family::result ? g_.nodes.data[n.operand[0]] : n;
        for (int k = 0; k < maker.arity && replaces; ++k)
            if (const int source = beneath(g_, operand_of(g_, maker, k));
                g_.nodes.data[source].kind != family::constant)
                of.data[source].overwritten = true;
    }

    const graph& g_;
};

}  // namespace weft::detail
