#pragma once

#include <weft/kernels/window/options.hpp>

namespace weft::nn {

/// The options of a convolution, which mean what they do in PyTorch.
struct conv {
    per_axis stride = 1;
    per_axis padding = 0;              ///< before the first element
    per_axis padding_after = padding;  ///< after the last, so 0 makes a convolution causal
    per_axis output_padding = 0;       ///< lengthens the result of a transposed convolution
    per_axis dilation = 1;
    int groups = 1;
};

}  // namespace weft::nn
