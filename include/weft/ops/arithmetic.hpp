#pragma once

#include <weft/ir/graph.hpp>
#include <weft/ops/pointwise.hpp>

namespace weft::detail::ops {

struct copy : pointwise<opcode::copy, domain::any> {
    static constexpr const char* name = "copy";
    template <class V>
    WEFT_BODY static V apply(V a) {
        return a;
    }
};

/// The result's type is the node's, so each back end calls `convert` itself.
struct cast : pointwise<opcode::cast, domain::any> {
    static constexpr const char* name = "cast";
};

struct negate : pointwise<opcode::negate, domain::numbers> {
    static constexpr const char* name = "unary -";
    template <class V>
    WEFT_BODY static V apply(V a) {
        return static_cast<V>(-wrapping(a));
    }
};

struct add : pointwise<opcode::add, domain::numbers> {
    static constexpr const char* name = "+";
    static constexpr bool commutative = true;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        if constexpr (std::is_floating_point_v<V>) return rounded_sum(a, b);
        else return static_cast<V>(wrapping(a) + wrapping(b));
    }
};

struct subtract : pointwise<opcode::subtract, domain::numbers> {
    static constexpr const char* name = "-";
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        if constexpr (std::is_floating_point_v<V>) return rounded_sum(a, -b);
        else return static_cast<V>(wrapping(a) - wrapping(b));
    }
};

struct multiply : pointwise<opcode::multiply, domain::numbers> {
    static constexpr const char* name = "*";
    static constexpr bool commutative = true;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        if constexpr (std::is_floating_point_v<V>) return rounded_product(a, b);
        else return static_cast<V>(wrapping(a) * wrapping(b));
    }
};

struct divide : pointwise<opcode::divide, domain::floating> {
    static constexpr const char* name = "/";
    static constexpr int cost = division_cost;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        return a / b;
    }
};

struct multiply_add : pointwise<opcode::multiply_add, domain::floating> {
    static constexpr const char* name = "multiply_add";
    template <class V>
    WEFT_BODY static V apply(V a, V b, V c) {
        return fused(a, b, c);
    }
};

struct multiply_subtract : pointwise<opcode::multiply_subtract, domain::floating> {
    static constexpr const char* name = "multiply_subtract";
    template <class V>
    WEFT_BODY static V apply(V a, V b, V c) {
        return fused(a, b, -c);
    }
};

struct subtract_product : pointwise<opcode::subtract_product, domain::floating> {
    static constexpr const char* name = "subtract_product";
    template <class V>
    WEFT_BODY static V apply(V a, V b, V c) {
        return fused(-a, b, c);
    }
};

/// Has the sign of the divisor. Between integers, a zero divisor gives 0.
struct remainder : pointwise<opcode::remainder, domain::numbers> {
    static constexpr const char* name = "remainder";
    static constexpr int cost = function_cost;
    static constexpr bool vectorizes = false;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        if constexpr (std::is_floating_point_v<V>) {
            const V rest = truncated_remainder(a, b);
            if (rest == 0) return with_sign_of(rest, b);
            return (rest < 0) != (b < 0) ? rest + b : rest;
        } else if constexpr (std::is_signed_v<V>) {
            const V rest = b == 0 || b == -1 ? 0 : a % b;
            return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
        } else {
            return b == 0 ? V{0} : static_cast<V>(a % b);
        }
    }
};

/// Between integers, a zero divisor gives 0.
struct floor_divide : pointwise<opcode::floor_divide, domain::numbers> {
    static constexpr const char* name = "floor_divide";
    static constexpr int cost = function_cost;
    static constexpr bool vectorizes = false;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        if constexpr (std::is_floating_point_v<V>) {
            if (b == 0) return a / b;
            // The truncated remainder has the sign of `a`, so this difference cannot overflow.
            const V rest = truncated_remainder(a, b);
            const V quotient = round((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? V{1} : V{0});
            return quotient == 0 ? with_sign_of(quotient, a / b) : quotient;
        } else if constexpr (std::is_signed_v<V>) {
            if (b == 0) return 0;
            return b == -1 ? negate::apply(a) : a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
        } else {
            return b == 0 ? V{0} : static_cast<V>(a / b);
        }
    }
};

/// NaN if either side is.
struct minimum : pointwise<opcode::minimum, domain::any> {
    static constexpr const char* name = "minimum";
    static constexpr bool commutative = true;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        return select(a == a, smaller(a, b), a);  // NOLINT(misc-redundant-expression): NaN
    }
};

/// NaN if either side is.
struct maximum : pointwise<opcode::maximum, domain::any> {
    static constexpr const char* name = "maximum";
    static constexpr bool commutative = true;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        return select(a == a, larger(a, b), a);  // NOLINT(misc-redundant-expression): NaN
    }
};

struct absolute : pointwise<opcode::abs, domain::numbers> {
    static constexpr const char* name = "abs";
    template <class V>
    WEFT_BODY static V apply(V a) {
        if constexpr (std::is_unsigned_v<V>) return a;
        else if constexpr (std::is_integral_v<V>) return a < 0 ? negate::apply(a) : a;
        else return abs(a);
    }
};

struct round_down : pointwise<opcode::floor, domain::numbers> {
    static constexpr const char* name = "floor";
    template <class V>
    WEFT_BODY static V apply(V a) {
        if constexpr (std::is_integral_v<V>) return a;
        else return floor(a);
    }
};

struct round_up : pointwise<opcode::ceil, domain::numbers> {
    static constexpr const char* name = "ceil";
    template <class V>
    WEFT_BODY static V apply(V a) {
        if constexpr (std::is_integral_v<V>) return a;
        else return ceil(a);
    }
};

/// Halves go to the even neighbour.
struct round_nearest : pointwise<opcode::round, domain::numbers> {
    static constexpr const char* name = "round";
    template <class V>
    WEFT_BODY static V apply(V a) {
        if constexpr (std::is_integral_v<V>) return a;
        else return round(a);
    }
};

}  // namespace weft::detail::ops

namespace weft::detail {

/// A copy of node `id`, which is `original`.
constexpr node copy_node(const node& original, int id, node_role role, source_line where) {
    node n = map_node(operation_of<ops::copy>, original.type, original.shape, where, id);
    n.role = role;
    return n;
}

}  // namespace weft::detail
