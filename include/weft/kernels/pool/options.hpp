#pragma once

#include <weft/kernels/window/options.hpp>

namespace weft::nn {

/// The options of a pooling, which mean what they do in PyTorch.
struct pool {
    per_axis kernel = 0;
    per_axis stride = kernel;
    per_axis padding = 0;              ///< before the first element, and narrower than the window
    per_axis padding_after = padding;  ///< after the last
    per_axis dilation = 1;             ///< of max pooling
    bool ceil_mode = false;            ///< whether the last window may overhang the padding
    bool count_include_pad = true;     ///< whether an average counts the padding
};

}  // namespace weft::nn
