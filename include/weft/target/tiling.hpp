#pragma once

#include <cstdint>
#include <initializer_list>

namespace weft {

/// When kernels share a tile loop, and how large its tiles are. A tile's bytes are those in its widest buffer.
struct tiling_tuning {
    /// A smaller buffer stays in the cache from one kernel to the next, and is no reason to tile.
    std::int64_t least_buffer_bytes = 256 << 10;

    /// A tile of rows that several kernels read. It leaves room in L2 for their other operands.
    std::int64_t tile_bytes = 256 << 10;

    /// A tile of a time-skewed loop with circular buffers, or of a batch of matrices. Many buffers then pass through L2
    /// together.
    std::int64_t short_tile_bytes = 64 << 10;

    /// The temporaries of a chain of kernels share a short tile, but each has at least this much, which repays a
    /// driver.
    std::int64_t least_tile_bytes = 16 << 10;

    /// The same under vectors of 64 bytes. Processors with those have an L2 that holds all the
    /// circular buffers, if they are this short. It would not repay the driver of a kernel with borders.
    std::int64_t wide_vector_tile_bytes = 8 << 10;

    /// Each thread's part of a tile of a time-skewed loop. Threads meet after every kernel, so each takes a lot.
    std::int64_t thread_tile_bytes = 512 << 10;

    /// The same where a product sums over the rows, which is so little work that a thread needs far more of them.
    std::int64_t summed_thread_bytes = 4 << 20;

    /// Rows that lie a multiple of this apart compete for the sets of L1, so a circular buffer pads its rows.
    std::int64_t critical_stride = 4096;

    /// A product reads its whole right operand again for each tile, and packs it if it has more than `narrow_columns`.
    /// So its tiles have at least this many rows.
    std::int64_t wide_product_rows = 480;
    std::int64_t narrow_product_rows = 48;
    std::int64_t narrow_columns = 32;

    /// A product with a vector goes through so many rows at once.
    std::int64_t vector_product_rows = 4;

    /// The vectors of a scan along rows run across them, and only several vectors hide the latency of an iteration.
    std::int64_t scanned_rows = 16;

    /// A call that has an item in each lane gets about so many in a tile, at the least.
    std::int64_t called_items = 32;

    /// A loop with borders takes half a tile through all its cells, or at least so many rows, which fill the vectors
    /// of the narrow ones.
    std::int64_t bordered_rows = 32;

    /// A batch of smaller matrices is not taken one at a time, since starting a kernel would cost more than it saves.
    std::int64_t least_matrix_elements = 1024;

    /// Shorter rows do not fill a vector, so they are left to the driver that lays them end to end.
    std::int64_t least_row_elements = 9;

    /// The rows that a kernel may stay behind the first of its loop. They bound what is in flight.
    int most_lag = 96;

    /// The kernels in one tile loop. Their temporaries all live at once.
    int most_kernels = 40;

    /// Kernels on vectors are tiled only in a graph of up to so many nodes. In a larger one the search takes seconds,
    /// and most temporaries outlive the kernels that one loop can hold.
    int chained_vector_nodes = 2048;

    /// How many steps the planner looks past the last kernel that has gained from a loop.
    int lookahead = 8;

    constexpr bool is_valid() const {
        constexpr std::int64_t most = std::int64_t{1} << 40;  // so that no size in the workspace overflows
        for (const std::int64_t size :
             {least_buffer_bytes, tile_bytes, short_tile_bytes, least_tile_bytes, wide_vector_tile_bytes,
              thread_tile_bytes, summed_thread_bytes, wide_product_rows, narrow_product_rows, narrow_columns,
              vector_product_rows, scanned_rows, called_items, bordered_rows, least_matrix_elements,
              least_row_elements})
            if (size < 0 || size > most) return false;
        return critical_stride > 0 && most_lag >= 0 && most_kernels >= 0 && lookahead >= 0;
    }
};

}  // namespace weft
