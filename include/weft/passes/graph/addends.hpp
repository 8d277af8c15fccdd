#pragma once

#include <utility>
#include <weft/ir/overlap.hpp>
#include <weft/ir/rebuilder.hpp>
#include <weft/passes/graph/sums.hpp>

// Pairs the results of calls with the sums that they could be added straight into. A pair steers the
// schedule, and `place_addends` turns it into an `add_to` where that proves safe.

namespace weft::detail {

constexpr bool is_paired(const node& n) { return n.role == node_role::accumulates; }
constexpr int accumulator_of(const node& sum) { return sum.operand[0]; }
constexpr int addend_of(const node& sum) { return sum.operand[1]; }

/// Whether a call reads any element of `value`.
constexpr bool reads_from(const graph& g, const node& call, int value) {
    for (int k = 0; k < call.arity; ++k)
        if (beneath(g, operand_of(g, call, k)) == beneath(g, value) && g.nodes.data[value].kind != family::constant &&
            !provably_disjoint(g, view_in_node(g, operand_of(g, call, k)), view_in_node(g, value)))
            return true;
    return false;
}

class addend_pairer : public rebuilder {
public:
    constexpr explicit addend_pairer(graph& target)
        : rebuilder(target), uses_(count_uses(target)), facts_(target.nodes.size, {}) {}

    constexpr void run() {
        g.nodes.own();
        survey();
        for (int id = 0; id < g.nodes.size; ++id) {
            const node& n = g.nodes.data[id];
            if (uses_.data[id] == 0 || n.kind != family::map || n.code != opcode::add) continue;
            const int later = position(n.operand[1]) > position(n.operand[0]) ? 1 : 0;
            if (!try_pair(id, later)) try_pair(id, 1 - later);
        }
        if (rearranges_) rearrange();
    }

private:
    struct facts {
        int first_reader = none;  ///< of a call: that of any of its results
        int last_reader = none;
        int delayed_to = none;  ///< of a call: the sum that it moves to, because the accumulator comes later
        int sum = none;

        bool mutated = false;
        bool in_memory = false;  ///< a call reads it
    };

    constexpr void survey() {
        for (int id = 0; id < g.nodes.size; ++id) {
            const node& n = g.nodes.data[id];
            if (uses_.data[id] == 0 || n.kind == family::result) continue;
            if (is_mutation(n.kind)) facts_.data[n.operand[0]].mutated = true;
            for (int k = 0; k < n.arity; ++k) {
                facts_.data[operand_of(g, n, k)].last_reader =
                    facts_.data[beneath(g, operand_of(g, n, k))].last_reader = id;
                if (n.kind == family::call) facts_.data[operand_of(g, n, k)].in_memory = true;
                if (facts& maker = facts_.data[maker_of(g, operand_of(g, n, k))]; maker.first_reader == none)
                    maker.first_reader = id;
            }
        }
    }

    constexpr int position(int id) const {
        return greater_of(maker_of(g, id), facts_.data[maker_of(g, id)].delayed_to);
    }

    /// Whether the accumulator's memory is likely to be free for the sum, and the pair costs no kernel.
    constexpr bool pays(int sum, int accumulator) const {
        const int source = beneath(g, accumulator);
        const node& n = g.nodes.data[source];
        if (facts_.data[source].mutated && n.kind != family::constant) return true;
        if (source != accumulator || facts_.data[source].last_reader != sum) return false;
        if (!needs_step(n.kind)) return n.kind == family::port && g.ports[source].kind == port_kind::scratch;
        const bool would_fuse = is_fusible(n.kind) && !is_paired(n) && !facts_.data[source].in_memory;
        return !would_fuse || g.nodes.data[facts_.data[sum].last_reader].kind != family::map;
    }

    constexpr bool try_pair(int sum, int side) {
        node& n = g.nodes.data[sum];
        const int addend = n.operand[side];
        const int accumulator = n.operand[1 - side];
        const node& value = g.nodes.data[addend];
        if (value.kind != family::result || !can_be_added(value) ||
            value.flags.invariant != g.nodes.data[accumulator].flags.invariant || uses_.data[addend] != 1 ||
            ((value.flags.demands & ~unsigned{add_to_mode}) |
             (g.nodes.data[accumulator].flags.demands & add_to_mode)) != 0)
            return false;
        const int call = value.operand[0];
        const int source = beneath(g, accumulator);
        if (maker_of(g, source) == call || reads_from(g, g.nodes.data[call], accumulator) ||
            (value.flags.demands == 0 && !pays(sum, accumulator)))
            return false;
        if (g.nodes.data[source].kind == family::constant) {
            rearranges_ = true;
        } else if (position(source) >= position(call)) {
            if (has_effect(g.nodes.data[call]) || facts_.data[call].first_reader != sum) return false;
            facts_.data[call].delayed_to = sum;
            rearranges_ = true;
        }
        n.role = node_role::accumulates;
        n.operand[0] = accumulator;
        n.operand[1] = addend;
        facts_.data[addend].sum = sum;
        return true;
    }

    constexpr void rearrange() {
        start_rebuilding();
        for (int id = 0; id < old.size; ++id) {
            const node& n = old.data[id];
            if (n.kind == family::result || facts_.data[id].delayed_to != none ||
                (uses_.data[id] == 0 && id >= g.ports.size))
                continue;
            if (is_paired(n) && facts_.data[old.data[addend_of(n)].operand[0]].delayed_to == id)
                emit_call(old.data[addend_of(n)].operand[0]);
            if (n.kind == family::call) emit_call(id);
            else emit(id);
        }
        finish_rebuilding();
    }

    constexpr void emit(int id) {
        const int copied_constant = made.data[id];
        keep(id);
        if (copied_constant != none) g.nodes.data[made.data[id]].operand[0] = copied_constant;
    }

    /// A constant accumulator is put in memory first. Until its sum is emitted, that sum's `made` holds the copy.
    constexpr void emit_call(int call) {
        int end = call + 1;
        for (; end < old.size && old.data[end].kind == family::result; ++end) {
            const int sum = facts_.data[end].sum;
            if (sum == none || old.data[accumulator_of(old.data[sum])].kind != family::constant) continue;
            const node& n = old.data[sum];
            const int source = g.nodes.push(old.data[accumulator_of(n)]);
            made.data[sum] = g.nodes.push(copy_node(n, source, node_role::needs_memory, n.where));
        }
        for (int id = call; id < end; ++id) emit(id);
    }

    vector<int> uses_;
    vector<facts> facts_;

    bool rearranges_ = false;
};

constexpr void pair_addends(graph& g) {
    if (g.calls.size > 0) addend_pairer(g).run();
}

}  // namespace weft::detail
