#pragma once

#include <cstdint>

namespace weft::detail::ops {

/// How a window moves along one axis. At position `i`, its tap `k` lies on `i * stride + k * dilation - before`.
struct sliding {
    std::int64_t stride = 1;
    std::int64_t dilation = 1;
    std::int64_t before = 0;
};

/// Over a sequence, a window has one row.
struct convolution_geometry {
    sliding rows{};
    sliding columns{};
    std::int64_t groups = 1;
};

struct pooling_axis : sliding {
    std::int64_t taps = 1;
    std::int64_t after = 0;
};

struct pooling_geometry {
    pooling_axis rows{};
    pooling_axis columns{};
    bool counts_padding = true;
};

}  // namespace weft::detail::ops
