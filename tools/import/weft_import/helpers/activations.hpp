/// `x`, or `alpha * (exp(x / alpha) - 1)` where it is not positive.
constexpr auto celu(auto x, double alpha) { return where(x > 0, x, alpha * expm1(x / alpha)); }

/// `elu`, scaled by `gamma`.
constexpr auto selu(auto x, double alpha, double gamma) { return gamma * nn::elu(x, alpha); }

/// A line, kept between 0 and 1.
constexpr auto hard_sigmoid(auto x, double slope, double offset) { return clip(slope * x + offset, 0, 1); }

/// `x` times a line that goes from 0 at -3 to 1 at 3.
constexpr auto hard_swish(auto x) { return x * ops::hard_sigmoid(x, 1.0 / 6, 0.5); }

/// `x` times the normal distribution function. Unlike `nn::gelu`, it is NaN at minus infinity, as ONNX's is.
constexpr auto gelu_by_erf(auto x) { return 0.5 * x * (1 + erf(x * 0.7071067811865476)); }

/// The approximation of that by `tanh`.
constexpr auto gelu_by_tanh(auto x) { return 0.5 * x * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x * x * x))); }

/// `x * tanh(softplus(x))`.
constexpr auto mish(auto x) { return x * tanh(nn::softplus(x)); }

/// `x / (1 + |x|)`.
constexpr auto softsign(auto x) { return x / (1 + abs(x)); }

/// `x` where it is above the threshold, and else 0.
constexpr auto thresholded_relu(auto x, double threshold) { return where(x > threshold, x, 0); }

/// 0 where `x` is within the threshold of 0, and else `x` moved towards 0 by `bias`.
constexpr auto shrink(auto x, double threshold, double bias) {
    return where(x < -threshold, x + bias, where(x > threshold, x - bias, 0));
}

/// `x`, times `slope` where it is negative.
constexpr auto parametric_relu(auto x, auto slope) { return where(x < 0, x * slope, x); }

/// A line.
constexpr auto affine(auto x, double slope, double offset) { return slope * x + offset; }

/// `tanh`, stretched both ways.
constexpr auto scaled_tanh(auto x, double height, double slope) { return height * tanh(slope * x); }
