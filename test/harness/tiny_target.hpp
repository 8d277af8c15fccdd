#pragma once

#include <harness/tiny_fusion.hpp>
#include <harness/tiny_gemm.hpp>
#include <harness/tiny_loop.hpp>
#include <harness/tiny_tiling.hpp>
#include <harness/tiny_window.hpp>

namespace harness {

/// Sends small tensors down every tiled path.
inline constexpr weft::target_record tiny_target{.caches = tiny_caches,
                                                 .fusion = tiny_fusion,
                                                 .loop = tiny_loop,
                                                 .gemm = tiny_gemm,
                                                 .tiling = tiny_tiling,
                                                 .threads = tiny_threads,
                                                 .window = tiny_window};

}  // namespace harness
