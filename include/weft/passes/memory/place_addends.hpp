#pragma once

#include <weft/passes/graph/addends.hpp>
#include <weft/passes/memory/places.hpp>

// Lets a call add its paired result straight into the accumulator, if the sum has come to lie there and nothing
// touches that memory from the call to the sum. The sum's loop is then left with nothing to do. Otherwise the result
// gets a temporary.

namespace weft::detail {

class addend_placer : public geometry {
public:
    constexpr explicit addend_placer(schedule& plan) : geometry(plan), plan_(plan) {}

    constexpr void run() {
        plan_.placements.own();
        int last_before_gate = plan_.groups.size - 1;
        while (last_before_gate >= 0 && !plan_.groups.data[last_before_gate].before_gate) --last_before_gate;
        for (const int id : plan_.members) {
            const node& n = g.nodes.data[id];
            if (!is_paired(n) || plan_.placements[addend_of(n)].buffer != none) continue;
            placement& sum = plan_.placements[id];
            placement& addend = plan_.placements[addend_of(n)];
            const place target{sum.buffer, sum.region};
            addend.own_store = true;
            if (sum.own_store && g.nodes[addend_of(n)].flags.invariant == n.flags.invariant &&
                target == place_of(*this, plan_, accumulator_of(n)) && is_untouched(target, addend.group, sum.group) &&
                !(is_state(g, target.buffer) && addend.group <= last_before_gate)) {
                addend.buffer = sum.buffer;
                addend.region = sum.region;
                addend.sum = id;
                sum.own_store = false;
            } else {
                const bool col_major = sum.buffer != none && plan_.buffers[sum.buffer].col_major;
                addend.buffer = plan_.buffers.push({.type = n.type,
                                                    .shape = n.shape,
                                                    .col_major = col_major,
                                                    .first_step = INT32_MAX,
                                                    .last_step = none,
                                                    .value = addend_of(n)});
            }
        }
    }

private:
    constexpr bool meets(const place& a, const place& b) const {
        return a.buffer == b.buffer && !provably_disjoint(g, a.view, b.view);
    }

    constexpr bool is_untouched(const place& target, int first_group, int end_group) {
        for (int m = plan_.groups[first_group].first_member; m < plan_.groups[end_group].first_member; ++m) {
            const int id = plan_.members.data[m];
            const node& n = g.nodes.data[id];
            if (meets(destination_of(*this, plan_, id), target)) return false;
            for (int k = first_read(n.kind); k < n.arity; ++k)
                if (meets(place_of(*this, plan_, operand_of(g, n, k)), target)) return false;
        }
        return true;
    }

    schedule& plan_;
};

constexpr void place_addends(schedule& plan) {
    if (plan.calls.size > 0) addend_placer(plan).run();
}

}  // namespace weft::detail
