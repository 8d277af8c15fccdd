#pragma once

#include <algorithm>
#include <weft/backend/cuda/body.hpp>
#include <weft/backend/cuda/tile.hpp>

// What the kernels of pointwise loops and of reductions are both told.

namespace weft::detail::gpu::inline WEFT_ISA {

/// How many axes, routes, slots, edges and gathers a kernel has.
template <int Swept, int Kept, int Routes, int Slots, int Edges, int Lookups>
struct nest_counts {
    static constexpr int swept = Swept;
    static constexpr int rank = Swept + Kept;
    static constexpr int routes = Routes;
    static constexpr int slots = Slots;
    static constexpr int edges = Edges;
    static constexpr int lookups = Lookups;
};

/// The chunk of a thread. A vector has up to 16 bytes in memory. Long bodies get smaller chunks, or they would run out
/// of registers. Where each thread runs loops of its own, it takes one element.
template <class... Phases>
struct chunk_for {
    static constexpr int full_width = ((Phases::has_wide_access && !Phases::per_result) || ...) ? 2 : 4;
    static constexpr int words = full_width * std::max({(Phases::per_result ? 0 : Phases::words)...});
    static constexpr bool iterates = (is_iterating<Phases> || ...);
    static constexpr int sweeps = (0 + ... + int{!Phases::per_result});

    /// A light kernel with several sweeps takes longer chunks, which spreads the cost of folding its totals.
    static constexpr bool is_long = sweeps > 1 && words <= 64 &&
                                    std::max({(Phases::per_result ? 0 : Phases::accesses)...}) <= 4;

    static constexpr int width = iterates || words > 384 ? 1 : full_width;
    static constexpr int vectors = iterates || words > 192 ? 1 : words > 96 ? 2 : is_long ? 8 : 4;
};

/// The swept axes come first, and in each half the fastest axis.
template <class Counts, int Width, int Vectors>
struct nest_kernel {
    using counts = Counts;
    using own_cursor = cursor<Counts::rank, Counts::slots, Width>;
    static constexpr int width = Width;
    static constexpr int vectors = Vectors;

    /// If the compiler knows this axis, it maps an index at a border once for all the lanes that share it.
    static constexpr int vector_axis = Counts::edges > 0 ? lesser(Counts::swept - 1, 1) : none;

    std::int64_t count[max_rank + 2];
    tiling<Counts::swept, Width, Vectors, vector_axis> tiles;
    route<Counts::rank> routes[unsigned{Counts::routes}];
    hull_span edges[unsigned{Counts::edges} + 1];
    lookup_bounds lookups[unsigned{Counts::lookups} + 1];
    stray_reporter stray;

    WEFT_DEVICE void start(own_cursor& at) const {
        at.routes = routes;
        at.edges = edges;
        at.count = count;
        at.vector_axis = vector_axis;
        at.lookups = lookups;
    }

    WEFT_DEVICE void report_bad_index(const own_cursor& at) const {
        if (Counts::lookups == 0 || at.stray_lookup == none) return;
        stray.report({.seen = true,
                      .what = index_fault::out_of_range,
                      .index = at.stray_index,
                      .choices = lookups[at.stray_lookup].choices,
                      .where = lookups[at.stray_lookup].where});
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
