#pragma once

#include <type_traits>
#include <weft/ir/operation.hpp>
#include <weft/ops/node_value.hpp>

// What the `derivative` of a declaration is given, and how the reverse sweep reaches it.

namespace weft::detail {

/// `value`, or 0 where `gradient` is 0. So a branch that is not taken adds no NaN, whatever its own derivative is. The
/// role lets further derivatives go to `value` alone, which is linear in `gradient`.
template <class Value>
constexpr Value unless_zero(Value gradient, Value value) {
    if (gradient.is_constant() || gradient.shape_index() != value.shape_index()) return value;
    return value.at(value.t->with_role(gradient.equals(0.0).choose(0.0, value).id, node_role::masks_gradient));
}

/// As one product, so that in a further derivative a `gradient` of 0 also cuts off the slope's own.
template <class Value>
constexpr Value scaled_by(Value gradient, Value slope) {
    return slope.is_constant() ? gradient * slope : unless_zero(gradient, gradient * slope);
}

}  // namespace weft::detail

namespace weft::detail::ops {

/// One node in the reverse sweep. A `derivative` takes this, and returns the gradient by operand `by`.
template <class Value>
struct backward_step {
    Value x;  ///< the first operand
    Value y;  ///< the last operand
    Value result;
    Value gradient;  ///< by the result
    int by;
    node_role role;
    unsigned reduced_axes;

    /// Of two operands, the one that the gradient is by.
    constexpr Value own() const { return by == 0 ? x : y; }
    constexpr Value other() const { return by == 0 ? y : x; }

    /// The chain rule, where the result has this `slope` by the operand. A complex gradient holds those by the two
    /// parts.
    constexpr Value chain(Value slope) const { return scaled_by(gradient, slope.conjugated()); }
};

/// What `differentiate` does.
template <class Op>
constexpr int apply_derivative([[maybe_unused]] builder& to, [[maybe_unused]] const node& n, [[maybe_unused]] int k,
                               [[maybe_unused]] int gradient, [[maybe_unused]] int result) {
    using value = node_value<deferred<builder, Op>>;
    if constexpr (has_as_derivative<Op, no_derivative_t>) {
        return none;
    } else if constexpr (has_as_derivative<Op, zero_derivative_t>) {
        return to.constant(to.g.nodes[n.operand[k]].type, to.g.nodes[n.operand[k]].shape, 0);
    } else if constexpr (requires(backward_step<value> step) { Op::derivative(step); }) {
        const backward_step<value> step{.x = {&to, n.operand[0]},
                                        .y = {&to, n.operand[n.arity - 1]},
                                        .result = {&to, result},
                                        .gradient = {&to, gradient},
                                        .by = k,
                                        .role = n.role,
                                        .reduced_axes = n.kind == family::reduce ? n.reduced_axes() : 0};
        return Op::derivative(step).id;
    } else {
        static_assert(sizeof(Op) == 0,
                      "weft: an operation needs a derivative: a function, zero_derivative or no_derivative");
        return none;
    }
}

/// Whoever takes derivatives at run time, as tests do, sets this to a function that finds `apply_derivative` for `n`.
inline int (*derivative_at_run_time)(builder& to, const node& n, int k, int gradient, int result) = nullptr;

/// A kept plan points to descriptors, and they point here. If this called the derivative at run time too, every
/// program would compile that and the builder into its object file.
template <class Op>
constexpr int differentiate(builder& to, const node& n, int k, int gradient, int result) {
    // Without optimisation, g++ drops this branch only for the builtin, and not for its wrapper in std.
    if (__builtin_is_constant_evaluated()) return apply_derivative<Op>(to, n, k, gradient, result);
    return derivative_at_run_time != nullptr ? derivative_at_run_time(to, n, k, gradient, result) : none;
}

}  // namespace weft::detail::ops
