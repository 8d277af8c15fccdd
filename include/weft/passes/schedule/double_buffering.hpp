#pragma once

#include <weft/schedule/boundaries.hpp>
#include <weft/schedule/cost.hpp>

// A carry whose next value is a stencil of its last cannot be updated in place. Such a carry gets a second buffer, and
// the two change places after each iteration, so nothing is copied back. In a leapfrog scheme another carry takes its
// last value, and then serves as that second buffer.

namespace weft::detail {

/// Whether a view reads some long axis of its source at other indices than its own.
constexpr bool is_shifted(const schedule& plan, int view) {
    const view_map& map = plan.views[view];
    for (int j = 0; j < plan.shapes[map.shape].rank && !map.flat; ++j) {
        if (map.axis[j] == none || map.start[map.axis[j]] == 0) continue;
        const term extent = plan.shapes[map.source].extent[map.axis[j]];
        if (!is_constant(extent) || extent > target_of(plan).fusion.small_axis) return true;
    }
    return false;
}

/// Whether the kernel that writes `value` into the part `own` of a carry would read other elements of that carry. A
/// pointwise value beneath a view is taken to be stored, and so read by an earlier kernel.
constexpr bool reads_neighbours(const schedule& plan, const region& body, int carry, int value, int own) {
    enum class reach : unsigned char { unread, in_step, shifted };
    const node* const nodes = nodes_of(plan, body);
    vector<reach> reached(body.size, reach::unread);
    vector<bool> is_piece(body.size, false);
    const auto note = [&](int id, reach how) {
        if (reached.data[id] != reach::shifted) reached.data[id] = how;
    };
    note(value, reach::in_step);
    for (int id = value; id >= body.inputs; --id) {
        const node& n = nodes[id];
        if (reached.data[id] == reach::unread) continue;
        if (n.kind == family::view && n.view != own && is_shifted(plan, n.view)) {
            if (is_piece.data[id] || nodes[n.operand[0]].kind != family::map) note(n.operand[0], reach::shifted);
        } else if (n.kind == family::map || n.kind == family::view || n.role == node_role::fills_gap) {
            for (int k = 0; k < n.arity; ++k) note(operand_of(plan, n, k), reached.data[id]);
            if (n.role == node_role::fills_gap) is_piece.data[n.operand[1]] = true;
        }
    }
    return reached[carry] == reach::shifted;
}

/// Whether a carry of a scan needs a second buffer. `older` is the carry that takes its last value, or `none`. What
/// `must` demands may count on an update in place.
constexpr bool alternates(const schedule& plan, const step& scan, int carry, int older) {
    const region& body = plan.regions[scan.region];
    const node* const nodes = nodes_of(plan, body);
    if (!scan.has(gain::double_buffering) || plan.demand_lines.size > 0 || body.item_shape != none ||
        !may_hold(plan.shapes[nodes[carry].shape], target_of(plan).fusion.long_axis))
        return false;
    int first = output_of(plan, body, carry);
    while (is_mutation(nodes[first].kind) && nodes[first].role != node_role::fills_gap &&
           nodes[first].operand[0] != carry && nodes[first].operand[0] != older)
        first = nodes[first].operand[0];
    const node& n = nodes[first];
    if (!is_mutation(n.kind) || n.role == node_role::fills_gap)
        return reads_neighbours(plan, body, carry, first, entire);
    return n.kind == family::insert_slice && leaves_a_boundary(plan, n.view) &&
           reads_neighbours(plan, body, carry, n.operand[1], n.view);
}

}  // namespace weft::detail
