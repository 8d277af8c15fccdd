#pragma once

#include <weft/passes/schedule/guards.hpp>
#include <weft/schedule/schedule.hpp>
#include <weft/target/tuning.hpp>

// A body's instructions come in the order of their nodes. Where those were unrolled or recomputed, that order is
// breadth first, and all values are live at once. This pass computes each result depth first instead, if that needs
// fewer registers. The compilers keep the order that they are given.

namespace weft::detail {

class instruction_orderer {
public:
    constexpr instruction_orderer(schedule& plan, const step& each, const phase& loop)
        : lines_(plan.instructions.data + plan.bodies.data[loop.body].first),
          count_(plan.bodies.data[loop.body].count),
          accesses_(plan.accesses.data + loop.first_access),
          may_store_early_(is_pointwise(each)),
          position_(count_, none) {}

    /// With `insist`, it changes the order even if that saves no register.
    constexpr void run(int registers, bool insist) {
        vector<int> given(count_, 0);
        for (int i = 0; i < count_; ++i) given.data[i] = i;
        const int before = most_live(given);
        if (before <= registers && !insist) return;
        order_depth_first();
        if (insist || most_live(order_) < before) apply_order();
    }

private:
    static constexpr bool is_result(const instruction& line) {
        return line.act == action::store || line.act == action::reduce || line.act == action::scatter;
    }

    /// A load or a literal can be an operand in memory, and so takes no register.
    constexpr int most_live(const vector<int>& order) const {
        vector<bool> is_live(count_, false);
        int live = 0;
        int most = 0;
        for (int i = count_ - 1; i >= 0; --i) {
            const instruction& line = lines_[order.data[i]];
            if (is_live.data[order.data[i]]) --live;
            for (int k = line.arity; k-- > 0;) {
                const int from = line.operand[k];
                if (is_live.data[from] || lines_[from].arity == 0) continue;
                is_live.data[from] = true;
                if (++live > most) most = live;
            }
        }
        return most;
    }

    /// A store over an operand waits for all loads. The last store stays last, since the loop aligns itself to that.
    constexpr void order_depth_first() {
        depth_ = vector<int>(count_, 0);
        for (int i = 0; i < count_; ++i)
            for (int k = lines_[i].arity; k-- > 0;)
                depth_.data[i] = greater_of(depth_.data[i], depth_.data[lines_[i].operand[k]] + 1);
        order_.reserve(count_);
        for (int i = 0; i < count_; ++i) {
            const instruction& line = lines_[i];
            if (!is_result(line)) continue;
            const bool is_early = line.act != action::store ||
                                  (may_store_early_ && accesses_[line.access].mode == write_mode && i + 1 < count_);
            emit(is_early ? i : line.operand[0]);
        }
        for (int i = 0; i < count_; ++i) emit(i);
    }

    /// Emits an instruction after all that it needs: the deepest operand first.
    constexpr void emit(int root) {
        if (position_.data[root] != none) return;
        for (pending_.push(root); pending_.size > 0;) {
            const int id = pending_.data[pending_.size - 1];
            const instruction& line = lines_[id];
            int next = line.guard != none && position_.data[line.guard] == none ? line.guard : none;
            for (int k = 0; k < line.arity; ++k) {
                const int from = line.operand[k];
                if (position_.data[from] == none && (next == none || depth_.data[from] > depth_.data[next]))
                    next = from;
            }
            if (next != none) {
                pending_.push(next);
            } else {
                position_.data[id] = order_.push(id);
                --pending_.size;
            }
        }
    }

    constexpr void apply_order() {
        vector<instruction> ordered;
        ordered.reserve(count_);
        for (int i = 0; i < count_; ++i) ordered.push(lines_[order_.data[i]]);
        for (int i = 0; i < count_; ++i) {
            instruction& line = lines_[i] = ordered.data[i];
            for (int k = line.arity; k-- > 0;) line.operand[k] = position_.data[line.operand[k]];
            if (line.guard != none) line.guard = position_.data[line.guard];
            if (line.narrow_terms != none) line.narrow_terms = position_.data[line.narrow_terms];
        }
    }

    instruction* lines_;
    int count_;
    const access* accesses_;
    bool may_store_early_;
    vector<int> position_;  ///< of each instruction in `order_`
    vector<int> depth_;
    vector<int> order_;
    vector<int> pending_;
};

/// A large graph would pay for it in compile time.
constexpr void order_instructions(schedule& plan, const tuning& how) {
    const int registers = how.machine.loop.live_values;
    if (plan.nodes.size > how.machine.fusion.ordered_nodes) return;
    for (const step& each : plan.steps) {
        for (int p = each.first_phase; p < each.first_phase + each.phase_count; ++p) {
            const phase& loop = plan.phases.data[p];
            const body& code = plan.bodies.data[loop.body];
            if (loop.per_result) continue;
            const bool is_long = how.has(gain::instruction_order) && code.count > 2 * registers;
            const bool may_skip =
                how.has(gain::skipping) && may_have_guards(plan.instructions.data + code.first, code.count);
            if (!is_long && !may_skip) continue;
            if (plan.instructions.capacity == 0) plan.instructions.own();
            const bool skips =
                may_skip && add_guards(plan.instructions.data + code.first, code.count, how.machine.loop.skipped_cost);
            if (is_long || skips) instruction_orderer(plan, each, loop).run(registers, skips);
        }
    }
}

}  // namespace weft::detail
