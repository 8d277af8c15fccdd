#pragma once

#include <weft/expr/functions.hpp>

// The functions that statistics needs beside `erf` and `sigmoid`, in the form of expr/functions.hpp.

namespace weft::detail {

/// The derivative of `lgamma`. It is written in nodes, and so has derivatives of every order itself.
template <class Builder>
constexpr node_value<Builder> digamma(node_value<Builder> x) {
    const auto is_negative = x < 0.0;
    const auto mirrored = is_negative.choose(1 - x, x);
    // The recurrence leads beyond 10, where the asymptotic series has all digits of a double.
    constexpr int steps = 10;
    constexpr double series[] = {-691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12};
    const auto far = mirrored + steps, inverse = 1 / far, square = inverse * inverse;
    auto terms = square * (1.0 / 12);
    for (const double coefficient : series) terms = (terms + coefficient) * square;
    terms = terms + 0.5 * inverse;
    for (int k = steps - 1; k > 0; --k) terms = terms + 1 / (mirrored + k);
    const auto of_mirrored = log(far) - terms - 1 / mirrored;
    // The reflection formula. The quotient of two zeros makes it NaN at a pole.
    const auto fraction = is_negative.choose(x - round(x), 0.25), tangent = tan(fraction * ops::pi);
    const auto numerator = fraction.equals(0.0).choose(0.0, x.like(ops::pi));
    return is_negative.choose(of_mirrored - numerator / tangent, of_mirrored);
}

}  // namespace weft::detail

#define WEFT_FUNCTION_FILE special_functions

// clang-format off

/// `1 - erf(x)`, with all digits of a tiny result.
WEFT_FUNCTION(erfc, 1, floating) {
    static constexpr int cost = 4 * function_cost;
    WEFT_APPLY_FROM_C(erfc)
    WEFT_BODY static auto apply(vectors auto x) { return erfc(x); }
    static constexpr auto derivative(const auto& d) { return -erf_op::derivative(d); }
};

/// The logarithm of the absolute value of the gamma function. It leaves C's `signgam` alone.
WEFT_FUNCTION(lgamma, 1, floating) {
    static constexpr int cost = 6 * function_cost;
    WEFT_BODY static auto apply(scalar auto x) { return log_of_gamma(x); }
    WEFT_BODY static auto apply(vectors auto x) { return lgamma(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(digamma(d.x)); }
};

/// `log(exp(x) + exp(y))`, without overflow.
WEFT_FUNCTION(logaddexp, 2, floating) {
    static constexpr int cost = 3 * function_cost;
    static constexpr bool commutative = true;
    template <scalar T>
    WEFT_BODY static T apply(T x, T y) {
        const T distance = x == y ? T{0} : abs_op::apply(x - y);  // equal infinities have no difference
        return larger(x, y) + log1p_op::apply(exp_op::apply(-distance));
    }
    WEFT_BODY static auto apply(vectors auto x, vectors auto y) { return logaddexp(x, y); }
    static constexpr auto derivative(const auto& d) { return d.chain(sigmoid(d.own() - d.other())); }
};

// clang-format on

#undef WEFT_FUNCTION_FILE
