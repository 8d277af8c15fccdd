#pragma once

#include <cstdint>

namespace weft {

/// How a matrix product is blocked.
struct gemm_tuning {};

}  // namespace weft
