#pragma once

#include <weft/expr/slice.hpp>
#include <weft/expr/tensor.hpp>

// Indices that are held in tensors. One that lies outside its axis touches no memory, and the call reports it.

namespace weft::detail {

template <fixed_string Subject, class Indices>
struct index_check {
    static constexpr element_type type = type_of<typename Indices::element>;
    static constexpr fault problem = integer_index<typename Indices::element>
                                         ? fault{}
                                         : type_fault(Subject.chars, reason::needs_integer, type, type);
};

template <class Rule>
struct indices_of {
    static constexpr const ops::mapped& result = Rule::result.indices;
};

template <class Rule>
constexpr selection select_indexed(tracer& t, const handle& indices) {
    const int wide = t.convert(indices.node(), element_type::i64);
    selection part{view_in<Rule>(t)};
    part.move_by(t.look(wide, view_in<indices_of<Rule>>(t)),
                 geometry::squeezed_axis(t.terms_of(Rule::result.from), Rule::result.indexed));
    return part;
}

template <fixed_string Subject, class Rule, class X, class Indices>
constexpr auto gathered(const X& x, const Indices& indices) {
    using rule = inferred<Subject, Rule, shape_of<X>, shape_of<Indices>>;
    tracer& t = enter(x);
    if constexpr (passes<rule> && passes<index_check<Subject, typed_t<Indices>>>) {
        const int table = x.node();
        const int id = t.select(table, select_indexed<rule>(t, indices));
        return result<supporting<write_mode>, typename X::value_type>(shape_t<rule>{}, t, id);
    } else {
        return refused(t);
    }
}

template <class T, class Rule, class Values>
struct scatter_check {
    static constexpr fault problem = first_fault(
        check_element<T, Values>("scatter_add"), check_domain("scatter_add", ops::domain::numbers, type_of<T>),
        ops::check_fills("scatter_add", Values::shape::value, Rule::result.to));
};

}  // namespace weft::detail

namespace weft {

/// The slices of `x` at `indices` along an axis. The axes of `indices` replace that axis.
template <int Axis, detail::tensor_like X, detail::tensor_like Indices>
constexpr auto take(X x, Indices indices) {
    return detail::gathered<"take", detail::ops::take_rule<Axis>>(x, indices);
}

/// One element of `x` for each of `indices`, which has the same rank and gives the position along an axis.
template <int Axis, detail::tensor_like X, detail::tensor_like Indices>
constexpr auto take_along(X x, Indices indices) {
    return detail::gathered<"take_along", detail::ops::take_along_rule<Axis>>(x, indices);
}

/// `base` plus `values` in the places that `take` would read. If `indices` has the rank of `base` and `values` has no
/// more, in those that `take_along` would. Repeated indices add up.
template <int Axis, detail::tensor_like Base, detail::tensor_like Indices, detail::operand Values>
constexpr auto scatter_add(Base base, Indices indices, Values values) {
    using namespace detail;
    using T = typename Base::value_type;
    constexpr bool along = Indices::rank == Base::rank && shape_of<Values>::rank <= Base::rank;
    using places = std::conditional_t<along, ops::take_along_rule<Axis>, ops::take_rule<Axis>>;
    using rule = inferred<"scatter_add", places, shape_of<Base>, shape_of<Indices>>;
    tracer& t = enter(base);
    if constexpr (passes<rule> && passes<index_check<"scatter_add", typed_t<Indices>>> &&
                  passes<scatter_check<T, rule, typed_t<Values>>>) {
        const int before = base.node();
        const selection part = select_indexed<rule>(t, indices);
        const int id = t.replace(before, part, node_as<T, shape_t<rule>>(t, values), opcode::add);
        return result<supporting<write_mode | in_place_mode>, T>(shape_of<Base>{}, t, id);
    } else {
        return refused(t);
    }
}

}  // namespace weft
