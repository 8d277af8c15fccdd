#pragma once

#include <weft/kernels/window/images.hpp>

// Walks through the positions of a batch of images.

namespace weft::detail::simd::inline WEFT_ISA {

/// Counts positions through the columns, the rows and the images.
struct image_position {
    std::int64_t image, row, column;

    WEFT_INLINE image_position(std::int64_t index, std::int64_t rows, std::int64_t columns)
        : image(index / columns / rows), row(index / columns % rows), column(index % columns) {}

    WEFT_INLINE void advance(std::int64_t rows, std::int64_t columns) {
        if (++column < columns) return;
        column = 0;
        if (++row < rows) return;
        row = 0;
        ++image;
    }
};

/// Calls `f(i, position)` for the `i`th of some consecutive positions, in images of so many rows and columns.
template <class Function>
WEFT_INLINE void for_each_position(interval places, std::int64_t rows, std::int64_t columns, const Function& f) {
    image_position at(places.first, rows, columns);
    for (std::int64_t i = 0; i < places.count; ++i) {
        f(i, at);
        at.advance(rows, columns);
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
