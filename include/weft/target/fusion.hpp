#pragma once

#include <cstdint>

namespace weft {

/// How much goes into one kernel.
struct fusion_tuning {};

}  // namespace weft
