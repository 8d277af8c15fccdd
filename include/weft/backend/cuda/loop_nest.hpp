#pragma once

#include <weft/backend/location.hpp>

// The axes of a loop or a product, and the strides of its accesses along them. An access that a kernel is told of in
// its arguments is a route.

namespace weft::detail::gpu::inline WEFT_ISA {

constexpr bool has_route(const access& it) { return it.kind != access_kind::slot && it.kind != access_kind::product; }

/// The routes of a step are its accesses ahead of `end`, but for slots and the product.
constexpr int routes_before(const schedule& plan, const step& each, int end) {
    int count = 0;
    for (int s = each.first_access; s < end; ++s) count += has_route(plan.accesses.data[s]) ? 1 : 0;
    return count;
}

constexpr int end_of_routes(const schedule& plan, const step& each) {
    const phase& last = plan.phases.data[each.first_phase + each.phase_count - 1];
    return last.first_access + last.access_count;
}

/// The axes of a loop. A product's depth is an axis after those of its result.
struct loop_axes {
    int rank;
    unsigned swept;  ///< those along which the threads of one result move: all, if nothing is reduced
    int swept_rank;
    int kept_rank;

    constexpr bool sweeps(int axis) const { return (swept >> axis & 1) != 0; }
};

constexpr loop_axes axes_of(const schedule& plan, const step& each) {
    const int rank = plan.shapes.data[each.shape].rank;
    if (each.kind == step_kind::product)
        return {.rank = rank + 1, .swept = 1U << rank, .swept_rank = 1, .kept_rank = rank};
    if (!is_reduction(each)) return {.rank = rank, .swept = ~0U, .swept_rank = greater_of(rank, 1), .kept_rank = 0};
    loop_axes axes{.rank = rank, .swept = each.reduced_axes, .swept_rank = 0, .kept_rank = 0};
    for (int a = 0; a < rank; ++a) ++(axes.sweeps(a) ? axes.swept_rank : axes.kept_rank);
    return axes;
}

/// Whether access `s` of a step has strides for `axis` of its loop.
constexpr bool has_axis(const schedule& plan, const step& each, int s, int axis) {
    if (each.kind != step_kind::product)
        return !plan.accesses.data[each.first_access + s].per_result || !is_reduced(each, axis);
    const int rank = plan.shapes.data[each.shape].rank;
    const int columns = (each.matrix_axes & has_columns) != 0 ? rank - 1 : none;
    const int rows = (each.matrix_axes & has_rows) == 0 ? none : rank - (columns != none ? 2 : 1);
    if (axis == rank) return s < 2 && (each.matrix_axes & has_depth) != 0;
    return s > 1 || axis != (s == 0 ? columns : rows);
}

/// Access `s` of a step, with a stride for each axis of the loop. The origin of a constant is its value.
constexpr location locate_in_loop(const frame& call, const step& each, int s) {
    const schedule& plan = *call.plan;
    const access& it = plan.accesses.data[each.first_access + s];
    location own{};
    if (it.kind == access_kind::constant || it.kind == access_kind::extent) {
        own.origin = immediate_of(call, it);
        return own;
    }
    own.stride[0] = 1;
    for (int a = 0; a < max_rank && it.kind == access_kind::memory; ++a) {
        own.origin = call.buffers[it.source].origin;
        own.stride[a] = call.buffers[it.source].stride[a];
    }
    look_through(call, it.view, own);
    location spread{};
    spread.origin = own.origin;
    const int rank = axes_of(plan, each).rank;
    // The right operand of a product has its depth ahead of its columns.
    const bool swaps = each.kind == step_kind::product && s == 1 && (each.matrix_axes & has_columns) != 0;
    for (int position = 0, taken = 0; position < rank; ++position) {
        const int a = swaps && position >= rank - 2 ? 2 * rank - 3 - position : position;
        if (has_axis(plan, each, s, a)) spread.stride[a] = own.stride[taken++];
    }
    return spread;
}

/// The extents of a loop's axes, and its routes with the sizes of their elements.
struct loop_nest {
    loop_axes axes;
    box domain;
    location* routes;
    int* sizes;
    int route_count = 0;

    constexpr loop_nest(const frame& call, const step& each, location* room, int* room_for_sizes)
        : axes(axes_of(*call.plan, each)), domain(call, each.shape), routes(room), sizes(room_for_sizes) {
        if (each.kind == step_kind::product) domain.count[domain.rank] = call.value(each.depth);
        for (int s = each.first_access; s < end_of_routes(*call.plan, each); ++s) {
            if (!has_route(call.plan->accesses.data[s])) continue;
            sizes[route_count] = size_of(call.plan->accesses.data[s].type);
            routes[route_count++] = locate_in_loop(call, each, s - each.first_access);
        }
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
