#pragma once

#include <weft/backend/location.hpp>

// The axes of a loop or a product, and the strides of its accesses along them. An access that a kernel is told of in
// its arguments is a route.

namespace weft::detail::gpu::inline WEFT_ISA {

constexpr bool has_route(const access& it) { return !is_on_stack(it.kind) && it.kind != access_kind::bounds; }

/// The routes among the accesses of a step ahead of `end`.
constexpr int routes_before(const schedule& plan, const step& each, int end) {
    int count = 0;
    for (int s = each.first_access; s < end; ++s) count += has_route(plan.accesses.data[s]) ? 1 : 0;
    return count;
}

constexpr int end_of_routes(const schedule& plan, const step& each) {
    const phase& last = plan.phases.data[each.first_phase + each.phase_count - 1];
    return last.first_access + last.access_count;
}

/// Likewise its gathers.
constexpr int lookups_before(const schedule& plan, const step& each, int end) {
    int count = 0;
    for (int s = each.first_access; s < end; ++s) count += plan.accesses.data[s].kind == access_kind::bounds ? 1 : 0;
    return count;
}

constexpr bool have_one_origin(const access& a, const access& b) {
    return a.kind == b.kind && a.source == b.source && a.view == b.view && a.per_result == b.per_result;
}

/// Whether two accesses of a loop have the same strides in every call.
constexpr bool have_same_strides(const schedule& plan, const access& a, const access& b) {
    if (a.kind != b.kind || a.source != b.source || a.per_result != b.per_result) return false;
    if (a.view == entire || b.view == entire) return a.view == b.view;
    const view_map& x = plan.views.data[a.view];
    const view_map& y = plan.views.data[b.view];
    for (int j = 0; j < plan.shapes.data[x.shape].rank; ++j)
        if (x.axis[j] != y.axis[j] || x.step[j] != y.step[j]) return false;
    return x.flat == y.flat;
}

/// The first access of a step that reaches the elements that `s` does, or that has its strides.
constexpr int first_alike(const schedule& plan, const step& each, int s, bool by_strides) {
    const access& it = plan.accesses.data[s];
    if (each.kind != step_kind::loop || !has_buffer(it.kind)) return s;
    int first = each.first_access;
    while (by_strides ? !have_same_strides(plan, plan.accesses.data[first], it)
                      : !have_one_origin(plan.accesses.data[first], it))
        ++first;
    return first;
}

/// The axes of a loop. A product's depth is an axis after those of its result, and so are the iterations of a scan.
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
    if (each.iterates)
        return {.rank = rank + 1, .swept = ~(1U << rank), .swept_rank = greater_of(rank, 1), .kept_rank = 1};
    if (!is_reduction(each)) return {.rank = rank, .swept = ~0U, .swept_rank = greater_of(rank, 1), .kept_rank = 0};
    loop_axes axes{.rank = rank, .swept = each.reduced_axes, .swept_rank = 0, .kept_rank = 0};
    for (int a = 0; a < rank; ++a) ++(axes.sweeps(a) ? axes.swept_rank : axes.kept_rank);
    return axes;
}

/// The axis of a loop that is `depth` from the inside, if `inner` is innermost. Iterations are outermost.
constexpr int axis_at_depth(const step& each, const loop_axes& axes, int inner, int depth) {
    const int rank = axes.rank - (each.iterates ? 1 : 0);
    return depth == rank ? rank : nested_axis(inner, rank, depth);
}

/// Where the kernel of a loop with borders has an axis. The swept ones come first, and in each half the fastest.
constexpr int position_of_axis(const schedule& plan, const step& each, int axis) {
    const loop_axes axes = axes_of(plan, each);
    int position = axes.sweeps(axis) ? 0 : axes.swept_rank;
    for (int depth = 0; axis_at_depth(each, axes, each.inner, depth) != axis; ++depth)
        position += axes.sweeps(axis_at_depth(each, axes, each.inner, depth)) == axes.sweeps(axis) ? 1 : 0;
    return position;
}

/// An axis of a view with a border.
struct edge_terms {
    int axis;
    border_rule rule;
    term start;
    term extent;

    constexpr bool operator==(const edge_terms&) const = default;
};

constexpr edge_terms edge_of(const schedule& plan, const access& it, int axis) {
    if (!has_route(it) || !has_border(plan, it.view))
        return {.axis = axis, .rule = border_rule::inside, .start = 0, .extent = 0};
    const border& edges = plan.borders.data[plan.views.data[it.view].border];
    return {.axis = axis,
            .rule = edges.rule[axis],
            .start = edges.start[axis],
            .extent = plan.shapes.data[edges.hull].extent[axis]};
}

/// The distinct edges of a step.
template <int Capacity>
struct edge_list {
    int count = 0;
    edge_terms at[unsigned{Capacity} + 1]{};

    constexpr edge_list(const schedule& plan, const step& each) {
        for (int s = each.first_access; each.has_border && s < end_of_routes(plan, each); ++s)
            for (int axis = 0; axis < plan.shapes.data[each.shape].rank; ++axis)
                if (const edge_terms it = edge_of(plan, plan.accesses.data[s], axis);
                    it.rule != border_rule::inside && number_of(it) == count)
                    at[count++] = it;
    }

    constexpr int number_of(const edge_terms& it) const {
        int number = 0;
        while (number < count && at[number] != it) ++number;
        return number;
    }
};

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
    for (int a = 0; a < max_rank && has_buffer(it.kind); ++a) {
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
    const step& kernel;
    loop_axes axes;
    box domain;
    location* routes;
    int* sizes;
    int route_count = 0;

    constexpr loop_nest(const frame& call, const step& each, location* room, int* room_for_sizes)
        : kernel(each), axes(axes_of(*call.plan, each)), domain(call, each.shape), routes(room), sizes(room_for_sizes) {
        if (each.kind == step_kind::product) domain.count[domain.rank] = call.value(each.depth);
        for (int s = each.first_access; s < end_of_routes(*call.plan, each); ++s) {
            if (!has_route(call.plan->accesses.data[s])) continue;
            sizes[route_count] = size_of(call.plan->accesses.data[s].type);
            routes[route_count++] = locate_in_loop(call, each, s - each.first_access);
        }
        if (call.tile != nullptr) keep_to(*call.tile);
    }

private:
    constexpr void keep_to(const tile_window& tile) {
        for (int a = 0; a < tile.axes; ++a) {
            const std::int64_t most = a == tile.axes - 1 ? tile.rows : 1;
            domain.count[a] = greater_of<std::int64_t>(lesser(domain.count[a] - tile.first[a], most), 0);
            for (int r = 0; r < route_count; ++r) routes[r].origin += tile.first[a] * routes[r].stride[a];
        }
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
