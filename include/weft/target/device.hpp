#pragma once

#include <cstdint>

namespace weft {

/// How a CUDA kernel is laid over the grid. A chunk is the few elements that a thread loads at once. The size of a
/// block and a product's tile of registers are compiled into the kernels, and are not here.
struct device_tuning {
    /// The threads that reduce one row each take this many chunks, so that the loads outweigh folding their totals.
    int chunks_per_thread = 4;

    /// A long reduction is split among blocks only if each thread keeps this many chunks, since that takes more
    /// launches.
    int least_chunks_in_part = 8;

    /// The totals of other blocks that one thread folds, at most.
    int most_totals_per_thread = 16;

    /// Blocks that fill a device. A reduction is not split beyond that.
    int most_blocks = 1024;

    /// An ordered scatter gets further threads, which divide its targets, until it has about this many.
    int scatter_threads = 1 << 15;

    /// Each of those reads every index, so each needs this many terms of its own.
    int least_terms_per_thread = 8;

    constexpr bool is_valid() const {
        return chunks_per_thread > 0 && least_chunks_in_part > 0 && most_totals_per_thread > 0 && most_blocks > 0 &&
               scatter_threads > 0 && least_terms_per_thread > 0;
    }
};

}  // namespace weft
