#pragma once

#include <cstdint>

namespace weft {

/// How kernels are tiled together, and shared among threads.
struct tiling_tuning {};

}  // namespace weft
