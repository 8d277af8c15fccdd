#pragma once

#include <weft/ir/graph.hpp>
#include <weft/ops/complex.hpp>
#include <weft/ops/logic.hpp>
#include <weft/ops/pointwise.hpp>

namespace weft::detail::ops {

struct copy : pointwise<opcode::copy, domain::stored, 1> {
    static constexpr const char* name = "copy";
    template <class V>
    WEFT_BODY static V apply(V a) {
        return a;
    }
    static constexpr auto derivative(const auto& d) { return d.gradient; }
};

/// The result's type is the node's, so each back end calls `convert` itself.
struct cast : pointwise<opcode::cast, domain::stored, 1> {
    static constexpr const char* name = "cast";
    static constexpr auto derivative(const auto& d) { return d.x.like(d.gradient); }
};

struct negate : pointwise<opcode::negate, domain::numbers, 1> {
    static constexpr const char* name = "unary -";
    template <class V>
    WEFT_BODY static V apply(V a) {
        return static_cast<V>(-wrapping(a));
    }
    static constexpr auto derivative(const auto& d) { return -d.gradient; }
};

struct add : pointwise<opcode::add, domain::numbers, 2> {
    static constexpr const char* name = "+";
    static constexpr bool commutative = true;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        if constexpr (std::is_floating_point_v<V>) return rounded_sum(a, b);
        else return static_cast<V>(wrapping(a) + wrapping(b));
    }
    static constexpr auto derivative(const auto& d) { return d.gradient; }
};

struct subtract : pointwise<opcode::subtract, domain::numbers, 2> {
    static constexpr const char* name = "-";
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        if constexpr (std::is_floating_point_v<V>) return rounded_sum(a, -b);
        else return static_cast<V>(wrapping(a) - wrapping(b));
    }
    static constexpr auto derivative(const auto& d) { return d.by == 0 ? d.gradient : -d.gradient; }
};

struct multiply : pointwise<opcode::multiply, domain::numbers, 2> {
    static constexpr const char* name = "*";
    static constexpr bool commutative = true;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        if constexpr (std::is_floating_point_v<V>) return rounded_product(a, b);
        else return static_cast<V>(wrapping(a) * wrapping(b));
    }
    static constexpr auto derivative(const auto& d) { return d.chain(d.other()); }
};

struct divide : pointwise<opcode::divide, domain::floating, 2> {
    static constexpr const char* name = "/";
    static constexpr int cost = division_cost;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        return a / b;
    }
    static constexpr auto derivative(const auto& d) {
        if (d.y.is_constant()) return d.gradient / d.y;
        return d.chain(d.by == 0 ? 1 / d.y : -d.result / d.y);
    }
};

// The planner makes these three, after all derivatives are taken.

struct multiply_add : pointwise<opcode::multiply_add, domain::floating, 3> {
    static constexpr const char* name = "multiply_add";
    template <class V>
    WEFT_BODY static V apply(V a, V b, V c) {
        return fused(a, b, c);
    }
    static constexpr auto derivative = no_derivative;
};

struct multiply_subtract : pointwise<opcode::multiply_subtract, domain::floating, 3> {
    static constexpr const char* name = "multiply_subtract";
    template <class V>
    WEFT_BODY static V apply(V a, V b, V c) {
        return fused(a, b, -c);
    }
    static constexpr auto derivative = no_derivative;
};

struct subtract_product : pointwise<opcode::subtract_product, domain::floating, 3> {
    static constexpr const char* name = "subtract_product";
    template <class V>
    WEFT_BODY static V apply(V a, V b, V c) {
        return fused(-a, b, c);
    }
    static constexpr auto derivative = no_derivative;
};

/// Between integers, a zero divisor gives 0.
struct floor_divide : pointwise<opcode::floor_divide, domain::numbers, 2> {
    static constexpr const char* name = "floor_divide";
    static constexpr int cost = function_cost;
    static constexpr bool vectorizes = false;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        if constexpr (std::is_floating_point_v<V>) {
            if (b == 0) return a / b;
            // The truncated remainder has the sign of `a`, so this difference cannot overflow.
            const V rest = truncated_remainder(a, b);
            const V quotient = nearest_whole((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? V{1} : V{0});
            return quotient == 0 ? with_sign_of(quotient, a / b) : quotient;
        } else if constexpr (std::is_signed_v<V>) {
            if (b == 0) return 0;
            if (b == -1) return negate::apply(a);
            return static_cast<V>(a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0));
        } else {
            return b == 0 ? V{0} : static_cast<V>(a / b);
        }
    }
    static constexpr auto derivative = zero_derivative;
};

/// Has the sign of the divisor. Between integers, a zero divisor gives 0.
struct remainder : pointwise<opcode::remainder, domain::numbers, 2> {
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
            const auto rest = b == 0 || b == -1 ? 0 : a % b;
            return static_cast<V>(rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest);
        } else {
            return b == 0 ? V{0} : static_cast<V>(a % b);
        }
    }
    static constexpr auto derivative(const auto& d) {
        if (d.by == 0) return d.y.equals(0.0).choose(0.0, d.gradient);
        return d.chain(-d.x.template apply<floor_divide>(d.y));
    }
};

/// The derivative of `Extreme`, a minimum or a maximum. The winner gets the gradient, and on a tie the node's role
/// decides. If the result is NaN, both operands get it.
template <class Extreme>
constexpr auto extreme_derivative(const auto& d) {
    const auto is_result = [&](const auto& x) {
        return Extreme::code == opcode::maximum ? d.result <= x : x <= d.result;
    };
    if (d.role == node_role::plain) {
        const auto shared = is_result(d.own()).choose(d.gradient * 0.5, 0.0);
        return is_result(d.other()).choose(shared, d.gradient);
    }
    const bool wins_tie = d.role == (d.by == 0 ? node_role::first_wins_tie : node_role::second_wins_tie);
    return (wins_tie ? Extreme::loses(d.own(), d.result) : is_result(d.other())).choose(0.0, d.gradient);
}

/// NaN if either side is.
struct minimum : pointwise<opcode::minimum, domain::any, 2> {
    static constexpr const char* name = "minimum";
    static constexpr bool commutative = true;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        return select(a == a, smaller(a, b), a);  // NOLINT(misc-redundant-expression): NaN
    }
    /// Whether `x` is a number that is not the `result`. Nothing loses to a NaN.
    static constexpr auto loses(const auto& x, const auto& result) { return result < x; }
    static constexpr auto derivative(const auto& d) { return extreme_derivative<minimum>(d); }
};

/// NaN if either side is.
struct maximum : pointwise<opcode::maximum, domain::any, 2> {
    static constexpr const char* name = "maximum";
    static constexpr bool commutative = true;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        return select(a == a, larger(a, b), a);  // NOLINT(misc-redundant-expression): NaN
    }
    /// Whether `x` is a number that is not the `result`. Nothing loses to a NaN.
    static constexpr auto loses(const auto& x, const auto& result) { return x < result; }
    static constexpr auto derivative(const auto& d) { return extreme_derivative<maximum>(d); }
};

/// The operations of this file that a user can write.
using arithmetic = types<negate, add, subtract, multiply, divide, floor_divide, remainder, minimum, maximum>;

/// What a scatter that does not add leaves in an element.
template <class T>
WEFT_INLINE T scattered(opcode code, T before, T value) {
    return code == opcode::minimum   ? minimum::apply(before, value)
           : code == opcode::maximum ? maximum::apply(before, value)
                                     : value;
}

}  // namespace weft::detail::ops

namespace weft::detail {

/// A copy of node `id`, which is `original`.
constexpr node copy_node(const node& original, int id, node_role role, source_line where) {
    node n = map_node(operation_of<ops::copy>, original.type, original.shape, where, id);
    n.role = role;
    return n;
}

}  // namespace weft::detail
