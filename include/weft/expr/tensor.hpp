#pragma once

#include <weft/expr/assign.hpp>
#include <weft/expr/operand.hpp>

namespace weft::detail {

/// An argument of `x(...)` that was left out.
struct absent {};

template <rights Rights, class Owner, class... Indices>
constexpr auto slice_of(const handle& owner, handle* name, source_line where, const Indices&... indices);

/// The node of `original`. Any new node, or a refusal, gets the line of its `copy`.
constexpr int read_on_line(const handle& copy, const handle& original) {
    enter(copy);
    return original.node();
}

/// A template, so that only a program with a complex tensor compiles it. See expr/complex/split.hpp.
template <class>
constexpr void split_complex(graph& g);

/// Picks one overload of a function in <cmath>, also beside a literal of the tensor's type.
template <class T>
using cmath_t = std::conditional_t<std::is_same_v<T, float>, float, double>;

/// The integer in `x[i]`. An operator has no default argument, so the conversion learns the line.
struct subscript {
    std::int64_t index;
    source_line where;

    template <std::integral Index>
        requires(!std::is_same_v<Index, bool>)
    constexpr subscript(Index value, source_line line = source_line::current())
        : index(static_cast<std::int64_t>(value)), where(line) {}
};

template <class Shape>
using subscript_check = refusal<"[]", Shape::rank == 1 ? reason::none : reason::subscript_needs_vector>;

/// `x[i]`, which is `x(i)`.
template <bool Ok, rights Rights, class Owner, class Index>
constexpr auto subscript_of(const handle& owner, handle* name, const Index& i) {
    if constexpr (!Ok) return refused(enter(owner, i));
    else if constexpr (std::is_same_v<Index, subscript>) return slice_of<Rights, Owner>(owner, name, i.where, i.index);
    else if constexpr (tensor_like<Index>) return slice_of<Rights, Owner>(owner, name, i.where, i);
    else return slice_of<Rights, Owner>(owner, name, {.file = "", .line = 0}, i);
}

template <class T, class Shape>
struct declaration {
    static constexpr fault problem =
        first_fault(check_domain("tensor", ops::domain::stored, type_of<T>), check_extents("tensor", Shape::value));
};

}  // namespace weft::detail

// `operator()` and `operator[]` for slices. The first is no variadic template, since it needs a default argument to
// learn its line.
#define WEFT_SLICING(qualifier, Rights, name) \
    template <class A = ::weft::detail::absent, class B = ::weft::detail::absent, class C = ::weft::detail::absent, \
              class D = ::weft::detail::absent, class E = ::weft::detail::absent, class F = ::weft::detail::absent> \
    constexpr auto operator()(const A& i0 = {}, const B& i1 = {}, const C& i2 = {}, const D& i3 = {}, \
                              const E& i4 = {}, const F& i5 = {}, \
                              ::weft::detail::source_line line = ::weft::detail::source_line::current()) qualifier { \
        using owner = typename std::remove_cvref_t<decltype(*this)>::typed_type; \
        return detail::slice_of<Rights, owner>(*this, name, line, i0, i1, i2, i3, i4, i5); \
    } \
    template <class Index> \
        requires(!std::is_integral_v<Index>) \
    constexpr auto operator[](Index i) qualifier { \
        WEFT_SUBSCRIPT(Rights, name) \
    } \
    constexpr auto operator[](::weft::detail::subscript i) qualifier { WEFT_SUBSCRIPT(Rights, name) }

#define WEFT_SUBSCRIPT(Rights, name) \
    using namespace ::weft::detail; \
    using owner = typename std::remove_cvref_t<decltype(*this)>::typed_type; \
    return subscript_of<passes<subscript_check<typename owner::shape>>, Rights, owner>(*this, name, i);

namespace weft {

/// A value of a graph. It has value semantics: assigning to it rebinds the name, and changes nothing derived from it.
template <class T, auto... Extents>
class tensor : public detail::handle {
    static_assert(detail::fatal<detail::length_check<Extents...>>);

    using as_bool = detail::refusal<"bool", detail::reason::tensor_as_condition, T>;
    using as_number = std::conditional_t<std::is_same_v<T, bool>, as_bool,
                                         detail::refusal<"conversion", detail::reason::tensor_as_number, T>>;

public:
    /// The type of the elements.
    using value_type = T;

    // For the checks of operations, and not for users.
    using shape_type = detail::extents<normal_form<Extents>...>;
    using typed_type = detail::typed<T, shape_type>;
    static_assert(detail::report<detail::declaration<T, shape_type>>);

    /// The number of axes.
    static constexpr int rank = sizeof...(Extents);

    /// The extent of an axis, for use as a template argument.
    template <int Axis>
        requires(Axis >= -rank && Axis < rank)
    static constexpr auto extent = detail::to_argument<shape_type, (Axis < 0 ? Axis + rank : Axis)>();

    /// A name without a value yet.
    constexpr tensor() = default;

    constexpr explicit tensor(const detail::handle& value) : handle(value) {
        if constexpr (detail::complex_number<T>)
            graph->split_complex = &detail::split_complex<detail::deferred<void, T>>;
    }

    constexpr tensor(const tensor& other, detail::source_line line = detail::source_line::current())
        : handle{.graph = other.graph, .id = other.id, .where = other.line_of_copy(line)} {
        if (other.is_port || other.view != detail::entire) id = detail::read_on_line(*this, other);
    }

    /// From the same extents in another spelling, or from a result that was refused.
    template <class U, auto... Others>
        requires(std::is_same_v<typed_type, detail::typed_t<tensor<U, Others...>>> ||
                 !detail::extents<Others...>::known)
    constexpr tensor(const tensor<U, Others...>& other, detail::source_line line = detail::source_line::current())
        : handle{.graph = other.graph, .id = other.id, .where = other.line_of_copy(line)} {
        if (other.is_port || other.view != detail::entire) id = detail::read_on_line(*this, other);
    }

    constexpr tensor& operator=(const tensor& other) & {
        if (other.id == detail::none) static_cast<handle&>(*this) = other;
        else detail::assign<true, detail::ops::copy, typed_type>(*this, {}, other);
        return *this;
    }

    WEFT_ASSIGNMENTS(&, detail::rights::name, *this, {})
    WEFT_ASSIGNMENTS(&&, detail::rights::temporary, *this, {})
    WEFT_SLICING(&, detail::rights::name, this)
    WEFT_SLICING(const&, detail::rights::temporary, nullptr)

    // These two only explain why they are errors. Compilers instantiate `noexcept` on the spot, and a body later.

    constexpr explicit operator bool() const  // if (x)
        noexcept(detail::fatal<as_bool>) {
        return false;
    }

    constexpr operator detail::cmath_t<T>() const  // std::sqrt(x)
        noexcept(detail::fatal<as_number>) {
        return 1;
    }
};

template <class T, auto... Extents>
tensor(const tensor<T, Extents...>&) -> tensor<T, Extents...>;

/// What an operation returns: a tensor whose type also names that operation, and so the modes that it supports.
/// Operands count as plain tensors, so no type grows with the graph.
template <class Op, class T, auto... Extents>
class expression : public tensor<T, Extents...> {
public:
    using operation = Op;

    constexpr expression() = default;
    constexpr explicit expression(const detail::handle& value) : tensor<T, Extents...>(value) {}
    constexpr expression(const expression& other, detail::source_line line = detail::source_line::current())
        : tensor<T, Extents...>(
              detail::handle{.graph = other.graph, .id = other.id, .where = other.line_of_copy(line)}) {}
    constexpr expression& operator=(const expression&) & = default;

    using tensor<T, Extents...>::operator=;
};

}  // namespace weft

namespace weft::detail {

template <class T, auto... Extents>
auto bare(extents<Extents...>) -> tensor<T, Extents...>;

/// The plain tensor with the type and shape of `X`.
template <class X>
using bare_t = decltype(bare<typename X::value_type>(typename X::shape_type{}));

template <class Op, class T, auto... Extents>
constexpr expression<Op, T, Extents...> result(extents<Extents...>, tracer& t, int id) {
    if (t.takes_notes) note_axes(t.g, id, extents<Extents...>::value);
    return expression<Op, T, Extents...>(handle{.graph = &t, .id = id, .where = t.where});
}

template <class T, auto... Extents>
constexpr tensor<T, Extents...> plain_result(extents<Extents...>, tracer& t, int id) {
    return tensor<T, Extents...>(handle{.graph = &t, .id = id, .where = t.where});
}

/// Node `id` as a plain tensor like `X`.
template <class X>
constexpr auto tensor_at(tracer& t, int id) {
    return plain_result<typename X::value_type>(shape_of<X>{}, t, id);
}

/// Stands in for the result of an operation that was refused.
constexpr tensor<float, unknown> refused(tracer& t) {
    t.g.fail({.why = reason::already_reported});
    return tensor<float, unknown>(handle{.graph = &t, .id = 0});
}

}  // namespace weft::detail
