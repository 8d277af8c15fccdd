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

}  // namespace weft::detail
