#pragma once

#include <math.h>  // NOLINT(modernize-deprecated-headers): for INFINITY

#include <weft/kernels/window/reference.hpp>
#include <weft/support/vector.hpp>

// Pooling for `reference`: its definition, one element at a time, with sums in `double`.

namespace weft::detail::plain::inline WEFT_ISA {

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

/// Stores `values` at the place of each window's maximum in `x`, or `otherwise` if it has none.
void take_at_maxima(const ops::pooling_geometry& geometry, auto y, auto x, auto values, double otherwise) {
    fill_images(y, [&](std::int64_t n, std::int64_t c, pixel position) {
        const pixel best = find_maximum(geometry, x, n, c, position);
        return best.row < 0 ? otherwise : double{element_of(values, n, c, best)};
    });
}

template <auto Geometry>
struct max_pooling {
    static void run(auto y, auto x, const auto&) { take_at_maxima(Geometry, y, x, x, -INFINITY); }
};

template <auto Geometry>
struct maxima_gathering {
    static void run(auto y, auto x, auto values, const auto&) { take_at_maxima(Geometry, y, x, values, 0); }
};

template <auto Geometry>
struct maxima_scattering {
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
struct averaging {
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
struct average_spreading {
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
