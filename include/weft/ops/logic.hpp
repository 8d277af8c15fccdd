#pragma once

#include <weft/ops/pointwise.hpp>

namespace weft::detail::ops {

struct equal : pointwise<opcode::equal, domain::any, 2> {
    static constexpr const char* name = "==";
    static constexpr bool commutative = true;
    template <class V>
    WEFT_BODY static auto apply(V a, V b) {
        return a == b;
    }
    static constexpr auto derivative = zero_derivative;
};

struct not_equal : pointwise<opcode::not_equal, domain::any, 2> {
    static constexpr const char* name = "!=";
    static constexpr bool commutative = true;
    template <class V>
    WEFT_BODY static auto apply(V a, V b) {
        return a != b;
    }
    static constexpr auto derivative = zero_derivative;
};

struct less : pointwise<opcode::less, domain::any, 2> {
    static constexpr const char* name = "<";
    template <class V>
    WEFT_BODY static auto apply(V a, V b) {
        return a < b;
    }
    static constexpr auto derivative = zero_derivative;
};

struct less_equal : pointwise<opcode::less_equal, domain::any, 2> {
    static constexpr const char* name = "<=";
    template <class V>
    WEFT_BODY static auto apply(V a, V b) {
        return a <= b;
    }
    static constexpr auto derivative = zero_derivative;
};

struct logical_and : pointwise<opcode::logical_and, domain::truth, 2> {
    static constexpr const char* name = "&";
    static constexpr bool commutative = true;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        return both(a, b);
    }
    static constexpr auto derivative = zero_derivative;
};

struct logical_or : pointwise<opcode::logical_or, domain::truth, 2> {
    static constexpr const char* name = "|";
    static constexpr bool commutative = true;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        return either(a, b);
    }
    static constexpr auto derivative = zero_derivative;
};

struct logical_not : pointwise<opcode::logical_not, domain::truth, 1> {
    static constexpr const char* name = "!";
    template <class V>
    WEFT_BODY static V apply(V a) {
        return !a;
    }
    static constexpr auto derivative = zero_derivative;
};

struct where : pointwise<opcode::where, domain::stored, 3> {
    static constexpr const char* name = "where";
    template <class Mask, class V>
    WEFT_BODY static V apply(Mask condition, V a, V b) {
        return select(condition, a, b);
    }
    static constexpr auto derivative(const auto& d) {
        if (d.role == node_role::masks_gradient) return d.gradient;
        return d.by == 1 ? d.x.choose(d.gradient, 0.0) : d.x.choose(0.0, d.gradient);
    }
};

using logic = types<equal, not_equal, less, less_equal, logical_and, logical_or, logical_not, where>;

}  // namespace weft::detail::ops
