#pragma once

#include <weft/core/sink.hpp>
#include <weft/core/team.hpp>
#include <weft/kernels/window/sliding.hpp>

// Convolution and pooling as formulas for one element of the result, which device threads can evaluate. Throughout, `x`
// has the shape of the forward input, and `y` that of the forward result.

namespace weft::detail::windows::inline WEFT_ISA {

/// Image, channel, row and column. Sequences are images of one row.
struct point {
    std::int64_t n, c, i, j;
};

/// Of an operand or a sink of rank 3 or 4.
template <class Tensor>
point extents_of(const Tensor& x) {
    return {x.extent(0), x.extent(1), Tensor::rank == 4 ? x.extent(2) : 1, x.extent(Tensor::rank - 1)};
}

template <class T>
struct images {
    const T* data = nullptr;
    point count{};
    point stride{};

    images() = default;

    template <int Rank>
    images(const weft::operand<T, Rank>& x)
        : data(x.data()), count(extents_of(x)), stride{x.stride(0), x.stride(1), x.stride(2), x.stride(Rank - 1)} {}

    /// A bias.
    images(const weft::operand<T, 1>& x) : data(x.data()), count{1, x.extent(0), 1, 1}, stride{0, x.stride(0), 0, 0} {}

    WEFT_HOST_DEVICE bool has(std::int64_t i, std::int64_t j) const {
        return i >= 0 && i < count.i && j >= 0 && j < count.j;
    }
    WEFT_HOST_DEVICE T operator()(std::int64_t n, std::int64_t c, std::int64_t i, std::int64_t j) const {
        return data[n * stride.n + c * stride.c + i * stride.i + j * stride.j];
    }
    WEFT_HOST_DEVICE T of_channel(std::int64_t c) const { return data != nullptr ? data[c * stride.c] : 0; }
};

template <int Rank>
WEFT_HOST_DEVICE point point_at(const std::int64_t* index) {
    return {index[0], index[1], Rank == 4 ? index[2] : 0, index[Rank - 1]};
}

WEFT_HOST_DEVICE inline std::int64_t tap_of(const ops::sliding& axis, std::int64_t position, std::int64_t tap) {
    return position * axis.stride + tap * axis.dilation - axis.before;
}

/// The position whose `tap` lies on `index`, or a negative number.
WEFT_HOST_DEVICE inline std::int64_t position_of(const ops::sliding& axis, std::int64_t index, std::int64_t tap) {
    const std::int64_t start = index + axis.before - tap * axis.dilation;
    return axis.stride == 1 ? start : start % axis.stride == 0 ? start / axis.stride : -1;
}

/// `x` convolved by `weight`, or with `Transposed` the adjoint of that, plus any `bias`.
template <class T, int Rank, bool Transposed>
struct filtered {
    ops::convolution_geometry geometry;
    images<T> x, weight, bias{};

    WEFT_HOST_DEVICE T operator()(const std::int64_t* index) const {
        const point at = point_at<Rank>(index);
        const std::int64_t inputs = x.count.c / geometry.groups;
        const std::int64_t outputs = Transposed ? weight.count.c : weight.count.n / geometry.groups;
        const std::int64_t first = at.c / outputs * inputs;
        T total = 0;
        for (std::int64_t k = 0; k < weight.count.i; ++k) {
            for (std::int64_t l = 0; l < weight.count.j; ++l) {
                const std::int64_t i =
                    Transposed ? position_of(geometry.rows, at.i, k) : tap_of(geometry.rows, at.i, k);
                const std::int64_t j =
                    Transposed ? position_of(geometry.columns, at.j, l) : tap_of(geometry.columns, at.j, l);
                const std::int64_t own = Transposed ? at.c % outputs : 0;
                for (std::int64_t c = 0; c < inputs && x.has(i, j); ++c)
                    total +=
                        x(at.n, first + c, i, j) * (Transposed ? weight(first + c, own, k, l) : weight(at.c, c, k, l));
            }
        }
        return total + bias.of_channel(at.c);
    }
};

/// The gradient by the weights. Each element is a long sum, of which a thread can take every `pitch`th term.
template <class T, int Rank>
struct weight_slopes {
    ops::convolution_geometry geometry;
    images<T> x, y;

    WEFT_HOST_DEVICE double part(const std::int64_t* index, std::int64_t first, std::int64_t pitch) const {
        const point at = point_at<Rank>(index);
        const std::int64_t channel = at.n / (y.count.c / geometry.groups) * (x.count.c / geometry.groups) + at.c;
        double total = 0;
        for (std::int64_t term = first; term < y.count.n * y.count.i * y.count.j; term += pitch) {
            const std::int64_t line = term / y.count.j;
            const point from{line / y.count.i, at.n, line % y.count.i, term % y.count.j};
            const std::int64_t i = tap_of(geometry.rows, from.i, at.i);
            const std::int64_t j = tap_of(geometry.columns, from.j, at.j);
            if (x.has(i, j)) total += static_cast<double>(x(from.n, channel, i, j) * y(from.n, from.c, from.i, from.j));
        }
        return total;
    }

    WEFT_HOST_DEVICE T operator()(const std::int64_t* index) const { return static_cast<T>(part(index, 0, 1)); }
};

/// The window at one position of the result.
template <class T>
struct pooled_window {
    point maximum;  ///< the first one, or the last NaN. Its row is negative if the window has only padding.
    T total;
    std::int64_t taps;
};

template <class T>
WEFT_HOST_DEVICE pooled_window<T> pool(const ops::pooling_geometry& geometry, const images<T>& x, point at) {
    pooled_window<T> found{{at.n, at.c, -1, -1}, 0, 0};
    T best = 0;
    for (std::int64_t k = 0; k < geometry.rows.taps; ++k) {
        for (std::int64_t l = 0; l < geometry.columns.taps; ++l) {
            const std::int64_t i = tap_of(geometry.rows, at.i, k);
            const std::int64_t j = tap_of(geometry.columns, at.j, l);
            if (!x.has(i, j)) continue;
            const T next = x(at.n, at.c, i, j);
            if (found.taps++ == 0 || best < next || next != next) best = next, found.maximum.i = i, found.maximum.j = j;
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
                const point from{at.n, at.c, position_of(geometry.rows, at.i, k),
                                 position_of(geometry.columns, at.j, l)};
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
