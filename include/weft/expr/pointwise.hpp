#pragma once

#include <weft/expr/functions.hpp>
#include <weft/expr/pointwise_call.hpp>

// The operators of tensors, and the other pointwise operations that ops/ declares.

WEFT_SPELLINGS_2(minimum, minimum)
WEFT_SPELLINGS_2(maximum, maximum)

namespace weft {

// Each of these works on every element, and means what it means in NumPy. docs/language.md lists the exceptions.
WEFT_ON_TENSORS(operator+, add, a, b)
WEFT_ON_TENSORS(operator-, subtract, a, b)
WEFT_ON_TENSORS(operator*, multiply, a, b)
WEFT_ON_TENSORS(operator/, divide, a, b)
WEFT_ON_TENSORS(operator==, equal, a, b)
WEFT_ON_TENSORS(operator!=, not_equal, a, b)
WEFT_ON_TENSORS(operator<, less, a, b)
WEFT_ON_TENSORS(operator<=, less_equal, a, b)
WEFT_ON_TENSORS(operator>, less, b, a)
WEFT_ON_TENSORS(operator>=, less_equal, b, a)
WEFT_ON_TENSORS(operator&, logical_and, a, b)
WEFT_ON_TENSORS(operator|, logical_or, a, b)
WEFT_ON_TENSORS(floor_divide, floor_divide, a, b)
WEFT_ON_TENSORS(remainder, remainder, a, b)
WEFT_ON_TENSOR(operator-, negate)
WEFT_ON_TENSOR(operator!, logical_not)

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

/// Converts each element. From floating point to an integer it truncates and saturates, and NaN gives 0. To
/// `float16` or `bfloat16` it rounds once, to even.
template <class T, detail::tensor_like X>
constexpr auto cast(X x) {
    using shape = typename X::shape_type;
    detail::tracer& t = detail::enter(x);
    if constexpr (detail::passes<detail::domain_check<"cast", detail::ops::domain::stored, detail::typed<T, shape>>>)
        return detail::result<detail::ops::cast, T>(shape{}, t, t.convert(x.node(), detail::type_of<T>));
    else return detail::refused(t);
}

}  // namespace weft
