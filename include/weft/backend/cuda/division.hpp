#pragma once

#include <weft/backend/cuda/queue.hpp>
#include <weft/target/device.hpp>

// Divides the terms of several results among threads. Each result has a thread group. Where results are few and long,
// it has one in each of several blocks, which take a part each and leave their totals in memory.

namespace weft::detail::gpu::inline WEFT_ISA {

/// The totals that the blocks of one launch can leave.
inline constexpr std::int64_t partials_per_slot = 1 << 15;

struct division {
    thread_group workers;
    unsigned parts;

    /// The blocks for one part of each result.
    std::int64_t batches(std::int64_t results) const { return pieces(results, workers.per_block()); }
};

/// Neighbouring threads take neighbouring elements: of one result if `by_rows`, and else of several. Each result has
/// `vectors` vectors of terms.
inline division divide(std::int64_t results, std::int64_t vectors, bool by_rows, const device_tuning& sizes) {
    const int across = by_rows ? 0 : lesser(bits_for(results), warp_bits);
    const int width = lesser(block_bits - across, bits_for(pieces(vectors, sizes.vectors_per_thread)));
    division made{.workers = {.shift = by_rows ? 0 : block_bits - width, .width = width}, .parts = 1};
    const std::int64_t size = made.workers.size();
    const std::int64_t blocks = lesser<std::int64_t>(sizes.most_blocks, partials_per_slot / made.workers.per_block());
    const std::int64_t parts =
        lesser(blocks / greater_of<std::int64_t>(made.batches(results), 1),
               lesser(vectors / (sizes.least_vectors_in_part * size), sizes.most_totals_per_thread * size));
    made.parts = static_cast<unsigned>(greater_of<std::int64_t>(parts, 1));
    return made;
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
