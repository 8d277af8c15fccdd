#pragma once

#include <weft/core/mode.hpp>

namespace weft::detail {

/// Names an operation for the passes, which compare codes and never pointers: under g++ `-fsanitize=undefined`,
/// comparing the addresses of descriptors is not a constant expression.
enum class opcode : unsigned char {
    // clang-format off
    none, copy, cast, negate, add, subtract, multiply, divide, floor_divide, remainder,
    multiply_add, multiply_subtract, subtract_product, minimum, maximum, abs, floor, ceil, round,
    equal, not_equal, less, less_equal, logical_and, logical_or, logical_not, where,
    sqrt, rsqrt, exp, expm1, log, log1p, sin, cos, tanh, erf, sigmoid, pow, argmin, argmax
    // clang-format on
};

/// What the planner knows of an operation's type.
struct operation {
    const char* name;
    opcode code;
    bool commutative;
    bool costly;  ///< worth storing rather than computing twice
};

// A node points to the descriptor of its operation. Instantiating the descriptor defines a friend function keyed on
// its address, whose return type leads back to the operation's type. So nothing has to be registered.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#endif
template <const operation* Descriptor>
struct descriptor_key {
    friend constexpr auto described_by(descriptor_key);
};
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif

template <class Op>
inline constexpr operation descriptor{Op::name, Op::code, Op::commutative, Op::costly};

template <class Op>
struct description {
    static constexpr const operation* address = &descriptor<Op>;
    friend constexpr auto described_by(descriptor_key<&descriptor<Op>>) { return Op{}; }
};

/// The descriptor of `Op`, for a node to point to.
template <class Op>
inline constexpr const operation* operation_of = description<Op>::address;

/// The type that `Descriptor` describes.
template <const operation* Descriptor>
using described_t = decltype(described_by(descriptor_key<Descriptor>{}));

}  // namespace weft::detail
