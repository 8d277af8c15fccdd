#pragma once

#include <span>
#include <weft/kernels/conv/depthwise.hpp>
#include <weft/kernels/conv/packed_convolution.hpp>
#include <weft/kernels/conv/winograd.hpp>

// Packs the weights of a convolution, and convolves in NHWC with them. The packed weights are followed by the
// bias. Nothing but these kernels reads them, so they are a temporary of unit stride.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T>
struct prepacked_filtering {
    static void pack(T* to, const auto& weight, weft::operand<T, 1> scale, weft::operand<T, 1> bias,
                     filter_method method, std::int64_t groups, teamwork<> work) {
        const scaled_filters<T> filters{images_of(weight), {scale.data(), scale.stride(0)}};
        const packed_filters sizes = sizes_of(filters, method, groups);
        switch (method) {
        case filter_method::direct: pack_directly(to, filters, sizes, window_tuning_of(machine_for(work))); break;
        case filter_method::winograd: pack_winograd(to, filters, sizes); break;
        case filter_method::depthwise: pack_depthwise(to, filters, sizes); break;
        }
        for (std::int64_t o = 0; o < bias.size(); ++o) to[sizes.size() + o] = bias(o);
    }

    static void convolve(const auto& y, const auto& x, const T* packed, const auto& weight, weft::operand<T, 1> scale,
                         filter_method method, const ops::convolution_geometry& geometry, teamwork<T> work) {
        filter(channels_from_last(images_of(y)), channels_from_last(images_of(x)), packed,
               {images_of(weight), {scale.data(), scale.stride(0)}}, method, geometry, work);
    }

private:
    static packed_filters sizes_of(const images<const T>& filters, filter_method method, std::int64_t groups) {
        return {.method = method,
                .groups = groups,
                .outputs = filters.batch.count / groups,
                .inputs = filters.channels.count,
                .taps = filters.rows.count * filters.columns.count};
    }

    static void filter(const image_sink<T>& y, const images<const T>& x, const T* packed,
                       const scaled_filters<T>& filters, filter_method method,
                       const ops::convolution_geometry& geometry, teamwork<T> work) {
        if (y.empty()) return;
        const packed_filters sizes = sizes_of(filters, method, geometry.groups);
        const T* const bias = packed + sizes.size();
        const std::int64_t results = y.batch.count * y.channels.count * y.rows.count * y.columns.count;
        const double operations = static_cast<double>(results) * static_cast<double>(sizes.inputs * sizes.taps + 4) / 2;
        const window_tuning tuning = window_tuning_of(machine_for(work));
        const packed_convolution<T> layer{.y = y,
                                          .x = x,
                                          .packed = packed,
                                          .bias = bias,
                                          .sizes = sizes,
                                          .geometry = geometry,
                                          .filters = filters,
                                          .tuning = tuning};
        work.split(operations, [&](share part, std::span<T> scratch) {
            switch (method) {
            case filter_method::direct: return direct_convolution<T>(layer).run(scratch.data(), part);
            case filter_method::winograd: return winograd_convolution<T>(layer).run(scratch.data(), part);
            case filter_method::depthwise: return convolve_depthwise<T>(y, x, packed, bias, geometry, filters, part);
            }
        });
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
