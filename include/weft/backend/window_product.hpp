#pragma once

#include <cstdint>

// A batch of matrix products whose right operand is never stored: each of its elements is looked up in an image. A
// convolution and both its gradients are such implicit products.

namespace weft::detail {

/// Three nested axes that a product takes as one. The second and the third move along the image's rows and columns.
struct joined_axis {
    std::int64_t count[3];
    std::int64_t matrix_stride[3];  ///< for K in the left operand, and for the columns in the result
    std::int64_t plane_stride;      ///< of the first axis in the image
    std::int64_t row_step;
    std::int64_t column_step;

    constexpr std::int64_t size() const { return count[0] * count[1] * count[2]; }
};

/// The rows or the columns of an image. Outside them there are no terms.
struct image_axis {
    std::int64_t first;  ///< where the indices of both joined axes are 0. It may lie outside.
    std::int64_t count;
    std::int64_t stride;
};

template <class Element>
struct grouped_rows {
    Element* origin;
    std::int64_t group_stride;
    std::int64_t row_stride;
};

/// `result(g, r, c) = bias(g, r) + the sum over k of left(g, r, k) * image(g, c + k)`, where a column `c` and a depth
/// `k` each stand for a move through the image. Strides count elements.
template <class T>
struct window_product {
    std::int64_t groups;
    std::int64_t rows;
    joined_axis columns;
    joined_axis depth;
    grouped_rows<T> result;
    grouped_rows<const T> left;
    grouped_rows<const T> bias;  ///< its origin is null if there is none
    const T* image;
    std::int64_t image_group_stride;
    image_axis image_rows;
    image_axis image_columns;
};

}  // namespace weft::detail
