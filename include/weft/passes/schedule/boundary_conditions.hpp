#pragma once

#include <weft/ir/geometry.hpp>
#include <weft/schedule/schedule.hpp>
#include <weft/target/tuning.hpp>

// After a stencil has written the interior of a new tensor, boundary conditions often write each face of it, as in
// `u(0) = u(1)`. Then the old boundary need not be copied. What such a write takes from a face that is still to come
// stays within that face, and so is overwritten too.

namespace weft::detail {

class boundary_conditions : public geometry {
public:
    constexpr explicit boundary_conditions(graph& target)
        : geometry(target), uses_(count_uses(target)), next_(target.nodes.size, none) {
        for (int id = 0; id < g.nodes.size; ++id)
            if (g.nodes.data[id].kind == family::insert_slice) next_.data[g.nodes.data[id].operand[0]] = id;
    }

    /// Whether the writes that follow the interior's into `copy` fill all its faces, before anything else reads it.
    constexpr bool replace_all(int copy) {
        int version = next_[copy];
        whole_ = g.shapes[g.nodes[version].shape];
        interior_ = g.views[g.nodes[version].view];
        unsigned open = 0;
        for (int face = 0; face < 2 * whole_.rank; ++face) open |= thickness_of(face) != 0 ? 1U << face : 0;
        for (; open != 0 && next_[version] != none; version = next_[version]) {
            const node& write = g.nodes[next_[version]];
            int face = 0;
            while (face < 2 * whole_.rank && write.view != view_of(face)) ++face;
            if (face == 2 * whole_.rank || uses_[version] != (copies_inwards(write, face / 2) ? 2 : 1)) return false;
            open &= ~(1U << face);
        }
        return open == 0;
    }

private:
    constexpr term end_of_interior(int axis) {
        return add(interior_.start[axis], g.shapes[interior_.shape].extent[axis]);
    }

    /// Axis `a` has the faces `2 * a` and `2 * a + 1`.
    constexpr term thickness_of(int face) {
        return face % 2 == 0 ? interior_.start[face / 2] : subtract(whole_.extent[face / 2], end_of_interior(face / 2));
    }

    constexpr int view_of(int face) {
        return add_stretch(whole_, face / 2, face % 2 == 0 ? 0 : end_of_interior(face / 2), thickness_of(face));
    }

    /// Whether a write copies the first or the last slice of the interior along an axis, which nothing else reads.
    constexpr bool copies_inwards(const node& write, int axis) {
        const node& value = g.nodes[write.operand[1]];
        if (value.code != opcode::copy || uses_[write.operand[1]] > 1 || uses_[value.operand[0]] > 1) return false;
        const node& part = g.nodes[value.operand[0]];
        return part.kind == family::view && part.operand[0] == write.operand[0] &&
               (part.view == add_stretch(whole_, axis, interior_.start[axis], 1) ||
                part.view == add_stretch(whole_, axis, subtract(end_of_interior(axis), 1), 1));
    }

    vector<int> uses_;
    vector<int> next_;  ///< of each version, the write that makes the next
    shape whole_{};
    view_map interior_{};
};

constexpr void find_boundary_conditions(schedule& plan, const tuning& how) {
    bool any = false;
    for (int index = 0; index < plan.steps.size; ++index) any = any || skips_interior(plan.steps.data[index]);
    if (!any || !how.has(gain::borders)) return;
    boundary_conditions writes(plan);
    plan.steps.own();
    for (step& each : plan.steps)
        if (skips_interior(each))
            each.is_overwritten = writes.replace_all(plan.members[plan.groups[each.group].first_member]);
}

}  // namespace weft::detail
