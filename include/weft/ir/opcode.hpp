#pragma once

namespace weft::detail {

/// What passes recognise an operation by. Only those that some pass treats on their own have a code of their own, so
/// two operations are the same only by `is_same_operation`. The order means nothing.
enum class opcode : unsigned char {
    // clang-format off
    none, copy, cast, where,
    negate, add, subtract, multiply, divide, floor_divide, remainder, minimum, maximum, abs, pow,
    multiply_add, multiply_subtract, subtract_product,
    equal, not_equal, less, less_equal, logical_and, logical_or, logical_xor, logical_not,
    invert, shift_left, shift_right,
    argmin, argmax, mark, scan,
    // clang-format on
    overwrite,  ///< of a scatter whose indices may repeat: the last of them wins
    predicate,  ///< any test of one floating number, such as `isnan`
    rounding,   ///< any function that gives a whole number, and leaves one as it is
    function,   ///< any other built-in function
    user,       ///< a user's operation, or a library's
};

/// Its result is `bool`, whatever its operands are.
constexpr bool is_comparison(opcode code) {
    return code == opcode::equal || code == opcode::not_equal || code == opcode::less || code == opcode::less_equal ||
           code == opcode::predicate;
}

/// It takes `bool`, which a loop may hold as a mask, and gives the type of its operands.
constexpr bool is_logical(opcode code) {
    return code == opcode::logical_and || code == opcode::logical_or || code == opcode::logical_xor ||
           code == opcode::logical_not;
}

/// It works on the bits of integers, and on the CPU takes them a vector at a time.
constexpr bool is_bitwise(opcode code) {
    return code == opcode::logical_and || code == opcode::logical_or || code == opcode::logical_xor ||
           code == opcode::invert || code == opcode::shift_left || code == opcode::shift_right;
}

/// On the CPU, it takes integers a vector at a time.
constexpr bool has_integer_vectors(opcode code) {
    return code == opcode::add || code == opcode::subtract || code == opcode::multiply || code == opcode::minimum ||
           code == opcode::maximum;
}

/// A product and a sum with one rounding, in any of its three signs.
constexpr bool is_multiply_add(opcode code) {
    return code == opcode::multiply_add || code == opcode::multiply_subtract || code == opcode::subtract_product;
}

}  // namespace weft::detail
