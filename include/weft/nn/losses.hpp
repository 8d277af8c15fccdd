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
        auto terms = -weft::sum<axis>(take_along<axis>(logs, expand_dims<axis>(where(counts, wide, 0))));
        if (smoothing > 0) terms = (1 - smoothing) * terms - smoothing * weft::mean<axis>(logs);
        terms = where(counts, terms, 0);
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
        return where(abs(a - b) < delta, 0.5 * (a - b) * (a - b), delta * (abs(a - b) - 0.5 * delta));
    });
}

/// Of probabilities. A logarithm counts as at least -100.
template <reduction How = reduction::mean, detail::tensor_like X, detail::tensor_like Target>
constexpr auto binary_cross_entropy(X probabilities, Target target) {
    return detail::compare_each<"binary_cross_entropy", How>(probabilities, target, detail::binary_terms);
}

/// The same for `sigmoid(logits)`, without overflow.
template <reduction How = reduction::mean, detail::tensor_like X, detail::tensor_like Target>
constexpr auto binary_cross_entropy_with_logits(X logits, Target target) {
    return detail::compare_each<"binary_cross_entropy_with_logits", How>(
        logits, target, [](auto a, auto b) { return (1 - b) * a + softplus(-a); });
}

/// Of log-probabilities, [classes] or [batch, classes, ...], and integer labels. The label -100 is ignored, and any
/// other that is no class is reported by the call.
template <reduction How = reduction::mean, detail::tensor_like X, detail::tensor_like Labels>
constexpr auto nll_loss(X logs, Labels labels) {
    const detail::pinned_line pin(logs);
    using check = detail::labels_check<"nll_loss", detail::typed_t<X>, detail::typed_t<Labels>>;
    return detail::negative_likelihood<detail::passes<check>, How>(logs, labels, 0);
}

/// The same for logits. The target may also be the probabilities of the classes.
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
            const auto terms = -sum<axis>(a * b);
            return label_smoothing > 0 ? (1 - label_smoothing) * terms - label_smoothing * mean<axis>(a) : terms - 0;
        });
    else return detail::negative_likelihood<detail::passes<check>, How>(logs, target, label_smoothing);
}

}  // namespace weft::nn
