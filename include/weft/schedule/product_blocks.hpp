#pragma once

#include <cstdint>

namespace weft::detail {

/// A product works in blocks of at most this many rows and columns, and this many bytes of depth.
inline constexpr std::int64_t block_rows = 240;
inline constexpr std::int64_t block_columns = 256;
inline constexpr std::int64_t block_depth_bytes = 1024;

/// A row of a product with a depth of more than one block has at most this many columns at a time.
inline constexpr std::int64_t widest_row = 2048;

/// A product of `float` adds up so many terms in its blocks, and then those sums in `double`.
inline constexpr std::int64_t segment_depth = 4096;

/// No instruction set pads the columns of a panel beyond a multiple of this.
inline constexpr std::int64_t panel_unit = 64;

}  // namespace weft::detail
