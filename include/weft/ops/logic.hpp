#pragma once

#include <weft/ops/pointwise.hpp>

namespace weft::detail::ops {

struct equal : pointwise<opcode::equal, domain::any> {
    static constexpr const char* name = "==";
    static constexpr bool commutative = true;
    static constexpr bool compares = true;
    template <class V>
    WEFT_BODY static auto apply(V a, V b) {
        return a == b;
    }
};

struct not_equal : pointwise<opcode::not_equal, domain::any> {
    static constexpr const char* name = "!=";
    static constexpr bool commutative = true;
    static constexpr bool compares = true;
    template <class V>
    WEFT_BODY static auto apply(V a, V b) {
        return a != b;
    }
};

struct less : pointwise<opcode::less, domain::any> {
    static constexpr const char* name = "<";
    static constexpr bool compares = true;
    template <class V>
    WEFT_BODY static auto apply(V a, V b) {
        return a < b;
    }
};

struct less_equal : pointwise<opcode::less_equal, domain::any> {
    static constexpr const char* name = "<=";
    static constexpr bool compares = true;
    template <class V>
    WEFT_BODY static auto apply(V a, V b) {
        return a <= b;
    }
};

struct logical_and : pointwise<opcode::logical_and, domain::truth> {
    static constexpr const char* name = "&";
    static constexpr bool commutative = true;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        return both(a, b);
    }
};

struct logical_or : pointwise<opcode::logical_or, domain::truth> {
    static constexpr const char* name = "|";
    static constexpr bool commutative = true;
    template <class V>
    WEFT_BODY static V apply(V a, V b) {
        return either(a, b);
    }
};

struct logical_not : pointwise<opcode::logical_not, domain::truth> {
    static constexpr const char* name = "!";
    template <class V>
    WEFT_BODY static V apply(V a) {
        return !a;
    }
};

struct where : pointwise<opcode::where, domain::any> {
    static constexpr const char* name = "where";
    template <class Mask, class V>
    WEFT_BODY static V apply(Mask condition, V a, V b) {
        return select(condition, a, b);
    }
};

}  // namespace weft::detail::ops
