#pragma once

#include <utility>
#include <weft/backend/cuda/loop_launch.hpp>
#include <weft/backend/cuda/product.hpp>
#include <weft/backend/cuda/product_blocks.hpp>

// A product of matrices has two kernels: the one of squares, and the loop that takes it for a reduction over K. The
// loop runs alone if the squares would be nearly empty. If they are too few to fill the device, K is split among
// blocks, and the loop adds their sums and runs the epilogue. If they are many, a third kernel takes four at once.

namespace weft::detail::gpu::inline WEFT_ISA {

/// The scratch starts with the factor 1, and goes on with the sums.
inline constexpr std::int64_t partial_squares_offset = 16;

/// The squares of a product's result, or `most` if they are more.
inline std::int64_t count_squares(const box& result, std::int64_t most) {
    std::int64_t squares = 1;
    for (int a = 0; a < result.rank; ++a) {
        const std::int64_t along = a < result.rank - 2 ? result.count[a] : pieces(result.count[a], square_side);
        squares = lesser(squares * lesser(along, most), most);
    }
    return squares;
}

/// Enough for any product whose extents are at most those of `call`.
inline std::int64_t product_scratch_bytes(const frame& call, const step& each) {
    const device_tuning& sizes = target_of(*call.plan).device;
    const std::int64_t most = sizes.product_blocks;
    const std::int64_t parts = lesser(call.value(each.depth) / sizes.least_depth_in_part, most);
    if (parts < 2) return 0;
    const std::int64_t blocks = lesser(count_squares(box(call, each.shape), most) * parts, most);
    return partial_squares_offset + blocks * square_side * square_side * size_of(product_type_of(*call.plan, each));
}

/// Whether a product repays large tiles. `count` has the extents of its result, and then K.
constexpr bool is_large(const std::int64_t* count, int rank, const device_tuning& sizes) {
    const std::int64_t least = sizes.least_large_tiles;
    std::int64_t tiles = 1;
    for (int a = 0; a < rank; ++a)
        tiles = lesser(tiles * lesser(a < rank - 2 ? count[a] : count[a] / (2 * square_side), least), least);
    return tiles == least && count[rank] >= sizes.least_depth_in_large_tile;
}

/// Whether any call of a step is large. Only then is that kernel compiled. Wider elements leave no registers for it.
constexpr bool may_be_large(const schedule& plan, const step& each) {
    const shape& result = plan.shapes.data[each.shape];
    std::int64_t most[max_rank + 1] = {};
    for (int a = 0; a <= result.rank; ++a) {
        const term extent = a < result.rank ? result.extent[a] : each.depth;
        most[a] = is_constant(extent) ? extent : INT64_MAX;
    }
    return product_type_of(plan, each) == type_of<float> && is_large(most, result.rank, target_of(plan).device);
}

/// Gives each block of `kernel` a share of K, and turns `nest` into the product that adds their sums. The factor 1
/// takes the place of a narrow operand.
template <class Squares>
void split_depth(Squares& kernel, loop_nest& nest, const int* order, std::int64_t share, address scratch,
                 bool is_left_narrow) {
    constexpr int size = sizeof(typename Squares::element);
    kernel.part_depth = share;
    kernel.blocks[2] = pieces(kernel.count[2], kernel.part_depth);
    nest.domain.count[order[2]] = kernel.blocks[2];
    location& sums = nest.routes[is_left_narrow ? 1 : 0];
    location& one = nest.routes[is_left_narrow ? 0 : 1];
    sums.origin = scratch + partial_squares_offset;
    for (std::int64_t a = 0, stride = size; a < Squares::rank; stride *= nest.domain.count[order[a++]])
        sums.stride[order[a]] = stride;
    one = {};
    one.origin = scratch;
    kernel.partials = route_of<Squares::rank>(sums, order, 4, size);
    kernel.one = pointer_to<typename Squares::stored>(scratch);
}

template <class Squares, bool MayBeLarge, auto LaunchNest>
void launch_product(queue& q, const step& each) {
    constexpr auto routes = std::extent_v<decltype(Squares::routes)>;
    constexpr int batch = Squares::rank - 3;
    const device_tuning& tuning = target_of(*q.call->plan).device;
    location found[routes];
    int sizes[routes];
    loop_nest nest(*q.call, each, found, sizes);
    for (int side = 0; side < 2; ++side)
        if (const int cell = q.cell_of[each.first_access + side]; cell != none)
            found[side].origin = address_of(q.cells + cell);
    if (q.only_loads) q.launch(Squares{}, 0);
    if constexpr (MayBeLarge)
        if (q.only_loads) q.launch(typename Squares::large{}, 0);
    if (q.only_loads || is_thin(nest.domain.count[batch], nest.domain.count[batch + 1], tuning))
        return LaunchNest(q, nest, inner_of_product(nest));
    int order[max_rank + 1] = {batch + 1, batch, batch + 2};
    for (int a = 0; a < batch; ++a) order[3 + a] = batch - 1 - a;
    if (each.inner == batch) {
        std::swap(order[0], order[1]);
        std::swap(found[0], found[1]);
        std::swap(sizes[0], sizes[1]);
    }
    if constexpr (MayBeLarge)
        if (is_large(nest.domain.count, batch + 2, tuning))
            return launch_squares(q, lay_squares<typename Squares::large>(found, sizes, nest.domain.count, order));
    auto kernel = lay_squares<Squares>(found, sizes, nest.domain.count, order);
    const std::int64_t squares = count_squares(nest.domain, tuning.product_blocks);
    if (squares == 0) return;
    if (const std::int64_t share = share_of_depth(kernel.count[2], squares, tuning); share < kernel.count[2])
        split_depth(kernel, nest, order, share, q.scratch, narrow_side_of(*q.call->plan, each) == 0);
    launch_squares(q, kernel);
    if (kernel.blocks[2] > 1) LaunchNest(q, nest, order[0]);
}

template <const schedule& Plan, int Step>
constexpr auto product_driver() {
    using types = step_types<Plan, Step, product_form::tail>;
    constexpr step each = Plan.steps.data[Step];
    using Stored = element_t<stored_type_of(Plan, each)>;
    constexpr bool has_large_tiles = may_be_large(Plan, each);
    return &launch_product<product_kernel<compute_t<Stored>, Stored, decltype(types::phases()),
                                          Plan.shapes.data[each.shape].rank - 2, types::routes>,
                           has_large_tiles, nest_launcher<Plan, Step>()>;
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
