#pragma once

#include <iosfwd>
#include <weft/expr/functions.hpp>
#include <weft/expr/geometry.hpp>
#include <weft/expr/pointwise_call.hpp>
#include <weft/expr/representation.hpp>
#include <weft/expr/special_functions.hpp>

// The operators of tensors, and the other pointwise operations that ops/ declares.

WEFT_SPELLINGS_2(minimum, minimum)
WEFT_SPELLINGS_2(maximum, maximum)

namespace weft::detail::ops {

/// The list of the built-in functions. Only a program that asks for it works it out.
template <int End = function_file_lines>
using functions = decltype(chained(
    entries_of<function_file::functions, End>(), entries_of<function_file::geometry, End>(),
    entries_of<function_file::representation, End>(), entries_of<function_file::special_functions, End>()));

// What the checks see of the spellings that have no operation of their own.

struct and_spelling : logical_and {
    static constexpr const char* name = "&&";
    static constexpr domain takes = domain::truth;
};

struct or_spelling : logical_or {
    static constexpr const char* name = "||";
    static constexpr domain takes = domain::truth;
};

}  // namespace weft::detail::ops

namespace weft::detail {

template <class T, class Typed>
struct cast_check {
    static constexpr fault problem =
        complex_number<typename Typed::element> && !complex_number<T>
            ? fault_in("cast", reason::needs_real)
            : domain_check<"cast", ops::domain::stored, typed<T, typename Typed::shape>>::problem;
};

template <class Check>
struct modulo_check {
    static constexpr fault problem = Check::problem || has_one_modulo<typename Check::element>
                                         ? Check::problem
                                         : fault_in("%", reason::signed_modulo);
};

/// Takes the rest of a statement that prints a tensor, so that this is one error.
template <class Stream>
struct refused_stream {
    constexpr refused_stream operator<<(const auto&) const { return {}; }
    constexpr refused_stream operator<<(Stream& (*)(Stream&)) const { return {}; }
};

}  // namespace weft::detail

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
WEFT_ON_TENSORS(operator^, logical_xor, a, b)
WEFT_ON_TENSORS(operator<<, shift_left, a, b)
WEFT_ON_TENSORS(operator>>, shift_right, a, b)
WEFT_ON_TENSORS(floor_divide, floor_divide, a, b)
WEFT_ON_TENSORS(remainder, remainder, a, b)
WEFT_ON_TENSOR(operator-, negate)
WEFT_ON_TENSOR(operator!, logical_not)

/// `remainder(a, b)` of floating numbers or unsigned integers. It refuses signed ones, on which C++ and NumPy differ.
template <class A, class B>
    requires detail::operands<A, B>
constexpr auto operator%(A a, B b) {
    using namespace detail;
    return pointwise<ops::remainder, passes<modulo_check<check_of<ops::remainder, A, B>>>>(a, b);
}

/// An error that names `debug::print`.
template <class Char, class Traits, detail::tensor_like X>
constexpr auto operator<<(std::basic_ostream<Char, Traits>&, const X&) {
    using namespace detail;
    static_assert(fatal<refusal<"<<", reason::tensor_in_stream, X>>);
    return refused_stream<std::basic_ostream<Char, Traits>>{};
}

/// `a & b` of `bool`. Both sides are computed.
template <class A, class B>
    requires detail::operands<A, B>
constexpr auto operator&&(A a, B b) {
    using namespace detail;
    return pointwise<ops::logical_and, passes<check_of<ops::and_spelling, A, B>>>(a, b);
}

/// `a | b` of `bool`. Both sides are computed.
template <class A, class B>
    requires detail::operands<A, B>
constexpr auto operator||(A a, B b) {
    using namespace detail;
    return pointwise<ops::logical_or, passes<check_of<ops::or_spelling, A, B>>>(a, b);
}

/// Each bit of an integer flipped, or `!x` of `bool`.
template <detail::tensor_like X>
constexpr auto operator~(X x) {
    using namespace detail;
    using flip = std::conditional_t<std::is_same_v<typename X::value_type, bool>, ops::logical_not, ops::invert>;
    return pointwise<flip, passes<domain_check<"~", ops::domain::integral, typed_t<X>>>>(x);
}

/// The value of `x`.
template <detail::tensor_like X>
constexpr auto operator+(X x) {
    using namespace detail;
    tracer& t = enter(x);
    if constexpr (passes<domain_check<"unary +", ops::domain::numbers, parts_typed<typed_t<X>>>>)
        return tensor_at<X>(t, x.node());
    else return refused(t);
}

/// `x * x`.
template <detail::tensor_like X>
constexpr auto square(X x) {
    using namespace detail;
    return pointwise<ops::multiply, passes<domain_check<"square", ops::multiply::takes, parts_typed<typed_t<X>>>>>(x,
                                                                                                                   x);
}

/// `1 / x`.
template <detail::tensor_like X>
constexpr auto reciprocal(X x) {
    using namespace detail;
    return pointwise<ops::divide, passes<domain_check<"reciprocal", ops::divide::takes, parts_typed<typed_t<X>>>>>(1,
                                                                                                                   x);
}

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
/// `float16` or `bfloat16` it rounds once, to even. A complex number converts only to another.
template <class T, detail::tensor_like X>
constexpr auto cast(X x) {
    using shape = typename X::shape_type;
    detail::tracer& t = detail::enter(x);
    if constexpr (detail::passes<detail::cast_check<T, detail::typed_t<X>>>)
        return detail::result<detail::ops::cast, T>(shape{}, t, t.convert(x.node(), detail::type_of<T>));
    else return detail::refused(t);
}

}  // namespace weft
