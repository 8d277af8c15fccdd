#pragma once

#include <weft/ir/kernel_traits.hpp>
#include <weft/ir/opcode.hpp>

namespace weft::detail {

/// Not constexpr: a visitor that reaches it stops the compilation with the name of the node.
template <class Node>
void the_visitor_has_no_handler_for() {}

// The cost of an operation counts simple vector instructions, such as additions.
inline constexpr int division_cost = 4;   ///< also that of a square root
inline constexpr int function_cost = 12;  ///< of a range reduction and a polynomial, as in `exp`

/// What the planner knows of an operation's type.
struct operation {
    const char* name;
    opcode code;
    bool commutative;
    int cost;
    bool costly;       ///< worth storing rather than computing twice
    bool interleaves;  ///< its body also takes several vectors at once, whose instructions then alternate
    kernel_traits kernel;
    void (*unhandled)();
    const char* declared;  ///< the `identity` of a user's struct
};

/// Whether an operation is a routine of many instructions, whose result is worth storing rather than computing twice.
constexpr bool is_costly(const operation& op) { return op.cost >= function_cost; }

/// Its address stands for `T`. Names would not do, since two types can have the same.
template <class T>
inline char identity = 0;

/// Two addresses that g++ cannot compare are different ones.
constexpr bool is_same_operation(const void* a, const void* b) {
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
    if (__builtin_is_constant_evaluated()) return __builtin_constant_p(a == b) && a == b;
#endif
    return a == b;
}

// A node points to the descriptor of its operation. Instantiating the descriptor defines a friend function keyed on
// its address, whose return type leads back to the operation's type. So nothing has to be registered.
#if defined(__CUDACC__)
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1301
#endif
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
#if defined(__CUDACC__)
#pragma nv_diagnostic pop
#endif

template <class Op>
inline constexpr operation descriptor{Op::name,
                                      Op::code,
                                      Op::commutative,
                                      Op::cost,
                                      Op::cost >= function_cost,
                                      Op::interleaves,
                                      Op::kernel,
                                      &the_visitor_has_no_handler_for<Op>,
                                      &identity<typename Op::declared>};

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
