#pragma once

#include <cstdlib>
#include <weft/backend/cuda/lines.hpp>
#include <weft/backend/cuda/pointwise.hpp>
#include <weft/backend/cuda/reduction.hpp>

// Lays a loop over the grid. The layout depends on extents and strides alone, and so does the order of a reduction.

namespace weft::detail::gpu::inline WEFT_ISA {

/// Lists the axes from the inside. Unless a border has to know its own, it drops those of extent 1, and joins those
/// that every route takes as one.
inline void order_axes(const loop_nest& nest, int inner, std::int64_t* count, int* order) {
    const int ends[] = {0, nest.axes.swept_rank, nest.axes.swept_rank + nest.axes.kept_rank};
    for (int a = 0; a < ends[2]; ++a) {
        order[a] = none;
        count[a] = 1;
    }
    int next[] = {ends[0], ends[1]};
    for (int depth = 0; depth < nest.axes.rank; ++depth) {
        const int axis = axis_at_depth(nest.kernel, nest.axes, inner, depth);
        const int half = nest.axes.sweeps(axis) ? 0 : 1;
        const int last = next[half] - 1;
        if (nest.domain.count[axis] == 1 && !nest.kernel.has_border) continue;
        bool joins = last >= ends[half] && !nest.kernel.has_border;
        for (int r = 0; r < nest.route_count && joins; ++r)
            joins = nest.routes[r].stride[axis] == nest.routes[r].stride[order[last]] * count[last];
        if (!joins) order[next[half]++] = axis;
        count[next[half] - 1] *= nest.domain.count[axis];
    }
}

/// A product runs along the axis that has the least stride in its larger operand.
inline int inner_of_product(const loop_nest& nest) {
    int inner = nest.axes.rank - 1;
    std::int64_t most_elements = 1;
    for (int r = 0; r < 2; ++r) {
        int densest = none;
        std::int64_t elements = 1;
        for (int a = 0; a < nest.axes.rank; ++a) {
            const std::int64_t stride = std::abs(nest.routes[r].stride[a]);
            if (stride == 0 || nest.domain.count[a] == 1) continue;
            elements *= nest.domain.count[a];
            if (densest == none || stride <= std::abs(nest.routes[r].stride[densest])) densest = a;
        }
        if (elements <= most_elements) continue;
        most_elements = elements;
        inner = densest;
    }
    return inner;
}

/// Lanes are consecutive if every route that moves can then load whole vectors. A tile is a warp wide, or square if a
/// route is transposed.
template <class Kernel>
void lay_tiles(Kernel& kernel, const loop_nest& nest, const int* order, int member_bits) {
    constexpr int rank = Kernel::counts::rank;
    bool has_consecutive_lanes = !nest.kernel.has_border;
    int first_bits = warp_bits;
    for (int r = 0; r < nest.route_count; ++r) {
        location where = nest.routes[r];
        if (!is_pointwise(nest.kernel)) where.origin = 0;  // the order of a sum must not depend on it
        const auto it = route_of<rank>(where, order, Kernel::width, nest.sizes[r]);
        if (it.is_packed || it.stride[0] == 0) continue;
        has_consecutive_lanes = false;
        if constexpr (Kernel::counts::swept > 1)
            if (std::abs(it.stride[1]) == nest.sizes[r]) first_bits = warp_bits - 2;
    }
    kernel.tiles = kernel.tiles.over(kernel.count, member_bits, first_bits, has_consecutive_lanes);
    for (int r = 0; r < nest.route_count; ++r) {
        kernel.routes[r] = route_of<rank>(nest.routes[r], order, Kernel::width, nest.sizes[r]);
        kernel.tiles.spread(kernel.routes[r]);
    }
}

template <class Kernel>
void find_edges(Kernel& kernel, const frame& call, const step& each) {
    const edge_list<Kernel::counts::edges> all(*call.plan, each);
    for (int e = 0; e < all.count; ++e) {
        hull_span& it = kernel.edges[e];
        it.start = call.value(all.at[e].start);
        it.extent = call.value(all.at[e].extent);
        if (all.at[e].rule != border_rule::wrap || it.extent <= 0) continue;
        it.start = floor_remainder(it.start, it.extent);
        it.lane_step = (1 << kernel.tiles.lane_shift) % it.extent;
        it.vector_step = (1 << kernel.tiles.vector_shift) % it.extent;
        it.reciprocal = UINT64_MAX / static_cast<std::uint64_t>(it.extent);
    }
}

template <class Kernel>
void find_lookups(Kernel& kernel, frame& call, const step& each) {
    lookup_bounds* next = kernel.lookups;
    for (int s = each.first_access; Kernel::counts::lookups > 0 && s < end_of_routes(*call.plan, each); ++s) {
        if (call.plan->accesses[s].kind != access_kind::bounds) continue;
        location found;
        locate_bounds(call, call.plan->accesses[s], found);
        *next++ = {.choices = found.bounds.choices, .stride = found.bounds.stride, .where = *found.bounds.where};
    }
}

/// Tells a kernel all that its threads have to know of a loop, whose axes it has in `order`.
template <class Kernel>
void lay_out(Kernel& kernel, const queue& q, const loop_nest& nest, const int* order, int member_bits) {
    lay_tiles(kernel, nest, order, member_bits);
    find_edges(kernel, *q.call, nest.kernel);
    find_lookups(kernel, *q.call, nest.kernel);
    kernel.stray = q.stray;
}

/// `inner` is the axis along which neighbouring threads lie.
template <class Kernel>
void launch_pointwise(queue& q, const loop_nest& nest, int inner) {
    int order[max_rank + 2];
    Kernel kernel{};
    order_axes(nest, inner, kernel.count, order);
    lay_out(kernel, q, nest, order, block_bits);
    const schedule& plan = *q.call->plan;
    for (int p = 0; p < nest.kernel.phase_count; ++p)
        if (const int loop = plan.phases[nest.kernel.first_phase + p].region; loop != none)
            kernel.iterations[p] = q.call->value(plan.regions[loop].length);
    if constexpr (Kernel::counts::rank > Kernel::counts::swept)
        kernel.iterations[1] = kernel.count[Kernel::counts::swept];
    q.launch(kernel, kernel.tiles.tile_count);
}

template <class Kernel>
void launch_reduction(queue& q, const loop_nest& nest, int inner) {
    int order[max_rank + 2];
    Kernel kernel{};
    order_axes(nest, inner, kernel.count, order);
    std::int64_t vectors = pieces(kernel.count[0], Kernel::width);
    kernel.results = 1;
    for (int a = 1; a < Kernel::counts::rank; ++a)
        (a < Kernel::counts::swept ? vectors : kernel.results) *= kernel.count[a];
    const bool by_rows = nest.axes.sweeps(greater_of(inner, 0)) || kernel.results == 1;
    device_tuning sizes = target_of(*q.call->plan).device;
    if constexpr (Kernel::sweeps > 1) sizes.vectors_per_thread = (sizes.vectors_per_thread * Kernel::vectors + 3) / 4;
    static_cast<division&>(kernel) = divide(kernel.results, vectors, by_rows, sizes);
    lay_out(kernel, q, nest, order, kernel.workers.width);
    if (kernel.parts > kernel.tiles.tile_count)
        kernel.parts = static_cast<unsigned>(greater_of<std::int64_t>(kernel.tiles.tile_count, 1));
    kernel.blocks_per_group = 1;
    kernel.swept_phase = Kernel::every_phase;
    kernel.partials = q.partials;
    const std::int64_t batches = kernel.batches(kernel.results);
    if constexpr (Kernel::sweeps > 1) {
        if (q.only_loads || kernel.tiles.tile_count == 1) q.launch(resident_kernel<Kernel>{kernel}, batches);
        if (!q.only_loads && kernel.tiles.tile_count == 1) return;
    }
    if (kernel.parts == 1) return q.launch(kernel, batches);
    for (kernel.swept_phase = 0; kernel.swept_phase < Kernel::phases; ++kernel.swept_phase) {
        kernel.blocks_per_group = Kernel::per_result[kernel.swept_phase] ? 1 : kernel.parts;
        if (!Kernel::per_result[kernel.swept_phase] || kernel.swept_phase == Kernel::phases - 1)
            q.launch(kernel, batches * kernel.blocks_per_group);
    }
}

/// The instance of either function for a step. An alias of its kernel would not do: nvcc writes the alias, plan and
/// all, into the kernel's stub.
template <const schedule& Plan, int Step>
constexpr auto nest_launcher() {
    using types = step_types<Plan, Step>;
    constexpr loop_axes axes = axes_of(Plan, Plan.steps.data[Step]);
    if constexpr (is_pointwise(Plan.steps.data[Step]))
        return &launch_pointwise<
            pointwise_kernel<decltype(types::phases()), nest_counts<axes.swept_rank, axes.kept_rank, types::routes,
                                                                    types::slots, types::edges, types::lookups>>>;
    else
        return &launch_reduction<
            reduction_kernel<decltype(types::phases()), nest_counts<axes.swept_rank, axes.kept_rank, types::routes,
                                                                    types::slots, types::edges, types::lookups>>>;
}

template <int Routes, auto LaunchNest>
void launch_loop(queue& q, const step& each) {
    location found[unsigned{Routes}];
    int sizes[unsigned{Routes}];
    const loop_nest nest(*q.call, each, found, sizes);
    LaunchNest(q, nest, each.kind == step_kind::product ? inner_of_product(nest) : each.inner);
}

template <const schedule& Plan, int Step>
constexpr auto loop_driver() {
    return &launch_loop<step_types<Plan, Step>::routes, nest_launcher<Plan, Step>()>;
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
