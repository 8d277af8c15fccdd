#pragma once

#include <weft/expr/function_table.hpp>

// The built-in pointwise functions. Each works on every element, and means what it means in NumPy. This one declaration
// serves tensors, users' bodies, the rewriter, `grad`, and all back ends:
//
//   WEFT_FUNCTION(name, operands, domain)   `weft::name`, of 1 or 2 operands, on `floating` types or on all `numbers`
//   cost                                    in simple vector instructions, if it is more than 1
//   apply on elements                       for `reference` and CUDA
//   apply on `vectors`                      for the CPU. Its calls find backend/cpu/math by their arguments' type.
//   derivative                              of a `backward_step`, or `zero_derivative`, or `no_derivative`
//
// test/harness/functions.hpp needs a row for each. geometry.hpp, representation.hpp and special_functions.hpp have
// more.

#define WEFT_FUNCTION_FILE functions

// clang-format off

WEFT_RECOGNISED_FUNCTION(abs, 1, numbers, abs) {
    WEFT_APPLY_FROM_C(fabs)
    WEFT_BODY static auto apply(std::unsigned_integral auto x) { return x; }
    WEFT_BODY static auto apply(std::signed_integral auto x) { return x < 0 ? negate::apply(x) : x; }
    WEFT_BODY static auto apply(vectors auto x) { return abs(x); }
    static constexpr auto derivative(const auto& d) {
        const auto elsewhere = d.x.equals(0.0).choose(0.0, d.gradient);
        return (d.x < 0.0).choose(-d.gradient, elsewhere);
    }
};

WEFT_RECOGNISED_FUNCTION(floor, 1, numbers, rounding) {
    WEFT_APPLY_FROM_C(floor)
    WEFT_BODY static auto apply(std::integral auto x) { return x; }
    WEFT_BODY static auto apply(vectors auto x) { return floor(x); }
    static constexpr auto derivative = zero_derivative;
};

WEFT_RECOGNISED_FUNCTION(ceil, 1, numbers, rounding) {
    WEFT_APPLY_FROM_C(ceil)
    WEFT_BODY static auto apply(std::integral auto x) { return x; }
    WEFT_BODY static auto apply(vectors auto x) { return ceil(x); }
    static constexpr auto derivative = zero_derivative;
};

/// A tie goes to the even neighbour.
WEFT_RECOGNISED_FUNCTION(round, 1, numbers, rounding) {
    WEFT_APPLY_FROM_C(rint)
    WEFT_BODY static auto apply(std::integral auto x) { return x; }
    WEFT_BODY static auto apply(vectors auto x) { return round(x); }
    static constexpr auto derivative = zero_derivative;
};

WEFT_RECOGNISED_FUNCTION(trunc, 1, numbers, rounding) {
    WEFT_APPLY_FROM_C(trunc)
    WEFT_BODY static auto apply(std::integral auto x) { return x; }
    WEFT_BODY static auto apply(vectors auto x) { return times_sign(floor(abs(x)), x); }
    static constexpr auto derivative = zero_derivative;
};

WEFT_FUNCTION(sqrt, 1, floating) {
    static constexpr int cost = division_cost;
    WEFT_APPLY_FROM_C(sqrt)
    WEFT_BODY static auto apply(vectors auto x) { return sqrt(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(0.5 / d.result); }
};

WEFT_FUNCTION(rsqrt, 1, floating) {
    static constexpr int cost = 2 * division_cost;
    WEFT_BODY static auto apply(auto x) { return decltype(x)(1) / sqrt_op::apply(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(d.result * -0.5 / d.x); }
};

WEFT_FUNCTION(cbrt, 1, floating) {
    static constexpr int cost = 2 * function_cost + 2 * division_cost;
    WEFT_APPLY_FROM_C(cbrt)
    WEFT_BODY static auto apply(vectors auto x) { return cbrt(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(1 / (3 * d.result * d.result)); }
};

WEFT_FUNCTION(exp, 1, floating) {
    static constexpr int cost = function_cost;
    static constexpr bool interleaves = true;
    WEFT_APPLY_FROM_C(exp)
    WEFT_BODY static auto apply(vectors auto x) { return exp(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(d.result); }
};

WEFT_FUNCTION(exp2, 1, floating) {
    static constexpr int cost = function_cost;
    WEFT_APPLY_FROM_C(exp2)
    WEFT_BODY static auto apply(vectors auto x) { return exp2(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(d.result * ln2); }
};

WEFT_FUNCTION(expm1, 1, floating) {
    static constexpr int cost = function_cost;
    WEFT_APPLY_FROM_C(expm1)
    WEFT_BODY static auto apply(vectors auto x) { return expm1(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(exp(d.x)); }
};

WEFT_FUNCTION(log, 1, floating) {
    static constexpr int cost = function_cost;
    static constexpr bool interleaves = true;
    WEFT_APPLY_FROM_C(log)
    WEFT_BODY static auto apply(vectors auto x) { return log(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(1 / d.x); }
};

WEFT_FUNCTION(log2, 1, floating) {
    static constexpr int cost = function_cost;
    WEFT_APPLY_FROM_C(log2)
    WEFT_BODY static auto apply(vectors auto x) { return log2(x); }
    static constexpr auto derivative(const auto& d) { return d.chain((1 / ln2) / d.x); }
};

WEFT_FUNCTION(log10, 1, floating) {
    static constexpr int cost = function_cost;
    WEFT_APPLY_FROM_C(log10)
    WEFT_BODY static auto apply(vectors auto x) { return log10(x); }
    static constexpr auto derivative(const auto& d) {
        constexpr double log10_of_e = 0.4342944819032518;
        return d.chain(log10_of_e / d.x);
    }
};

WEFT_FUNCTION(log1p, 1, floating) {
    static constexpr int cost = function_cost;
    WEFT_APPLY_FROM_C(log1p)
    WEFT_BODY static auto apply(vectors auto x) { return log1p(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(1 / (d.x + 1)); }
};

WEFT_RECOGNISED_FUNCTION(pow, 2, floating, pow) {
    static constexpr int cost = function_cost;
    WEFT_APPLY_FROM_C(pow)
    WEFT_BODY static auto apply(vectors auto x, vectors auto y) { return pow(x, y); }
    static constexpr auto derivative(const auto& d) {
        if (d.by == 1) return d.chain(d.result * log(d.x.equals(0.0).choose(1.0, d.x)));
        const auto slope = d.y * pow(d.x, d.y - 1);
        return d.chain(d.y.equals(0.0).choose(0.0, slope));
    }
};

WEFT_FUNCTION(sin, 1, floating) {
    static constexpr int cost = function_cost;
    WEFT_APPLY_FROM_C(sin)
    WEFT_BODY static auto apply(vectors auto x) { return sin(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(cos(d.x)); }
};

WEFT_FUNCTION(cos, 1, floating) {
    static constexpr int cost = function_cost;
    WEFT_APPLY_FROM_C(cos)
    WEFT_BODY static auto apply(vectors auto x) { return cos(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(-sin(d.x)); }
};

WEFT_FUNCTION(tan, 1, floating) {
    static constexpr int cost = function_cost + 2 * division_cost;
    WEFT_APPLY_FROM_C(tan)

    /// Under -ffast-math, xsimd's loses all digits near the poles. `sin(x) / cos(x)` is over 4 ULP off.
    template <vectors V>
    WEFT_BODY static V apply(V x) {
        const auto angle = reduce_angle(x);
        const V cosine = fused(angle.square, angle.cosine_terms(), V(1));
        const V of_rest = fused(angle.square * angle.r, (angle.sine_terms() - angle.cosine_terms()) / cosine, angle.r);
        const V result = select(angle.is_odd(), V(-1), of_rest) / select(angle.is_odd(), of_rest, V(1));
        return angle.template completed<tan_op>(select(x == V(0), x, result));
    }
    static constexpr auto derivative(const auto& d) { return d.chain(1 + d.result * d.result); }
};

WEFT_FUNCTION(tanh, 1, floating) {
    static constexpr int cost = function_cost;
    static constexpr bool interleaves = true;
    WEFT_APPLY_FROM_C(tanh)
    WEFT_BODY static auto apply(vectors auto x) { return tanh(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(1 - d.result * d.result); }
};

WEFT_FUNCTION(erf, 1, floating) {
    static constexpr int cost = function_cost;
    static constexpr bool interleaves = true;
    WEFT_APPLY_FROM_C(erf)
    WEFT_BODY static auto apply(vectors auto x) { return erf(x); }
    static constexpr auto derivative(const auto& d) {
        constexpr double two_over_root_pi = 1.1283791670955126;
        return d.chain(exp(-d.x * d.x) * two_over_root_pi);
    }
};

WEFT_FUNCTION(sigmoid, 1, floating) {
    static constexpr int cost = function_cost;
    static constexpr bool interleaves = true;

    /// The exponent is never positive, so nothing overflows, and tiny results keep their digits.
    WEFT_BODY static auto apply(scalar auto x) {
        const auto small = exp_op::apply(-abs_op::apply(x));
        return (x < 0 ? small : 1) / (1 + small);
    }
    WEFT_BODY static auto apply(vectors auto x) { return sigmoid(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(d.result * (1 - d.result)); }
};

// clang-format on

#undef WEFT_FUNCTION_FILE
