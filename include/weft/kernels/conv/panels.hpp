#pragma once

#include <weft/backend/cpu/gemm/tiles.hpp>
#include <weft/kernels/conv/packed_filters.hpp>
#include <weft/kernels/window/images.hpp>

// What the convolutions with packed weights share. A panel holds the weights of some neighbouring output channels, as
// rows along the depth. Panels lie in the order of their use, so that the next one can be fetched ahead.

namespace weft::detail::simd::inline WEFT_ISA {

/// The weights as the graph has them, with the factor of each output channel that has been folded into them.
template <class T>
struct scaled_filters : images<const T> {
    channel_values<T> scale;

    WEFT_INLINE T operator()(std::int64_t o, std::int64_t c, std::int64_t i, std::int64_t j) const {
        return *this->at(o, c, i, j) * scale[o];
    }
};

/// Some output channels, and the width of their panel.
struct panel : interval {
    std::int64_t padded;
};

template <class T, class Function>
WEFT_INLINE void for_each_panel(interval outputs, const Function& f) {
    for (std::int64_t first = outputs.first, end = first + outputs.count; first < end;) {
        const std::int64_t padded = (end - first > 2 * width<T> ? panel_vectors : 2) * width<T>;
        f(panel{{first, lesser(padded, end - first)}, padded});
        first += padded;
    }
}

/// Stores or adds `rows` rows of `left` times a panel.
template <class T>
void multiply_panel(T* sums, std::int64_t pitch, bool adds, const T* left, std::int64_t left_pitch, std::int64_t rows,
                    const T* weights, std::int64_t padded, std::int64_t depth) {
    constexpr std::int64_t size = sizeof(T);
    tile_work<T> work{0,        pitch * size,
                      adds,     0,
                      width<T>, {0, size, left_pitch * size},
                      {},       const_cast<T*>(weights),
                      depth,    {weights + depth * padded, padded * size, pieces_of(rows, 6)}};
    for (std::int64_t row = 0; row < rows; row += 6, work.next.advance(depth)) {
        work.sums = address_of(sums + row * pitch), work.left.at = address_of(left + row * left_pitch);
        work.rows = static_cast<int>(lesser<std::int64_t>(6, rows - row));
        multiply_by_panel<reading::packed>(
            work, padded == panel_vectors * width<T> ? panel_vectors * width<T> : 2 * width<T>);
    }
}

/// Counts positions through the columns, the rows and the images.
struct image_position {
    std::int64_t image, row, column;

    WEFT_INLINE image_position(std::int64_t index, std::int64_t rows, std::int64_t columns)
        : image(index / columns / rows), row(index / columns % rows), column(index % columns) {}

    WEFT_INLINE void advance(std::int64_t rows, std::int64_t columns) {
        if (++column < columns) return;
        column = 0;
        if (++row == rows) row = 0, ++image;
    }
};

/// Calls `f(places, outputs)` on one share of the blocks of a result. Threads split the output channels only where the
/// blocks are few, since each has to gather the input again.
template <class Function>
WEFT_INLINE void for_each_block(std::int64_t places, std::int64_t most, std::int64_t outputs, share part,
                                const Function& f) {
    const std::int64_t height = round_up(even_piece(places, most), 6);
    const std::int64_t blocks = pieces_of(places, height);
    const std::int64_t units = pieces_of(outputs, panel_unit);
    const std::int64_t across = blocks >= 4 * part.count ? 1 : lesser<std::int64_t>(units, part.count);
    for (std::int64_t index = part.begin(blocks * across); index < part.end(blocks * across); ++index) {
        const share columns{static_cast<int>(index / blocks), static_cast<int>(across)};
        const std::int64_t top = index % blocks * height, first = columns.begin(units) * panel_unit;
        f(interval{top, lesser(height, places - top)},
          interval{first, lesser(outputs, columns.end(units) * panel_unit) - first});
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
