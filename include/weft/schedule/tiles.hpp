#pragma once

#include <weft/schedule/schedule.hpp>

// Which rows of its buffers a tile of a kernel touches. A tile loop cuts each kernel along the outermost axes of its
// own nest, and each buffer along the outermost axes of its own layout.

namespace weft::detail {

/// In place of a number of rows: an access does not go through the rows of its buffer one for one.
inline constexpr std::int64_t irregular = INT64_MIN;

/// Whether a kernel's outermost axis is its last. Only a pointwise loop is tiled in that order.
WEFT_INLINE constexpr bool runs_by_columns(const schedule& plan, const step& each) {
    return is_pointwise(each) && each.inner == 0 && plan.shapes.data[each.shape].rank > 1;
}

/// The axis of a kernel along which a loop over `axes` axes counts its rows.
WEFT_INLINE constexpr int row_axis_of(const schedule& plan, const step& each, int axes) {
    return runs_by_columns(plan, each) ? plan.shapes.data[each.shape].rank - axes : axes - 1;
}

WEFT_INLINE constexpr int row_axis_of(const schedule& plan, const buffer& memory, int axes) {
    return memory.col_major ? plan.shapes.data[memory.shape].rank - axes : axes - 1;
}

/// Whether a step is a vector times a matrix, whose rows in memory are its terms. A tile loop cuts it along those.
WEFT_PER_ISA constexpr bool sums_rows(const schedule& plan, const step& each) {
    if (!is_vector_product(each) || plan.shapes.data[each.shape].rank != 1 || narrow_side_of(plan, each) != none)
        return false;
    const access& left = plan.accesses.data[each.first_access];
    return (each.matrix_axes & has_columns) != 0 || (left.view != entire && plan.views.data[left.view].axis[1] == 0);
}

/// Whether a kernel gives the same bits however its rows are cut into tiles.
WEFT_INLINE constexpr bool ignores_cuts(const step& each) {
    return (is_pointwise(each) && !each.scatters) || each.kind == step_kind::product || tiled_axes_of_call(each) > 0;
}

/// Whether a kernel can run on a part of its outermost `axes` axes at a time.
constexpr bool can_be_tiled(const schedule& plan, const step& each, int axes) {
    const int rank = plan.shapes.data[each.shape].rank;
    if (rank < axes || each.inlined) return false;
    switch (each.kind) {
    case step_kind::loop: return each.reduced_axes % (1U << axes) == 0 && (axes == 1 || !runs_by_columns(plan, each));
    case step_kind::product:
        return axes <= rank - count_matrix_axes(each) ||
               (axes == 1 && ((each.matrix_axes & has_rows) != 0 || sums_rows(plan, each)));
    case step_kind::gather:
    case step_kind::scatter: return repeats_along(plan, each.table_view, axes);
    case step_kind::call:
    case step_kind::scan:
        return axes <= (is_pointwise_scan(plan, each) ? plan.regions.data[each.region].axis : tiled_axes_of_call(each));
    case step_kind::cumsum: return false;
    }
    return false;
}

/// If row i of a kernel touches only row i + c of the buffer of its access `s`, at the same outer indices, this is c.
/// Else it is `irregular`, as it is for every access if `axes` is 0.
WEFT_PER_ISA constexpr std::int64_t row_offset_of(const schedule& plan, const step& each, int s, int axes) {
    const access& it = plan.accesses.data[each.first_access + s];
    if (axes == 0 || it.kind != access_kind::memory || it.at_random) return irregular;
    const bool is_summed = each.kind == step_kind::product && sums_rows(plan, each);
    if (is_summed ? s > 1 : !follows_rows(plan, each, s)) return irregular;
    const buffer& memory = plan.buffers.data[it.source];
    if (plan.shapes.data[memory.shape].rank < axes || (axes > 1 && memory.col_major)) return irregular;
    const int own_axis = is_summed && s == 0 && (each.matrix_axes & has_rows) != 0 ? 1 : row_axis_of(plan, each, axes);
    const int buffer_axis = row_axis_of(plan, memory, axes);
    if (it.view == entire) return own_axis == buffer_axis ? 0 : irregular;
    const view_map& map = plan.views.data[it.view];
    const int rank = plan.shapes.data[map.shape].rank;
    if (map.flat || rank <= own_axis || !is_constant(map.start[buffer_axis])) return irregular;
    for (int j = 0; j < rank; ++j) {
        const int along = map.axis[j];
        const bool keeps_to_tile = j < axes - 1    ? along == j && map.step[j] == 1 && map.start[j] == 0
                                   : j == own_axis ? along == buffer_axis && map.step[j] == 1
                                                   : along == none || (along != buffer_axis && along >= axes - 1);
        if (!keeps_to_tile) return irregular;
    }
    if (map.border == none) return map.start[buffer_axis];
    // Beyond an edge that is filled, a row touches nothing.
    const border& edges = plan.borders.data[map.border];
    for (int j = 0; j < axes - 1; ++j)
        if (edges.rule[j] != border_rule::inside) return irregular;
    const bool keeps_pace = edges.rule[own_axis] == border_rule::inside || edges.rule[own_axis] == border_rule::fill;
    return keeps_pace && is_constant(edges.start[own_axis]) ? map.start[buffer_axis] + edges.start[own_axis]
                                                            : irregular;
}

/// Whether two kernels have the same extents along the axes of which a tile has one index.
constexpr bool have_same_outer_extents(const schedule& plan, const step& a, const step& b, int axes) {
    for (int axis = 0; axis < axes - 1; ++axis)
        if (plan.shapes.data[a.shape].extent[axis] != plan.shapes.data[b.shape].extent[axis]) return false;
    return true;
}

}  // namespace weft::detail
