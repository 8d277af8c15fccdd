#pragma once

#include <type_traits>
#include <weft/core/element.hpp>
#include <weft/ir/kernel_traits.hpp>
#include <weft/ir/opcode.hpp>

// An operation is declared once, as a struct that derives from `ops::declaration`. Back ends instantiate its body. The
// passes are no templates, so they read an `operation`: the same declaration as plain values.

namespace weft::detail {

struct node;
class builder;

// The cost of an operation counts simple vector instructions, such as additions.
inline constexpr int division_cost = 4;   ///< also that of a square root
inline constexpr int function_cost = 12;  ///< of a range reduction and a polynomial, as in `exp`

/// What the planner asks of a reduction.
struct reduction_facts {
    element_type (*accumulator)(element_type terms) = nullptr;  ///< the type of its running value
    bits (*identity)(element_type accumulator) = nullptr;       ///< that value before the first term
};

namespace ops {

/// The element types that an operation takes. Only `stored` has the complex ones, and those that are for storage, such
/// as `float16`. `integral` are the integers and `bool`.
enum class domain : unsigned char { stored, any, numbers, floating, truth, integers, integral };

/// As `derivative`: the result is constant between its jumps, or is not floating. So no gradient passes.
inline constexpr struct zero_derivative_t {
} zero_derivative;

/// As `derivative`: `grad` through it is an error, unless the trace has given its node a user's derivative.
inline constexpr struct no_derivative_t {
} no_derivative;

/// The defaults of a declaration. A `name` and a `derivative` have none.
template <opcode Code, domain Takes, int Arity>
struct declaration {
    using declared = void;  ///< the user's struct that it adapts

    static constexpr opcode code = Code;
    static constexpr domain takes = Takes;
    static constexpr int arity = Arity;
    static constexpr int cost = 1;
    static constexpr bool commutative = false;
    static constexpr bool interleaves = false;  ///< the body also takes `simd::interleaved` vectors
    static constexpr kernel_traits kernel{};
    static constexpr reduction_facts reduction{};
};

/// Adds the gradient by operand `k` of `n` to a graph, and returns it. `gradient` is the one by `result`, the value of
/// `n`. For `no_derivative` it returns `none`. ops/derivative.hpp defines it.
template <class Op>
constexpr int differentiate(builder& to, const node& n, int k, int gradient, int result);

}  // namespace ops

/// Not constexpr: a visitor that reaches it stops the compilation with the name of the node.
template <class Node>
void the_visitor_has_no_handler_for() {}

/// The descriptor of an operation, which nodes point to.
struct operation {
    const char* name;
    opcode code;
    ops::domain takes;
    int arity;
    int cost;
    bool commutative;
    bool interleaves;
    bool is_flat;  ///< it has the `zero_derivative`
    int (*derivative)(builder& to, const node& n, int k, int gradient, int result);
    reduction_facts reduction;
    kernel_traits kernel;
    void (*unhandled)();
    const char* declared;  ///< the `identity` of a user's struct
};

/// Whether an operation is a routine of many instructions, whose result is worth storing rather than computing twice.
constexpr bool is_costly(const operation& op) { return op.cost >= function_cost; }

/// Its address stands for `T`. Names would not do, since two types can have the same.
template <class T>
inline char identity = 0;

/// Compares two descriptors, or two identities. Under `-fsanitize=undefined`, g++ can tell in a constant expression
/// that two addresses are equal, but not that they differ. So those that it cannot compare are different ones.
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

template <class Op, class Marker>
concept has_as_derivative = std::is_same_v<decltype(Op::derivative), const Marker>;

template <class Op>
inline constexpr operation descriptor{.name = Op::name,
                                      .code = Op::code,
                                      .takes = Op::takes,
                                      .arity = Op::arity,
                                      .cost = Op::cost,
                                      .commutative = Op::commutative,
                                      .interleaves = Op::interleaves,
                                      .is_flat = has_as_derivative<Op, ops::zero_derivative_t>,
                                      .derivative = &ops::differentiate<Op>,
                                      .reduction = Op::reduction,
                                      .kernel = Op::kernel,
                                      .unhandled = &the_visitor_has_no_handler_for<Op>,
                                      .declared = &identity<typename Op::declared>};

template <class Op>
struct description {
    static constexpr const operation* address = &descriptor<Op>;
    // g++ rejects the declaration in the key if that comes after this definition has been used.
    static_assert(__is_empty(descriptor_key<&descriptor<Op>>));
    friend constexpr auto described_by(descriptor_key<&descriptor<Op>>) { return Op{}; }
};

/// The descriptor of `Op`, for a node to point to.
template <class Op>
inline constexpr const operation* operation_of = description<Op>::address;

/// The type that `Descriptor` describes.
template <const operation* Descriptor>
using described_t = decltype(described_by(descriptor_key<Descriptor>{}));

}  // namespace weft::detail
