#pragma once

#include <weft/core/gain.hpp>
#include <weft/core/mode.hpp>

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

struct graph;
struct window_facts;

/// Index i along each of the first `axes` axes of a call's result depends only on index i of these operands.
struct batching {
    int axes = 0;           ///< without those of static extent 1
    unsigned operands = 0;  ///< a bit for each
};

/// What the kernel of an opaque operation or of a back end declares.
struct kernel_traits {
    unsigned modes = 0;
    unsigned in_step = 0;  ///< a bit for each operand that a result may replace
    bool has_effect = false;
    bool has_scratch = false;  ///< its last result is working memory
    bool shares_work = false;  ///< each thread needs that memory
    bool packs = false;        ///< it combines messages element by element, so several calls can share one
    bool is_late = false;      ///< it may return before the margins of its result have arrived
    bool convolves = false;    ///< it is a convolution of `nn`, or a derivative of one
    bool is_window = false;    ///< it is a convolution or a pooling, and has `window` and `refine`
    const window_facts* window = nullptr;
    bool (*refine)(graph&, tuning) = nullptr;  ///< a pass for graphs with such calls. It tells whether it changed any.
    batching batch{};
};

/// Not constexpr: a visitor that reaches it stops the compilation with the name of the node.
template <class Node>
void the_visitor_has_no_handler_for() {}

/// What the planner knows of an operation's type.
struct operation {
    const char* name;
    opcode code;
    bool commutative;
    bool costly;  ///< worth storing rather than computing twice
    kernel_traits kernel;
    void (*unhandled)();
    const char* declared;  ///< the `identity` of a user's struct
};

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
                                      Op::costly,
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
