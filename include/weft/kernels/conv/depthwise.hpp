#pragma once

#include <weft/kernels/conv/panels.hpp>
#include <weft/kernels/window/nhwc_cpu.hpp>

// Depthwise convolution in NHWC, with vectors along the channels.

namespace weft::detail::simd::inline WEFT_ISA {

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
