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

    /// On the CPU it goes on up to this weight with expressions that would else pass values through memory. A spill to
    /// the stack costs far less.
    int long_kernel_weight = 8192;

    /// It also ends with so many further loads and stores, which each may need a strip on the stack. At most 1,024 are
    /// used.
    int long_kernel_accesses = 384;

    /// The instructions of long kernels are reordered in a graph of up to so many nodes. In a larger one that takes
    /// seconds.
    int ordered_nodes = 2048;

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

    /// A row is computed again for each row that repeats it if that takes at most so many simple operations, which hide
    /// behind the loads of a matrix.
    int repeated_operations = 2;

    /// A value that several views read is computed for each of them if that adds at most so many operations. Storing it
    /// and loading it back would cost as much.
    int recomputed_operations = 7;

    /// A static axis up to this extent can be unrolled. That covers the lattices of two dimensions, and small systems
    /// of equations with their right-hand sides.
    int small_axis = 12;

    /// So can one up to this extent, in a graph that takes it apart index by index. That covers the lattices of three
    /// dimensions.
    int indexed_axis = 27;

    /// Rows up to this extent leave most of a vector empty, so anything but a flat loop over them is worth unrolling.
    int short_axis = 4;

    /// Unrolling needs an axis for the vectors, of run-time extent or at least this long. Smaller steps are inlined.
    /// With 0 it needs none.
    int long_axis = 128;

    /// The components of one unrolled tensor. Each is an access of some kernel.
    int most_components = 144;

    /// The multiplications of one unrolled product. From 8 x 8 x 8 on, the general product is as fast.
    int unrolled_product_terms = 400;

    /// The operations that unrolling may make in one graph. A thousand take seconds to compile.
    int unrolled_operations = 4096;

    /// A loop that each item runs on its own joins the kernel of its neighbours while the graph and the unrolled bodies
    /// of such loops have at most so many nodes together. One constant evaluation has to go through all of them.
    int item_loop_nodes = 3072;

    /// Where a write replaces the interior of a copy, only the boundary is copied if that is at most one part in so
    /// many along each axis. Copying a thicker one piece by piece would be slower than one pass.
    int thin_boundary_ratio = 8;

    /// Up to so many updates of variables are ordered to save temporaries. The search is quadratic at compile time.
    int ordered_updates = 48;

    /// Up to so many temporaries are stacked largest first, which wastes least but is quadratic at compile time.
    int largest_first_buffers = 200;

    constexpr bool is_valid() const {
        return expression_weight > 0 && kernel_weight > 0 && long_kernel_weight > 0 && long_kernel_accesses >= 0 &&
               negligible_weight >= 0 && unrelated_weight >= 0 && lookback >= 0 && chained_reductions >= 0 &&
               recomputed_scalar_operations >= 0 && repeated_operations >= 0 && recomputed_operations >= 0 &&
               small_axis >= 0 && indexed_axis >= 0 && short_axis >= 0 && long_axis >= 0 && most_components >= 0 &&
               unrolled_operations >= 0 && item_loop_nodes >= 0 && thin_boundary_ratio > 0 && ordered_updates >= 0 &&
               largest_first_buffers >= 0;
    }
};

}  // namespace weft
