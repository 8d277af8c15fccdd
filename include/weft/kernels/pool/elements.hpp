#pragma once

#include <weft/kernels/window/elements.hpp>

// Pooling as formulas for one element of the result, which device threads evaluate.

namespace weft::detail::windows::inline WEFT_ISA {

/// The window at one position of the result.
template <class T>
struct pooled_window {
    point maximum;  ///< the first one, or the last NaN. Its row is negative if the window has only padding.
    T total;
    std::int64_t taps;
};

template <class T>
WEFT_HOST_DEVICE pooled_window<T> pool(const ops::pooling_geometry& geometry, const images<T>& x, point at) {
    pooled_window<T> found{.maximum = {.n = at.n, .c = at.c, .i = -1, .j = -1}, .total = 0, .taps = 0};
    T best = 0;
    for (std::int64_t k = 0; k < geometry.rows.taps; ++k) {
        for (std::int64_t l = 0; l < geometry.columns.taps; ++l) {
            const std::int64_t i = tap_of(geometry.rows, at.i, k);
            const std::int64_t j = tap_of(geometry.columns, at.j, l);
            if (!x.has(i, j)) continue;
            const T next = x(at.n, at.c, i, j);
            if (found.taps++ == 0 || best < next || next != next) {
                best = next;
                found.maximum.i = i;
                found.maximum.j = j;
            }
            found.total += next;
        }
    }
    return found;
}

/// How many taps along an axis of `extent` elements an average counts. It has no dilation.
WEFT_HOST_DEVICE inline std::int64_t counted(const ops::pooling_axis& axis, bool padding, std::int64_t extent,
                                             std::int64_t position) {
    const std::int64_t start = tap_of(axis, position, 0);
    const std::int64_t limit = extent + (padding ? axis.after : 0);
    return (start + axis.taps < limit ? start + axis.taps : limit) - (padding || start > 0 ? start : 0);
}

WEFT_HOST_DEVICE inline std::int64_t divisor(const ops::pooling_geometry& geometry, point count, point at) {
    return counted(geometry.rows, geometry.counts_padding, count.i, at.i) *
           counted(geometry.columns, geometry.counts_padding, count.j, at.j);
}

/// `values` at the place of each window's maximum in `x`, or `otherwise` if there is none.
template <class T, int Rank>
struct at_maxima {
    ops::pooling_geometry geometry;
    images<T> x, values;
    T otherwise;

    WEFT_HOST_DEVICE T operator()(const std::int64_t* index) const {
        const point best = pool(geometry, x, point_at<Rank>(index)).maximum;
        return best.i < 0 ? otherwise : values(best.n, best.c, best.i, best.j);
    }
};

template <class T, int Rank>
struct averages {
    ops::pooling_geometry geometry;
    images<T> x;

    WEFT_HOST_DEVICE T operator()(const std::int64_t* index) const {
        const point at = point_at<Rank>(index);
        return pool(geometry, x, at).total / static_cast<T>(divisor(geometry, x.count, at));
    }
};

/// What the windows that cover an element of `x` send back to it. Averages need only the extents of `x`.
template <class T, int Rank, bool Averages>
struct sent_back {
    ops::pooling_geometry geometry;
    images<T> x, y;

    WEFT_HOST_DEVICE T operator()(const std::int64_t* index) const {
        const point at = point_at<Rank>(index);
        T total = 0;
        for (std::int64_t k = geometry.rows.taps - 1; k >= 0; --k) {
            for (std::int64_t l = geometry.columns.taps - 1; l >= 0; --l) {
                const point from{.n = at.n,
                                 .c = at.c,
                                 .i = position_of(geometry.rows, at.i, k),
                                 .j = position_of(geometry.columns, at.j, l)};
                if (!y.has(from.i, from.j)) continue;
                const T sent = y(from.n, from.c, from.i, from.j);
                if constexpr (Averages) total += sent / static_cast<T>(divisor(geometry, x.count, from));
                else if (const point best = pool(geometry, x, from).maximum; best.i == at.i && best.j == at.j)
                    total += sent;
            }
        }
        return total;
    }
};

}  // namespace weft::detail::windows::inline WEFT_ISA
