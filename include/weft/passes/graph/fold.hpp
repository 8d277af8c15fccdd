#pragma once

#include <weft/ir/graph.hpp>

// Constant folding. It leaves alone what a constant evaluation refuses: infinities, NaN and overflow.

namespace weft::detail {

struct folded {
    bool ok = false;
    bits value = 0;
};

/// Whether a floating constant is 0, or so moderate that no operation on two such overflows or underflows.
constexpr bool is_moderate(element_type type, bits pattern) {
    const bool single = type == element_type::f32;
    const std::int64_t exponent = single ? (pattern >> 23 & 0xff) - 127 : (pattern >> 52 & 0x7ff) - 1023;
    return (pattern & (single ? INT32_MAX : INT64_MAX)) == 0 || (exponent > -60 && exponent < 60);
}

constexpr double real_value(element_type type, bits pattern) {
    return type == element_type::f32 ? static_cast<double>(from_bits<float>(pattern)) : from_bits<double>(pattern);
}

/// A double has over twice the digits of a float, so rounding an exact operation twice is rounding it once.
constexpr folded real_result(element_type type, double value) {
    return {true, type == element_type::f32 ? to_bits(static_cast<float>(value)) : to_bits(value)};
}

constexpr folded integer_result(element_type type, std::uint64_t value) {
    switch (type) {
    case element_type::f32: return {true, to_bits(static_cast<float>(static_cast<std::int64_t>(value)))};
    case element_type::f64: return {true, to_bits(static_cast<double>(static_cast<std::int64_t>(value)))};
    case element_type::i32: return {true, static_cast<std::int32_t>(value)};
    case element_type::u8: return {true, static_cast<std::uint8_t>(value)};
    case element_type::boolean: return {true, value != 0 ? 1 : 0};
    default: return {true, static_cast<std::int64_t>(value)};
    }
}

template <class Number>
constexpr folded fold_order(opcode code, Number a, Number b, bits a_bits, bits b_bits) {
    switch (code) {
    case opcode::equal: return {true, a == b ? 1 : 0};
    case opcode::not_equal: return {true, a != b ? 1 : 0};
    case opcode::less: return {true, a < b ? 1 : 0};
    case opcode::less_equal: return {true, a <= b ? 1 : 0};
    case opcode::minimum: return {true, a < b ? a_bits : b_bits};
    case opcode::maximum: return {true, b < a ? a_bits : b_bits};
    default: return {};
    }
}

constexpr folded fold_real(opcode code, element_type from, element_type to, bits a_bits, bits b_bits) {
    if (!is_moderate(from, a_bits) || !is_moderate(from, b_bits)) return {};
    const double a = real_value(from, a_bits);
    const double b = real_value(from, b_bits);
    switch (code) {
    case opcode::negate: return real_result(to, -a);
    case opcode::abs: return real_result(to, a == 0 ? 0.0 : a < 0 ? -a : a);
    case opcode::add: return real_result(to, a + b);
    case opcode::subtract: return real_result(to, a - b);
    case opcode::multiply: return real_result(to, a * b);
    case opcode::divide: return b == 0 ? folded{} : real_result(to, a / b);
    case opcode::cast:
        if (is_floating(to)) return real_result(to, a);
        if (to == element_type::boolean) return {true, a != 0 ? 1 : 0};
        return {true, greater_of(least_of(to), lesser(greatest_of(to), static_cast<bits>(a)))};
    default: return fold_order(code, a, b, a_bits, b_bits);
    }
}

constexpr folded fold_integer(opcode code, element_type to, bits a, bits b) {
    const auto x = static_cast<std::uint64_t>(a);
    const auto y = static_cast<std::uint64_t>(b);
    switch (code) {
    case opcode::cast: return integer_result(to, x);
    case opcode::negate: return integer_result(to, -x);
    case opcode::abs: return integer_result(to, a < 0 ? -x : x);
    case opcode::add: return integer_result(to, x + y);
    case opcode::subtract: return integer_result(to, x - y);
    case opcode::multiply: return integer_result(to, x * y);
    case opcode::floor_divide: return {b > 0, b > 0 ? floor_quotient(a, b) : 0};
    case opcode::remainder: return {b > 0, b > 0 ? floor_remainder(a, b) : 0};
    case opcode::logical_and: return {true, a & b};
    case opcode::logical_or: return {true, a | b};
    case opcode::logical_not: return {true, a ^ 1};
    default: return fold_order(code, a, b, a, b);
    }
}

/// The result of an operation on one or two constants of type `from`.
constexpr folded fold(opcode code, element_type from, element_type to, bits a, bits b) {
    return is_floating(from) ? fold_real(code, from, to, a, b) : fold_integer(code, to, a, b);
}

}  // namespace weft::detail
