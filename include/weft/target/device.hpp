#pragma once

#include <cstdint>

namespace weft {

/// How a CUDA kernel is laid over the grid. A vector is what a thread loads at once: up to 16 bytes. The sizes of a
/// block and of what a thread keeps in registers are compiled into the kernels, and are not here.
struct device_tuning {
    /// The threads that reduce one row each take this many vectors, so that the loads outweigh folding their totals.
    int vectors_per_thread = 4;

    /// A long reduction or running sum is split among blocks only if each thread keeps this many vectors, since that
    /// takes more launches.
    int least_vectors_in_part = 8;

    /// The totals of other blocks that one thread folds, at most.
    int most_totals_per_thread = 16;

    /// A batch of matrices that passes from product to product goes in tiles of this size, which stay in L2.
    std::int64_t tile_bytes = 32 << 20;

    /// Blocks that fill a device. A reduction is not split beyond that.
    int most_blocks = 1024;

    /// The same for the larger blocks of a product, whose K is split until it has about this many.
    int product_blocks = 512;

    /// Each of those keeps this much of K, so that multiplying outweighs storing its sums.
    int least_depth_in_part = 64;

    /// A block of a product computes 64 × 64 results. If no more than these exist, a reduction over K is faster.
    int most_results_in_thin_square = 256;

    /// A block of a `float` product computes 128 × 128 results if this many such tiles are whole. A multiprocessor
    /// holds one such block, so with fewer the last of them would leave too much of the device idle.
    int least_large_tiles = 200;

    /// Those need this much K too, since no other block hides the time that one takes to start and to end.
    int least_depth_in_large_tile = 128;

    /// If more terms of a scatter can meet in one element, sorting them is faster than adding them one by one.
    int most_unsorted_terms = 32;

    /// Sums over sparse rows take up to so many columns one at a time. With more, a thread walks along the entries for
    /// each vector of columns.
    int most_staged_columns = 7;

    /// Such a walk covers a tile of entries and rows. Tiles have the least size until there are `walked_tiles` of them,
    /// which fill a device, and then grow, since each leaves two partial rows.
    int least_walked_items = 32;
    int most_walked_items = 256;
    int walked_tiles = 16384;

    constexpr bool is_valid() const {
        return vectors_per_thread > 0 && least_vectors_in_part > 0 && most_totals_per_thread > 0 && most_blocks > 0 &&
               product_blocks > 0 && least_depth_in_part > 0 && most_results_in_thin_square >= 0 &&
               least_large_tiles > 0 && least_depth_in_large_tile >= 0 && most_unsorted_terms > 0 &&
               most_staged_columns > 0 && least_walked_items > 0 && most_walked_items > 0 && walked_tiles > 0 &&
               tile_bytes > 0;
    }
};

}  // namespace weft
