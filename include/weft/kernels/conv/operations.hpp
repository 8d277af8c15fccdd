#pragma once

#include <tuple>
#include <weft/expr/reductions.hpp>
#include <weft/kernels/conv/implicit_products.hpp>
#include <weft/kernels/conv/prepacked_operations.hpp>
#include <weft/kernels/conv/prepacking.hpp>
#include <weft/kernels/conv/reference.hpp>
#include <weft/kernels/conv/scratch.hpp>
#include <weft/kernels/window/operation.hpp>

#if !defined(__CUDACC__)
#include <weft/kernels/conv/cpu.hpp>
#endif

// Convolution as library kernels. The three operations are the derivatives of one trilinear form, of input, weight and
// result. So each one's derivative needs only the other two.

namespace weft::detail {

template <auto Geometry, class Shape>
struct transposed_convolution_op;

template <auto Geometry, class Shape>
struct weight_gradient_op;

/// The scratch of `Kernel`, for `channels` in all groups together.
template <class Kernel>
constexpr std::int64_t scratch_for(const extent& channels, std::int64_t groups, auto... more) {
    return Kernel::room(channels.is_static() ? channels.size / groups : Kernel::most_outputs, more...);
}

/// Whether an element of the result can have more than `most_float_terms`.
constexpr bool may_be_long(const extent_list& x, const extent_list& weight, std::int64_t groups) {
    if (!x.at[1].is_static()) return true;
    std::int64_t terms = x.at[1].size / groups;
    for (int axis = 2; axis < weight.rank; ++axis) {
        if (!weight.at[axis].is_static()) return true;
        terms *= weight.at[axis].size;
    }
    return terms > most_float_terms;
}

template <class Gradient, class Bias>
constexpr auto bias_gradient(const Gradient& gradient, const Bias&) {
    if constexpr (Gradient::rank == 3) return sum<0, 2>(gradient);
    else return sum<0, 2, 3>(gradient);
}

/// What a convolution and its transpose share.
template <auto Geometry, class Shape, bool Transposed>
struct filtering_operation : window_operation<Shape>, cpu_kernels::filtering<Geometry, Transposed> {
    using reference = plain::filtering<Geometry, Transposed>;
    static constexpr batching batch = leading_axes<Shape>(1, 1);
    static constexpr bool has_window_products = true;

    template <class T, int Rank>
    static windows::filtered<T, Rank, Transposed> element_formula(const auto&, weft::operand<T, Rank> x,
                                                                  weft::operand<T, Rank> weight, const auto&... bias) {
        return {.geometry = Geometry, .x = x, .weight = weight, .bias = windows::images<T>(bias...)};
    }

    template <class X, class Weight, class... Bias, class T = typename X::value_type>
    static auto scratch(X, Weight, Bias...) {
        constexpr bool is_long = may_be_long(shape_of<X>::value, shape_of<Weight>::value, Geometry.groups);
        constexpr std::int64_t size = scratch_for<correlator_room<T>>(Shape::get(1), Geometry.groups, is_long);
        return tensor<T, size>{};
    }
};

template <auto Geometry, class Shape>
struct convolution_op : filtering_operation<Geometry, Shape, false> {
    static constexpr const char* name = "conv";
    static constexpr const operation_pass* pass = &prepacking;

    template <class Y, class X, class Weight, class... Bias>
    static constexpr convolution_facts facts() {
        return prepacking_facts<Geometry, Y, X, Weight>();
    }

    template <class Gradient, class X, class Weight, class... Bias>
    static constexpr std::tuple<bare_t<X>, bare_t<Weight>, bare_t<Bias>...> derivative(Gradient gradient, X x,
                                                                                       Weight weight, Bias... bias) {
        return {op<transposed_convolution_op<Geometry, shape_of<X>>>(gradient, weight),
                op<weight_gradient_op<Geometry, shape_of<Weight>>>(x, gradient), bias_gradient(gradient, bias)...};
    }
};

template <auto Geometry, class Shape>
struct transposed_convolution_op : filtering_operation<Geometry, Shape, true> {
    static constexpr const char* name = "conv_transpose";

    template <class... Slots>
    static constexpr convolution_facts facts() {
        return {.geometry = Geometry};
    }

    template <class Gradient, class Y, class Weight, class... Bias>
    static constexpr std::tuple<bare_t<Y>, bare_t<Weight>, bare_t<Bias>...> derivative(Gradient gradient, Y y,
                                                                                       Weight weight, Bias... bias) {
        return {op<convolution_op<Geometry, shape_of<Y>>>(gradient, weight),
                op<weight_gradient_op<Geometry, shape_of<Weight>>>(gradient, y), bias_gradient(gradient, bias)...};
    }
};

template <auto Geometry, class Shape>
struct weight_gradient_op : window_operation<Shape>, cpu_kernels::weight_filtering<Geometry> {
    using reference = plain::weight_filtering<Geometry>;
    static constexpr const char* name = "conv_weight_gradient";
    static constexpr bool has_window_products = true;

    template <class... Slots>
    static constexpr convolution_facts facts() {
        return {.geometry = Geometry};
    }

    template <class T, int Rank>
    static windows::weight_slopes<T, Rank> element_formula(const auto&, weft::operand<T, Rank> x,
                                                           weft::operand<T, Rank> y) {
        return {.geometry = Geometry, .x = x, .y = y};
    }

    template <class X, class Y, class T = typename X::value_type>
    static auto scratch(X, Y) {
        constexpr std::int64_t size = scratch_for<weight_gradient_room<T>>(Shape::get(0), Geometry.groups);
        return tensor<T, size>{};
    }

    template <class Gradient, class X, class Y>
    static constexpr std::tuple<bare_t<X>, bare_t<Y>> derivative(Gradient gradient, X x, Y y) {
        return {op<transposed_convolution_op<Geometry, shape_of<X>>>(y, gradient),
                op<convolution_op<Geometry, shape_of<Y>>>(x, gradient)};
    }
};

static_assert(library_kernel<convolution_op<ops::convolution_geometry{}, sample_shape>, sample_images, sample_images>);
static_assert(
    library_kernel<transposed_convolution_op<ops::convolution_geometry{}, sample_shape>, sample_images, sample_images>);
static_assert(
    library_kernel<weight_gradient_op<ops::convolution_geometry{}, sample_shape>, sample_images, sample_images>);

}  // namespace weft::detail
