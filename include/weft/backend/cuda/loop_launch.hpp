#pragma once

#include <cstdlib>
#include <weft/backend/cuda/lines.hpp>
#include <weft/backend/cuda/loop.hpp>
#include <weft/backend/cuda/queue.hpp>

// Lays a loop over the grid. The layout depends on extents and strides alone, and so does the order of a reduction.

namespace weft::detail::gpu::inline WEFT_ISA {

/// Lists the axes that are longer than 1, from the inside, and joins those that every route takes as one.
inline void order_axes(const loop_nest& nest, int inner, loop_grid& grid, int* order) {
    const int ends[] = {0, nest.axes.swept_rank, nest.axes.swept_rank + nest.axes.kept_rank};
    for (int a = 0; a < ends[2]; ++a) {
        order[a] = none;
        grid.count[a] = 1;
    }
    int next[] = {ends[0], ends[1]};
    for (int depth = 0; depth < nest.axes.rank; ++depth) {
        const int axis = nested_axis(inner, nest.axes.rank, depth);
        const int half = nest.axes.sweeps(axis) ? 0 : 1;
        const int last = next[half] - 1;
        if (nest.domain.count[axis] == 1) continue;
        bool joins = last >= ends[half];
        for (int r = 0; r < nest.route_count && joins; ++r)
            joins = nest.routes[r].stride[axis] == nest.routes[r].stride[order[last]] * grid.count[last];
        if (!joins) order[next[half]++] = axis;
        grid.count[next[half] - 1] *= nest.domain.count[axis];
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
void lay_tiles(Kernel& kernel, const loop_nest& nest, const int* order, bool reduces) {
    bool has_consecutive_lanes = true;
    int first_bits = warp_bits;
    for (int r = 0; r < nest.route_count; ++r) {
        location where = nest.routes[r];
        if (reduces) where.origin = 0;
        const auto it = route_of<Kernel::rank>(where, order, Kernel::width, nest.sizes[r]);
        if (it.is_packed || it.stride[0] == 0) continue;
        has_consecutive_lanes = false;
        if constexpr (Kernel::swept > 1)
            if (std::abs(it.stride[1]) == nest.sizes[r]) first_bits = warp_bits - 2;
    }
    kernel.tiles = kernel.tiles.over(kernel.grid.count, kernel.grid.workers.width, first_bits, has_consecutive_lanes);
    for (int r = 0; r < nest.route_count; ++r) {
        kernel.routes[r] = route_of<Kernel::rank>(nest.routes[r], order, Kernel::width, nest.sizes[r]);
        kernel.tiles.spread(kernel.routes[r]);
    }
}

/// `inner` is the axis along which neighbouring threads lie.
template <class Kernel>
void launch_nest(queue& q, const loop_nest& nest, int inner, bool reduces) {
    Kernel kernel{};
    loop_grid& grid = kernel.grid;
    int order[max_rank + 1];
    order_axes(nest, inner, grid, order);
    std::int64_t vectors = pieces(grid.count[0], Kernel::width);
    grid.results = 1;
    for (int a = 1; a < Kernel::rank; ++a) (a < Kernel::swept ? vectors : grid.results) *= grid.count[a];
    const bool by_rows = nest.axes.sweeps(greater_of(inner, 0)) || grid.results == 1;
    grid.workers = {.shift = 0, .width = block_bits};
    if (reduces) static_cast<division&>(grid) = divide(grid.results, vectors, by_rows, target_of(*q.call->plan).device);
    lay_tiles(kernel, nest, order, reduces);
    if (!reduces) return q.launch(kernel, kernel.tiles.tile_count);
    if (grid.parts > kernel.tiles.tile_count)
        grid.parts = static_cast<unsigned>(greater_of<std::int64_t>(kernel.tiles.tile_count, 1));
    grid.blocks_per_group = 1;
    grid.swept_phase = loop_grid::every_phase;
    grid.partials = q.partials;
    const std::int64_t batches = grid.batches(grid.results);
    if (grid.parts == 1) return q.launch(kernel, batches);
    for (grid.swept_phase = 0; grid.swept_phase < Kernel::phases; ++grid.swept_phase) {
        grid.blocks_per_group = Kernel::per_result[grid.swept_phase] ? 1 : grid.parts;
        if (!Kernel::per_result[grid.swept_phase] || grid.swept_phase == Kernel::phases - 1)
            q.launch(kernel, batches * grid.blocks_per_group);
    }
}

/// The instance of `launch_nest` for a step. An alias of its kernel would not do: nvcc writes the alias, plan and all,
/// into the kernel's stub.
template <const schedule& Plan, int Step>
constexpr auto nest_launcher() {
    using types = step_types<Plan, Step>;
    constexpr loop_axes axes = axes_of(Plan, Plan.steps.data[Step]);
    return &launch_nest<
        loop_kernel<decltype(types::phases()), axes.swept_rank, axes.kept_rank, types::routes, types::slots>>;
}

template <int Routes, auto LaunchNest>
void launch_loop(queue& q, const step& each) {
    location found[unsigned{Routes}];
    int sizes[unsigned{Routes}];
    const loop_nest nest(*q.call, each, found, sizes);
    if (each.kind == step_kind::product) LaunchNest(q, nest, inner_of_product(nest), true);
    else LaunchNest(q, nest, each.inner, is_reduction(each));
}

template <const schedule& Plan, int Step>
constexpr auto loop_driver() {
    return &launch_loop<step_types<Plan, Step>::routes, nest_launcher<Plan, Step>()>;
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
