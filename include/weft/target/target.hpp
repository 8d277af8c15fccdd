#pragma once

#include <weft/target/caches.hpp>
#include <weft/target/fusion.hpp>
#include <weft/target/gemm.hpp>
#include <weft/target/loop.hpp>
#include <weft/target/tiling.hpp>
#include <weft/target/window.hpp>

namespace weft {

/// The sizes and thresholds by which weft tunes a graph for a processor. Pass your own with `tuned_for`.
struct target {
    cache_sizes caches{};
    fusion_tuning fusion{};
    loop_tuning loop{};
    gemm_tuning gemm{};
    tiling_tuning tiling{};
    window_tuning window{};
};

/// Suits the x86-64 and Arm server processors of recent years.
inline constexpr target default_target{};

}  // namespace weft
