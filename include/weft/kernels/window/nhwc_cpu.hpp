#pragma once

#include <weft/kernels/window/positions.hpp>

// What the CPU kernels in NHWC share. Their vectors run along the channels.

namespace weft::detail::simd::inline WEFT_ISA {

/// Images of `[batch, rows, columns, channels]`.
template <class Images>
WEFT_INLINE Images channels_from_last(Images x) {
    const strided_axis rows = x.channels, columns = x.rows;
    x.channels = x.columns;
    x.rows = rows;
    x.columns = columns;
    return x;
}

/// Stores `f(position, channel, lanes)` at each position of one share, a vector of channels at a time.
template <class T, class Function>
__attribute__((flatten)) void for_each_channel_vector(const image_sink<T> y, std::int64_t input_step, share part,
                                                      const Function f) {
    const std::int64_t positions = y.batch.count * y.rows.count * y.columns.count;
    const interval own{part.begin(positions), part.end(positions) - part.begin(positions)};
    for_each_position(own, y.rows.count, y.columns.count, [&](std::int64_t, image_position at) {
        const auto window = f(at);
        T* const to = y.at(at.image, 0, at.row, at.column);
        std::int64_t c = 0;
        for (; input_step == 1 && y.channels.stride == 1 && c + width<T> <= y.channels.count; c += width<T>)
            all_lanes<T>().store(window(c, all_lanes<T>()), to + c, y.adds);
        for (; c < y.channels.count; c += width<T>)
            spaced_lanes<T>(y.channels.count - c, y.channels.stride)
                .store(window(c, spaced_lanes<T>(y.channels.count - c, input_step)), to + c * y.channels.stride,
                       y.adds);
    });
}

}  // namespace weft::detail::simd::inline WEFT_ISA
