#pragma once

#include <weft/expr/composites.hpp>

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
    return 0.5 * x * (1 + erf(x * 0.7071067811865476));
}

/// The approximation of `gelu` by `tanh`.
template <detail::tensor_like X>
constexpr auto gelu_tanh(X x) {
    const detail::pinned_line pin(x);
    return 0.5 * x * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)));
}

/// `x * sigmoid(x)`.
template <detail::tensor_like X>
constexpr auto silu(X x) {
    const detail::pinned_line pin(x);
    return x * sigmoid(x);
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
