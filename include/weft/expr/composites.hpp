#pragma once

#include <weft/expr/marks.hpp>
#include <weft/expr/pointwise.hpp>
#include <weft/expr/statistics.hpp>

// Functions that are written in the language itself, and so fuse with their neighbours like any other statements.

namespace weft::detail {

/// The greatest element along `Axes`, which may be empty. No softmax depends on that shift, so it has no gradient.
template <fixed_string Subject, int... Axes, class X>
constexpr auto maximum_of_any(const X& x) {
    using rule = reduction_rule<Subject, keep_dims_t, X, Axes...>;
    if constexpr (passes<reduction_check<Subject, rule, ops::domain::floating, false, typename X::value_type>>)
        return stop_gradient(reduction<true, ops::max, typename X::value_type, rule, false>(x));
    else return refused(enter(x));
}

}  // namespace weft::detail

namespace weft {

/// The greater of `x` and 0. Its derivative at 0 is 0.
template <detail::tensor_like X>
constexpr auto relu(X x) {
    const detail::pinned_line pin(x);
    return detail::with_tie_winner(maximum(x, 0), x.node(), false);
}

/// `x`, kept between `low` and `high`. Its derivative at either is 1.
template <detail::tensor_like X, detail::operand Low, detail::operand High>
constexpr auto clip(X x, Low low, High high) {
    const detail::pinned_line pin(x);
    const auto raised = detail::with_tie_winner(maximum(x, low), x.node(), true);
    return detail::with_tie_winner(minimum(raised, high), raised.node(), true);
}

/// `exp(x)`, scaled to sum to 1 along an axis. No finite element overflows.
template <int Axis, detail::tensor_like X>
constexpr auto softmax(X x) {
    const detail::pinned_line pin(x);
    const auto weights = exp(x - detail::maximum_of_any<"softmax", Axis>(x));
    return weights * (1 / sum<Axis>(weights, keep_dims));
}

/// The logarithm of `softmax`, without its underflow.
template <int Axis, detail::tensor_like X>
constexpr auto log_softmax(X x) {
    const detail::pinned_line pin(x);
    const auto shifted = x - detail::maximum_of_any<"log_softmax", Axis>(x);
    return shifted - log(sum<Axis>(exp(shifted), keep_dims));
}

/// `log(sum(exp(x)))` along the axes that `sum` would take. No finite element overflows, and no elements give
/// -infinity.
template <int... Axes, detail::tensor_like X, detail::dims_choice Keep = detail::drop_dims_t>
constexpr auto logsumexp(X x, Keep keep = {}) {
    using namespace detail;
    using T = typename X::value_type;
    using rule = reduction_rule<"logsumexp", Keep, X, Axes...>;
    const pinned_line pin(x);
    if constexpr (passes<reduction_check<"logsumexp", rule, ops::domain::floating, false, T>>) {
        // An infinite shift would make NaN of an infinite element.
        const auto shift = clip(maximum_of_any<"logsumexp", Axes...>(x), std::numeric_limits<T>::lowest(),
                                std::numeric_limits<T>::max());
        return log(sum<Axes...>(exp(x - shift), keep)) + plain_result<T>(shape_t<rule>{}, enter(x), shift.node());
    } else {
        return refused(enter(x));
    }
}

}  // namespace weft
