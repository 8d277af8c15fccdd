#pragma once

#include <weft/core/conversion.hpp>
#include <weft/ir/graph.hpp>

// Constant folding. It leaves alone what a constant evaluation refuses: infinities, NaN and overflow.

namespace weft::detail {

struct folded {
    bool ok = false;
    bits value = 0;
};

/// Whether a floating constant is 0, or so moderate that no operation on two such overflows or underflows.
constexpr bool is_moderate(element_type type, bits pattern) {
    const bits magnitude = pattern & ~from_real(type, -0.0);
    return magnitude == 0 || (magnitude >= from_real(type, 0x1p-59) && magnitude < from_real(type, 0x1p60));
}

/// Comparisons, minima and maxima, of the numbers whose patterns are `a_bits` and `b_bits`.
template <class Number>
constexpr folded fold_order(opcode code, Number a, Number b, bits a_bits, bits b_bits) {
    if (code == opcode::equal) return {true, a == b ? 1 : 0};
    if (code == opcode::not_equal) return {true, a != b ? 1 : 0};
    if (code == opcode::less) return {true, a < b ? 1 : 0};
    if (code == opcode::less_equal) return {true, a <= b ? 1 : 0};
    if (code == opcode::minimum) return {true, a < b ? a_bits : b_bits};
    if (code == opcode::maximum) return {true, b < a ? a_bits : b_bits};
    return {};
}

/// It works in double. That has over twice the digits of a narrower type, so rounding twice is rounding once.
constexpr folded fold_real(opcode code, element_type from, element_type to, bits a_bits, bits b_bits) {
    if (!is_moderate(from, a_bits) || !is_moderate(from, b_bits)) return {};
    const double a = real_value(from, a_bits);
    const double b = real_value(from, b_bits);
    const auto result = [to](double value) { return folded{true, from_real(to, value)}; };
    if (code == opcode::cast) return result(a);
    if (code == opcode::negate) return result(-a);
    if (code == opcode::abs) return result(a == 0 ? 0.0 : a < 0 ? -a : a);
    if (code == opcode::add) return result(a + b);
    if (code == opcode::subtract) return result(a - b);
    if (code == opcode::multiply) return result(a * b);
    if (code == opcode::divide && b != 0) return result(a / b);
    return fold_order(code, a, b, a_bits, b_bits);
}

/// It works in 64 bits without a sign, and the result wraps to its type.
constexpr folded fold_integer(opcode code, element_type from, element_type to, bits a, bits b) {
    const auto x = static_cast<std::uint64_t>(a);
    const auto y = static_cast<std::uint64_t>(b);
    const auto result = [to](std::uint64_t value) { return folded{true, from_integer(to, static_cast<bits>(value))}; };
    if (code == opcode::cast) return {true, converted(from, to, a)};
    if (code == opcode::negate) return result(-x);
    if (code == opcode::abs) return result(a < 0 && !is_unsigned(from) ? -x : x);
    if (code == opcode::add) return result(x + y);
    if (code == opcode::subtract) return result(x - y);
    if (code == opcode::multiply) return result(x * y);
    if (code == opcode::logical_and) return result(x & y);
    if (code == opcode::logical_or) return result(x | y);
    if (code == opcode::logical_xor) return result(x ^ y);
    if (code == opcode::logical_not) return result(x ^ 1);
    if (code == opcode::invert) return result(~x);
    if (code == opcode::shift_left) return result(y < 64 ? x << y : 0);
    if (code == opcode::shift_right && least_of(to) < 0) return {true, a >> (y < 64 ? y : 63)};
    if (code == opcode::shift_right) return result(y < 64 ? x >> y : 0);
    if (is_unsigned(from)) {
        if (code == opcode::floor_divide && y > 0) return result(x / y);
        return code == opcode::remainder && y > 0 ? result(x % y) : fold_order(code, x, y, a, b);
    }
    if (code == opcode::floor_divide && b > 0) return {true, floor_quotient(a, b)};
    if (code == opcode::remainder && b > 0) return {true, floor_remainder(a, b)};
    return fold_order(code, a, b, a, b);
}

/// The result of an operation on one or two constants of type `from`. Any that is not named above stays in the graph.
constexpr folded fold(opcode code, element_type from, element_type to, bits a, bits b) {
    return is_integer(from) ? fold_integer(code, from, to, a, b) : fold_real(code, from, to, a, b);
}

}  // namespace weft::detail
