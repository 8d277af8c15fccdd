#pragma once

#include <weft/ir/region.hpp>
#include <weft/passes/schedule/branches.hpp>

namespace weft::detail {

/// Returns the buffer of a node. A scatter that adds `float` gets another behind it, for its sums.
constexpr int add_plain_buffer(schedule& plan, const node& n, int id) {
    const int own = plan.buffers.push({.type = n.type, .shape = n.shape, .value = id});
    plan.stacking.push(own);
    if (n.kind == family::scatter && n.code == opcode::add && n.type == element_type::f32)
        plan.stacking.push(plan.buffers.push({.type = element_type::f64, .shape = n.shape, .value = id}));
    return own;
}

/// The placements of the entries of `enclosed` follow those of the nodes.
constexpr void place_body(schedule& plan, const region& body) {
    placement* const at = plan.placements.data + plan.nodes.size + body.first;
    for (int id = 0; id < body.size && at[id].buffer == none; ++id) {
        at[id].buffer = add_plain_buffer(plan, nodes_of(plan, body)[id], 0);
        if (is_scan(nodes_of(plan, body)[id])) place_body(plan, body_of(plan, nodes_of(plan, body)[id]));
    }
}

/// Gives each temporary another of its shape, with 64 bits for each element. They follow all others, in the same order.
constexpr void add_shadows(schedule& plan) {
    for (int b = plan.ports.size, end = plan.buffers.size; b < end; ++b) {
        buffer shadow = plan.buffers[b];
        shadow.type = element_type::i64;
        plan.stacking.push(plan.buffers.push(shadow));
    }
}

/// The plan of `reference`: each node that a root needs gets a packed buffer, which lives throughout the call. Its one
/// step stands for storing the results. One that `checks_finite` can fail without an index.
constexpr void plan_plainly(schedule& plan, bool checks_finite = false) {
    plan.targets.push(default_target);
    const vector<int> uses = count_uses(plan);
    for (int p = 0; p < plan.ports.size; ++p)
        plan.buffers.push({.type = plan.nodes[p].type, .shape = plan.nodes[p].shape, .value = p});
    plan.placements = vector<placement>(
        plan.nodes.size + plan.enclosed.size,
        {.group = none, .origin = none, .floor = 0, .buffer = none, .region = entire, .own_store = false});
    for (int id = 0; id < plan.nodes.size; ++id) {
        if (uses.data[id] == 0) continue;
        plan.placements.data[id].buffer = add_plain_buffer(plan, plan.nodes.data[id], id);
    }
    for (int id = 0; id < plan.nodes.size; ++id)
        if (uses.data[id] > 0 && is_scan(plan.nodes.data[id])) place_body(plan, body_of(plan, plan.nodes.data[id]));
    if (checks_finite) add_shadows(plan);
    bool writes = false;
    for (const int root : plan.roots) writes = writes || is_state_write(plan, root);
    plan.steps.push({});
    sequence_steps(plan);
    if (writes && (checks_finite || reads_indices(plan))) add_gate(plan, 0);
}

}  // namespace weft::detail
