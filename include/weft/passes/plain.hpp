#pragma once

#include <weft/ir/schedule.hpp>

namespace weft::detail {

/// The plan of `reference`: each node that a root needs gets a packed buffer, which lives throughout the call.
constexpr void plan_plainly(schedule& plan) {
    const vector<int> uses = count_uses(plan);
    for (int p = 0; p < plan.ports.size; ++p)
        plan.buffers.push({plan.ports[p].type, plan.nodes[p].shape, false, 0, 0, p});
    plan.placements = vector<placement>(plan.nodes.size, {none, none, 0, none, entire, false});
    for (int id = 0; id < plan.nodes.size; ++id) {
        if (uses.data[id] == 0) continue;
        plan.placements.data[id].buffer =
            plan.buffers.push({plan.nodes.data[id].type, plan.nodes.data[id].shape, false, 0, 0, id});
        plan.stacking.push(plan.placements.data[id].buffer);
    }
    plan.steps.push({});
}

}  // namespace weft::detail
