#pragma once

#include <weft/core/sink.hpp>
#include <weft/kernels/window/sliding.hpp>

// How the reference kernels of convolution and pooling walk through windows. They share no code with the kernels of any
// back end. Throughout, `x` has the shape of the forward input, and `y` that of the forward result. A sequence is an
// image of one row.

namespace weft::detail::plain::inline WEFT_ISA {

struct pixel {
    std::int64_t row;
    std::int64_t column;

    bool operator==(const pixel&) const = default;
};

template <class Tensor>
pixel size_of_image(const Tensor& x) {
    return {.row = Tensor::rank == 4 ? x.extent(2) : 1, .column = x.extent(Tensor::rank - 1)};
}

/// An element of an operand or of a sink.
template <class Tensor>
auto element_of(const Tensor& x, std::int64_t first, std::int64_t second, pixel at) {
    if constexpr (Tensor::rank == 4) return x(first, second, at.row, at.column);
    else return x(first, second, at.column);
}

template <class Function>
void for_each_pixel(pixel size, const Function& f) {
    for (std::int64_t row = 0; row < size.row; ++row)
        for (std::int64_t column = 0; column < size.column; ++column) f(pixel{.row = row, .column = column});
}

/// Stores `f(first index, second index, pixel)` in each element.
template <class Sink, class Function>
void fill_images(const Sink& result, const Function& f) {
    for (std::int64_t first = 0; first < result.extent(0); ++first)
        for (std::int64_t second = 0; second < result.extent(1); ++second)
            for_each_pixel(size_of_image(result), [&](pixel at) {
                element_of(result, first, second, at) = static_cast<typename Sink::value_type>(f(first, second, at));
            });
}

inline bool lies_within(pixel at, pixel size) {
    return at.row >= 0 && at.row < size.row && at.column >= 0 && at.column < size.column;
}

/// Where a tap of the window at `position` lies in `x`.
pixel under_tap(const auto& geometry, pixel position, pixel tap) {
    const auto along = [](const ops::sliding& axis, std::int64_t at, std::int64_t k) {
        return at * axis.stride + k * axis.dilation - axis.before;
    };
    return {.row = along(geometry.rows, position.row, tap.row),
            .column = along(geometry.columns, position.column, tap.column)};
}

/// Calls `f(tap, place)` for the taps of one window that lie on an `x` of that size.
void for_each_tap(const auto& geometry, pixel taps, pixel position, pixel size, const auto& f) {
    for_each_pixel(taps, [&](pixel tap) {
        if (const pixel place = under_tap(geometry, position, tap); lies_within(place, size)) f(tap, place);
    });
}

/// Calls `f(tap, position)` for the windows of a `y` of that size that have a tap on `place`.
void for_each_cover(const auto& geometry, pixel taps, pixel place, pixel size, const auto& f) {
    for_each_pixel(taps, [&](pixel tap) {
        const pixel first = under_tap(geometry, pixel{}, tap);
        const pixel position{.row = (place.row - first.row) / geometry.rows.stride,
                             .column = (place.column - first.column) / geometry.columns.stride};
        if (lies_within(position, size) && under_tap(geometry, position, tap) == place) f(tap, position);
    });
}

}  // namespace weft::detail::plain::inline WEFT_ISA
