#pragma once

#include <tuple>
#include <weft/expr/reductions.hpp>
#include <weft/kernels/conv/scratch.hpp>
#include <weft/nn/window_rules.hpp>

// Three operations are the derivatives of one trilinear form, of input, weight and result. So each one's derivative
// needs only the other two.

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

template <auto Geometry, class Shape>
struct filtering_operation : window_operation<Shape>, ops::convolving {
    static constexpr batching batch = leading_axes<Shape>(1, 1);

    template <class X, class Weight, class... Bias, class T = typename X::value_type>
    static auto scratch(X, Weight, Bias...) {
        constexpr bool is_long = may_be_long(shape_of<X>::value, shape_of<Weight>::value, Geometry.groups);
        constexpr std::int64_t size = scratch_for<correlator_room<T>>(Shape::get(1), Geometry.groups, is_long);
        return tensor<T, size>{};
    }
};

template <auto Geometry, class Shape>
struct convolution_op : filtering_operation<Geometry, Shape>,
                        window_kernels::filtering<Geometry, false>,
                        refinable_convolution<Geometry> {
    static constexpr const char* name = "conv";

    template <class Gradient, class X, class Weight, class... Bias>
    static constexpr std::tuple<bare_t<X>, bare_t<Weight>, bare_t<Bias>...> derivative(Gradient gradient, X x,
                                                                                       Weight weight, Bias... bias) {
        return {op<transposed_convolution_op<Geometry, shape_of<X>>>(gradient, weight),
                op<weight_gradient_op<Geometry, shape_of<Weight>>>(x, gradient), bias_gradient(gradient, bias)...};
    }
};

template <auto Geometry, class Shape>
struct transposed_convolution_op : filtering_operation<Geometry, Shape>, window_kernels::filtering<Geometry, true> {
    static constexpr const char* name = "conv_transpose";

    template <class Gradient, class Y, class Weight, class... Bias>
    static constexpr std::tuple<bare_t<Y>, bare_t<Weight>, bare_t<Bias>...> derivative(Gradient gradient, Y y,
                                                                                       Weight weight, Bias... bias) {
        return {op<convolution_op<Geometry, shape_of<Y>>>(gradient, weight),
                op<weight_gradient_op<Geometry, shape_of<Weight>>>(gradient, y), bias_gradient(gradient, bias)...};
    }
};

template <auto Geometry, class Shape>
struct weight_gradient_op : window_operation<Shape>, ops::convolving, window_kernels::weight_filtering<Geometry> {
    static constexpr const char* name = "conv_weight_gradient";
    static constexpr batching batch{};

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

template <fixed_string Subject, nn::conv Options, int Rank, bool Transposed, class... Operands>
using convolution_check = window_check<Subject, convolution_rule<Options, Rank, Transposed>, typed_t<Operands>...>;

}  // namespace weft::detail

namespace weft::nn {

/// Correlates `x`, of `[batch, in, length]`, with `weight`, of `[out, in / groups, taps]`, and adds any `bias`, of
/// `[out]`.
template <conv Options = conv{}, detail::tensor_like X, detail::tensor_like Weight, detail::tensor_like... Bias>
    requires(sizeof...(Bias) <= 1)
constexpr auto conv1d(X x, Weight weight, Bias... bias) {
    using check = detail::convolution_check<"conv1d", Options, 3, false, X, Weight, Bias...>;
    return detail::call_windowed<detail::convolution_op, check, detail::passes<check>>(x, weight, bias...);
}

/// The same for `[batch, in, rows, columns]` and `[out, in / groups, rows, columns]`.
template <conv Options = conv{}, detail::tensor_like X, detail::tensor_like Weight, detail::tensor_like... Bias>
    requires(sizeof...(Bias) <= 1)
constexpr auto conv2d(X x, Weight weight, Bias... bias) {
    using check = detail::convolution_check<"conv2d", Options, 4, false, X, Weight, Bias...>;
    return detail::call_windowed<detail::convolution_op, check, detail::passes<check>>(x, weight, bias...);
}

/// The adjoint of `conv1d` with the same options, so `weight` is `[in, out / groups, taps]`, plus any `bias`.
template <conv Options = conv{}, detail::tensor_like X, detail::tensor_like Weight, detail::tensor_like... Bias>
    requires(sizeof...(Bias) <= 1)
constexpr auto conv_transpose1d(X x, Weight weight, Bias... bias) {
    using check = detail::convolution_check<"conv_transpose1d", Options, 3, true, X, Weight, Bias...>;
    return detail::call_windowed<detail::transposed_convolution_op, check, detail::passes<check>>(x, weight, bias...);
}

/// The adjoint of `conv2d` with the same options, so `weight` is `[in, out / groups, rows, columns]`, plus any `bias`.
template <conv Options = conv{}, detail::tensor_like X, detail::tensor_like Weight, detail::tensor_like... Bias>
    requires(sizeof...(Bias) <= 1)
constexpr auto conv_transpose2d(X x, Weight weight, Bias... bias) {
    using check = detail::convolution_check<"conv_transpose2d", Options, 4, true, X, Weight, Bias...>;
    return detail::call_windowed<detail::transposed_convolution_op, check, detail::passes<check>>(x, weight, bias...);
}

}  // namespace weft::nn
