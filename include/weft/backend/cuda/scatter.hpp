#pragma once

#include <utility>
#include <weft/backend/cuda/sorted_scatter.hpp>

// Scatters, whose bits never depend on the order in which threads run. Wide integers add atomically, and other sums of
// many terms are sorted. Otherwise one thread goes through all the elements that can meet in the table.

namespace weft::detail::gpu::inline WEFT_ISA {

/// Elements can meet in the table only along the axes of `walk`, unless they add atomically.
template <class T, int Rank, int Indices, bool Adds>
struct scatter_kernel {
    static constexpr bool has_atomics = Adds && std::is_integral_v<T> && sizeof(T) >= 4;
    static constexpr bool may_sort = Adds && !has_atomics;

    indexing_routes<Rank, Indices> it;
    std::int64_t walk[unsigned{Rank}];
    std::int64_t steps;
    std::int64_t starts;  ///< the elements of the other axes

    WEFT_DEVICE void run() const {
        if (thread_in_grid() >= starts) return;
        std::int64_t start[unsigned{Rank}];
        unravel<Rank>(thread_in_grid(), it.count, start);
        for (std::int64_t s = 0; s < steps; ++s) {
            std::int64_t index[unsigned{Rank}];
            unravel<Rank>(s, walk, index);
            WEFT_DEVICE_UNROLL(8)
            for (int a = 0; a < Rank; ++a) index[a] += start[a];
            std::int64_t offset = it.table.offset(index);
            if (it.move(index, offset))
                put(it.table.template at<T>(offset), it.dense.template load<T>(it.dense.offset(index)));
        }
    }

    static std::int64_t scratch_bytes([[maybe_unused]] const frame& call, [[maybe_unused]] const step& each) {
        if constexpr (may_sort) return sorted_scatter<T, Rank, Indices>::scratch_bytes(call, each);
        else return 0;
    }

    static void launch(queue& q, const step& each) {
        const indexing_routes<Rank, Indices> all(q, each);
        scatter_kernel kernel{.it = all, .walk = {}, .steps = 1, .starts = 1};
        const unsigned walked = has_atomics ? 0 : meeting_axes(*q.call->plan, each);
        for (int a = 0; a < Rank; ++a) {
            kernel.walk[a] = (walked >> (Rank - 1 - a) & 1) != 0 ? std::exchange(kernel.it.count[a], 1) : 1;
            kernel.steps *= kernel.walk[a];
            kernel.starts *= kernel.it.count[a];
        }
        bool sorts = false;
        if constexpr (may_sort) {
            sorts = all.elements > 0 && is_worth_sorting(*q.call, each);
            if (sorts || q.only_loads) sorted_scatter<T, Rank, Indices>::launch(q, each, all);
        }
        q.launch(kernel, sorts || all.elements == 0 ? 0 : pieces(kernel.starts, block_size));
    }

private:
    WEFT_DEVICE static void put(T& target, T value) {
        using word = std::conditional_t<sizeof(T) == 8, unsigned long long, T>;
        if constexpr (has_atomics) atomicAdd(reinterpret_cast<word*>(&target), static_cast<word>(value));
        else if constexpr (Adds) target = ops::add::apply(target, value);
        else target = value;
    }
};

template <const schedule& Plan, int Step>
constexpr auto indexed_kernel_type() {
    constexpr step each = Plan.steps.data[Step];
    constexpr access table = Plan.accesses.data[each.first_access];
    constexpr int rank = greater_of(Plan.shapes.data[each.shape].rank, 1);
    constexpr int indices = each.access_count - 2;
    using T = element_t<table.type>;
    if constexpr (is_index_check(Plan, each)) return std::type_identity<index_check_kernel<rank, indices>>{};
    else if constexpr (each.kind == step_kind::gather) return std::type_identity<gather_kernel<T, rank, indices>>{};
    else return std::type_identity<scatter_kernel<T, rank, indices, (table.mode == add_to_mode)>>{};
}

template <const schedule& Plan, int Step>
using indexed_kernel_for = typename decltype(indexed_kernel_type<Plan, Step>())::type;

}  // namespace weft::detail::gpu::inline WEFT_ISA
