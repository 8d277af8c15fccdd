#pragma once

namespace weft {

/// How much goes into one kernel, and how hard the planner tries to save memory. A weight counts operations and loads.
struct fusion_tuning {
    /// An expression is stored and read back once it weighs more than this as a tree. That bounds the values which are
    /// live at once, and so the spills.
    int expression_weight = 64;

    /// A kernel takes in no further expression beyond this weight. That bounds its code, and the streams of memory that
    /// the processor has to prefetch.
    int kernel_weight = 192;

    /// A full kernel still takes so little, up to twice its weight, since a store on its own would be a whole pass.
    int negligible_weight = 4;

    /// Loops that have nothing in common but their shape gain only the start of a kernel, so they merge while small.
    int unrelated_weight = 40;

    /// How many of the latest kernels such a loop tries to join. Moving it further up keeps its result alive for
    /// longer.
    int lookback = 4;

    /// Reductions that feed each other within a kernel. Each is another pass over a tile. A layer norm has three.
    int chained_reductions = 3;

    /// A value of rank 0 with at most so many operations is computed again ahead of each loop that needs it, which
    /// costs less than a kernel of its own.
    int recomputed_scalar_operations = 24;

    /// Where a write replaces the interior of a copy, only the boundary is copied if that is at most one part in so
    /// many along each axis. Copying a thicker one piece by piece would be slower than one pass.
    int thin_boundary_ratio = 8;

    /// Up to so many updates of variables are ordered to save temporaries. The search is quadratic at compile time.
    int ordered_updates = 48;

    /// Up to so many temporaries are stacked largest first, which wastes least but is quadratic at compile time.
    int largest_first_buffers = 200;

    constexpr bool is_valid() const {
        return expression_weight > 0 && kernel_weight > 0 && negligible_weight >= 0 && unrelated_weight >= 0 &&
               lookback >= 0 && chained_reductions >= 0 && recomputed_scalar_operations >= 0 &&
               thin_boundary_ratio > 0 && ordered_updates >= 0 && largest_first_buffers >= 0;
    }
};

}  // namespace weft
