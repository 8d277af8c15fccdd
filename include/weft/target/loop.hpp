#pragma once

#include <cstdint>

namespace weft {

/// How a pointwise loop or a reduction is laid out.
struct loop_tuning {};

}  // namespace weft
