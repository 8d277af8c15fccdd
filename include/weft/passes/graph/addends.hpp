#pragma once

#include <utility>
#include <weft/ir/region.hpp>
#include <weft/passes/graph/sums.hpp>

// Pairs the results of calls with the sums that they could be added straight into. A pair is a hope: it steers the
// schedule, and `place_addends` makes it true where that proves safe.

namespace weft::detail {

/// The `attribute` of a paired sum is 1 plus the side of its addend.
constexpr bool is_paired(const node& n) { return n.kind == family::map && n.code == opcode::add && n.attribute != 0; }
constexpr int addend_of(const node& sum) { return sum.operand[sum.attribute - 1]; }
constexpr int accumulator_of(const node& sum) { return sum.operand[2 - sum.attribute]; }

/// Whether a call reads any element of `value`.
constexpr bool reads_from(const graph& g, const node& call, int value) {
    for (int k = 0; k < call.arity; ++k)
        if (beneath(g, call.operand[k]) == beneath(g, value) && g.nodes.data[value].kind != family::constant &&
            !provably_disjoint(g, view_in_node(g, call.operand[k]), view_in_node(g, value)))
            return true;
    return false;
}

class addend_pairer {
public:
    constexpr explicit addend_pairer(graph& target)
        : g_(target), uses_(count_uses(target)), facts_(target.nodes.size, {}) {}

    constexpr void run() {
        g_.nodes.own();
        survey();
        for (int id = 0; id < g_.nodes.size; ++id) {
            const node& n = g_.nodes.data[id];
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
        int made = none;
        bool mutated = false;
        bool in_memory = false;  ///< a call reads it
    };

    constexpr void survey() {
        for (int id = 0; id < g_.nodes.size; ++id) {
            const node& n = g_.nodes.data[id];
            if (uses_.data[id] == 0 || n.kind == family::result) continue;
            if (is_mutation(n.kind)) facts_.data[n.operand[0]].mutated = true;
            for (int k = 0; k < n.arity; ++k) {
                facts_.data[n.operand[k]].last_reader = facts_.data[beneath(g_, n.operand[k])].last_reader = id;
                if (n.kind == family::call) facts_.data[n.operand[k]].in_memory = true;
                if (facts& maker = facts_.data[maker_of(g_, n.operand[k])]; maker.first_reader == none)
                    maker.first_reader = id;
            }
        }
    }

    constexpr int position(int id) const {
        return greater_of(maker_of(g_, id), facts_.data[maker_of(g_, id)].delayed_to);
    }

    /// Whether the accumulator's memory is likely to be free for the sum, and the pair costs no kernel.
    constexpr bool pays(int sum, int accumulator) const {
        const int source = beneath(g_, accumulator);
        const node& n = g_.nodes.data[source];
        if (facts_.data[source].mutated && n.kind != family::constant) return true;
        if (source != accumulator || facts_.data[source].last_reader != sum) return false;
        if (n.kind < family::map) return n.kind == family::port && g_.ports[source].kind == port_kind::scratch;
        const bool would_fuse = n.kind <= family::contract && !is_paired(n) && !facts_.data[source].in_memory;
        return !would_fuse || g_.nodes.data[facts_.data[sum].last_reader].kind != family::map;
    }

    constexpr bool try_pair(int sum, int side) {
        node& n = g_.nodes.data[sum];
        const int addend = n.operand[side];
        const int accumulator = n.operand[1 - side];
        const node& result = g_.nodes.data[addend];
        if (result.kind != family::result || !can_be_added(result) || result.once != g_.nodes.data[accumulator].once ||
            uses_.data[addend] != 1 ||
            ((result.demands & ~unsigned{add_to_mode}) | (g_.nodes.data[accumulator].demands & add_to_mode)) != 0)
            return false;
        const int call = result.operand[0];
        const int source = beneath(g_, accumulator);
        if (maker_of(g_, source) == call || reads_from(g_, g_.nodes.data[call], accumulator) ||
            (result.demands == 0 && !pays(sum, accumulator)))
            return false;
        if (g_.nodes.data[source].kind == family::constant) {
            rearranges_ = true;
        } else if (position(source) >= position(call)) {
            if (has_effect(g_.nodes.data[call]) || facts_.data[call].first_reader != sum) return false;
            facts_.data[call].delayed_to = sum, rearranges_ = true;
        }
        n.attribute = 1 + side, facts_.data[addend].sum = sum;
        return true;
    }

    constexpr void rearrange() {
        old_ = std::move(g_.nodes);
        for (int id = 0; id < old_.size; ++id) {
            const node& n = old_.data[id];
            if (n.kind == family::result || facts_.data[id].delayed_to != none ||
                (uses_.data[id] == 0 && id >= g_.ports.size))
                continue;
            if (is_paired(n) && facts_.data[old_.data[addend_of(n)].operand[0]].delayed_to == id)
                emit_call(old_.data[addend_of(n)].operand[0]);
            n.kind == family::call ? emit_call(id) : emit(id);
        }
        g_.roots.own();
        for (int& root : g_.roots) root = facts_[root].made;
    }

    constexpr void emit(int id) {
        node n = old_.data[id];
        for (int k = 0; k < n.arity; ++k) n.operand[k] = facts_.data[n.operand[k]].made;
        if (is_paired(n) && facts_.data[id].made != none) n.operand[2 - n.attribute] = facts_.data[id].made;
        facts_.data[id].made = g_.nodes.push(n);
    }

    /// A constant accumulator is put in memory first. Until its sum is emitted, that sum's `made` holds the copy.
    constexpr void emit_call(int call) {
        int end = call + 1;
        for (; end < old_.size && old_.data[end].kind == family::result; ++end) {
            const int sum = facts_.data[end].sum;
            if (sum == none || old_.data[accumulator_of(old_.data[sum])].kind != family::constant) continue;
            const node& n = old_.data[sum];
            const int constant = g_.nodes.push(old_.data[accumulator_of(n)]);
            facts_.data[sum].made = g_.nodes.push(copy_node(n, constant, needs_memory, n.where));
        }
        for (int id = call; id < end; ++id) emit(id);
    }

    graph& g_;
    vector<int> uses_;
    vector<facts> facts_;
    vector<node> old_;
    bool rearranges_ = false;
};

/// A kernel with several results is apt to read an element again after storing the first. So it works in place only
/// where `must` says so.
constexpr void allow_overwriting(graph& g) {
    g.nodes.own();
    for (int id = 0; id < g.nodes.size; ++id) {
        const node& n = g.nodes.data[id];
        if (n.kind != family::result || is_scratch(g, id)) continue;
        node& call = g.nodes.data[n.operand[0]];
        const int results = end_of_results(g, n.operand[0]) - n.operand[0] - (n.op->kernel.has_scratch ? 2 : 1);
        call.may_overwrite = call.may_overwrite || results == 1 || (n.demands & in_place_mode) != 0;
    }
}

constexpr void pair_addends(graph& g) {
    if (g.calls.size > 0) allow_overwriting(g), addend_pairer(g).run();
}

}  // namespace weft::detail
