#pragma once

// The options of convolution and pooling. They are template arguments: `conv2d<conv{.stride = 2}>(x, w)`.

namespace weft::nn {

/// One integer for every spatial axis, or `{rows, columns}` for images.
struct per_axis {
    int rows;
    int columns;

    constexpr per_axis(int each) : rows(each), columns(each) {}
    constexpr per_axis(int for_rows, int for_columns) : rows(for_rows), columns(for_columns) {}
};

/// The options of a convolution, which mean what they do in PyTorch.
struct conv {
    per_axis stride = 1;
    per_axis padding = 0;              ///< before the first element
    per_axis padding_after = padding;  ///< after the last, so 0 makes a convolution causal
    per_axis output_padding = 0;       ///< lengthens the result of a transposed convolution
    per_axis dilation = 1;
    int groups = 1;
};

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
