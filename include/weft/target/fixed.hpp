#pragma once

#include <cstdint>

// The sizes and thresholds that are the same for all targets, since they are needed before a target is known or in code
// that all of them share.

namespace weft::detail {

/// The elements of the largest struct that a loop moves in whole vectors.
inline constexpr int most_fields = 32;

/// A static row of up to so many elements is sorted or searched by comparisons in the graph. Their number grows with
/// the square of it, and so does the time to compile.
inline constexpr int most_compared_elements = 16;

/// `einsum` merges the axes of an operand if a product would have fewer columns than this, which fill the widest
/// vector.
inline constexpr int least_unmerged_columns = 16;

/// The shapes of the register tiles. Kernels of these shapes are compiled once for a program.
struct register_tile_sizes {
    /// The rows of an outer product's tile of one vector, which is taller so that it has enough independent sums.
    int narrow_rows = 8;
    /// Its tiles for the last rows of a block, which waste at most one row.
    int leftover_rows[2] = {2, 4};
    /// The vectors of its tile for a single row of A, which has as many sums as a narrow one.
    int row_vectors = 8;
    /// Its tiles for the end of such a row, which waste at most two vectors.
    int leftover_vectors[2] = {3, 5};
    /// The rows of a tile of dot products. A row of its sums is folded into one vector.
    int dot_rows = 4;
    /// The taps in a tile of dot products, for a convolution's weights. Windows of 5, 9 and 25 leave few of them spare.
    int dot_taps = 5;
};

inline constexpr register_tile_sizes register_tiles{};

/// What only changes the time to compile.
struct planner_sizes {
    /// All passes on a graph of up to so many nodes fit in one evaluation, within the default limit of clang.
    int nodes_for_one_evaluation = 100;
    /// So many parts of a tensor are tested one by one, which takes less time than indexing them.
    int unindexed_parts = 16;
    /// Nearly every question of the verifier is about so few writes, and needs no index.
    int unindexed_writes = 4;
    /// The free blocks that are tried in the size class of a request itself, where they may be too short.
    int free_blocks_tried = 8;
};

inline constexpr planner_sizes planner_limits{};

/// Which form a function of `linalg` takes. That is chosen while the graph is traced.
struct small_matrix_sizes {
    /// Static matrices up to this extent need no LAPACK.
    std::int64_t side = 16;
    /// An algorithm of up to so many operations on them is graph code. A thousand take seconds to compile.
    std::int64_t unrolled_operations = 1536;
    /// That holds until the graph has so many nodes, which keeps it within the compilers' limits on constant
    /// evaluation.
    std::int64_t unrolled_nodes = 2048;
    /// An algorithm of up to so many operations is graph code in any graph.
    std::int64_t few_operations = 256;
};

inline constexpr small_matrix_sizes small_matrices{};

/// The side of the tiles in which the CBLAS back end copies what BLAS cannot read. Three of them are on the stack.
inline constexpr std::int64_t blas_tile_side = 48;

/// A scan sums a gradient of up to so many elements in `double`, even where a product could add to it in place. The
/// extra pass then stays in L1.
inline constexpr std::int64_t small_gradient_elements = 4096;

}  // namespace weft::detail
