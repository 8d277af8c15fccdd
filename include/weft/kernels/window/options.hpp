#pragma once

// The options of convolution and pooling are template arguments: `conv2d<conv{.stride = 2}>(x, w)`.

namespace weft::nn {

/// One integer for every spatial axis, or `{rows, columns}` for images.
struct per_axis {
    int rows;
    int columns;

    constexpr per_axis(int each) : rows(each), columns(each) {}
    constexpr per_axis(int for_rows, int for_columns) : rows(for_rows), columns(for_columns) {}
};

}  // namespace weft::nn
