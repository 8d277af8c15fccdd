#pragma once

#include <math.h>  // NOLINT(modernize-deprecated-headers): for INFINITY

#include <weft/kernels/window/elements.hpp>
#include <weft/kernels/window/reference.hpp>

// The kernels of convolution and pooling, as bases of their operations. `element_formula` takes the result and the
// operands, and returns the function of an element's indices, for a device. Their `run` is that of `reference`, and the
// SIMD kernels of the same names put another in its place.

namespace weft::detail::windows::inline WEFT_ISA {

template <auto Geometry, bool Transposed>
struct filtering : plain::filtering<Geometry, Transposed> {
    template <class T, int Rank>
    static filtered<T, Rank, Transposed> element_formula(const auto&, weft::operand<T, Rank> x,
                                                         weft::operand<T, Rank> weight, const auto& bias,
                                                         const auto&...) {
        if constexpr (std::is_same_v<decltype(bias), const weft::operand<T, 1>&>) return {Geometry, x, weight, bias};
        else return {Geometry, x, weight};
    }
};

template <auto Geometry>
struct weight_filtering : plain::weight_filtering<Geometry> {
    template <class T, int Rank>
    static weight_slopes<T, Rank> element_formula(const auto&, weft::operand<T, Rank> x, weft::operand<T, Rank> y,
                                                  const auto&) {
        return {Geometry, x, y};
    }
};

template <auto Geometry>
struct max_pooling : plain::max_pooling<Geometry> {
    template <class T, int Rank>
    static at_maxima<T, Rank> element_formula(const auto&, weft::operand<T, Rank> x, const auto&) {
        return {Geometry, x, x, -INFINITY};
    }
};

template <auto Geometry>
struct maxima_gathering : plain::maxima_gathering<Geometry> {
    template <class T, int Rank>
    static at_maxima<T, Rank> element_formula(const auto&, weft::operand<T, Rank> x, weft::operand<T, Rank> values,
                                              const auto&) {
        return {Geometry, x, values, 0};
    }
};

template <auto Geometry>
struct maxima_scattering : plain::maxima_scattering<Geometry> {
    template <class T, int Rank>
    static sent_back<T, Rank, false> element_formula(const auto&, weft::operand<T, Rank> x, weft::operand<T, Rank> y,
                                                     const auto&) {
        return {Geometry, x, y};
    }
};

template <auto Geometry>
struct averaging : plain::averaging<Geometry> {
    template <class T, int Rank>
    static averages<T, Rank> element_formula(const auto&, weft::operand<T, Rank> x, const auto&) {
        return {Geometry, x};
    }
};

template <auto Geometry>
struct average_spreading : plain::average_spreading<Geometry> {
    template <class T, int Rank>
    static sent_back<T, Rank, true> element_formula(const auto& result, weft::operand<T, Rank> y, const auto&) {
        images<T> x;
        x.count = extents_of(result);
        return {Geometry, x, y};
    }
};

}  // namespace weft::detail::windows::inline WEFT_ISA
