#pragma once

#include <weft/ops/arithmetic.hpp>

// A reduction folds with `add`, `multiply`, `minimum` or `maximum`, or keeps the index of an extreme.

namespace weft::detail::ops {

template <opcode Code>
struct index_of_extreme : pointwise<Code, domain::any> {
    static constexpr const char* name = Code == opcode::argmax ? "argmax" : "argmin";

    /// Whether `a` is more extreme than `b`. NaN beats every number.
    template <class V>
    WEFT_BODY static auto beats(V a, V b) {
        // NOLINTNEXTLINE(misc-redundant-expression): NaN
        return either(Code == opcode::argmax ? b < a : a < b, both(a != a, b == b));
    }

    /// Whether the element `a` at index `i` replaces `b` at `j`. The first wins a tie, in any order of visits.
    template <scalar T>
    WEFT_BODY static bool replaces(T a, std::int64_t i, T b, std::int64_t j) {
        return beats(a, b) || (!beats(b, a) && i < j);
    }
};

using argmax = index_of_extreme<opcode::argmax>;
using argmin = index_of_extreme<opcode::argmin>;

WEFT_INLINE constexpr bool finds_index(opcode code) { return code == opcode::argmax || code == opcode::argmin; }

/// The type in which a reduction over `type` accumulates. A float loses a million additions of 0.1, and a double
/// does not.
WEFT_INLINE constexpr element_type accumulator_type(opcode code, element_type type) {
    return type == element_type::f32 && code == opcode::add ? element_type::f64 : type;
}

/// The type in which many terms of type `T` are added up.
template <class T>
using sum_t = element_t<accumulator_type(opcode::add, type_of<T>)>;

/// The value that a reduction starts from.
WEFT_INLINE constexpr bits identity_of(opcode code, element_type type) {
    if (code == opcode::add || code == opcode::multiply) return small_number(type, code == opcode::add ? 0 : 1);
    return code == opcode::maximum || code == opcode::argmax ? least_of(type) : greatest_of(type);
}

}  // namespace weft::detail::ops
