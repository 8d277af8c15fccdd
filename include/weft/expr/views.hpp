#pragma once

#include <weft/expr/tensor.hpp>
#include <weft/ops/view_rules.hpp>

// Views: the same elements at other indices.

namespace weft::detail {

template <class Rule, class X>
constexpr auto viewed(const X& x, bool reshapes = false) {
    tracer& t = enter(x);
    if constexpr (passes<Rule>) {
        const int id = x.node();
        return plain_result<typename X::value_type>(shape_t<Rule>{}, t, t.look(id, view_in<Rule>(t), reshapes));
    } else {
        return refused(t);
    }
}

}  // namespace weft::detail

namespace weft {

/// Reverses the order of the axes.
template <detail::tensor_like X>
constexpr auto transpose(X x) {
    return detail::viewed<detail::inferred<"transpose", detail::ops::permute_rule<>, detail::shape_of<X>>>(x);
}

/// Axis `j` of the result is axis `Axes[j]` of `x`.
template <int... Axes, detail::tensor_like X>
constexpr auto permute(X x) {
    return detail::viewed<detail::inferred<"permute", detail::ops::permute_rule<Axes...>, detail::shape_of<X>>>(x);
}

/// The same elements, in row-major order, under other extents.
template <auto... Extents, detail::tensor_like X>
constexpr auto reshape(X x) {
    using to = detail::extents<normal_form<Extents>...>;
    return detail::viewed<detail::inferred<"reshape", detail::ops::reshape_rule, detail::shape_of<X>, to>>(x, true);
}

/// Repeats `x` to fill `Extents`.
template <auto... Extents, detail::tensor_like X>
constexpr auto broadcast(X x) {
    using to = detail::extents<normal_form<Extents>...>;
    return detail::viewed<detail::inferred<"broadcast", detail::ops::broadcast_rule, detail::shape_of<X>, to>>(x);
}

/// Reverses the order of the elements along an axis.
template <int Axis, detail::tensor_like X>
constexpr auto flip(X x) {
    return detail::viewed<detail::inferred<"flip", detail::ops::flip_rule<Axis>, detail::shape_of<X>>>(x);
}

/// Inserts an axis of extent 1, which is axis `Axis` of the result.
template <int Axis, detail::tensor_like X>
constexpr auto expand_dims(X x) {
    using rule = detail::inferred<"expand_dims", detail::ops::expand_dims_rule<Axis>, detail::shape_of<X>>;
    detail::tracer& t = detail::enter(x);
    if constexpr (detail::passes<rule>)
        return detail::plain_result<typename X::value_type>(detail::shape_t<rule>{}, t, x.node());
    else return detail::refused(t);
}

}  // namespace weft
