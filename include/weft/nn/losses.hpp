#pragma once

#include <weft/derive/steering.hpp>
#include <weft/expr/indexing.hpp>
#include <weft/expr/views.hpp>
#include <weft/nn/activations.hpp>
#include <weft/nn/settings.hpp>

namespace weft::nn {

/// As a loss's template argument: what becomes of its terms.
enum class reduction : unsigned char { mean, sum, none };

}  // namespace weft::nn

namespace weft::detail {

template <nn::reduction How, class X>
constexpr auto total_loss(const X& terms) {
    if constexpr (How == nn::reduction::mean) return weft::mean(terms);
    else if constexpr (How == nn::reduction::sum) return weft::sum(terms);
    else return terms;
}

/// Broadcasting [n, 1] against [n] is a slip that would still train, badly.
template <fixed_string Subject, class X, class Target>
struct target_check {
    static constexpr fault problem = first_fault(domain_check<Subject, ops::domain::floating, X>::problem,
                                                 check_element<typename X::element, Target>(Subject.chars),
                                                 ops::check_same(Subject.chars, Target::shape::value, X::shape::value));
};

template <fixed_string Subject, nn::reduction How, class X, class Target, class Terms>
constexpr auto compare_each(const X& x, const Target& target, const Terms& terms) {
    const pinned_line pin(x);
    if constexpr (passes<target_check<Subject, typed_t<X>, typed_t<Target>>>) return total_loss<How>(terms(x, target));
    else return refused(enter(x));
}

/// A prediction that is sure and wrong still has a gradient.
inline constexpr auto binary_terms = with_derivative(
    [](auto p, auto target) { return (target - 1) * maximum(log1p(-p), -100) - target * maximum(log(p), -100); },
    [](auto gradient, auto p, auto target) {
        return std::tuple{gradient * (p - target) / maximum(p * (1 - p), 1e-12),
                          gradient * (maximum(log1p(-p), -100) - maximum(log(p), -100))};
    });

/// `share * cost`, which is 0 for a share of 0 even if the cost is infinite.
template <class Share, class Cost>
constexpr auto weighted(const Share& share, const Cost& cost) {
    return share * where((share == 0) & (abs(cost) == __builtin_inf()), 0, cost);
}

/// Every term is positive and the derivative of each is small where it is, so nothing cancels.
template <class X, class Target>
constexpr auto binary_terms_of_logits(const X& logits, const Target& target) {
    // Not `abs`, whose derivative at 0 would not add up.
    const auto is_positive = logits > 0;
    const auto size = where(is_positive, logits, -logits);
    return weighted(where(is_positive, 1 - target, target), size) + log1p(exp(-size));
}

/// Mixes `terms` with those for a uniform target over the classes, which lie along `Axis` of `logs`.
template <int Axis, class Terms, class X>
constexpr bare_t<Terms> smoothed(const Terms& terms, const X& logs, double smoothing) {
    if (smoothing == 0) return terms;
    if (smoothing == 1) return -weft::mean<Axis>(logs);
    return (1 - smoothing) * terms - smoothing * weft::mean<Axis>(logs);
}

/// The axis of the classes.
template <class X>
inline constexpr int class_axis = X::rank > 1 ? 1 : 0;

template <fixed_string Subject, class X, class Labels>
struct labels_check {
    using without_classes =
        inferred<Subject, ops::reduce_rule<false, class_axis<typename X::shape>>, typename X::shape>;
    static constexpr fault problem =
        first_fault(domain_check<Subject, ops::domain::floating, X>::problem, without_classes::problem,
                    index_check<Subject, Labels>::problem,
                    ops::check_same(Subject.chars, Labels::shape::value, without_classes::result.to));
};

/// The label that counts for nothing.
inline constexpr std::int64_t ignored_label = -100;

template <bool Ok, nn::reduction How, class X, class Labels>
constexpr auto negative_likelihood(const X& logs, const Labels& labels, double smoothing) {
    if constexpr (Ok) {
        constexpr int axis = class_axis<X>;
        const auto wide = cast<std::int64_t>(labels);
        const auto counts = wide != ignored_label;
        const auto picked = weft::sum<axis>(take_along<axis>(logs, expand_dims<axis>(where(counts, wide, 0))));
        const auto terms = where(counts, smoothed<axis>(-picked, logs, smoothing), 0);
        if constexpr (How == nn::reduction::mean)
            return weft::sum(terms) / weft::sum(cast<typename X::value_type>(counts));
        else return total_loss<How>(terms);
    } else {
        return refused(enter(logs));
    }
}

}  // namespace weft::detail

namespace weft::nn {

/// Of the squared differences.
template <reduction How = reduction::mean, detail::tensor_like X, detail::tensor_like Target>
constexpr auto mse_loss(X x, Target target) {
    return detail::compare_each<"mse_loss", How>(x, target, [](auto a, auto b) { return (a - b) * (a - b); });
}

/// Of the absolute differences.
template <reduction How = reduction::mean, detail::tensor_like X, detail::tensor_like Target>
constexpr auto l1_loss(X x, Target target) {
    return detail::compare_each<"l1_loss", How>(x, target, [](auto a, auto b) { return abs(a - b); });
}

/// Half the squared difference up to `delta`, and linear beyond.
template <reduction How = reduction::mean, detail::tensor_like X, detail::tensor_like Target>
constexpr auto huber_loss(X x, Target target, double delta = 1) {
    return detail::compare_each<"huber_loss", How>(x, target, [&](auto a, auto b) {
        detail::require_setting(*a.graph, delta > 0, "delta is positive");
        // A NaN takes the square, whose gradient shows it.
        return where(abs(a - b) >= delta, delta * (abs(a - b) - 0.5 * delta), 0.5 * (a - b) * (a - b));
    });
}

/// Of probabilities. A logarithm counts as at least -100.
template <reduction How = reduction::mean, detail::tensor_like X, detail::tensor_like Target>
constexpr auto binary_cross_entropy(X probabilities, Target target) {
    return detail::compare_each<"binary_cross_entropy", How>(probabilities, target, detail::binary_terms);
}

/// The same for `sigmoid(logits)`, without overflow. A logit may be infinite.
template <reduction How = reduction::mean, detail::tensor_like X, detail::tensor_like Target>
constexpr auto binary_cross_entropy_with_logits(X logits, Target target) {
    return detail::compare_each<"binary_cross_entropy_with_logits", How>(
        logits, target, [](auto a, auto b) { return detail::binary_terms_of_logits(a, b); });
}

/// Of log-probabilities, [classes] or [batch, classes, ...], and integer labels. The label -100 is ignored, and any
/// other that is no class is reported by the call.
template <reduction How = reduction::mean, detail::tensor_like X, detail::tensor_like Labels>
constexpr auto nll_loss(X logs, Labels labels) {
    const detail::pinned_line pin(logs);
    using check = detail::labels_check<"nll_loss", detail::typed_t<X>, detail::typed_t<Labels>>;
    return detail::negative_likelihood<detail::passes<check>, How>(logs, labels, 0);
}

/// The same for logits. The target may also be the probabilities of the classes. A class of probability 0
/// may have the logit minus infinity.
template <reduction How = reduction::mean, detail::tensor_like X, detail::tensor_like Target>
constexpr auto cross_entropy(X logits, Target target, double label_smoothing = 0) {
    const detail::pinned_line pin(logits);
    constexpr int axis = detail::class_axis<X>;
    using check = detail::labels_check<"cross_entropy", detail::typed_t<decltype(log_softmax<axis>(logits))>,
                                       detail::typed_t<Target>>;
    const auto logs = log_softmax<axis>(logits);
    detail::require_setting(*logs.graph, label_smoothing >= 0 && label_smoothing <= 1,
                            "label smoothing is from 0 to 1");
    if constexpr (std::is_floating_point_v<typename Target::value_type>)
        return detail::compare_each<"cross_entropy", How>(logs, target, [&](auto a, auto b) {
            return detail::smoothed<axis>(-sum<axis>(detail::weighted(b, a)), a, label_smoothing);
        });
    else return detail::negative_likelihood<detail::passes<check>, How>(logs, target, label_smoothing);
}

}  // namespace weft::nn
