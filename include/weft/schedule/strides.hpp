#pragma once

#include <weft/schedule/schedule.hpp>

// What a plan alone tells of the strides of its accesses, in elements.

namespace weft::detail {

inline constexpr std::int64_t unknown_stride = INT64_MIN;

/// Temporaries and weights are packed. Of another port, only one stride is promised.
constexpr std::int64_t stride_of_buffer(const schedule& plan, int index, int axis) {
    const buffer& memory = plan.buffers.data[index];
    const shape& s = plan.shapes.data[memory.shape];
    if (axis >= s.rank) return unknown_stride;
    if (is_alias(memory) || is_second_buffer(memory) ||
        (index < plan.ports.size && plan.ports.data[index].store == none))
        return memory.has_unit_stride && axis == (memory.col_major ? 0 : s.rank - 1) ? 1 : unknown_stride;
    std::int64_t stride = 1;
    for (int a = 0; a < s.rank; ++a)
        if (memory.col_major ? a < axis : a > axis)
            if (!is_constant(s.extent[a]) || !checked_product(stride, s.extent[a], stride)) return unknown_stride;
    return stride;
}

/// The axis of an access's buffer that `axis` of the access moves along, or `none`.
constexpr int source_axis_of(const schedule& plan, const access& it, int axis) {
    if (it.view == entire || axis == none) return axis;
    const view_map& map = plan.views.data[it.view];
    return map.flat && map.axis[axis] != none ? plan.shapes.data[map.source].rank - 1 : map.axis[axis];
}

constexpr bool has_unit_stride(const schedule& plan, const access& it, int axis) {
    const int along = source_axis_of(plan, it, axis);
    return it.kind == access_kind::memory && along != none && stride_of_buffer(plan, it.source, along) == 1 &&
           (it.view == entire || plan.views.data[it.view].step[axis] == 1);
}

/// Whether the kernel of a phase can reach all its accesses where they are, whatever the call passes.
constexpr bool needs_no_strips(const schedule& plan, const phase& loop) {
    for (int s = 0; s < loop.access_count; ++s) {
        const access& it = plan.accesses.data[loop.first_access + s];
        if (it.kind == access_kind::product) continue;
        if (it.kind != access_kind::memory ||
            (!it.uniform && !it.strided && loop.inner != none && !has_unit_stride(plan, it, loop.inner)))
            return false;
    }
    return true;
}

}  // namespace weft::detail
