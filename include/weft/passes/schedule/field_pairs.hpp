#pragma once

#include <weft/schedule/strides.hpp>

// Pairs the loads, and the stores, that go a lane at a time to neighbouring fields of one array of structs. A loop then
// moves both fields at once.

namespace weft::detail {

/// Where an access lies along the axis of its buffer that has unit stride, or `none` if it has no one field there.
constexpr term field_of(const schedule& plan, const access& it) {
    const buffer& memory = plan.buffers.data[it.source];
    const int axis = memory.col_major ? 0 : plan.shapes.data[memory.shape].rank - 1;
    const view_map& map = plan.views.data[it.view];
    if (map.flat || map.border != none || !is_constant(map.start[axis]) || stride_of_buffer(plan, it.source, axis) != 1)
        return none;
    return map.start[axis];
}

/// Whether `second` is `first`, one field on.
constexpr bool is_next_field(const schedule& plan, const access& first, const access& second) {
    if (first.source != second.source || second.view == entire) return false;
    const buffer& memory = plan.buffers.data[first.source];
    const int axis = memory.col_major ? 0 : plan.shapes.data[memory.shape].rank - 1;
    const view_map& x = plan.views.data[first.view];
    const view_map& y = plan.views.data[second.view];
    if (field_of(plan, second) != x.start[axis] + 1) return false;
    for (int a = 0; a < max_rank; ++a)
        if ((a != axis && x.start[a] != y.start[a]) || x.axis[a] != y.axis[a] || x.step[a] != y.step[a]) return false;
    return true;
}

/// The later store of a pair gets the value of the earlier as a second operand, and stores both.
constexpr void pair_fields(schedule& plan, const phase& loop, instruction* lines, int count, int lane_bytes) {
    access* const accesses = plan.accesses.data + loop.first_access;
    vector<int> candidates;
    for (int i = 0; i < count; ++i)
        if (const instruction& line = lines[i];
            line.reach == addressing::strided && (line.act == action::load || line.act == action::store) &&
            line.mode != add_to_mode && is_floating(line.type) && size_of(line.type) == lane_bytes &&
            field_of(plan, accesses[line.access]) != none)
            candidates.push(i);
    for (const int i : candidates) {
        if (field_of(plan, accesses[lines[i].access]) % 2 != 0) continue;
        for (const int j : candidates) {
            instruction& first = lines[i];
            instruction& second = lines[j];
            if (first.act != second.act || first.partner != none || second.partner != none ||
                !is_next_field(plan, accesses[first.access], accesses[second.access]))
                continue;
            first.partner = second.partner = first.access;
            first.reach = addressing::first_field;
            second.reach = addressing::second_field;
            accesses[first.access].paired = accesses[second.access].paired = true;
            instruction& later = lines[greater_of(i, j)];
            if (later.act == action::store) later.operand[later.arity++] = lines[lesser(i, j)].operand[0];
        }
    }
}

}  // namespace weft::detail
