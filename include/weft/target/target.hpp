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
/// A part that you leave out follows from your `caches`. In a part that you give, what you leave out suits the default
/// caches.
///
/// The width and the number of the vector registers are not here, since they follow from the compiler's flags:
/// `native_vectors` has them. One program can hold a graph's kernels for several instruction sets, but only one plan.
/// So the planner reads this record alone, and sizes memory for the widest vectors, while kernels read both.
struct target_record {
    // These initialisers call no function: after one that reads `caches`, nvcc takes that member to have expired.
    cache_sizes caches{};
    fusion_tuning fusion{};
    loop_tuning loop{.paired_row_bytes = caches.l1 / 4,
                     .streaming_bytes = caches.last_level / 2,
                     .staging_bytes = caches.l1,
                     .totals_bytes = caches.l1 / 2,
                     .item_tile_bytes = caches.l1 / 4,
                     .straggling_tile_bytes = 2 * caches.l1,
                     .row_tile_bytes = caches.l1 / 2,
                     .column_tile_bytes = caches.l2 / 8};
    gemm_tuning gemm{.kc_bytes = caches.l1 / 32,
                     .nc = caches.l1 >= 32 ? caches.l2 / 2 / (caches.l1 / 32) : 0,
                     .row_nc = caches.l1 / 16};
    tiling_tuning tiling{.least_buffer_bytes = caches.l2 / 2,
                         .tile_bytes = caches.l2 / 2,
                         .short_tile_bytes = caches.l2 / 8,
                         .wide_vector_tile_bytes = caches.l1 / 4,
                         .thread_tile_bytes = caches.l2};
    thread_tuning threads{};
    window_tuning window{.tile_bytes = caches.l2 / 8};
    device_tuning device{};
};

namespace detail {

/// The first part of a target that has a negative size, or a 0 that weft would divide by. Else it is empty.
constexpr const char* invalid_part_of(const target_record& it) {
    if (!it.caches.is_valid()) return "caches";
    if (!it.fusion.is_valid()) return "fusion";
    if (!it.loop.is_valid()) return "loop";
    if (!it.gemm.is_valid()) return "gemm";
    if (!it.tiling.is_valid()) return "tiling";
    if (!it.threads.is_valid()) return "threads";
    if (!it.window.is_valid()) return "window";
    if (!it.device.is_valid()) return "device";
    return "";
}

}  // namespace detail

/// Suits the x86-64 and Arm server processors of recent years.
inline constexpr target_record default_target{};

}  // namespace weft
