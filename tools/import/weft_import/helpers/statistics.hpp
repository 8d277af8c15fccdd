/// `x` with a mean of 0 and a variance of 1 over some axes. The second mean takes out the rounding of the first.
template <int... Axes>
constexpr auto normalized(auto x, double epsilon) {
    const auto shifted = x - mean<Axes...>(x, keep_dims);
    const auto centred = shifted - mean<Axes...>(shifted, keep_dims);
    return centred * rsqrt(mean<Axes...>(centred * centred, keep_dims) + epsilon);
}

/// `x` with a mean square of 1 over some axes.
template <int... Axes>
constexpr auto rms_normalized(auto x, double epsilon) {
    return x * rsqrt(mean<Axes...>(x * x, keep_dims) + epsilon);
}

/// A vector with enough axes after it to line up with axis 1 of a tensor of `Rank`.
template <int Rank, class X>
constexpr auto by_channel(X x) {
    if constexpr (X::rank + 1 >= Rank) return x;
    else return by_channel<Rank>(expand_dims<-1>(x));
}

/// Normalises each channel of [batch, channels, ...] by given statistics, and then scales and shifts it.
template <class X>
constexpr auto batch_norm(X x, auto scale, auto bias, auto means, auto variances, double epsilon) {
    const auto factor = ops::by_channel<X::rank>(scale * rsqrt(variances + epsilon));
    return (x - ops::by_channel<X::rank>(means)) * factor + ops::by_channel<X::rank>(bias);
}

/// Local response normalisation: divides by a power of the mean square of `Size` neighbouring channels.
template <int Size, class X>
constexpr auto response_normalized(X x, double alpha, double beta, double bias) {
    const auto squares = pad<1, (Size - 1) / 2, Size / 2>(x * x);
    return x * pow(bias + alpha * mean<2>(ops::windows<1, X::template extent<1>, Size>(squares, 1, 1)), -beta);
}

/// `log(sum(exp(x)))` over some axes, without overflow.
template <int... Axes>
constexpr auto log_sum_exp(auto x, auto... keep) {
    const auto greatest = max<Axes...>(x, keep_dims);
    const auto shift = where(isfinite(greatest), greatest, 0);
    return log(sum<Axes...>(exp(x - shift), keep...)) + sum<Axes...>(shift, keep...);
}
