#pragma once

#include <weft/expr/function_table.hpp>
#include <weft/ops/predicates.hpp>

// The functions of a number's sign and of its bits, in the form of expr/functions.hpp.

#define WEFT_FUNCTION_FILE representation

// clang-format off

/// 1, -1 or 0. NaN stays NaN.
WEFT_FUNCTION(sign, 1, numbers) {
    static constexpr int cost = 3;
    template <class V>
    WEFT_BODY static V apply(V x) {
        if constexpr (std::is_unsigned_v<V>) return smaller(x, V(1));
        else if constexpr (std::is_integral_v<V>) return larger(smaller(x, V(1)), V(-1));
        else return select(x == V(0), V(0), select(x < V(0), V(-1), select(V(0) < x, V(1), x)));
    }
    static constexpr auto derivative = zero_derivative;
};

/// The size of `x` with the sign bit of `y`.
WEFT_FUNCTION(copysign, 2, floating) {
    static constexpr int cost = 2;
    WEFT_APPLY_FROM_C(copysign)
    WEFT_BODY static auto apply(vectors auto x, vectors auto y) { return times_sign(abs(x), y); }
    static constexpr auto derivative(const auto& d) {
        return d.by == 0 ? d.chain(sign(d.x) * sign(d.result)) : d.y.like(0);
    }
};

/// The number next to `x` on the way to `y`, or `y` if they are equal.
WEFT_FUNCTION(nextafter, 2, floating) {
    static constexpr int cost = 10;
    WEFT_APPLY_FROM_C(nextafter)
    WEFT_BODY static auto apply(vectors auto x, vectors auto y) { return nextafter(x, y); }
    static constexpr auto derivative(const auto& d) {
        return d.by == 0 ? d.x.equals(d.y).choose(0.0, d.gradient) : d.y.like(0);
    }
};

// clang-format on

#undef WEFT_FUNCTION_FILE

namespace weft::detail {

/// A predicate of each element. Any other type is tested as `float`, in which an integer is finite and has its sign.
template <class Op, bool Ok, class X>
constexpr auto tested(const X& x) {
    if constexpr (!Ok || std::is_floating_point_v<typename X::value_type>) {
        return pointwise<Op, Ok>(x);
    } else {
        tracer& t = enter(x);
        return pointwise<Op, true>(plain_result<float>(shape_of<X>{}, t, t.convert(x.node(), type_of<float>)));
    }
}

}  // namespace weft::detail

// Defines the predicate `function`: on tensors, on the packets of a user's body, and in derivatives.
#define WEFT_PREDICATE(function) \
    namespace weft { \
    template <detail::tensor_like X> \
    constexpr auto function(X x) { \
        using namespace detail; \
        return tested<ops::function##_op, passes<domain_check<#function, ops::domain::any, typed_t<X>>>>(x); \
    } \
    template <detail::packet_for<detail::ops::function##_op> X> \
    WEFT_BODY typename X::truth function(X x) { \
        return {detail::ops::on_lanes<detail::ops::function##_op>(x.lanes)}; \
    } \
    namespace detail { \
    template <class Builder> \
    constexpr node_value<Builder> function(node_value<Builder> x) { \
        return x.template apply<ops::function##_op>(); \
    } \
    } \
    }

// Each of these gives `bool`, and means what it means in NumPy.
WEFT_PREDICATE(isnan)
WEFT_PREDICATE(isinf)
WEFT_PREDICATE(isfinite)
WEFT_PREDICATE(signbit)

#undef WEFT_PREDICATE
