#pragma once

#include <cstdint>

namespace weft {

/// When threads share a kernel, and in what parts. Work is counted in simple operations on one element.
struct thread_tuning {
    /// A thread pays off after about this much work, which takes some microseconds.
    std::int64_t least_work = 1 << 18;

    /// The work of a gather, a scatter or a running sum for each element.
    int indexed_work = 8;

    /// The iterations that a loop is taken to make if only its condition ends it.
    std::int64_t assumed_iterations = 16;

    /// A pointwise loop has this many parts for each thread, so that a thread which is held up delays little.
    int parts_per_thread = 8;

    /// Along the vectors a part is a multiple of this many elements, so that no two threads write one cache line.
    int part_elements = 64;

    /// An outer axis is cut only if each thread gets this many of its indices. Else the parts would be too uneven.
    int least_indices = 4;

    /// Threads take whole tiles if each gets this many. Else they share each kernel of each tile.
    int least_tiles = 2;

    /// Threads that divide a scatter's table each read every index. That pays if an index moves this many elements, or
    /// if the table has so many that the scatter waits for the cache.
    std::int64_t least_scattered_row = 8;
    std::int64_t least_scattered_table = 1 << 16;

    constexpr bool is_valid() const {
        return least_work > 0 && indexed_work > 0 && assumed_iterations > 0 && parts_per_thread > 0 &&
               part_elements > 0 && least_indices >= 0 && least_tiles >= 0 && least_scattered_row >= 0 &&
               least_scattered_table >= 0;
    }
};

}  // namespace weft
