#pragma once

#include <utility>
#include <weft/schedule/tree.hpp>
#include <weft/support/intern.hpp>

// Checks that a call which stops at the gate has found any bad index, and has left its state as it was.

namespace weft::detail {

class gate_verifier {
public:
    /// `values` are those of the formulas, at sample extents.
    constexpr gate_verifier(const schedule& plan, const std::int64_t* values) : plan_(plan), values_(values) {}

    /// What is wrong with the plan, or an empty string.
    constexpr const char* run() {
        if (!has_state(plan_)) return "";
        gate_ = gate_of(plan_);
        bool writes = false;
        bool indexes = false;
        for (int index = 0; index < plan_.steps.size; ++index) {
            const step& each = plan_.steps.data[index];
            writes = writes || writes_state(plan_, each);
            if (index < gate_ && !follow_writes(each)) return "state is changed before the gate";
            const group& own = plan_.groups.data[each.group];
            for (int m = 0; m < (each.gathers ? own.member_count : 1); ++m) {
                const node& n = plan_.nodes.data[plan_.members.data[own.first_member + m]];
                if (!reads_indices(plan_, n)) continue;
                indexes = true;
                if (index < gate_ && is_indexed(n)) note_checks(n);
                if (gate_ != none && index >= gate_ && !is_checked(n)) return "an index is not checked before the gate";
            }
        }
        if (pending_ > 0) return "state is changed before the gate";
        return gate_ == none && writes && indexes ? "state and indices have no gate between them" : "";
    }

private:
    /// Keeps track of the writes to state that are not undone yet. Returns false if one is no mutation.
    constexpr bool follow_writes(const step& each) {
        for (int s = 0; s < each.access_count; ++s) {
            const access& it = plan_.accesses.data[each.first_access + s];
            if (!writes_state(plan_, it) || it.node == none) continue;
            if (!is_mutation(plan_.nodes[it.node].kind)) return false;
            if (!undo_trial(plan_.nodes[it.node])) add_trial(it.node);
        }
        return true;
    }

    constexpr void add_trial(int id) {
        if (trial_on_.size == 0) trial_on_ = next_trial_ = vector<int>(plan_.nodes.size, none);
        next_trial_[id] = std::exchange(trial_on_[plan_.nodes[id].operand[0]], id);
        ++pending_;
    }

    /// Returns whether there was a write that `undo` undoes.
    constexpr bool undo_trial(const node& undo) {
        const node& saved = plan_.nodes[undo.operand[1]];
        if (pending_ == 0 || saved.arity == 0) return false;
        const int base = saved.kind == family::gather ? saved.operand[0] : beneath(plan_, saved.operand[0]);
        int* link = &trial_on_[base];
        while (*link != none && !undoes(undo, plan_.nodes[*link])) link = &next_trial_[*link];
        if (*link == none) return false;
        *link = next_trial_[*link];
        --pending_;
        return true;
    }

    /// Whether `undo` stores, in the places of `write`, what the base of `write` held there.
    constexpr bool undoes(const node& undo, const node& write) const {
        const node& saved = plan_.nodes[undo.operand[1]];
        if (undo.kind != write.kind || undo.view != write.view || undo.arity != write.arity ||
            undo.code != opcode::none)
            return false;
        if (write.kind == family::insert_slice)
            return saved.code == opcode::copy && beneath(plan_, saved.operand[0]) == write.operand[0] &&
                   view_in_node(plan_, saved.operand[0]) == write.view;
        bool same = saved.kind == family::gather && saved.operand[0] == write.operand[0] && saved.view == write.view;
        for (int k = 2; k < write.arity; ++k)
            same = same && operand_of(plan_, undo, k) == operand_of(plan_, write, k) &&
                   operand_of(plan_, saved, k - 1) == operand_of(plan_, write, k);
        return same;
    }

    constexpr void note_checks(const node& n) {
        for (int k = first_index(n); k < n.arity; ++k) number_of(n, k);
    }

    constexpr bool is_checked(const node& n) {
        const int known = checked_.size;
        bool all = is_indexed(n);
        for (int k = first_index(n); k < n.arity; ++k) all = all && number_of(n, k) < known;
        return all;
    }

    constexpr std::int64_t choices(const node& n, int k) const {
        const index_range range = range_of_index(plan_, n, k);
        return value_of(range.extent, values_) - value_of(range.span, values_) + 1;
    }

    /// The elements that an operand reads, however often it repeats them.
    struct elements {
        int source = none;
        int axis[max_rank]{};
        term stride[max_rank]{};
        term extent[max_rank]{};
        term start[max_rank]{};

        constexpr bool operator==(const elements&) const = default;
    };

    struct checked_index {
        elements read{};
        std::int64_t choices = 0;
        std::uint64_t hash = 0;

        constexpr bool operator==(const checked_index&) const = default;
    };

    /// The number of index operand `k` among all that have been met so far. A new one gets the next.
    constexpr int number_of(const node& n, int k) {
        checked_index it{.read = elements_of(operand_of(plan_, n, k)), .choices = choices(n, k)};
        it.hash = mix(mix(0, it.read.source), it.choices);
        for (const term start : it.read.start) it.hash = mix(it.hash, start);
        return index_.intern(checked_, it);
    }

    /// A copy has the elements of its operand, and a version that is redone those of its trial.
    constexpr elements elements_of(int id) const {
        while (plan_.nodes[id].code == opcode::copy && plan_.nodes[id].role == node_role::being_overwritten)
            id = plan_.nodes[id].operand[0];
        const int view = view_in_node(plan_, id);
        const shape& domain = plan_.shapes[plan_.nodes[id].shape];
        elements found{.source = beneath(plan_, id)};
        if (is_state_write(plan_, found.source)) found.source = plan_.nodes[found.source].operand[1];
        for (int j = 0, kept = 0; j < domain.rank; ++j) {
            if (view != entire && plan_.views[view].axis[j] == none) continue;
            found.axis[kept] = view == entire ? j : plan_.views[view].axis[j];
            found.stride[kept] = view == entire ? 1 : plan_.views[view].step[j];
            found.extent[kept++] = domain.extent[j];
        }
        for (int a = 0; a < max_rank && view != entire; ++a) found.start[a] = plan_.views[view].start[a];
        return found;
    }

    const schedule& plan_;
    const std::int64_t* values_;
    int gate_ = none;
    int pending_ = 0;         ///< the writes that are not undone yet
    vector<int> trial_on_;    ///< for each node, the first such write that has it for its base
    vector<int> next_trial_;  ///< for each such write, the next with the same base
    vector<checked_index> checked_;
    intern_index index_;
};

}  // namespace weft::detail
