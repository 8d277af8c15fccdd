#pragma once

#include <weft/target/caches.hpp>
#include <weft/target/device.hpp>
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
    loop_tuning loop = loop_for(caches);
    gemm_tuning gemm = gemm_for(caches);
    tiling_tuning tiling = tiling_for(caches);
    thread_tuning threads{};
    window_tuning window = window_for(caches);
    device_tuning device{};
};

namespace detail {

/// The first part of a target that has a negative size, or a 0 that weft would divide by. Else it is empty.
constexpr const char* invalid_part_of(const target& it) {
    if (!is_valid(it.caches)) return "caches";
    if (!is_valid(it.loop)) return "loop";
    if (!is_valid(it.gemm)) return "gemm";
    if (!is_valid(it.tiling)) return "tiling";
    if (!is_valid(it.threads)) return "threads";
    if (!is_valid(it.window)) return "window";
    if (!is_valid(it.device)) return "device";
    return "";
}

}  // namespace detail

/// Suits the x86-64 and Arm server processors of recent years.
inline constexpr target default_target{};

}  // namespace weft
