#pragma once

#include <utility>
#include <weft/kernels/order/network.hpp>
#include <weft/kernels/order/operations.hpp>

namespace weft::detail {

template <fixed_string Subject, class Rule, class Typed>
struct ordering_check {
    using rule = inferred<Subject, Rule, typename Typed::shape>;
    static constexpr fault problem =
        first_fault(rule::problem, domain_check<Subject, ops::less::takes, Typed>::problem);
};

}  // namespace weft::detail

namespace weft {

/// The elements in ascending order along an axis, with NaN last. Equal ones, such as -0 and +0, keep their order.
template <int Axis = -1, detail::tensor_like X>
constexpr auto sorted(X x) {
    using namespace detail;
    using check = ordering_check<"sorted", ops::axis_rule<Axis>, typed_t<X>>;
    using rule = typename check::rule;
    const pinned_line pin(x);
    if constexpr (!passes<check>) return refused(enter(x));
    else if constexpr (has_short_axis<X, rule::result.axis>) return sorted_by_network<rule, false>(x).first;
    else return op<sort_op<rule::result.axis>>(x);
}

/// The position in `x` of each element of `sorted<Axis>(x)`.
template <int Axis = -1, detail::tensor_like X>
constexpr auto argsort(X x) {
    using namespace detail;
    using check = ordering_check<"argsort", ops::axis_rule<Axis>, typed_t<X>>;
    using rule = typename check::rule;
    const pinned_line pin(x);
    if constexpr (!passes<check>) return refused(enter(x));
    else if constexpr (has_short_axis<X, rule::result.axis>) return sorted_by_network<rule, false>(x).second;
    else return op<argsort_op<rule::result.axis>>(x);
}

/// A pair of the `Count` greatest elements along an axis, and of their positions. The greatest comes first, NaN is
/// greater than any number, and equal elements keep their order. The axis must have so many.
template <auto Count, int Axis = -1, detail::tensor_like X>
constexpr auto top_k(X x) {
    using namespace detail;
    using check = ordering_check<"top_k", top_rule<Count, Axis>, typed_t<X>>;
    using rule = typename check::rule;
    const pinned_line pin(x);
    tracer& t = enter(x);
    if constexpr (!passes<check>) {
        return std::pair{refused(t), refused(t)};
    } else if constexpr (has_short_axis<X, rule::result.axis> && extent_value<Count>.is_static()) {
        return sorted_by_network<rule, true>(x);
    } else {
        t.require_at_most(t.term_of(extent_value<Count>), t.term_of(shape_of<X>::get(rule::result.axis)));
        const auto positions = op<top_positions_op<normal_form<Count>, rule::result.axis>>(x);
        return std::pair{as_tensor<void>(t, take_along<Axis>(x, positions)), positions};
    }
}

}  // namespace weft
