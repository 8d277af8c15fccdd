#pragma once

#include <cstdint>

namespace weft {

/// How a convolution or a pooling is blocked.
struct window_tuning {};

}  // namespace weft
