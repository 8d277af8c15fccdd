#pragma once

#include <weft/kernels/conv/operations.hpp>
#include <weft/kernels/conv/shape_rule.hpp>

namespace weft::detail {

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
