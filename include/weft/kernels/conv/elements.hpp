#pragma once

#include <weft/kernels/window/elements.hpp>

// Convolution as formulas for one element of the result, which device threads evaluate.

namespace weft::detail::windows::inline WEFT_ISA {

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
            const point from{.n = line / y.count.i, .c = at.n, .i = line % y.count.i, .j = term % y.count.j};
            const std::int64_t i = tap_of(geometry.rows, from.i, at.i);
            const std::int64_t j = tap_of(geometry.columns, from.j, at.j);
            if (x.has(i, j)) total += static_cast<double>(x(from.n, channel, i, j) * y(from.n, from.c, from.i, from.j));
        }
        return total;
    }

    WEFT_HOST_DEVICE T operator()(const std::int64_t* index) const { return static_cast<T>(part(index, 0, 1)); }
};

}  // namespace weft::detail::windows::inline WEFT_ISA
