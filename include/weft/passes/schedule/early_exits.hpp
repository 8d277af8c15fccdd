#pragma once

#include <weft/schedule/schedule.hpp>
#include <weft/target/tuning.hpp>

// A kernel that runs the iterations of its loop itself stops once the loop's condition is false in all lanes. A loop
// without a condition may be written with `where(going, next, carry)`. Once `going` is false in all lanes, no later
// iteration changes a bit of them, so the kernel stops there too.

namespace weft::detail {

class exit_finder {
public:
    constexpr explicit exit_finder(schedule& plan)
        : plan_(plan), lines_(plan.instructions.data), count_(plan.instructions.size) {}

    /// A loop with a condition is only right with this test.
    constexpr void test_condition() {
        for (int i = 0; i < count_; ++i)
            if (lines_[i].act == action::store && plan_.ports[access_of(lines_[i]).source].is_condition)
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
        plan_.instructions.push(test);
        plan_.bodies.own();
        ++plan_.bodies[0].count;
    }

    constexpr const access& access_of(const instruction& line) const { return plan_.accesses[line.access]; }

    constexpr bool is_carry(const access& it) const {
        return it.kind == access_kind::memory && plan_.ports[it.source].carried;
    }

    constexpr bool loads(int position, const access& place) const {
        const instruction& line = lines_[position];
        return line.act == action::load && is_carry(access_of(line)) && access_of(line).source == place.source &&
               access_of(line).view == place.view;
    }

    /// A count may also add its condition, as a number.
    constexpr condition condition_of(const instruction& store) const {
        const access& place = access_of(store);
        const instruction& value = lines_[store.operand[0]];
        if (!is_carry(place)) return {};
        if (store.mode == add_to_mode) {
            const bool counts = value.code == opcode::cast && lines_[value.operand[0]].type == element_type::boolean;
            return counts && !is_floating(place.type) ? condition{.mask = value.operand[0]} : condition{};
        }
        if (value.code != opcode::where) return {};
        if (loads(value.operand[2], place)) return {.mask = value.operand[0]};
        return loads(value.operand[1], place) ? condition{.mask = value.operand[0], .if_set = false} : condition{};
    }

    constexpr bool depends_on_slices(int position) const {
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
    const instruction* lines_;
    int count_;
    condition found_{};
};

/// Such a plan has one body, and one phase.
constexpr void add_early_exit(schedule& plan, const tuning& how) {
    if (plan.steps.size != 1 || !plan.steps[0].iterates) return;
    for (const port& each : plan.ports)
        if (each.is_condition) return exit_finder(plan).test_condition();
    if (how.has(gain::skipping)) exit_finder(plan).test_masks();
}

}  // namespace weft::detail
