#pragma once

#include <weft/kernels/window/reference.hpp>

// Convolution for `reference`: its definition, one element at a time, with sums in `double`.

namespace weft::detail::plain::inline WEFT_ISA {

/// The convolution of `from`, or with `Transposed` its adjoint, plus any bias.
template <auto Geometry, bool Transposed>
struct filtering {
    static void run(auto result, auto from, auto weight, const auto& bias, const auto&... work) {
        const std::int64_t inputs = from.extent(1) / Geometry.groups;
        const std::int64_t outputs = result.extent(1) / Geometry.groups;
        fill_images(result, [&](std::int64_t n, std::int64_t output, pixel at) {
            const std::int64_t first = output / outputs * inputs;
            double total = 0;
            const auto add_channels = [&](pixel tap, pixel source) {
                for (std::int64_t c = 0; c < inputs; ++c)
                    total += double{element_of(from, n, first + c, source)} *
                             (Transposed ? element_of(weight, first + c, output % outputs, tap)
                                         : element_of(weight, output, c, tap));
            };
            if (Transposed) for_each_cover(Geometry, size_of_image(weight), at, size_of_image(from), add_channels);
            else for_each_tap(Geometry, size_of_image(weight), at, size_of_image(from), add_channels);
            if constexpr (sizeof...(work) > 0) total += bias(output);
            return total;
        });
    }
};

template <auto Geometry>
struct weight_filtering {
    static void run(auto weight, auto x, auto y, const auto&) {
        const std::int64_t outputs = y.extent(1) / Geometry.groups;
        fill_images(weight, [&](std::int64_t output, std::int64_t c, pixel tap) {
            const std::int64_t input = output / outputs * weight.extent(1) + c;
            double total = 0;
            for (std::int64_t n = 0; n < y.extent(0); ++n)
                for_each_pixel(size_of_image(y), [&](pixel position) {
                    if (const pixel place = under_tap(Geometry, position, tap); lies_within(place, size_of_image(x)))
                        total += double{element_of(x, n, input, place)} * element_of(y, n, output, position);
                });
            return total;
        });
    }
};

}  // namespace weft::detail::plain::inline WEFT_ISA
