#pragma once

#include <weft/backend/cuda/queue.hpp>
#include <weft/backend/folds.hpp>

// On a device, a tile loop takes a batch of matrices a few at a time, so that attention never stores all its scores.
// No kernel lags, so each temporary holds one tile.

namespace weft::detail::gpu::inline WEFT_ISA {

/// Moves each folded buffer of a loop, so that its rows from `first` on lie where its rows from `last` on did.
inline void shift_folded_buffers(frame& call, const statement& loop, int level, std::int64_t height, std::int64_t last,
                                 std::int64_t first) {
    for (int b = 0; b < call.plan->buffers.size; ++b) {
        if (!is_folded(call.plan->buffers[b]) || call.plan->buffers[b].level != level) continue;
        const fold_path path = fold_buffer(call, b, loop.tiles.axes, height, 0);
        call.buffers[b].origin += path.from(first, 0).shift - path.from(last, 0).shift;
    }
}

/// Calls `enqueue_kernels()` for each tile of statement `level`.
template <class Enqueue>
void run_tile_loop(queue& q, int level, const Enqueue& enqueue_kernels) {
    if (q.only_loads) return enqueue_kernels();
    frame& call = *q.call;
    const statement loop = tiled_for_call(*call.plan, call.plan->statements[level], call.values);
    const std::int64_t height = tile_height(*call.plan, loop, call.values, 1, 0);
    box tiles(call, call.plan->steps[loop.first_step].shape);
    tiles.rank = loop.tiles.axes;
    const int row_axis = tiles.rank - 1;
    std::int64_t rows = 0;
    for (int index = loop.first_step; index < loop.end_step; ++index)
        rows = greater_of(rows, box(call, call.plan->steps[index].shape).count[row_axis]);
    tiles.count[row_axis] = pieces(rows, height);
    std::int64_t index[max_rank] = {};
    for (bool more = !tiles.empty(); more && !q.failed(); more = tiles.advance(index, 0)) {
        tile_window tile{.axes = tiles.rank, .first = {}, .rows = height};
        for (int a = 0; a < tiles.rank; ++a) tile.first[a] = index[a] * (a == row_axis ? height : 1);
        shift_folded_buffers(call, loop, level, height, 0, tile.first[row_axis]);
        call.tile = &tile;
        enqueue_kernels();
        call.tile = nullptr;
        shift_folded_buffers(call, loop, level, height, tile.first[row_axis], 0);
    }
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
