#pragma once

#include <utility>
#include <weft/backend/cuda/queue.hpp>
#include <weft/ops/arithmetic.hpp>

// Gather and scatter. Their kernels have the axes of the step in reverse, so the last one runs fastest.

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
                stray.report({.seen = true, .index = value, .choices = choices[k], .where = where});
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

/// Beyond so many values that may meet in one element, floating sums give up their order for speed. That is a
/// documented limit, and so no matter of the target.
inline constexpr std::int64_t most_ordered_terms = 16384;

/// Elements can meet in the table only along the axes of `walk`. A thread goes along those in order, and takes the
/// elements whose targets fall in its share. Or else each element has a thread, which adds atomically.
template <class T, int Rank, int Indices, bool Adds>
struct scatter_kernel {
    static constexpr bool has_atomics = Adds && sizeof(T) >= 4;

    indexing_routes<Rank, Indices> it;
    std::int64_t walk[unsigned{Rank}];
    std::int64_t steps;
    std::int64_t starts;  ///< the elements of the other axes
    std::int64_t shares;  ///< a power of 2
    bool is_atomic;

    WEFT_DEVICE void run() const {
        if (thread_in_grid() >= starts * shares) return;
        const std::int64_t share = shares == 1 ? 0 : thread_in_grid() / starts;
        std::int64_t start[unsigned{Rank}];
        unravel<Rank>(thread_in_grid() - share * starts, it.count, start);
        const std::int64_t base = it.table.offset(start);
        for (std::int64_t s = 0; s < steps; ++s) {
            std::int64_t index[unsigned{Rank}];
            unravel<Rank>(s, walk, index);
            std::int64_t offset = it.table.offset(index);
            WEFT_DEVICE_UNROLL(8)
            for (int a = 0; a < Rank; ++a) index[a] += start[a];
            if (it.move(index, offset) && share_of(offset) == share)
                put(it.table.template at<T>(base + offset), it.dense.template load<T>(it.dense.offset(index)));
        }
    }

    static void launch(queue& q, const step& each) {
        scatter_kernel kernel{.it = {q, each}, .walk = {}, .steps = 1, .starts = 1, .shares = 1, .is_atomic = false};
        bool meets[unsigned{Rank}];
        std::int64_t terms = 1;
        for (int a = 0; a < Rank; ++a) terms *= (meets[a] = kernel.may_meet(q, each, a)) ? kernel.it.count[a] : 1;
        kernel.is_atomic = has_atomics && terms > (std::is_integral_v<T> ? 1 : most_ordered_terms);
        for (int a = 0; a < Rank; ++a) {
            kernel.walk[a] = meets[a] && !kernel.is_atomic ? std::exchange(kernel.it.count[a], 1) : 1;
            kernel.steps *= kernel.walk[a];
            kernel.starts *= kernel.it.count[a];
        }
        const device_tuning& sizes = target_of(*q.call->plan).device;
        while (kernel.shares * sizes.least_terms_per_thread < kernel.steps &&
               kernel.shares * kernel.starts < sizes.scatter_threads)
            kernel.shares *= 2;
        q.launch(kernel, kernel.steps > 0 ? pieces(kernel.starts * kernel.shares, block_size) : 0);
    }

private:
    /// Whether two elements that differ along axis `a` can have one target.
    bool may_meet(const queue& q, const step& each, int a) const {
        const int j = q.call->plan->shapes[each.shape].rank - 1 - a;
        if (j < 0 || each.table_view == entire) return false;
        const int moved = q.call->plan->views[each.table_view].axis[j];
        bool meets = moved == none;
        for (int k = 0; k < Indices; ++k)
            for (const std::int64_t stride : it.indices[k].stride)
                meets = meets || (stride != 0 && indexed_axis(each.indexed_axes, k) == moved);
        return meets;
    }

    WEFT_DEVICE std::int64_t share_of(std::int64_t offset) const {
        return static_cast<std::int64_t>(static_cast<std::uint64_t>(offset) * 0x9e3779b97f4a7c15 >> 40) & (shares - 1);
    }

    WEFT_DEVICE void put(T& target, T value) const {
        if constexpr (has_atomics) {
            using word = std::conditional_t<std::is_same_v<T, std::int64_t>, unsigned long long, T>;
            if (is_atomic) return void(atomicAdd(reinterpret_cast<word*>(&target), static_cast<word>(value)));
        }
        if constexpr (Adds) target = ops::add::apply(target, value);
        else target = value;
    }
};

template <const schedule& Plan, int Step>
constexpr auto indexed_driver() {
    constexpr step each = Plan.steps.data[Step];
    constexpr access table = Plan.accesses.data[each.first_access];
    constexpr int rank = greater_of(Plan.shapes.data[each.shape].rank, 1);
    using T = element_t<table.type>;
    if constexpr (is_index_check(Plan, each)) return &index_check_kernel<rank, each.access_count - 2>::launch;
    else if constexpr (each.kind == step_kind::gather) return &gather_kernel<T, rank, each.access_count - 2>::launch;
    else return &scatter_kernel<T, rank, each.access_count - 2, (table.mode == add_to_mode)>::launch;
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
