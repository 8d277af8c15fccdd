#pragma once

#include <initializer_list>
#include <weft/ir/graph.hpp>
#include <weft/kernels/conv/packed_filters.hpp>
#include <weft/kernels/conv/scratch.hpp>
#include <weft/kernels/window/sliding.hpp>
#include <weft/target/tuning.hpp>

// Whether a convolution gains from prepacked weights, and by which method. Shapes have all four axes of NCHW.

namespace weft::detail {

/// `weight` has static extents, and `y` is the result.
constexpr packed_filters choose_filters(const shape& weight, const shape& y, const ops::convolution_geometry& geometry,
                                        const tuning& how) {
    packed_filters sizes{.method = filter_method::direct,
                         .groups = geometry.groups,
                         .outputs = weight.extent[0] / geometry.groups,
                         .inputs = weight.extent[1],
                         .taps = weight.extent[2] * weight.extent[3]};
    const window_tuning& limits = how.machine.window;
    const auto suits_winograd = [&](const ops::sliding& along, int axis) {
        return weight.extent[axis] == 3 && along.stride == 1 && along.dilation == 1 &&
               (!is_constant(y.extent[axis]) || y.extent[axis] >= limits.winograd_extent);
    };
    if (sizes.outputs == 1 && sizes.inputs == 1) sizes.method = filter_method::depthwise;
    else if (how.has(gain::winograd) && sizes.groups == 1 && sizes.inputs >= limits.packed_channels &&
             suits_winograd(geometry.rows, 2) && suits_winograd(geometry.columns, 3))
        sizes.method = filter_method::winograd;
    return sizes;
}

/// The prepacked kernels add all terms of a window in their own type, and the depthwise one adds them in one chain.
/// These limits bound the error, so they are no part of a target.
constexpr bool keeps_its_digits(const packed_filters& sizes) {
    return sizes.inputs * sizes.taps <= (sizes.method == filter_method::depthwise ? 1024 : 2 * most_float_terms);
}

/// A narrow or a depthwise convolution does not repay transposing its input.
constexpr bool repays_prepacking(const packed_filters& sizes, bool has_nhwc_input, const window_tuning& limits) {
    if (sizes.method == filter_method::depthwise) return has_nhwc_input && sizes.groups >= limits.packed_channels;
    return sizes.outputs >= (has_nhwc_input ? 1 : 2) * limits.packed_channels;
}

/// The positions of the result `y`, or with Winograd its squares, for sizing the scratch.
constexpr std::int64_t count_places(const shape& y, filter_method method) {
    constexpr std::int64_t many = 1 << 20;  // more than any block holds, and its cube does not overflow
    std::int64_t places = 1;
    for (const int a : {0, 2, 3}) {
        const std::int64_t count = is_constant(y.extent[a]) ? lesser(y.extent[a], many) : many;
        places *= greater_of<std::int64_t>(a > 0 && method == filter_method::winograd ? (count + 1) / 2 : count, 1);
    }
    return places;
}

}  // namespace weft::detail
