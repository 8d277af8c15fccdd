#pragma once

#include <weft/ir/graph.hpp>

// The schedule is a tree of statements, whose leaves are kernels. Statement 0 is the root.

namespace weft::detail {

/// Every statement but a kernel runs its children in order.
enum class statement_kind : unsigned char {
    sequence,   ///< once
    tile_loop,  ///< once for each tile, on that tile's rows. Its children are kernels.
    loop,       ///< once for each iteration, on whole tensors. Its first step is its head, and its child is its body.
    branch,     ///< once if its condition holds
    kernel,
};

enum class branch_condition : unsigned char {
    cache_is_stale,     ///< a weight has changed since the last call, or this is the first iteration of a loop
    indices_are_valid,  ///< the gate: no process has met a bad index
};

/// A tile has one index of each of the outermost `axes - 1` axes, and a run of indices, its rows, of the next. How many
/// rows that is depends on the extents, so a call works it out.
struct tile_space {
    int axes = 1;
    bool by_matrices = false;  ///< the tiled axes are the batch of its products, which so keep whole matrices
    bool on_device = false;    ///< then its tiles are far larger
    bool pointwise = false;    ///< all its kernels are, so that the size of a tile changes no bit
    bool bordered = false;     ///< some kernel has a border
    bool skewed = false;       ///< some kernel has a lag
    bool summed = false;       ///< some product sums over its rows. Then too the size of a tile changes no bit.
    bool folded = false;       ///< some temporary holds only the rows in flight
    bool independent = false;  ///< no tile uses what another writes, so threads can take whole tiles
    int chained = 0;           ///< the temporaries that share the cache, if the loop is a chain that passes them on
};

WEFT_INLINE constexpr bool is_chain(const tile_space& tiles) { return tiles.chained > 0 && !tiles.skewed; }

struct iteration_space {
    term count = 0;
    int first_port = none;  ///< the buffers of the body's ports start here
    int end_buffer = none;  ///< and its other buffers end here
};

struct statement {
    statement_kind kind = statement_kind::kernel;
    int first_step = 0;  ///< with `end_step`, the steps at and beneath it
    int end_step = 0;
    int parent = none;
    int first_child = none;
    int next = none;  ///< among its parent's children

    tile_space tiles{};            ///< of a tile loop
    iteration_space iterations{};  ///< of a loop
    branch_condition condition{};  ///< of a branch

    // Of a kernel in a tile loop.
    int lag = 0;         ///< it works so many rows behind the tile
    bool bound = false;  ///< the loop locates its accesses once, and then calls its body without a driver
};

/// What the executor of one tile loop has room for.
inline constexpr int max_tile_kernels = 40;
inline constexpr int max_tile_accesses = 512;
inline constexpr int max_bound_accesses = 256;  ///< among those of the loop's first kernels

}  // namespace weft::detail
