#pragma once

#include <weft/ops/pointwise.hpp>

namespace weft::detail::ops {

struct square_root : pointwise<opcode::sqrt, domain::floating> {
    static constexpr const char* name = "sqrt";
    static constexpr int cost = division_cost;
    template <class V>
    WEFT_BODY static V apply(V a) {
        return sqrt(a);
    }
};

struct reciprocal_root : pointwise<opcode::rsqrt, domain::floating> {
    static constexpr const char* name = "rsqrt";
    static constexpr int cost = 2 * division_cost;
    template <class V>
    WEFT_BODY static V apply(V a) {
        return V(1) / sqrt(a);
    }
};

struct exponential : pointwise<opcode::exp, domain::floating> {
    static constexpr const char* name = "exp";
    static constexpr bool interleaves = true;
    static constexpr int cost = function_cost;
    template <class V>
    WEFT_BODY static V apply(V a) {
        return exp(a);
    }
};

struct exponential_less_one : pointwise<opcode::expm1, domain::floating> {
    static constexpr const char* name = "expm1";
    static constexpr int cost = function_cost;
    template <class V>
    WEFT_BODY static V apply(V a) {
        return expm1(a);
    }
};

struct logarithm : pointwise<opcode::log, domain::floating> {
    static constexpr const char* name = "log";
    static constexpr bool interleaves = true;
    static constexpr int cost = function_cost;
    template <class V>
    WEFT_BODY static V apply(V a) {
        return log(a);
    }
};

struct logarithm_of_successor : pointwise<opcode::log1p, domain::floating> {
    static constexpr const char* name = "log1p";
    static constexpr int cost = function_cost;
    template <class V>
    WEFT_BODY static V apply(V a) {
        return log1p(a);
    }
};

struct sine : pointwise<opcode::sin, domain::floating> {
    static constexpr const char* name = "sin";
    static constexpr int cost = function_cost;
    template <class V>
    WEFT_BODY static V apply(V a) {
        return sin(a);
    }
};

struct cosine : pointwise<opcode::cos, domain::floating> {
    static constexpr const char* name = "cos";
    static constexpr int cost = function_cost;
    template <class V>
    WEFT_BODY static V apply(V a) {
        return cos(a);
    }
};

struct hyperbolic_tangent : pointwise<opcode::tanh, domain::floating> {
    static constexpr const char* name = "tanh";
    static constexpr bool interleaves = true;
    static constexpr int cost = function_cost;
    template <class V>
    WEFT_BODY static V apply(V a) {
        return tanh(a);
    }
};

struct error_function : pointwise<opcode::erf, domain::floating> {
    static constexpr const char* name = "erf";
    static constexpr bool interleaves = true;
    static constexpr int cost = function_cost;
    template <class V>
    WEFT_BODY static V apply(V a) {
        return erf(a);
    }
};

/// The exponent is never positive, so nothing overflows, and tiny results keep their digits.
struct sigmoid : pointwise<opcode::sigmoid, domain::floating> {
    static constexpr const char* name = "sigmoid";
    static constexpr bool interleaves = true;
    static constexpr int cost = function_cost;
    template <class V>
    WEFT_BODY static V apply(V a) {
        if constexpr (requires { logistic(a); }) {
            return logistic(a);
        } else {
            const V small = exp(-abs(a));
            return select(a < V(0), small, V(1)) / (V(1) + small);
        }
    }
};

struct power : pointwise<opcode::pow, domain::floating> {
    static constexpr const char* name = "pow";
    static constexpr int cost = function_cost;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        return pow(a, b);
    }
};

}  // namespace weft::detail::ops
