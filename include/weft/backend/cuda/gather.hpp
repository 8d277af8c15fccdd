#pragma once

#include <weft/backend/cuda/indexed.hpp>

// Gathers that are kernels of their own, such as those of whole rows.

namespace weft::detail::gpu::inline WEFT_ISA {

/// A thread copies one vector. With so few registers, more loads are in flight than with several for each thread.
template <class T, int Rank, int Indices>
struct gather_kernel {
    indexing_routes<T, Rank, Indices> it;
    vector_space<Rank> space;

    WEFT_DEVICE void run() const {
        std::int64_t index[unsigned{Rank}];
        const int lanes = space.find(thread_in_grid(), index);
        if (lanes == 0) return;
        vector_place from{.offset = it.table.offset(index), .lanes = lanes};
        if (!it.move(index, from.offset)) from.lanes = 0;
        write_vector(it.dense, {.offset = it.dense.offset(index), .lanes = lanes},
                     read_vector<T, vector_width<T>>(it.table, from));
    }

    static void launch(queue& q, const step& each) {
        const axis_order order(all_axes_of(*q.call->plan, each), dense_axis_of(q, each));
        gather_kernel kernel{.it = {q, each, order}, .space = {}};
        kernel.space = kernel.it.in_vectors();
        q.launch(kernel, pieces(kernel.space.vectors, block_size));
    }
};

/// A gather that has no result, and only reports a bad index. It goes along the axes of the indices alone.
template <int Rank, int Indices>
struct index_check_kernel {
    indexing_routes<bool, Rank, Indices> it;

    WEFT_DEVICE void run() const {
        if (thread_in_grid() >= it.elements) return;
        std::int64_t index[unsigned{Rank}];
        unravel<Rank>(thread_in_grid(), it.count, index);
        std::int64_t offset = 0;
        it.move(index, offset);
    }

    static void launch(queue& q, const step& each) {
        unsigned axes = 0;
        for (int k = 0; k < Indices; ++k) axes |= varying_axes(*q.call->plan, each, k);
        const index_check_kernel kernel{{q, each, axis_order(axes)}};
        q.launch(kernel, box(*q.call, each.shape).empty() ? 0 : pieces(kernel.it.elements, block_size));
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
