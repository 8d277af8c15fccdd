#pragma once

#include <weft/expr/functions.hpp>

// The inverse trigonometric functions, `hypot`, and the hyperbolic functions, in the form of expr/functions.hpp.

#define WEFT_FUNCTION_FILE geometry

// clang-format off

WEFT_FUNCTION(asin, 1, floating) {
    static constexpr int cost = function_cost + division_cost;
    WEFT_APPLY_FROM_C(asin)
    WEFT_BODY static auto apply(vectors auto x) { return asin(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(rsqrt((1 - d.x) * (1 + d.x))); }
};

WEFT_FUNCTION(acos, 1, floating) {
    static constexpr int cost = function_cost + division_cost;
    WEFT_APPLY_FROM_C(acos)
    WEFT_BODY static auto apply(vectors auto x) { return acos(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(-rsqrt((1 - d.x) * (1 + d.x))); }
};

WEFT_FUNCTION(atan, 1, floating) {
    static constexpr int cost = 2 * function_cost;
    WEFT_APPLY_FROM_C(atan)
    WEFT_BODY static auto apply(vectors auto x) { return atan(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(1 / (1 + d.x * d.x)); }
};

/// `atan2(y, x)` is the angle of the point `(x, y)`, from -pi to pi. Its derivatives at the origin are 0.
WEFT_FUNCTION(atan2, 2, floating) {
    static constexpr int cost = 3 * function_cost;
    WEFT_APPLY_FROM_C(atan2)
    WEFT_BODY static auto apply(vectors auto y, vectors auto x) { return atan2(y, x); }
    static constexpr auto derivative(const auto& d) {
        const auto length = hypot(d.x, d.y);
        const auto inverse = 1 / length.equals(0.0).choose(1.0, length);
        return d.chain((d.by == 0 ? d.y : -d.x) * inverse * inverse);
    }
};

/// The length of the vector `(x, y)`. It overflows only where that length does.
WEFT_FUNCTION(hypot, 2, floating) {
    static constexpr int cost = function_cost;
    static constexpr bool commutative = true;
    WEFT_APPLY_FROM_C(hypot)
    WEFT_BODY static auto apply(vectors auto x, vectors auto y) { return hypot(x, y); }
    static constexpr auto derivative(const auto& d) { return d.chain(d.own() / d.result); }
};

WEFT_FUNCTION(sinh, 1, floating) {
    static constexpr int cost = 2 * function_cost;
    WEFT_APPLY_FROM_C(sinh)
    WEFT_BODY static auto apply(vectors auto x) { return sinh(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(cosh(d.x)); }
};

WEFT_FUNCTION(cosh, 1, floating) {
    static constexpr int cost = function_cost + division_cost;
    WEFT_APPLY_FROM_C(cosh)
    WEFT_BODY static auto apply(vectors auto x) { return cosh(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(sinh(d.x)); }
};

WEFT_FUNCTION(asinh, 1, floating) {
    static constexpr int cost = 2 * function_cost;
    WEFT_APPLY_FROM_C(asinh)
    WEFT_BODY static auto apply(vectors auto x) { return asinh(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(1 / hypot(d.x, 1.0)); }
};

WEFT_FUNCTION(acosh, 1, floating) {
    static constexpr int cost = 2 * function_cost;
    WEFT_APPLY_FROM_C(acosh)
    WEFT_BODY static auto apply(vectors auto x) { return acosh(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(1 / (sqrt(d.x - 1) * sqrt(d.x + 1))); }
};

WEFT_FUNCTION(atanh, 1, floating) {
    static constexpr int cost = 2 * function_cost;
    WEFT_APPLY_FROM_C(atanh)
    WEFT_BODY static auto apply(vectors auto x) { return atanh(x); }
    static constexpr auto derivative(const auto& d) { return d.chain(1 / ((1 - d.x) * (1 + d.x))); }
};

// clang-format on

#undef WEFT_FUNCTION_FILE
