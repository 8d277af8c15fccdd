#pragma once

namespace weft::detail {

/// What passes recognise an operation by. Only those that some pass treats on their own have a code of their own, so
/// two operations are the same only by `is_same_operation`. The order means nothing.
enum class opcode : unsigned char {
    // clang-format off
    none, copy, cast, where,
    negate, add, subtract, multiply, divide, floor_divide, remainder, minimum, maximum, abs, pow,
    multiply_add, multiply_subtract, subtract_product,
    equal, not_equal, less, less_equal, logical_and, logical_or, logical_not,
    argmin, argmax, mark, scan,
    // clang-format on
    overwrite,  ///< of a scatter whose indices may repeat: the last of them wins
    rounding,   ///< any function that gives a whole number, and leaves one as it is
    function,   ///< any other built-in function
    user,       ///< a user's operation, or a library's
};

/// Its result is `bool`, whatever its operands are.
constexpr bool is_comparison(opcode code) {
    return code == opcode::equal || code == opcode::not_equal || code == opcode::less || code == opcode::less_equal;
}

/// Its operands and its result are `bool`.
constexpr bool is_logical(opcode code) {
    return code == opcode::logical_and || code == opcode::logical_or || code == opcode::logical_not;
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
