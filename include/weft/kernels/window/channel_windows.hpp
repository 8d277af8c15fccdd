#pragma once

#include <weft/backend/cpu/simd/long_sum.hpp>
#include <weft/kernels/conv/panels.hpp>
#include <weft/kernels/pool/window_runs.hpp>

// Pooling and depthwise convolution with vectors along the channels.

namespace weft::detail::simd::inline WEFT_ISA {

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

template <class T, bool Averages>
void pool_channels(const image_sink<T>& y, const images<const T>& x, const ops::pooling_geometry& geometry,
                   share part) {
    for_each_channel_vector(y, x.channels.stride, part, [x, geometry](image_position at) {
        const clipped_window down(geometry.rows, x.rows.count, at.row, geometry.counts_padding);
        const clipped_window across(geometry.columns, x.columns.count, at.column, geometry.counts_padding);
        return [=](std::int64_t c, const auto& lanes) {
            [[maybe_unused]] long_sum<T> total;
            vec<T> best = -__builtin_inf();
            for (std::int64_t i = 0; i < down.taps; ++i) {
                for (std::int64_t j = 0; j < across.taps; ++j) {
                    const vec<T> next = lanes.load(x.at(at.image, c, down.start + i * geometry.rows.dilation,
                                                        across.start + j * geometry.columns.dilation));
                    if constexpr (Averages) total.add(next);
                    else best = next_maximum(next, best);
                }
            }
            return Averages ? total.value() / vec<T>(down.counted * across.counted) : best;
        };
    });
}

/// A row of all channels for each tap. The padding repeats the last.
template <class T>
void pack_depthwise(T* to, const scaled_filters<T>& filters, const packed_filters& sizes) {
    for (std::int64_t i = 0; i < filters.rows.count; ++i)
        for (std::int64_t j = 0; j < filters.columns.count; ++j)
            for (std::int64_t c = 0; c < round_up(sizes.groups, max_lanes); ++c)
                *to++ = filters(lesser(c, sizes.groups - 1), 0, i, j);
}

template <class T>
void convolve_depthwise(const image_sink<T>& y, const images<const T>& x, const T* packed, const T* bias,
                        const ops::convolution_geometry& geometry, const images<const T>& filters, share part) {
    const std::int64_t pitch = round_up(geometry.groups, max_lanes);
    for_each_channel_vector(y, x.channels.stride, part, [=](image_position at) {
        return [=](std::int64_t c, const auto& lanes) {
            vec<T> total = 0;
            const T* weights = packed + c;
            for (std::int64_t i = 0; i < filters.rows.count; ++i) {
                const std::int64_t row =
                    at.row * geometry.rows.stride - geometry.rows.before + i * geometry.rows.dilation;
                std::int64_t column = at.column * geometry.columns.stride - geometry.columns.before;
                for (std::int64_t j = 0; j < filters.columns.count; ++j) {
                    const bool inside = row >= 0 && row < x.rows.count && column >= 0 && column < x.columns.count;
                    total =
                        fused(vec<T>::load(weights), inside ? lanes.load(x.at(at.image, c, row, column)) : 0, total);
                    weights += pitch;
                    column += geometry.columns.dilation;
                }
            }
            return total + leading_lanes<T>(geometry.groups - c).load(bias + c);
        };
    });
}

}  // namespace weft::detail::simd::inline WEFT_ISA
