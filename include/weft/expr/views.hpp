#pragma once

#include <tuple>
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

/// `reshape`, to a shape that is known to have as many elements.
template <class Shape, class X>
constexpr auto reshaped_to(const X& x) {
    return viewed<inferred<"reshape", ops::reshape_rule, shape_of<X>, Shape>>(x, true);
}

/// `broadcast`, to a shape that `x` is known to fill.
template <class Shape, class X>
constexpr auto broadcast_to(const X& x) {
    return viewed<inferred<"broadcast", ops::broadcast_rule, shape_of<X>, Shape>>(x);
}

template <class Shape>
struct element_count {
    static constexpr extent value = Shape::value.elements();
    static constexpr const extent& get(int) { return value; }
};

/// The elements of `x` in row-major order, along one axis.
template <class X>
constexpr auto flattened(const X& x) {
    if constexpr (X::rank == 1) return bare_t<X>(x);
    else return reshaped_to<extents<to_argument<element_count<shape_of<X>>, 0>()>>(x);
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

/// Moves axis `From` to the position `To`. The other axes keep their order.
template <int From, int To, detail::tensor_like X>
constexpr auto moveaxis(X x) {
    return detail::viewed<detail::inferred<"moveaxis", detail::ops::move_axis_rule<From, To>, detail::shape_of<X>>>(x);
}

/// Swaps the last two axes.
template <detail::tensor_like X>
constexpr auto matrix_transpose(X x) {
    return detail::viewed<
        detail::inferred<"matrix_transpose", detail::ops::move_axis_rule<-1, -2>, detail::shape_of<X>>>(x);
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

/// A tuple of the tensors, each repeated to fill the shape that they broadcast to.
template <detail::tensor_like First, detail::tensor_like... Others>
constexpr auto broadcast_arrays(First first, Others... others) {
    using namespace detail;
    using rule = inferred<"broadcast_arrays", ops::common_shape_rule, shape_of<First>, shape_of<Others>...>;
    const pinned_line pin(first);
    if constexpr (passes<rule>)
        return std::tuple{broadcast_to<shape_t<rule>>(first), broadcast_to<shape_t<rule>>(others)...};
    else return std::tuple{refused(enter(first)), refused(enter(others))...};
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

/// Drops axes of static extent 1: those that are named, or else all.
template <int... Axes, detail::tensor_like X>
constexpr auto squeeze(X x) {
    return detail::viewed<detail::inferred<"squeeze", detail::ops::squeeze_rule<Axes...>, detail::shape_of<X>>>(x);
}

}  // namespace weft
