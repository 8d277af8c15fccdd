#pragma once

#include <harness/tiny_tiling.hpp>

namespace harness {

/// Sends small tensors down every tiled path.
inline constexpr weft::target tiny_target{.caches = tiny_caches, .tiling = tiny_tiling, .threads = tiny_threads};

}  // namespace harness
