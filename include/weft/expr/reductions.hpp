#pragma once

#include <weft/expr/pointwise.hpp>
#include <weft/ops/reduction.hpp>

namespace weft::detail {

struct drop_dims_t {};
struct keep_dims_t {};

template <class T>
concept dims_choice = std::same_as<T, drop_dims_t> || std::same_as<T, keep_dims_t>;

template <fixed_string Subject, class Keep, class X, int... Axes>
using reduction_rule = inferred<Subject, ops::reduce_rule<std::same_as<Keep, keep_dims_t>, Axes...>, shape_of<X>>;

/// What `sum`, `prod` and `cumsum` make of an element type.
template <class T>
using total_t = std::conditional_t<!std::is_integral_v<T> || std::is_same_v<T, std::uint64_t>, T, std::int64_t>;

/// The mask of declared `axes`, once those of extent 1 are gone.
constexpr std::int64_t squeezed_mask(const extent_list& from, unsigned axes) {
    std::int64_t mask = 0;
    for (int a = 0, kept = 0; a < from.rank; ++a)
        if (!from.at[a].is(1)) mask |= std::int64_t{axes >> a & 1} << kept++;
    return mask;
}

/// For each element, its position among those that it is reduced with, in row-major order.
constexpr int positions_within(tracer& t, int shape_index, std::int64_t mask) {
    const shape s = t.g.shapes.data[shape_index];
    view_map map{};
    map.shape = shape_index;
    term count = 1;
    for (int j = s.rank - 1; j >= 0; --j) {
        map.axis[j] = (mask >> j & 1) != 0 ? 0 : none;
        map.step[j] = (mask >> j & 1) != 0 ? count : 0;
        if ((mask >> j & 1) != 0) count = t.multiply(count, s.extent[j]);
    }
    map.source = t.add_shape({.rank = 1, .extent = {count}, .hash = 0});
    const int positions = t.iota(map.source);
    return t.look(positions, t.add_view(map));
}

template <fixed_string Subject, class Rule, ops::domain Takes, bool NeedsElement, class T>
struct reduction_check {
    static constexpr fault problem = first_fault(
        Rule::problem, check_domain(Subject.chars, Takes, type_of<T>),
        NeedsElement&& Rule::result.count.is(0) ? fault_in(Subject.chars, reason::nothing_to_reduce) : fault{});
};

/// Reduces `x` with `Op` into elements of type `R`.
template <bool Ok, class Op, class R, class Rule, bool NeedsElement, class X>
constexpr auto reduction(const X& x) {
    tracer& t = enter(x);
    if constexpr (Ok) {
        constexpr std::int64_t mask = squeezed_mask(shape_of<X>::value, Rule::result.axes);
        if constexpr (NeedsElement && !Rule::result.count.is_static())
            t.g.requirements.push({requirement_kind::not_empty, t.term_of(Rule::result.count), 0, 0, t.where});
        int id = x.node();
        const int from = shape_of<X>::index_in(t);
        if constexpr (mask == 0)
            id = ops::finds_index(Op::code) ? t.constant(type_of<R>, from, 0) : t.convert(id, type_of<R>);
        else if constexpr (ops::finds_index(Op::code))
            id = t.reduce(operation_of<Op>, type_of<R>, mask, id, positions_within(t, from, mask));
        else id = t.reduce(operation_of<Op>, type_of<R>, mask, t.convert(id, type_of<R>));
        return result<supporting<write_mode | add_to_mode>, R>(shape_t<Rule>{}, t, id);
    } else {
        return refused(t);
    }
}

/// The type that a reduction has to take. A sum of complex numbers is one of each part.
template <class Op, class X>
using checked_t = std::conditional_t<Op::code == opcode::add, part_t<typename X::value_type>, typename X::value_type>;

/// Checks `max(a, b)` or `min(a, b)`. In NumPy, an integer `b` would be an axis of `a`.
template <fixed_string Subject, class Op, class A, class B>
using bound_check = std::conditional_t<std::is_integral_v<B> && shape_of<A>::known && (shape_of<A>::rank > 0),
                                       refusal<Subject, reason::axis_or_bound>, check_of<Op, A, B>>;

template <class Rule>
struct reduced_count {
    static constexpr const extent& get(int) { return Rule::result.count; }
};

}  // namespace weft::detail

#define WEFT_REDUCTION(function, Op, R, Takes, NeedsElement) \
    template <int... Axes, detail::tensor_like X, detail::dims_choice Keep = detail::drop_dims_t> \
    constexpr auto function(X x, Keep = {}) { \
        using namespace detail; \
        using rule = reduction_rule<#function, Keep, X, Axes...>; \
        using check = reduction_check<#function, rule, ops::domain::Takes, NeedsElement, checked_t<ops::Op, X>>; \
        return reduction<passes<check>, ops::Op, R, rule, NeedsElement>(x); \
    }

namespace weft {

/// As a reduction's second argument: the reduced axes stay, with extent 1.
inline constexpr detail::keep_dims_t keep_dims{};

// Each of these reduces the axes that are its template arguments, or all if there are none.

/// Integers and bool add up in `std::int64_t`, but `std::uint64_t` in itself.
WEFT_REDUCTION(sum, sum, detail::total_t<typename X::value_type>, any, false)
/// Integers and bool multiply in `std::int64_t`, but `std::uint64_t` in itself.
WEFT_REDUCTION(prod, prod, detail::total_t<typename X::value_type>, any, false)
/// NaN if any element is. There must be an element.
WEFT_REDUCTION(max, max, typename X::value_type, any, true)
/// NaN if any element is. There must be an element.
WEFT_REDUCTION(min, min, typename X::value_type, any, true)
/// True of no elements.
WEFT_REDUCTION(all_of, min, bool, truth, false)
/// False of no elements.
WEFT_REDUCTION(any_of, max, bool, truth, false)
/// The first index of the greatest element, or of a NaN. Over several axes it counts in row-major order.
WEFT_REDUCTION(argmax, argmax, std::int64_t, any, true)
/// The first index of the least element, or of a NaN. Over several axes it counts in row-major order.
WEFT_REDUCTION(argmin, argmin, std::int64_t, any, true)

/// `maximum(a, b)`. It refuses an integer literal as `b` if that could be an axis of `a`.
template <class A, class B>
    requires detail::operands<A, B>
constexpr auto max(A a, B b) {
    using namespace detail;
    return pointwise<ops::maximum, passes<bound_check<"max", ops::maximum, A, B>>>(a, b);
}

/// `minimum(a, b)`, likewise.
template <class A, class B>
    requires detail::operands<A, B>
constexpr auto min(A a, B b) {
    using namespace detail;
    return pointwise<ops::minimum, passes<bound_check<"min", ops::minimum, A, B>>>(a, b);
}

/// The running sum along an axis. Integers and bool add up in `std::int64_t`, but `std::uint64_t` in itself.
template <int Axis, detail::tensor_like X>
constexpr auto cumsum(X x) {
    using namespace detail;
    using R = total_t<typename X::value_type>;
    using rule = inferred<"cumsum", ops::axis_rule<Axis>, shape_of<X>>;
    tracer& t = enter(x);
    if constexpr (passes<rule> && passes<domain_check<"cumsum", ops::domain::any, parts_typed<typed_t<X>>>>) {
        const int axis = geometry::squeezed_axis(t.terms_of(rule::result.to), rule::result.axis);
        const int id = t.convert(x.node(), type_of<R>);
        return result<supporting<write_mode>, R>(shape_of<X>{}, t, axis == none ? id : t.cumsum(id, axis));
    } else {
        return refused(t);
    }
}

}  // namespace weft

#undef WEFT_REDUCTION
