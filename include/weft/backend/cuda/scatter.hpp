#pragma once

#include <utility>
#include <weft/backend/cuda/atomic_scatter.hpp>
#include <weft/backend/cuda/gather.hpp>
#include <weft/backend/cuda/sorted_scatter.hpp>

// Scatters, whose bits never depend on the order in which threads run. Where few values can meet in an element, one
// thread goes through all of them. Many are sorted, unless atomics give the same result.

namespace weft::detail::gpu::inline WEFT_ISA {

/// A thread takes one vector, and walks in row-major order along the axes on which values can meet.
template <class T, class Op, int Rank, int Indices>
struct serial_scatter_kernel {
    indexing_routes<T, Rank, Indices> it;
    vector_space<Rank> starts;
    std::int64_t walk[unsigned{Rank}];
    std::int64_t steps;

    WEFT_DEVICE void run() const {
        std::int64_t start[unsigned{Rank}];
        const int lanes = starts.find(thread_in_grid(), start);
        for (std::int64_t s = 0; s < steps && lanes > 0; ++s) {
            std::int64_t index[unsigned{Rank}];
            unravel<Rank>(s, walk, index);
            WEFT_DEVICE_UNROLL(8)
            for (int a = 0; a < Rank; ++a) index[a] += start[a];
            vector_place to{.offset = it.table.offset(index), .lanes = lanes};
            if (it.move(index, to.offset)) put({.offset = it.dense.offset(index), .lanes = lanes}, to);
        }
    }

    static void launch(queue& q, const step& each) {
        const axis_order order(all_axes_of(*q.call->plan, each));
        serial_scatter_kernel kernel{.it = {q, each, order}, .starts = {}, .walk = {}, .steps = 1};
        const unsigned walked = meeting_axes(*q.call->plan, each);
        for (int a = 0; a < Rank; ++a) {
            const bool is_walked = order.of[a] != none && (walked >> order.of[a] & 1) != 0;
            kernel.walk[a] = is_walked ? std::exchange(kernel.it.count[a], 1) : 1;
            kernel.steps *= kernel.walk[a];
        }
        kernel.starts = kernel.it.in_vectors();
        q.launch(kernel, pieces(kernel.starts.vectors, block_size));
    }

private:
    WEFT_DEVICE void put(vector_place from, vector_place to) const {
        constexpr int width = vector_width<T>;
        chunk<T, width> values = read_vector<T, width>(it.dense, from);
        if constexpr (!std::is_same_v<Op, ops::copy>) {
            const chunk<T, width> bases = read_vector<T, width>(it.table, to);
            WEFT_DEVICE_UNROLL(4)
            for (int k = 0; k < width; ++k) values.at[k] = Op::apply(bases.at[k], values.at[k]);
        }
        write_vector(it.table, to, values);
    }
};

/// `Op` is a reduction, or `copy`. `Columns` of the step's `Axes` axes are columns.
template <class T, class Op, int Axes, int Columns, int Indices, bool MayBeCrowded>
struct scatter_driver {
    static std::int64_t scratch_bytes([[maybe_unused]] const frame& call, [[maybe_unused]] const step& each) {
        if constexpr (MayBeCrowded && !has_atomics<T, Op>)
            return is_crowded(call, each) ? crowded::scratch_bytes(call, each) : 0;
        else return 0;
    }

    static void launch(queue& q, const step& each) {
        if (!q.only_loads && box(*q.call, each.shape).empty()) return;
        if constexpr (MayBeCrowded) {
            if (q.only_loads) crowded::launch(q, each);
            else if (is_crowded(*q.call, each)) return crowded::launch(q, each);
        }
        serial_scatter_kernel<T, Op, rank, Indices>::launch(q, each);
    }

private:
    static constexpr int rank = greater_of(Axes, 1);

    using crowded = std::conditional_t<has_atomics<T, Op>, atomic_scatter_kernel<T, Op, rank, Indices>,
                                       sorted_scatter<T, Op, Axes - Columns, Columns, Indices>>;
};

/// How a scatter with that `Code` joins a value to an element.
template <opcode Code>
using scatter_op =
    std::conditional_t<Code == opcode::add, ops::sum,
                       std::conditional_t<Code == opcode::minimum, ops::min,
                                          std::conditional_t<Code == opcode::maximum, ops::max, ops::copy>>>;

template <const schedule& Plan, int Step>
constexpr auto indexed_kernel_type() {
    constexpr step each = Plan.steps.data[Step];
    constexpr int axes = Plan.shapes.data[each.shape].rank;
    constexpr int indices = each.access_count - 2;
    using T = moved_t<Plan.accesses.data[each.first_access].type>;
    if constexpr (is_index_check(Plan, each)) {
        return std::type_identity<index_check_kernel<greater_of(axes, 1), indices>>{};
    } else if constexpr (each.kind == step_kind::gather) {
        return std::type_identity<gather_kernel<T, greater_of(axes, 1), indices>>{};
    } else {
        constexpr int columns = std::popcount(column_axes(Plan, each));
        constexpr bool is_large = may_be_crowded(Plan, each);
        return std::type_identity<scatter_driver<T, scatter_op<each.combines>, axes, columns, indices, is_large>>{};
    }
}

template <const schedule& Plan, int Step>
using indexed_kernel_for = typename decltype(indexed_kernel_type<Plan, Step>())::type;

}  // namespace weft::detail::gpu::inline WEFT_ISA
