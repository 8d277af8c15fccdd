#pragma once

#include <weft/kernels/pool/operations.hpp>
#include <weft/kernels/pool/shape_rule.hpp>

namespace weft::detail {

template <fixed_string Subject, nn::pool Options, int Rank, bool Averages, class X>
using pooling_check = window_check<Subject, pooling_rule<Options, Rank, Averages>, typed_t<X>>;

}  // namespace weft::detail

namespace weft::nn {

/// The maximum of each window of `[batch, channels, length]`, or NaN if it has one; the first maximum gets the
/// gradient.
template <pool Options, detail::tensor_like X>
constexpr auto max_pool1d(X x) {
    using check = detail::pooling_check<"max_pool1d", Options, 3, false, X>;
    return detail::call_windowed<detail::max_pool_op, check, detail::passes<check>>(x);
}

/// The same for `[batch, channels, rows, columns]`.
template <pool Options, detail::tensor_like X>
constexpr auto max_pool2d(X x) {
    using check = detail::pooling_check<"max_pool2d", Options, 4, false, X>;
    return detail::call_windowed<detail::max_pool_op, check, detail::passes<check>>(x);
}

/// The mean of each window of `[batch, channels, length]`.
template <pool Options, detail::tensor_like X>
constexpr auto avg_pool1d(X x) {
    using check = detail::pooling_check<"avg_pool1d", Options, 3, true, X>;
    return detail::call_windowed<detail::avg_pool_op, check, detail::passes<check>>(x);
}

/// The same for `[batch, channels, rows, columns]`.
template <pool Options, detail::tensor_like X>
constexpr auto avg_pool2d(X x) {
    using check = detail::pooling_check<"avg_pool2d", Options, 4, true, X>;
    return detail::call_windowed<detail::avg_pool_op, check, detail::passes<check>>(x);
}

// With an integer for the options, windows of that size abut: `max_pool2d<2>(x)`.

template <int Kernel, detail::tensor_like X>
constexpr auto max_pool1d(X x) {
    const detail::pinned_line pin(x);
    return max_pool1d<pool{.kernel = Kernel}>(x);
}

template <int Kernel, detail::tensor_like X>
constexpr auto max_pool2d(X x) {
    const detail::pinned_line pin(x);
    return max_pool2d<pool{.kernel = Kernel}>(x);
}

template <int Kernel, detail::tensor_like X>
constexpr auto avg_pool1d(X x) {
    const detail::pinned_line pin(x);
    return avg_pool1d<pool{.kernel = Kernel}>(x);
}

template <int Kernel, detail::tensor_like X>
constexpr auto avg_pool2d(X x) {
    const detail::pinned_line pin(x);
    return avg_pool2d<pool{.kernel = Kernel}>(x);
}

}  // namespace weft::nn
