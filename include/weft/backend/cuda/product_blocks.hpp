#pragma once

#include <weft/backend/cuda/product_tile.hpp>
#include <weft/backend/cuda/queue.hpp>
#include <weft/schedule/sizes.hpp>
#include <weft/target/device.hpp>

// How a product, plain or implicit, is divided among blocks. That depends on its extents alone.

namespace weft::detail::gpu::inline WEFT_ISA {

/// Whether a matrix would fill little of its squares.
inline bool is_thin(std::int64_t rows, std::int64_t columns, const device_tuning& sizes) {
    return lesser<std::int64_t>(rows, square_side) * lesser<std::int64_t>(columns, square_side) <=
           sizes.most_results_in_thin_square;
}

/// The share of K that a block takes, in whole slabs. It is all of K if the `squares` of the result fill the device.
inline std::int64_t share_of_depth(std::int64_t depth, std::int64_t squares, const device_tuning& sizes) {
    const std::int64_t parts = lesser(sizes.product_blocks / squares, depth / sizes.least_depth_in_part);
    return round_up(greater_of<std::int64_t>(parts > 1 ? pieces(depth, parts) : depth, 1), slab_depth);
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
