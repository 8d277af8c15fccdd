#pragma once

#include <math.h>  // NOLINT(modernize-deprecated-headers): for INFINITY

#include <weft/core/sink.hpp>
#include <weft/kernels/window/sliding.hpp>
#include <weft/ops/user_call.hpp>
#include <weft/support/vector.hpp>

// Convolution and pooling for `reference`: their definitions, one element at a time, with sums in `double`. They share
// no code with the kernels of any back end. Throughout, `x` has the shape of the forward input, and `y` that of the
// forward result. A sequence is an image of one row.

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

inline pixel taps_of(const ops::pooling_geometry& geometry) {
    return {.row = geometry.rows.taps, .column = geometry.columns.taps};
}

/// The place of a window's first maximum, or of its last NaN. It lies outside `x` if the window has only padding.
pixel find_maximum(const ops::pooling_geometry& geometry, const auto& x, std::int64_t n, std::int64_t c,
                   pixel position) {
    pixel best{.row = -1, .column = -1};
    for_each_tap(geometry, taps_of(geometry), position, size_of_image(x), [&](pixel, pixel place) {
        const auto value = element_of(x, n, c, place);
        if (best.row < 0 || element_of(x, n, c, best) < value || value != value) best = place;
    });
    return best;
}

/// What the average of a window over an `x` of that size is divided by.
inline double divisor_of(const ops::pooling_geometry& geometry, pixel size, pixel position) {
    const auto along = [&](const ops::pooling_axis& axis, std::int64_t extent, std::int64_t at) {
        const std::int64_t first = geometry.counts_padding ? -axis.before : 0;
        const std::int64_t end = geometry.counts_padding ? extent + axis.after : extent;
        const std::int64_t start = at * axis.stride - axis.before;
        return static_cast<double>(lesser(start + axis.taps, end) - greater_of(start, first));
    };
    return along(geometry.rows, size.row, position.row) * along(geometry.columns, size.column, position.column);
}

/// The convolution of `from`, or with `Transposed` its adjoint, plus any bias.
template <auto Geometry, bool Transposed>
struct filtering : ops::with_reference<filtering<Geometry, Transposed>> {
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
struct weight_filtering : ops::with_reference<weight_filtering<Geometry>> {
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

/// Stores `values` at the place of each window's maximum in `x`, or `otherwise` if it has none.
void take_at_maxima(const ops::pooling_geometry& geometry, auto y, auto x, auto values, double otherwise) {
    fill_images(y, [&](std::int64_t n, std::int64_t c, pixel position) {
        const pixel best = find_maximum(geometry, x, n, c, position);
        return best.row < 0 ? otherwise : double{element_of(values, n, c, best)};
    });
}

template <auto Geometry>
struct max_pooling : ops::with_reference<max_pooling<Geometry>> {
    static void run(auto y, auto x, const auto&) { take_at_maxima(Geometry, y, x, x, -INFINITY); }
};

template <auto Geometry>
struct maxima_gathering : ops::with_reference<maxima_gathering<Geometry>> {
    static void run(auto y, auto x, auto values, const auto&) { take_at_maxima(Geometry, y, x, values, 0); }
};

template <auto Geometry>
struct maxima_scattering : ops::with_reference<maxima_scattering<Geometry>> {
    static void run(auto result, auto x, auto y, const auto&) {
        fill_images(result, [&](std::int64_t n, std::int64_t c, pixel place) {
            double total = 0;
            for_each_cover(Geometry, taps_of(Geometry), place, size_of_image(y), [&](pixel, pixel position) {
                if (find_maximum(Geometry, x, n, c, position) == place) total += element_of(y, n, c, position);
            });
            return total;
        });
    }
};

template <auto Geometry>
struct averaging : ops::with_reference<averaging<Geometry>> {
    static void run(auto y, auto x, const auto&) {
        fill_images(y, [&](std::int64_t n, std::int64_t c, pixel position) {
            double total = 0;
            for_each_tap(Geometry, taps_of(Geometry), position, size_of_image(x),
                         [&](pixel, pixel place) { total += element_of(x, n, c, place); });
            return total / divisor_of(Geometry, size_of_image(x), position);
        });
    }
};

template <auto Geometry>
struct average_spreading : ops::with_reference<average_spreading<Geometry>> {
    static void run(auto x, auto y, const auto&) {
        fill_images(x, [&](std::int64_t n, std::int64_t c, pixel place) {
            double total = 0;
            for_each_cover(Geometry, taps_of(Geometry), place, size_of_image(y), [&](pixel, pixel position) {
                total += element_of(y, n, c, position) / divisor_of(Geometry, size_of_image(x), position);
            });
            return total;
        });
    }
};

}  // namespace weft::detail::plain::inline WEFT_ISA
