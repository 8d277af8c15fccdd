#pragma once

#include <weft/schedule/schedule.hpp>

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
            const node& first = leading_node(plan_, each);
            writes = writes || writes_state(plan_, each);
            indexes = indexes || reads_indices(plan_, first);
            if (index < gate_ && index + each.band > gate_) return "the gate lies within a band";
            if (index < gate_ && !follow_writes(each)) return "state is changed before the gate";
            if (gate_ != none && index >= gate_ && reads_indices(plan_, first) && !is_checked(first))
                return "an index is not checked before the gate";
        }
        if (pending_.size > 0) return "state is changed before the gate";
        return gate_ == none && writes && indexes ? "state and indices have no gate between them" : "";
    }

private:
    /// Keeps the list of the writes to state that are not undone yet. Returns false if one is no mutation.
    constexpr bool follow_writes(const step& each) {
        for (int s = 0; s < each.access_count; ++s) {
            const access& it = plan_.accesses.data[each.first_access + s];
            if (!writes_state(plan_, it) || it.node == none) continue;
            if (!is_mutation(plan_.nodes[it.node].kind)) return false;
            int undone = 0;
            while (undone < pending_.size && !undoes(plan_.nodes[it.node], plan_.nodes[pending_[undone]])) ++undone;
            if (undone == pending_.size) {
                pending_.push(it.node);
            } else {
                pending_[undone] = pending_[pending_.size - 1];
                --pending_.size;
            }
        }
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

    constexpr bool is_checked(const node& n) const {
        bool all = is_indexed(n);
        for (int k = first_index(n); k < n.arity; ++k) all = all && is_checked(n, k);
        return all;
    }

    constexpr bool is_checked(const node& n, int k) const {
        for (int index = 0; index < gate_; ++index) {
            const node& early = leading_node(plan_, plan_.steps.data[index]);
            for (int j = first_index(early); j < early.arity && is_indexed(early); ++j)
                if (choices(early, j) == choices(n, k) &&
                    elements_of(operand_of(plan_, early, j)) == elements_of(operand_of(plan_, n, k)))
                    return true;
        }
        return false;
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
    vector<int> pending_;
};

}  // namespace weft::detail
