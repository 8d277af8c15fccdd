#pragma once

#include <weft/backend/cuda/lines.hpp>
#include <weft/backend/cuda/loop.hpp>
#include <weft/backend/cuda/queue.hpp>

// Lays a loop over the grid. The layout depends on extents and strides alone, and so does the order of a reduction.

namespace weft::detail::gpu::inline WEFT_ISA {

constexpr bool reduces(const step& each) { return each.kind == step_kind::product || is_reduction(each); }

constexpr int bits_for(std::int64_t count) {
    int width = 0;
    while (width < block_bits && std::int64_t{1} << width < count) ++width;
    return width;
}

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

/// Neighbouring threads take neighbouring elements: of one result if `by_rows`, and else of several.
inline void form_thread_groups(loop_grid& grid, bool by_rows, const device_tuning& sizes) {
    const int across = lesser(bits_for(grid.results), bits_for(warp_size));
    const bool fits_warp = grid.chunks <= std::int64_t{sizes.chunks_per_thread} * warp_size;
    const int width = !by_rows    ? lesser(block_bits - across, bits_for(grid.chunks))
                      : fits_warp ? bits_for(lesser<std::int64_t>(grid.chunks, warp_size))
                                  : bits_for(grid.chunks / sizes.chunks_per_thread);
    grid.workers = {.shift = by_rows ? 0 : block_bits - width, .width = width};
    const std::int64_t batches = greater_of<std::int64_t>(pieces(grid.results, grid.workers.per_block()), 1);
    const std::int64_t size = grid.workers.size();
    const std::int64_t blocks = lesser<std::int64_t>(sizes.most_blocks, most_parts);
    const std::int64_t parts = lesser(lesser(blocks / batches, grid.chunks / (sizes.least_chunks_in_part * size)),
                                      sizes.most_totals_per_thread * size);
    grid.parts = static_cast<unsigned>(greater_of<std::int64_t>(parts, 1));
}

/// A product with a vector runs along its depth if that has the least stride in its matrix.
inline int inner_of_product(const loop_nest& nest) {
    const int depth = nest.axes.rank - 1;
    for (int r = 0; r < 2 && depth > 0; ++r) {
        const std::int64_t along = nest.routes[r].stride[depth], across = nest.routes[r].stride[depth - 1];
        if (across != 0 && (across < 0 ? -across : across) < (along < 0 ? -along : along)) return depth - 1;
    }
    return depth;
}

inline loop_grid lay_over_grid(const loop_nest& nest, const step& each, int lanes, const device_tuning& sizes,
                               int* order) {
    loop_grid grid{.count = {},
                   .row = 0,
                   .chunks = 1,
                   .results = 1,
                   .workers = {.shift = 0, .width = block_bits},
                   .parts = 1,
                   .blocks_per_group = 1,
                   .swept_phase = loop_grid::every_phase,
                   .partials = nullptr};
    const int inner = each.kind == step_kind::product ? inner_of_product(nest) : each.inner;
    order_axes(nest, inner, grid, order);
    grid.row = grid.count[0];
    grid.count[0] = pieces(grid.row, lanes);
    for (int a = 0; a < nest.axes.swept_rank + nest.axes.kept_rank; ++a)
        (a < nest.axes.swept_rank ? grid.chunks : grid.results) *= grid.count[a];
    if (reduces(each)) form_thread_groups(grid, nest.axes.sweeps(greater_of(inner, 0)) || grid.results == 1, sizes);
    else grid.parts = static_cast<unsigned>(lesser<std::int64_t>(pieces(grid.chunks, block_size), INT32_MAX));
    return grid;
}

template <class Kernel>
void launch_loop(queue& q, const step& each) {
    constexpr int routes = std::extent_v<decltype(Kernel::routes)>;
    location found[unsigned{routes}];
    int sizes[unsigned{routes}];
    const loop_nest nest(*q.call, each, found, sizes);
    int order[max_rank + 1];
    Kernel kernel{.grid = lay_over_grid(nest, each, Kernel::lanes, target_of(*q.call->plan).device, order),
                  .routes = {}};
    for (int r = 0; r < routes; ++r)
        kernel.routes[r] = route_of<Kernel::rank>(found[r], order, Kernel::lanes, sizes[r]);
    loop_grid& grid = kernel.grid;
    grid.partials = q.partials;
    const std::int64_t batches = pieces(grid.results, grid.workers.per_block());
    if (!reduces(each) || grid.parts == 1) return q.launch(kernel, batches * grid.parts);
    for (grid.swept_phase = 0; grid.swept_phase < Kernel::phases; ++grid.swept_phase) {
        grid.blocks_per_group = Kernel::per_result[grid.swept_phase] ? 1 : grid.parts;
        if (!Kernel::per_result[grid.swept_phase] || grid.swept_phase == Kernel::phases - 1)
            q.launch(kernel, batches * grid.blocks_per_group);
    }
}

template <const schedule& Plan, int Step>
constexpr auto loop_driver() {
    using types = step_types<Plan, Step>;
    constexpr loop_axes axes = axes_of(Plan, Plan.steps.data[Step]);
    return &launch_loop<
        loop_kernel<decltype(types::phases()), axes.swept_rank, axes.kept_rank, types::routes, types::slots>>;
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
