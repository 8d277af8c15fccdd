#pragma once

#include <weft/backend/cuda/queue.hpp>

// Gathers, and what scatters share with them. These kernels have the axes of the step in reverse, so the last one runs
// fastest.

namespace weft::detail::gpu::inline WEFT_ISA {

template <int Rank, int Indices>
struct indexing_routes {
    route<Rank> table;
    route<Rank> dense;
    route<Rank> indices[unsigned{Indices}];
    std::int64_t moves[unsigned{Indices}];  ///< the bytes by which an index of 1 moves in the table
    std::int64_t choices[unsigned{Indices}];
    std::int64_t count[unsigned{Rank}];
    std::int64_t elements;
    stray_reporter stray;
    source_line where;

    indexing_routes(const queue& q, const step& each) : stray(q.stray), where(each.where) {
        const box domain(*q.call, each.shape);
        int order[unsigned{Rank}];
        for (int a = 0; a < Rank; ++a) {
            order[a] = domain.rank - 1 - a;
            count[a] = domain.rank > 0 ? domain.count[order[a]] : 1;
        }
        elements = domain.elements();
        location found[unsigned{Indices} + 2];
        for (int s = 0; s < Indices + 2; ++s) q.locate(q.call->plan->accesses[each.first_access + s], found[s]);
        for (int k = 0; k < Indices; ++k) {
            const int axis = indexed_axis(each.indexed_axes, k);
            moves[k] = axis == none ? 0 : found[0].stride[axis];
            choices[k] = choices_of(*q.call, each, k);
            indices[k] = route_of<Rank>(found[2 + k], order);
        }
        look_through(*q.call, each.table_view, found[0]);
        table = route_of<Rank>(found[0], order);
        dense = route_of<Rank>(found[1], order);
    }

    /// Adds to `offset` what the indices of one element say. Returns false if one is out of range, which it reports.
    WEFT_DEVICE bool move(const std::int64_t* index, std::int64_t& offset) const {
        WEFT_DEVICE_UNROLL(8)
        for (int k = 0; k < Indices; ++k) {
            const auto value = indices[k].template at<std::int64_t>(indices[k].offset(index));
            if (value < 0 || value >= choices[k]) {
                if (!is_idle(value, choices[k]))
                    stray.report({.seen = true,
                                  .what = index_fault::out_of_range,
                                  .index = value,
                                  .choices = choices[k],
                                  .where = where});
                return false;
            }
            offset += value * moves[k];
        }
        return true;
    }
};

template <class T, int Rank, int Indices>
struct gather_kernel {
    indexing_routes<Rank, Indices> it;

    WEFT_DEVICE void run() const {
        if (thread_in_grid() >= it.elements) return;
        std::int64_t index[unsigned{Rank}];
        unravel<Rank>(thread_in_grid(), it.count, index);
        std::int64_t offset = it.table.offset(index);
        it.dense.template at<T>(it.dense.offset(index)) =
            it.move(index, offset) ? it.table.template load<T>(offset) : T{};
    }

    static void launch(queue& q, const step& each) {
        const gather_kernel kernel{{q, each}};
        q.launch(kernel, pieces(kernel.it.elements, block_size));
    }
};

/// A gather that has no result, and only reports a bad index.
template <int Rank, int Indices>
struct index_check_kernel {
    indexing_routes<Rank, Indices> it;

    WEFT_DEVICE void run() const {
        if (thread_in_grid() >= it.elements) return;
        std::int64_t index[unsigned{Rank}];
        unravel<Rank>(thread_in_grid(), it.count, index);
        std::int64_t offset = 0;
        it.move(index, offset);
    }

    static void launch(queue& q, const step& each) {
        const index_check_kernel kernel{{q, each}};
        q.launch(kernel, pieces(kernel.it.elements, block_size));
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
