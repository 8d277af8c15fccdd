#pragma once

#include <weft/target/target.hpp>

namespace harness {

/// Strips, tiles, chunks and non-temporal stores on tensors of a few elements a
/// side.
inline constexpr weft::loop_tuning tiny_loop{.short_row = 3,
                                             .joined_rows = 2,
                                             .ragged_row = 5,
                                             .joined_ragged_rows = 3,
                                             .short_reduction = 3,
                                             .aligned_row = 4,
                                             .paired_row_bytes = 64,
                                             .carried_rows = 3,
                                             .carried_row_length = 4,
                                             .carried_long_rows = 2,
                                             .streaming_bytes = 256,
                                             .staging_bytes = 1024,
                                             .longest_strip = 12,
                                             .strip_rows = 2,
                                             .conflicting_pitch = 64,
                                             .grain = 8,
                                             .chunk_terms = 2,
                                             .most_chunks = 4,
                                             .shortest_piece = 2,
                                             .totals_bytes = 128,
                                             .item_tile_bytes = 128,
                                             .straggling_tile_bytes = 128,
                                             .row_tile_bytes = 128,
                                             .column_tile_bytes = 128,
                                             .inlined_elements = 12,
                                             .inlined_totals = 8,
                                             .inlined_short_rows = 3};

}  // namespace harness
