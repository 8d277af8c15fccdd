#pragma once

#include <weft/backend/cpu/gemm/outer_tiles.hpp>
#include <weft/kernels/conv/packed_filters.hpp>
#include <weft/kernels/window/positions.hpp>
#include <weft/kernels/window/sliding.hpp>

// What the convolutions with packed weights share. A panel holds the weights of some neighbouring output channels, as
// rows along K. Panels lie in the order of their use, so that the next one can be fetched ahead.

namespace weft::detail::simd::inline WEFT_ISA {

/// The weights as the graph has them, with the factor of each output channel that has been folded into them.
template <class T>
struct scaled_filters : images<const T> {
    channel_values<T> scale;

    WEFT_INLINE T operator()(std::int64_t o, std::int64_t c, std::int64_t i, std::int64_t j) const {
        return *this->at(o, c, i, j) * scale[o];
    }
};

/// One call of a convolution with packed weights.
template <class T>
struct packed_convolution {
    image_sink<T> y;
    images<const T> x;
    const T* packed;
    const T* bias;
    packed_filters sizes;
    ops::convolution_geometry geometry;
    scaled_filters<T> filters;
    window_tuning tuning;
};

/// Some output channels, and the width of their panel.
struct panel : interval {
    std::int64_t padded;
};

template <class T, class Function>
WEFT_INLINE void for_each_panel(interval outputs, const Function& f) {
    for (std::int64_t first = outputs.first, end = first + outputs.count; first < end;) {
        const std::int64_t padded = (end - first > 2 * width<T> ? nr_vectors : 2) * width<T>;
        f(panel{{first, lesser(padded, end - first)}, padded});
        first += padded;
    }
}

/// The rows of an operand or of its sums, `pitch` elements apart.
template <class T>
WEFT_INLINE plane rows_at(const T* first, std::int64_t pitch) {
    constexpr std::int64_t size = sizeof(T);
    return {.at = address_of(first), .next_column = size, .next_row = pitch * size};
}

/// Stores or adds `m` rows of `a` times a panel of `k` rows, and meanwhile prefetches the next panel.
template <class T>
void multiply_panel(const plane& c, bool adds, const plane& a, std::int64_t m, const T* weights, std::int64_t padded,
                    std::int64_t k) {
    static_assert(mr == packed_filters::tile_rows);
    const plane b = rows_at(weights, padded);
    tile_operands block{.c = c,
                        .a = a,
                        .b = b,
                        .k = k,
                        .mode = adds ? sums_mode::add : sums_mode::overwrite,
                        .is_b_padded = true,
                        .ahead = prefetch_stream::over(moved(b, 0, k).at, b.next_row, pieces_of(m, mr))};
    multiply_block<T>(block, m, padded);
}

/// Calls `f(places, outputs)` on one share of the blocks of a result. Threads split the output channels only where the
/// blocks are few, since each has to gather the input again.
template <class Function>
WEFT_INLINE void for_each_block(std::int64_t places, std::int64_t most, std::int64_t outputs, share part,
                                const window_tuning& tuning, const Function& f) {
    const std::int64_t height = round_up(even_piece(places, most), packed_filters::tile_rows);
    const std::int64_t blocks = pieces_of(places, height);
    const std::int64_t units = pieces_of(outputs, max_nr);
    const std::int64_t across =
        blocks >= tuning.blocks_per_thread * part.count ? 1 : lesser<std::int64_t>(units, part.count);
    for (std::int64_t index = part.begin(blocks * across); index < part.end(blocks * across); ++index) {
        const share columns{static_cast<int>(index / blocks), static_cast<int>(across)};
        const std::int64_t top = index % blocks * height, first = columns.begin(units) * max_nr;
        f(interval{top, lesser(height, places - top)},
          interval{first, lesser(outputs, columns.end(units) * max_nr) - first});
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
