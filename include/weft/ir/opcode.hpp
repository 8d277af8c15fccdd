#pragma once

namespace weft::detail {

/// Names an operation for the passes, which compare codes rather than pointers: under g++ `-fsanitize=undefined`,
/// comparing the addresses of two descriptors is not a constant expression.
enum class opcode : unsigned char {
    // clang-format off
    none, copy, cast, negate, add, subtract, multiply, divide, floor_divide, remainder,
    multiply_add, multiply_subtract, subtract_product, minimum, maximum, abs, floor, ceil, round,
    equal, not_equal, less, less_equal, logical_and, logical_or, logical_not, where,
    sqrt, rsqrt, exp, expm1, log, log1p, sin, cos, tanh, erf, sigmoid, pow, argmin, argmax,
    mark, scan, user
    // clang-format on
};

/// Its result is `bool`, whatever its operands are.
constexpr bool is_comparison(opcode code) {
    return code == opcode::equal || code == opcode::not_equal || code == opcode::less || code == opcode::less_equal;
}

/// Its operands and its result are `bool`.
constexpr bool is_logical(opcode code) {
    return code == opcode::logical_and || code == opcode::logical_or || code == opcode::logical_not;
}

/// A product and a sum with one rounding, in any of its three signs.
constexpr bool is_multiply_add(opcode code) {
    return code == opcode::multiply_add || code == opcode::multiply_subtract || code == opcode::subtract_product;
}

}  // namespace weft::detail
