#pragma once

#include <weft/expr/tensor.hpp>
#include <weft/ops/arithmetic.hpp>

// Applies a pointwise operation to tensors.

namespace weft::detail {

/// The element type of the first tensor. Among literals alone, that of their sum.
template <class First, class... Others>
constexpr auto leading_element() {
    if constexpr (!First::is_literal) return typename First::element{};
    else if constexpr ((Others::is_literal && ...))
        return std::common_type_t<typename First::element, typename Others::element...>{};
    else return leading_element<Others..., First>();
}

/// Checks the operands of a pointwise operation. `Condition` is that of `where`, or a literal for any other.
template <class Op, class Condition, class... Typed>
struct pointwise_check {
    using element = mixed_t<decltype(leading_element<Typed...>()), Typed...>;
    /// `split_complex` knows which of the built-in operations take complex numbers.
    using checked_element = std::conditional_t<Op::code == opcode::user, element, part_t<element>>;

    static constexpr ops::shaped result = [] {
        if (!(Condition::shape::known && ... && Typed::shape::known))
            return ops::shaped{.problem = {.why = reason::already_reported}};
        ops::shaped shape_so_far{.to = Condition::shape::value};
        shape_so_far.problem =
            first_fault(check_domain(Op::name, ops::domain::truth, type_of<typename Condition::element>),
                        check_mixed_element<element, Typed>(Op::name)...,
                        check_domain(Op::name, Op::takes, type_of<checked_element>));
        ((shape_so_far = shape_so_far.problem
                             ? shape_so_far
                             : ops::broadcast_together(Op::name, shape_so_far.to, Typed::shape::value)),
         ...);
        return shape_so_far;
    }();
    static constexpr const fault& problem = result.problem;

    static constexpr const extent& get(int axis) { return result.to.at[axis]; }
};

template <class Op, class... Operands>
using check_of = pointwise_check<Op, typed_t<bool>, typed_t<Operands>...>;

/// The caller finds out whether the check passes, which keeps the error short.
template <class Op, bool Ok, class... Operands>
constexpr auto pointwise(const Operands&... values) {
    using check = check_of<Op, Operands...>;
    tracer& t = enter(values...);
    if constexpr (Ok) {
        using T = typename check::element;
        using R = std::conditional_t<is_comparison(Op::code), bool, T>;
        // A braced list fixes the order, so that every compiler numbers the nodes alike.
        const int ids[] = {node_as<T, shape_t<check>>(t, values)..., none};
        if constexpr (sizeof...(values) > 2)
            return result<Op, R>(shape_t<check>{}, t, t.map(operation_of<Op>, type_of<R>, ids, int{sizeof...(values)}));
        else return result<Op, R>(shape_t<check>{}, t, t.map(operation_of<Op>, type_of<R>, ids[0], ids[1]));
    } else {
        return refused(t);
    }
}

}  // namespace weft::detail

// Operands are taken by value: it is the copy that tells an operator its line.

// Defines `function` on one tensor, as the operation `ops::Op`.
#define WEFT_ON_TENSOR(function, Op) \
    template <detail::tensor_like X> \
    constexpr auto function(X x) { \
        using namespace detail; \
        return pointwise<ops::Op, passes<check_of<ops::Op, X>>>(x); \
    }

// The same on two operands, `a` and `b`, which `Op` gets in the order `first`, `second`.
#define WEFT_ON_TENSORS(function, Op, first, second) \
    template <class A, class B> \
        requires detail::operands<A, B> \
    constexpr auto function(A a, B b) { \
        using namespace detail; \
        return pointwise<ops::Op, passes<check_of<ops::Op, A, B>>>(first, second); \
    }
