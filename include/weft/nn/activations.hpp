#pragma once

#include <weft/expr/composites.hpp>

namespace weft::detail {

/// `x * gate`, for a gate that goes from 0 to 1 as `x` grows. Far from 0 the two are kept apart, so that neither the
/// value nor the gradient multiplies an infinity by 0.
template <class X, class Gate>
constexpr auto gated(const X& x, const Gate& gate) {
    constexpr double saturated = 1e4;
    return where(x < -saturated, 0, x) * where(x > saturated, 1, gate);
}

}  // namespace weft::detail

// With PyTorch's meanings. `relu`, `sigmoid`, `tanh`, `softmax` and `log_softmax` are in the language itself.
namespace weft::nn {

using weft::log_softmax;
using weft::relu;
using weft::sigmoid;
using weft::softmax;
using weft::tanh;

/// `x`, times `slope` where it is not positive.
template <detail::tensor_like X>
constexpr auto leaky_relu(X x, double slope = 0.01) {
    const detail::pinned_line pin(x);
    return where(x > 0, x, x * slope);
}

/// `x`, or `alpha * (exp(x) - 1)` where it is not positive.
template <detail::tensor_like X>
constexpr auto elu(X x, double alpha = 1) {
    const detail::pinned_line pin(x);
    return where(x > 0, x, alpha * expm1(x));
}

/// `x` times the standard normal distribution function of `x`.
template <detail::tensor_like X>
constexpr auto gelu(X x) {
    const detail::pinned_line pin(x);
    return detail::gated(x, 0.5 + 0.5 * erf(x * 0.7071067811865476));
}

/// The approximation of `gelu` by `tanh`.
template <detail::tensor_like X>
constexpr auto gelu_tanh(X x) {
    const detail::pinned_line pin(x);
    return detail::gated(x, 0.5 + 0.5 * tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)));
}

/// `x * sigmoid(x)`.
template <detail::tensor_like X>
constexpr auto silu(X x) {
    const detail::pinned_line pin(x);
    return detail::gated(x, sigmoid(x));
}

/// `log(1 + exp(x))`, without overflow.
template <detail::tensor_like X>
constexpr auto softplus(X x) {
    const detail::pinned_line pin(x);
    // Not `relu` and `abs`, whose derivatives at 0 would not add up.
    const auto is_positive = x > 0;
    return where(is_positive, x, 0) + log1p(exp(where(is_positive, -x, x)));
}

/// `log(sigmoid(x))`, without underflow.
template <detail::tensor_like X>
constexpr auto log_sigmoid(X x) {
    const detail::pinned_line pin(x);
    return -softplus(-x);
}

}  // namespace weft::nn
