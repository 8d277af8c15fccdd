#pragma once

#include <weft/target/target.hpp>

namespace harness {

inline constexpr weft::cache_sizes tiny_caches{.l1 = 256, .l2 = 1024, .last_level = 4096};

/// Tiles of one to three rows on tensors of a few elements a side.
inline constexpr weft::tiling_tuning tiny_tiling{.least_buffer_bytes = 0,
                                                 .tile_bytes = 80,
                                                 .short_tile_bytes = 80,
                                                 .least_tile_bytes = 24,
                                                 .wide_vector_tile_bytes = 40,
                                                 .thread_tile_bytes = 80,
                                                 .summed_thread_bytes = 80,
                                                 .critical_stride = 32,
                                                 .wide_product_rows = 2,
                                                 .narrow_product_rows = 1,
                                                 .narrow_columns = 4,
                                                 .vector_product_rows = 1,
                                                 .scanned_rows = 2,
                                                 .called_items = 3,
                                                 .bordered_rows = 2,
                                                 .least_matrix_elements = 0,
                                                 .least_row_elements = 0};

/// Threads share even the least work.
inline constexpr weft::thread_tuning tiny_threads{.least_work = 1,
                                                  .parts_per_thread = 2,
                                                  .part_elements = 2,
                                                  .least_indices = 1,
                                                  .least_tiles = 1,
                                                  .least_scattered_row = 4,
                                                  .least_scattered_table = 64};

}  // namespace harness
