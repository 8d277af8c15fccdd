#pragma once

#include <weft/backend/cpu/simd/long_sum.hpp>
#include <weft/kernels/pool/window_runs.hpp>
#include <weft/kernels/window/nhwc_cpu.hpp>

// Pooling in NHWC, with vectors along the channels.

namespace weft::detail::simd::inline WEFT_ISA {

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

template <class T>
struct nhwc_pooling {
    template <bool Averages>
    static void pool(const auto& y, const auto& x, const ops::pooling_geometry& geometry, teamwork<> work) {
        if (y.size() == 0) return;
        work.split(static_cast<double>(machine_for(work).window.nhwc_pooling_cost) * static_cast<double>(x.size()),
                   [&](share part, auto) {
                       pool_channels<T, Averages>(channels_from_last(images_of(y)), channels_from_last(images_of(x)),
                                                  geometry, part);
                   });
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
