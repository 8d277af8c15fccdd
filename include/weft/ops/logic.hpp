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

// These three take integers bit by bit.

struct logical_and : pointwise<opcode::logical_and, domain::integral, 2> {
    static constexpr const char* name = "&";
    static constexpr bool commutative = true;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        if constexpr (scalar<V>) return static_cast<V>(a & b);
        else return both(a, b);
    }
    static constexpr auto derivative = zero_derivative;
};

struct logical_or : pointwise<opcode::logical_or, domain::integral, 2> {
    static constexpr const char* name = "|";
    static constexpr bool commutative = true;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        if constexpr (scalar<V>) return static_cast<V>(a | b);
        else return either(a, b);
    }
    static constexpr auto derivative = zero_derivative;
};

struct logical_xor : pointwise<opcode::logical_xor, domain::integral, 2> {
    static constexpr const char* name = "^";
    static constexpr bool commutative = true;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        if constexpr (scalar<V>) return static_cast<V>(a ^ b);
        else return both(either(a, b), !both(a, b));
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

struct invert : pointwise<opcode::invert, domain::integers, 1> {
    static constexpr const char* name = "~";
    template <class V>
    WEFT_BODY static V apply(V a) {
        return static_cast<V>(~a);
    }
    static constexpr auto derivative = zero_derivative;
};

/// Whether a shift by `count` keeps any bit of a `V`. A negative count keeps none, as in NumPy.
template <class V>
WEFT_BODY bool keeps_bits(V count) {
    return wrapping(count) < 8 * sizeof(V);
}

struct shift_left : pointwise<opcode::shift_left, domain::integers, 2> {
    static constexpr const char* name = "<<";
    template <class V>
    WEFT_BODY static V apply(V a, V count) {
        return keeps_bits(count) ? static_cast<V>(wrapping(a) << count) : V{0};
    }
    static constexpr auto derivative = zero_derivative;
};

/// A signed type fills with its sign.
struct shift_right : pointwise<opcode::shift_right, domain::integers, 2> {
    static constexpr const char* name = ">>";
    template <class V>
    WEFT_BODY static V apply(V a, V count) {
        if (keeps_bits(count)) return static_cast<V>(a >> count);
        return std::is_signed_v<V> ? static_cast<V>(a >> (8 * sizeof(V) - 1)) : V{0};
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

using logic = types<equal, not_equal, less, less_equal, logical_and, logical_or, logical_xor, logical_not, invert,
                    shift_left, shift_right, where>;

}  // namespace weft::detail::ops
