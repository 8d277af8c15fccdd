#pragma once

#include <weft/expr/tensor.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/logic.hpp>
#include <weft/ops/math.hpp>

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
    using element = decltype(leading_element<Typed...>());

    static constexpr ops::shaped result = [] {
        if (!(Condition::shape::known && ... && Typed::shape::known))
            return ops::shaped{{}, {reason::already_reported}};
        ops::shaped shape_so_far{Condition::shape::value};
        shape_so_far.problem = first_fault(
            check_domain(Op::name, ops::domain::truth, type_of<typename Condition::element>),
            check_element<element, Typed>(Op::name)..., check_domain(Op::name, Op::takes, type_of<element>));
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
        using R = std::conditional_t<Op::compares, bool, T>;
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
#define WEFT_UNARY(function, Op) \
    template <detail::tensor_like X> \
    constexpr auto function(X x) { \
        using namespace detail; \
        return pointwise<ops::Op, passes<check_of<ops::Op, X>>>(x); \
    }

#define WEFT_BINARY(function, Op, first, second) \
    template <class A, class B> \
        requires detail::operands<A, B> \
    constexpr auto function(A a, B b) { \
        using namespace detail; \
        return pointwise<ops::Op, passes<check_of<ops::Op, A, B>>>(first, second); \
    }

namespace weft {

// Each of these works on every element, and means what it means in NumPy. docs/language.md lists the exceptions.
WEFT_BINARY(operator+, add, a, b)
WEFT_BINARY(operator-, subtract, a, b)
WEFT_BINARY(operator*, multiply, a, b)
WEFT_BINARY(operator/, divide, a, b)
WEFT_BINARY(operator==, equal, a, b)
WEFT_BINARY(operator!=, not_equal, a, b)
WEFT_BINARY(operator<, less, a, b)
WEFT_BINARY(operator<=, less_equal, a, b)
WEFT_BINARY(operator>, less, b, a)
WEFT_BINARY(operator>=, less_equal, b, a)
WEFT_BINARY(operator&, logical_and, a, b)
WEFT_BINARY(operator|, logical_or, a, b)
WEFT_BINARY(floor_divide, floor_divide, a, b)
WEFT_BINARY(remainder, remainder, a, b)
WEFT_BINARY(minimum, minimum, a, b)
WEFT_BINARY(maximum, maximum, a, b)
WEFT_BINARY(pow, power, a, b)
WEFT_UNARY(operator-, negate)
WEFT_UNARY(operator!, logical_not)
WEFT_UNARY(abs, absolute)
WEFT_UNARY(floor, round_down)
WEFT_UNARY(ceil, round_up)
WEFT_UNARY(round, round_nearest)
WEFT_UNARY(sqrt, square_root)
WEFT_UNARY(rsqrt, reciprocal_root)
WEFT_UNARY(exp, exponential)
WEFT_UNARY(expm1, exponential_less_one)
WEFT_UNARY(log, logarithm)
WEFT_UNARY(log1p, logarithm_of_successor)
WEFT_UNARY(sin, sine)
WEFT_UNARY(cos, cosine)
WEFT_UNARY(tanh, hyperbolic_tangent)
WEFT_UNARY(erf, error_function)
WEFT_UNARY(sigmoid, sigmoid)

/// `a` where `condition` holds, and `b` elsewhere.
template <class Condition, class A, class B>
    requires detail::operands<Condition, A, B>
constexpr auto where(Condition condition, A a, B b) {
    using choice = detail::ops::where;
    using check = detail::pointwise_check<choice, detail::typed_t<Condition>, detail::typed_t<A>, detail::typed_t<B>>;
    detail::tracer& t = detail::enter(condition, a, b);
    if constexpr (detail::passes<check>) {
        using T = typename check::element;
        using shape = detail::shape_t<check>;
        const int ids[] = {detail::node_as<bool, shape>(t, condition), detail::node_as<T, shape>(t, a),
                           detail::node_as<T, shape>(t, b)};
        return detail::result<choice, T>(
            shape{}, t, t.map(detail::operation_of<choice>, detail::type_of<T>, ids[0], ids[1], ids[2]));
    } else {
        return detail::refused(t);
    }
}

/// Converts each element. From floating point to an integer it truncates and saturates, and NaN gives 0.
template <class T, detail::tensor_like X>
constexpr auto cast(X x) {
    using shape = typename X::shape_type;
    detail::tracer& t = detail::enter(x);
    if constexpr (detail::passes<detail::domain_check<"cast", detail::ops::domain::any, detail::typed<T, shape>>>)
        return detail::result<detail::ops::cast, T>(shape{}, t, t.convert(x.node(), detail::type_of<T>));
    else return detail::refused(t);
}

}  // namespace weft

#undef WEFT_UNARY
#undef WEFT_BINARY
