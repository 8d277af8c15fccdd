#pragma once

#include <tuple>
#include <weft/expr/sources.hpp>
#include <weft/kernels/pool/elements.hpp>
#include <weft/kernels/pool/nhwc_operation.hpp>
#include <weft/kernels/pool/reference.hpp>
#include <weft/kernels/window/operation.hpp>

#if !defined(__CUDACC__)
#include <weft/kernels/pool/cpu.hpp>
#endif

// Pooling as library kernels. Once the maxima are found, max pooling is linear, as averaging is. So the derivatives are
// two pairs of adjoints.

namespace weft::detail {

/// A pooling keeps images and channels apart.
template <class Shape>
struct pooling_operation : window_operation<Shape> {
    static constexpr batching batch = leading_axes<Shape>(2, ~0U);
};

template <auto Geometry, class Shape>
struct gather_maxima_op;

/// Sends each element of `y` to the place of its window's maximum in `x`.
template <auto Geometry, class Shape>
struct scatter_maxima_op : pooling_operation<Shape>, cpu_kernels::maxima_scattering<Geometry> {
    using reference = plain::maxima_scattering<Geometry>;
    static constexpr const char* name = "max_pool_gradient";

    template <class T, int Rank>
    static windows::sent_back<T, Rank, false> element_formula(const auto&, weft::operand<T, Rank> x,
                                                              weft::operand<T, Rank> y) {
        return {.geometry = Geometry, .x = x, .y = y};
    }

    template <class Gradient, class X, class Y>
    static constexpr std::tuple<bare_t<X>, bare_t<Y>> derivative(Gradient gradient, X x, Y) {
        return {zeros_like(x), op<gather_maxima_op<Geometry, shape_of<Y>>>(x, gradient)};
    }
};

/// Takes from `values` at the place of each window's maximum in `x`.
template <auto Geometry, class Shape>
struct gather_maxima_op : pooling_operation<Shape>, cpu_kernels::maxima_gathering<Geometry> {
    using reference = plain::maxima_gathering<Geometry>;
    static constexpr const char* name = "max_pool_tangent";

    template <class T, int Rank>
    static windows::at_maxima<T, Rank> element_formula(const auto&, weft::operand<T, Rank> x,
                                                       weft::operand<T, Rank> values) {
        return {.geometry = Geometry, .x = x, .values = values, .otherwise = 0};
    }

    template <class Gradient, class X, class Values>
    static constexpr std::tuple<bare_t<X>, bare_t<X>> derivative(Gradient gradient, X x, Values) {
        return {zeros_like(x), op<scatter_maxima_op<Geometry, shape_of<X>>>(x, gradient)};
    }
};

template <auto Geometry, class Shape>
struct max_pool_op : pooling_operation<Shape>, cpu_kernels::max_pooling<Geometry> {
    using reference = plain::max_pooling<Geometry>;
    static constexpr const char* name = "max_pool";

    template <class Y, class X>
    static constexpr nhwc_form facts() {
        return nhwc_form_of<nhwc_pooling_op<typename Y::element, Geometry, false>, Y, X>();
    }

    template <class T, int Rank>
    static windows::at_maxima<T, Rank> element_formula(const auto&, weft::operand<T, Rank> x) {
        return {.geometry = Geometry, .x = x, .values = x, .otherwise = -INFINITY};
    }

    template <class Gradient, class X>
    static constexpr bare_t<X> derivative(Gradient gradient, X x) {
        return op<scatter_maxima_op<Geometry, shape_of<X>>>(x, gradient);
    }
};

template <auto Geometry, class Shape>
struct spread_averages_op;

template <auto Geometry, class Shape>
struct avg_pool_op : pooling_operation<Shape>, cpu_kernels::averaging<Geometry> {
    using reference = plain::averaging<Geometry>;
    static constexpr const char* name = "avg_pool";

    template <class Y, class X>
    static constexpr nhwc_form facts() {
        return nhwc_form_of<nhwc_pooling_op<typename Y::element, Geometry, true>, Y, X>();
    }

    template <class T, int Rank>
    static windows::averages<T, Rank> element_formula(const auto&, weft::operand<T, Rank> x) {
        return {.geometry = Geometry, .x = x};
    }

    template <class Gradient, class X>
    static constexpr bare_t<X> derivative(Gradient gradient, X) {
        return op<spread_averages_op<Geometry, shape_of<X>>>(gradient);
    }
};

template <auto Geometry, class Shape>
struct spread_averages_op : pooling_operation<Shape>, cpu_kernels::average_spreading<Geometry> {
    using reference = plain::average_spreading<Geometry>;
    static constexpr const char* name = "avg_pool_gradient";

    template <class T, int Rank>
    static windows::sent_back<T, Rank, true> element_formula(const auto& result, weft::operand<T, Rank> y) {
        windows::images<T> x;
        x.count = windows::extents_of(result);
        return {.geometry = Geometry, .x = x, .y = y};
    }

    template <class Gradient, class Y>
    static constexpr bare_t<Y> derivative(Gradient gradient, Y) {
        return op<avg_pool_op<Geometry, shape_of<Y>>>(gradient);
    }
};

static_assert(library_kernel<max_pool_op<ops::pooling_geometry{}, sample_shape>, sample_images>);
static_assert(library_kernel<scatter_maxima_op<ops::pooling_geometry{}, sample_shape>, sample_images, sample_images>);
static_assert(library_kernel<gather_maxima_op<ops::pooling_geometry{}, sample_shape>, sample_images, sample_images>);
static_assert(library_kernel<avg_pool_op<ops::pooling_geometry{}, sample_shape>, sample_images>);
static_assert(library_kernel<spread_averages_op<ops::pooling_geometry{}, sample_shape>, sample_images>);

}  // namespace weft::detail
