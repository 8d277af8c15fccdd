#pragma once

#include <weft/expr/tensor.hpp>

// Tensors that come from nothing. Each takes some value of the graph only to know the graph, and does not read it.

namespace weft::detail {

/// Checks an element type and extents that a user has written.
template <fixed_string Subject, class T, auto... Extents>
struct source_check {
    static constexpr fault problem = first_fault(check_domain(Subject.chars, ops::domain::stored, type_of<T>),
                                                 check_extents(Subject.chars, list_of(extent_value<Extents>...)));
};

template <fixed_string Subject, class Typed, class Value>
struct full_check {
    static constexpr fault problem =
        first_fault(check_element<typename Typed::element, Typed>(Subject.chars),
                    check_mixed_element<typename Typed::element, Value>(Subject.chars),
                    ops::check_fills(Subject.chars, Value::shape::value, Typed::shape::value));
};

}  // namespace weft::detail

namespace weft {

/// A tensor with the type and shape of `x`, filled with `value`.
template <detail::tensor_like X, detail::operand Value>
constexpr auto full_like(const X& x, Value value, detail::source_line line = detail::source_line::current()) {
    using namespace detail;
    using T = typename X::value_type;
    tracer& t = enter_at(line, x);
    if constexpr (passes<full_check<"full_like", typed_t<X>, typed_t<Value>>>)
        return plain_result<T>(shape_of<X>{}, t, node_as<T, shape_of<X>>(t, value));
    else return refused(t);
}

/// Zeros with the type and shape of `x`.
template <detail::tensor_like X>
constexpr auto zeros_like(const X& x, detail::source_line line = detail::source_line::current()) {
    return full_like(x, 0, line);
}

/// Zeros of any type and shape.
template <class T, auto... Extents>
constexpr auto zeros(const detail::handle& x, detail::source_line line = detail::source_line::current()) {
    using shape = detail::extents<normal_form<Extents>...>;
    detail::tracer& t = detail::enter_at(line, x);
    return detail::plain_result<T>(shape{}, t, t.constant(detail::type_of<T>, shape::index_in(t), 0));
}

/// A tensor of any type and shape, filled with `value`.
template <class T, auto... Extents, detail::operand Value>
constexpr auto full(const detail::handle& x, Value value, detail::source_line line = detail::source_line::current()) {
    using namespace detail;
    if constexpr (passes<full_check<"full", typed<T, extents<normal_form<Extents>...>>, typed_t<Value>>>)
        return full_like(zeros<T, Extents...>(x, line), value, line);
    else return refused(enter_at(line, x));
}

/// Ones with the type and shape of `x`.
template <detail::tensor_like X>
constexpr auto ones_like(const X& x, detail::source_line line = detail::source_line::current()) {
    return full_like(x, 1, line);
}

/// Ones of any type and shape.
template <class T, auto... Extents>
constexpr auto ones(const detail::handle& x, detail::source_line line = detail::source_line::current()) {
    return full<T, Extents...>(x, 1, line);
}

/// The integers from 0 to `Extent - 1`.
template <auto Extent>
constexpr auto iota(const detail::handle& x, detail::source_line line = detail::source_line::current()) {
    using namespace detail;
    using shape_type = extents<normal_form<Extent>>;
    tracer& t = enter_at(line, x);
    const int shape_index = shape_type::index_in(t);
    const int id = extent_value<Extent>.is(1) ? t.constant(element_type::i64, shape_index, 0) : t.iota(shape_index);
    return plain_result<std::int64_t>(shape_type{}, t, id);
}

/// The extent of an axis of `x`, as a tensor of rank 0.
template <int Axis, detail::tensor_like X>
constexpr auto extent_of(const X& x, detail::source_line line = detail::source_line::current()) {
    using namespace detail;
    using rule = inferred<"extent_of", ops::axis_rule<Axis>, shape_of<X>>;
    tracer& t = enter_at(line, x);
    if constexpr (passes<rule>)
        return plain_result<std::int64_t>(extents<>{}, t, t.scalar(t.term_of(rule::get(rule::result.axis))));
    else return refused(t);
}

}  // namespace weft

namespace weft::detail {

/// A literal as a tensor of rank 0 and type `T` in the graph of `t`. A tensor stays as it is, unless `T` is complex.
template <class T, class Operand>
constexpr auto as_tensor(tracer& t, const Operand& value) {
    if constexpr (complex_number<T>)
        return plain_result<T>(shape_of<Operand>{}, t, node_as<T, shape_of<Operand>>(t, value));
    else if constexpr (tensor_like<Operand>) return bare_t<Operand>(value);
    else return full<T>(handle{.graph = &t, .id = 0}, value, t.where);
}

}  // namespace weft::detail
