#pragma once

#include <weft/target/caches.hpp>
#include <weft/target/fusion.hpp>
#include <weft/target/gemm.hpp>
#include <weft/target/loop.hpp>
#include <weft/target/threads.hpp>
#include <weft/target/tiling.hpp>
#include <weft/target/vectors.hpp>
#include <weft/target/window.hpp>

namespace weft {

/// The sizes and thresholds by which weft tunes a graph for a processor. Pass your own with `tuned_for`.
///
/// The width and the number of the vector registers are not here, since they follow from the compiler's flags:
/// `native_vectors` has them. One program can hold a graph's kernels for several instruction sets, but only one plan.
/// So the planner reads this record alone, and sizes memory for the widest vectors, while kernels read both.
struct target {
    cache_sizes caches{};
    fusion_tuning fusion{};
    loop_tuning loop{};
    gemm_tuning gemm = gemm_for(caches);
    tiling_tuning tiling = tiling_for(caches);
    thread_tuning threads{};
    window_tuning window = window_for(caches);
};

/// Suits the x86-64 and Arm server processors of recent years.
inline constexpr target default_target{};

}  // namespace weft
