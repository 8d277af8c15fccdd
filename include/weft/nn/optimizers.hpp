#pragma once

#include <limits>
#include <weft/nn/gradients.hpp>

// Optimisers, with PyTorch's formulas. Their state lies in the store, under "optimizer.", the weight's name and
// PyTorch's name for that state.
namespace weft::nn {

/// The options of `sgd`, which mean what they do in PyTorch.
struct sgd_options {
    double momentum = 0;
    double weight_decay = 0;
    bool nesterov = false;
};

/// The options of `adam`. Its weight decay is added to the gradient.
struct adam_options {
    double beta1 = 0.9;
    double beta2 = 0.999;
    double eps = 1e-8;
    double weight_decay = 0;
};

/// The options of `adamw`. Its weight decay shrinks the weights themselves.
struct adamw_options {
    double beta1 = 0.9;
    double beta2 = 0.999;
    double eps = 1e-8;
    double weight_decay = 0.01;
};

}  // namespace weft::nn

namespace weft::detail {

/// A learning rate: a number, or a floating tensor of rank 0.
template <class T>
concept learning_rate =
    std::is_arithmetic_v<T> || (tensor_like<T> && T::rank == 0 && std::is_floating_point_v<typename T::value_type>);

class optimizer {
public:
    template <class Rate>
    constexpr optimizer(const nn::gradients& found, const Rate& rate) : found_(found), t_(found.graph()) {
        if constexpr (tensor_like<Rate>) {
            rate_ = t_.convert(rate.node(), element_type::f64);
        } else {
            require_setting(t_, rate >= 0, "a learning rate is not negative");
            rate_ = t_.constant(element_type::f64, t_.add_shape({}), to_bits(static_cast<double>(rate)));
        }
    }

    constexpr void sgd(const nn::sgd_options& options) const {
        require_setting(t_, options.momentum >= 0 && options.weight_decay >= 0,
                        "momentum and weight decay are not negative");
        require_setting(t_, !options.nesterov || options.momentum > 0, "nesterov needs momentum");
        found_.for_each([&](untyped w, untyped g) {
            if (options.weight_decay != 0) g = g + w * options.weight_decay;
            if (options.momentum != 0) {
                const untyped before = found_.companion(w, "optimizer", "momentum_buffer");
                const untyped velocity = nn::gradients::assign(before, flushed(before * options.momentum + g));
                g = options.nesterov ? g + velocity * options.momentum : velocity;
            }
            nn::gradients::assign(w, w - g * rate());
        });
    }

    /// With `decoupled`, the decay shrinks the weights instead of joining the gradient.
    constexpr void adam(const nn::adam_options& options, bool decoupled) const {
        require_setting(t_, options.beta1 >= 0 && options.beta1 < 1 && options.beta2 >= 0 && options.beta2 < 1,
                        "a beta is from 0 to below 1");
        require_setting(t_, options.eps >= 0 && options.weight_decay >= 0, "eps and weight decay are not negative");
        found_.for_each([&](untyped w, untyped g) {
            const untyped before = w.at(params_access::counter(t_, port(found_.port_of(w.id)), "optimizer", "step"));
            const untyped step = rate().like(nn::gradients::assign(before, before + 1));
            const auto unbiased = [&](double beta) { return step.like(1) - pow(step.like(beta), step); };
            const untyped pace = rate() / unbiased(options.beta1);
            const untyped correction = rsqrt(unbiased(options.beta2));
            if (options.weight_decay != 0 && !decoupled) g = g + w * options.weight_decay;
            const untyped first = found_.companion(w, "optimizer", "exp_avg");
            const untyped second = found_.companion(w, "optimizer", "exp_avg_sq");
            const untyped m = nn::gradients::assign(first, flushed(first + (g - first) * (1 - options.beta1)));
            const untyped square = second * options.beta2 + g * (1 - options.beta2) * g;
            const untyped v = nn::gradients::assign(second, flushed_square(square, m, options));
            const untyped decayed =
                options.weight_decay != 0 && decoupled ? w * (step.like(1) - rate() * options.weight_decay) : w;
            // Where both means have decayed to 0, an eps of 0 would make the weight NaN.
            const double eps = greater_of(options.eps, least_normal(w));
            const untyped root = sqrt(v) * stored(correction, w) + eps;
            // A quotient and then a multiply-add keep a small mean from becoming subnormal on the way.
            nn::gradients::assign(w, decayed + m / root * stored(-pace, w));
        });
    }

private:
    constexpr untyped rate() const { return {&t_, rate_}; }

    static constexpr double least_normal(untyped x) {
        return x.type() == element_type::f32 ? double{std::numeric_limits<float>::min()}
                                             : std::numeric_limits<double>::min();
    }

    /// Where the gradient stays 0, as at a dead unit, a running mean would decay to a subnormal number and stay there,
    /// which is slow.
    static constexpr untyped flushed(untyped x) { return (abs(x) < least_normal(x)).choose(0.0, x); }

    /// The same for Adam's mean of squares. Its root counts beside a tiny eps, so it then stays until `mean` is 0.
    static constexpr untyped flushed_square(untyped square, untyped mean, const nn::adam_options& options) {
        const double rounding = lesser(options.eps, 1.0) * (square.type() == element_type::f32 ? 0x1p-24 : 0x1p-53);
        const bool is_negligible = rounding * rounding * (1 - options.beta2) >= least_normal(square);
        const untyped is_subnormal = square < least_normal(square);
        if (is_negligible) return is_subnormal.choose(0.0, square);
        return is_subnormal.apply<ops::logical_and>(mean.equals(0.0)).choose(0.0, square);
    }

    /// A scalar in the type of `w`, which is computed once and not in every loop that uses it.
    constexpr untyped stored(untyped scalar, untyped w) const {
        return w.at(t_.demand(t_.convert(scalar.id, w.type()), write_mode));
    }

    const nn::gradients& found_;
    tracer& t_;
    int rate_ = none;
};

}  // namespace weft::detail

namespace weft::nn {

/// Updates the weights by stochastic gradient descent.
template <detail::learning_rate Rate>
constexpr void sgd(const gradients& found, const Rate& rate, sgd_options options = {}) {
    detail::optimizer(found, rate).sgd(options);
}

/// Updates the weights by Adam.
template <detail::learning_rate Rate = double>
constexpr void adam(const gradients& found, const Rate& rate = 1e-3, adam_options options = {}) {
    detail::optimizer(found, rate).adam(options, false);
}

/// Updates the weights by Adam with decoupled weight decay.
template <detail::learning_rate Rate = double>
constexpr void adamw(const gradients& found, const Rate& rate = 1e-3, adamw_options options = {}) {
    detail::optimizer(found, rate)
        .adam(
            {.beta1 = options.beta1, .beta2 = options.beta2, .eps = options.eps, .weight_decay = options.weight_decay},
            true);
}

}  // namespace weft::nn
