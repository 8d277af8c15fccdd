#pragma once

#include <utility>
#include <weft/schedule/schedule.hpp>
#include <weft/target/tuning.hpp>

// A kernel that runs the iterations of its loop itself stops once the loop's condition is false in all lanes. A loop
// without a condition may be written with `where(going, next, carry)`. Once `going` is false in all lanes, no later
// iteration changes a bit of them, so the kernel stops there too.

namespace weft::detail {

class exit_finder {
public:
    constexpr exit_finder(schedule& plan, const phase& loop)
        : plan_(plan),
          loop_(loop),
          lines_(plan.instructions.data + plan.bodies[loop.body].first),
          count_(plan.bodies[loop.body].count) {}

    /// A loop with a condition is only right with this test. `source` is the buffer or the slot of that carry.
    constexpr void test_condition(int source) {
        for (int i = 0; i < count_; ++i)
            if (lines_[i].act == action::store && access_of(lines_[i]).source == source)
                return add_test({.mask = lines_[i].operand[0]}, i);
    }

    constexpr void test_masks() {
        for (int i = 0; i < count_; ++i) {
            if (lines_[i].act != action::store) continue;
            const condition own = condition_of(lines_[i]);
            if (own.mask == none || (found_.mask != none && own != found_)) return;
            found_ = own;
        }
        if (found_.mask != none && !depends_on_slices(found_.mask)) add_test(found_);
    }

private:
    /// The lanes in which a store may change its carry.
    struct condition {
        int mask = none;
        bool if_set = true;

        constexpr bool operator==(const condition&) const = default;
    };

    constexpr void add_test(const condition& going, int store = none) {
        instruction test = instruction::of(action::test, element_type::boolean);
        test.operand[test.arity++] = going.mask;
        test.is_due_if_set = going.if_set;
        test.partner = store;
        // The body moves to the end of the table, where it can grow.
        plan_.bodies.own();
        body& code = plan_.bodies[loop_.body];
        const int first = std::exchange(code.first, plan_.instructions.size);
        for (int i = 0; i < count_; ++i) plan_.instructions.push(instruction(plan_.instructions[first + i]));
        plan_.instructions.push(test);
        ++code.count;
    }

    constexpr const access& access_of(const instruction& line) const {
        return plan_.accesses[loop_.first_access + line.access];
    }

    constexpr bool is_carry(const access& it) const {
        return it.kind == access_kind::slot || (it.kind == access_kind::memory && plan_.ports[it.source].carried);
    }

    constexpr bool loads(int position, const access& place) const {
        const instruction& line = lines_[position];
        return line.act == action::load && access_of(line).kind == place.kind &&
               access_of(line).source == place.source && access_of(line).view == place.view;
    }

    /// A count may also add its condition, as a number.
    constexpr condition counted_by(const instruction& addend) const {
        const bool counts = addend.code == opcode::cast && lines_[addend.operand[0]].type == element_type::boolean;
        return counts && !is_floating(addend.type) ? condition{.mask = addend.operand[0]} : condition{};
    }

    constexpr condition condition_of(const instruction& store) const {
        const access& place = access_of(store);
        const instruction& value = lines_[store.operand[0]];
        if (!is_carry(place)) return {};
        if (store.mode == add_to_mode) return counted_by(value);
        for (int k = 0; k < 2 && value.code == opcode::add; ++k)
            if (loads(value.operand[k], place)) return counted_by(lines_[value.operand[1 - k]]);
        if (value.code != opcode::where) return {};
        if (loads(value.operand[2], place)) return {.mask = value.operand[0]};
        return loads(value.operand[1], place) ? condition{.mask = value.operand[0], .if_set = false} : condition{};
    }

    constexpr bool depends_on_slices(int position) const {
        if (loop_.region != none) return false;
        vector<bool> is_needed(position + 1, false);
        is_needed[position] = true;
        for (int i = position; i >= 0; --i) {
            if (!is_needed.data[i]) continue;
            for (int k = 0; k < lines_[i].arity; ++k) is_needed.data[lines_[i].operand[k]] = true;
            if (lines_[i].act != action::load || access_of(lines_[i]).kind != access_kind::memory) continue;
            const port& source = plan_.ports[access_of(lines_[i]).source];
            if (!source.carried && !source.invariant) return true;
        }
        return false;
    }

    schedule& plan_;
    const phase& loop_;
    const instruction* lines_;
    int count_;
    condition found_{};
};

/// `condition` is the buffer or the slot of the loop's condition, or `none`.
constexpr void add_early_exit(schedule& plan, const phase& loop, int condition, const tuning& how) {
    if (condition != none) exit_finder(plan, loop).test_condition(condition);
    else if (how.has(gain::skipping)) exit_finder(plan, loop).test_masks();
}

constexpr void add_early_exits(schedule& plan, const tuning& how) {
    if (plan.steps.size == 1 && plan.steps[0].iterates) {
        int condition = none;
        for (int p = 0; p < plan.ports.size; ++p) condition = plan.ports[p].is_condition ? p : condition;
        return add_early_exit(plan, plan.phases[0], condition, how);
    }
    for (int p = 0; p < plan.phases.size && plan.regions.size > 0; ++p)
        if (const phase& loop = plan.phases[p]; loop.region != none)
            add_early_exit(plan, loop, slot_of_condition(plan, loop), how);
}

}  // namespace weft::detail
