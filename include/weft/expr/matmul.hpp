#pragma once

#include <weft/expr/tensor.hpp>

namespace weft::detail {

template <class A, class B>
struct matmul_check {
    using element = mixed_t<typename A::element, B>;
    static constexpr fault problem =
        first_fault(check_mixed_element<element, A>("matmul"), check_mixed_element<element, B>("matmul"),
                    check_domain("matmul", ops::domain::numbers, type_of<part_t<element>>));
};

/// An operand of a product, repeated along the batch axes.
template <class Rule, class From, bool IsFirst>
struct batched_operand {
    static constexpr ops::mapped result = ops::repeat(From::value, IsFirst ? Rule::result.a : Rule::result.b);
};

}  // namespace weft::detail

namespace weft {

/// The matrix product over the last two axes. The axes before them are broadcast, and a vector counts as a row on the
/// left and as a column on the right.
template <detail::tensor_like A, detail::tensor_like B>
constexpr auto matmul(A a, B b) {
    using namespace detail;
    using rule = inferred<"matmul", ops::matmul_rule, shape_of<A>, shape_of<B>>;
    tracer& t = enter(a);
    if constexpr (passes<rule> && passes<matmul_check<typed_t<A>, typed_t<B>>>) {
        using T = mixed_t<typename A::value_type, typed_t<B>>;
        const int left = t.look(node_as<T, shape_of<A>>(t, a), view_in<batched_operand<rule, shape_of<A>, true>>(t));
        const int right = t.look(node_as<T, shape_of<B>>(t, b), view_in<batched_operand<rule, shape_of<B>, false>>(t));
        const int id = t.contract(left, right, shape_t<rule>::index_in(t), rule::result.axes);
        return result<supporting<write_mode | add_to_mode>, T>(shape_t<rule>{}, t, id);
    } else {
        return refused(t);
    }
}

}  // namespace weft
