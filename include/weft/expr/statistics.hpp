#pragma once

#include <weft/expr/marks.hpp>
#include <weft/expr/reductions.hpp>

// Means and variances that keep their digits far from zero.

namespace weft::detail {

/// `x` in `double`, as the terms of a mean.
template <class X>
constexpr auto widened(const X& x) {
    tracer& t = enter(x);
    int id = t.convert(x.node(), element_type::f64);
    if (id != x.node()) id = t.with_role(id, node_role::widens_terms);
    return plain_result<double>(shape_of<X>{}, t, id);
}

}  // namespace weft::detail

namespace weft {

/// The sum over the number of elements. That of `float` is worked out in `double`, so equal elements give their value.
template <int... Axes, detail::tensor_like X, detail::dims_choice Keep = detail::drop_dims_t>
constexpr auto mean(X x, Keep keep = {}) {
    using namespace detail;
    using T = typename X::value_type;
    using rule = reduction_rule<"mean", Keep, X, Axes...>;
    const pinned_line pin(x);
    if constexpr (passes<reduction_check<"mean", rule, ops::domain::floating, false, T>>)
        return cast<T>(sum<Axes...>(widened(x), keep) / to_argument<reduced_count<rule>, 0>());
    else return refused(enter(x));
}

}  // namespace weft

namespace weft::detail {

/// What a variance and a norm are made of.
template <class Deviations, class Statistic>
struct moments {
    Deviations deviations;  ///< from the rounded mean
    Statistic residual;     ///< their mean, which is what that rounding lost
    Statistic variance;
};

/// The corrected two-pass algorithm, which rounding must not take below 0. `average` reduces a tensor like
/// `deviations`.
template <class X, class Average>
constexpr auto moments_of(const X& deviations, const Average& average) {
    const auto residual = stop_gradient(average(deviations));
    const auto variance = average(deviations * deviations) - residual * residual;
    using statistic = bare_t<decltype(variance)>;
    return moments<bare_t<X>, statistic>{.deviations = deviations,
                                         .residual = residual,
                                         .variance = with_tie_winner(maximum(variance, 0), variance.node(), true)};
}

/// The moments along some axes.
template <int... Axes, class X, class Keep>
constexpr auto moments_along(const X& x, Keep keep) {
    using rule = reduction_rule<"mean", Keep, X, Axes...>;
    return moments_of(x - mean<Axes...>(x, keep_dims), [&](const auto& terms) {
        return sum<Axes...>(terms, keep) / to_argument<reduced_count<rule>, 0>();
    });
}

}  // namespace weft::detail

namespace weft {

/// The mean of the squared distances from the mean.
template <int... Axes, detail::tensor_like X, detail::dims_choice Keep = detail::drop_dims_t>
constexpr auto variance(X x, Keep keep = {}) {
    using namespace detail;
    using rule = reduction_rule<"variance", Keep, X, Axes...>;
    const pinned_line pin(x);
    if constexpr (passes<reduction_check<"variance", rule, ops::domain::floating, false, typename X::value_type>>)
        return moments_along<Axes...>(x, keep).variance;
    else return refused(enter(x));
}

/// The square root of `variance`. Where that is 0, so is its derivative.
template <int... Axes, detail::tensor_like X, detail::dims_choice Keep = detail::drop_dims_t>
constexpr auto stddev(X x, Keep keep = {}) {
    using namespace detail;
    using rule = reduction_rule<"stddev", Keep, X, Axes...>;
    const pinned_line pin(x);
    if constexpr (passes<
                      reduction_check<"stddev", rule, ops::domain::floating, false, part_t<typename X::value_type>>>) {
        const auto squared = variance<Axes...>(x, keep);
        return where(squared == 0, 0, sqrt(squared));
    } else {
        return refused(enter(x));
    }
}

}  // namespace weft
