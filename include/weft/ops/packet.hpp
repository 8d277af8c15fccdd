#pragma once

#include <type_traits>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/logic.hpp>

// The values in the body of a user's pointwise operation. They have the spellings and the meanings of tensors, whether
// a back end passes one element or a vector.

namespace weft::detail::ops {

/// `Op` on lanes. A back end may pass two vectors as `low` and `high`, whose instructions then alternate.
template <class Op, class First, class... Others>
WEFT_BODY auto on_lanes(First first, Others... others) {
    if constexpr (requires { first.low; })
        return first.with(Op::apply(first.low, others.low...), Op::apply(first.high, others.high...));
    else return Op::apply(first, others...);
}

}  // namespace weft::detail::ops

namespace weft::inline WEFT_ISA {

/// One or more elements of type `T`, which a back end holds in a `Lanes`. A number converts to it.
template <class T, class Lanes>
struct packet {
    using value_type = T;

    Lanes lanes;

    packet() = default;
    template <detail::ops::scalar Number>
        requires(std::is_floating_point_v<T> || std::is_integral_v<Number>)
    WEFT_BODY packet(Number value) : lanes(static_cast<T>(value)) {}
    WEFT_BODY packet(Lanes value, std::nullptr_t) : lanes(value) {}

    /// The outcome of a comparison. Lanes may disagree, so it serves `where` and not `if`.
    struct truth {
        using compared = packet;

        decltype(detail::ops::on_lanes<detail::ops::less>(Lanes(), Lanes())) lanes;

        WEFT_BODY friend truth operator&&(truth a, truth b) { return a & b; }
        WEFT_BODY friend truth operator||(truth a, truth b) { return a | b; }
        WEFT_BODY friend truth operator!(truth a) { return {detail::ops::on_lanes<detail::ops::logical_not>(a.lanes)}; }
        WEFT_BODY friend truth operator&(truth a, truth b) {
            return {detail::ops::on_lanes<detail::ops::logical_and>(a.lanes, b.lanes)};
        }
        WEFT_BODY friend truth operator|(truth a, truth b) {
            return {detail::ops::on_lanes<detail::ops::logical_or>(a.lanes, b.lanes)};
        }
        WEFT_BODY friend truth operator^(truth a, truth b) {
            return {detail::ops::on_lanes<detail::ops::logical_xor>(a.lanes, b.lanes)};
        }
        WEFT_BODY friend truth operator~(truth a) { return !a; }
    };

    template <class Op, class... Packets>
    WEFT_BODY static packet of(Packets... operands) {
        return {detail::ops::on_lanes<Op>(packet(operands).lanes...), nullptr};
    }

    WEFT_BODY friend packet operator+(packet a, packet b) { return of<detail::ops::add>(a, b); }
    WEFT_BODY friend packet operator-(packet a, packet b) { return of<detail::ops::subtract>(a, b); }
    WEFT_BODY friend packet operator*(packet a, packet b) { return of<detail::ops::multiply>(a, b); }
    WEFT_BODY friend packet operator/(packet a, packet b)
        requires std::is_floating_point_v<T>
    {
        return of<detail::ops::divide>(a, b);
    }
    /// `a * b + c`, rounded once where the processor can. The operators never fuse.
    WEFT_BODY friend packet fma(packet a, packet b, packet c)
        requires std::is_floating_point_v<T>
    {
        return of<detail::ops::multiply_add>(a, b, c);
    }
    WEFT_BODY friend packet operator+(packet a) { return a; }
    WEFT_BODY friend packet operator-(packet a) { return of<detail::ops::negate>(a); }

    WEFT_BODY packet& operator+=(packet other) { return *this = *this + other; }
    WEFT_BODY packet& operator-=(packet other) { return *this = *this - other; }
    WEFT_BODY packet& operator*=(packet other) { return *this = *this * other; }
    WEFT_BODY packet& operator/=(packet other) { return *this = *this / other; }

#define WEFT_ON_BITS(symbol, Op) \
    WEFT_BODY friend packet operator symbol(packet a, packet b) \
        requires std::is_integral_v<T> \
    { \
        return of<detail::ops::Op>(a, b); \
    } \
    WEFT_BODY packet& operator symbol##=(packet other) { return *this = *this symbol other; }
    WEFT_ON_BITS(&, logical_and)
    WEFT_ON_BITS(|, logical_or)
    WEFT_ON_BITS(^, logical_xor)
    WEFT_ON_BITS(<<, shift_left)
    WEFT_ON_BITS(>>, shift_right)
#undef WEFT_ON_BITS
    WEFT_BODY friend packet operator~(packet a)
        requires std::is_integral_v<T>
    {
        return of<detail::ops::invert>(a);
    }

    WEFT_BODY friend truth operator==(packet a, packet b) {
        return {detail::ops::on_lanes<detail::ops::equal>(a.lanes, b.lanes)};
    }
    WEFT_BODY friend truth operator!=(packet a, packet b) {
        return {detail::ops::on_lanes<detail::ops::not_equal>(a.lanes, b.lanes)};
    }
    WEFT_BODY friend truth operator<(packet a, packet b) {
        return {detail::ops::on_lanes<detail::ops::less>(a.lanes, b.lanes)};
    }
    WEFT_BODY friend truth operator<=(packet a, packet b) {
        return {detail::ops::on_lanes<detail::ops::less_equal>(a.lanes, b.lanes)};
    }
    WEFT_BODY friend truth operator>(packet a, packet b) { return b < a; }
    WEFT_BODY friend truth operator>=(packet a, packet b) { return b <= a; }
};

}  // namespace weft::inline WEFT_ISA

namespace weft::detail {

template <class T>
concept packet_like = requires { typename T::truth; };

/// A packet that the body of `Op` takes.
template <class X, class Op>
concept packet_for = packet_like<X> && Op::vectorizes &&
                     (Op::takes != ops::domain::floating || std::is_floating_point_v<typename X::value_type>);

/// The packet among two operands, of which one may be a number.
template <class A, class B>
    requires(packet_like<A> || packet_like<B>)
using packet_among = std::conditional_t<packet_like<A>, A, B>;

}  // namespace weft::detail

namespace weft {

// Each of these does to the lanes of a packet what its namesake does to the elements of a tensor. So do the functions
// that expr/pointwise.hpp includes.

template <detail::packet_like X>
WEFT_BODY X relu(X x) {
    return X::template of<detail::ops::maximum>(x, 0);
}

template <detail::packet_like X>
WEFT_BODY X square(X x) {
    return x * x;
}

template <detail::packet_for<detail::ops::divide> X>
WEFT_BODY X reciprocal(X x) {
    return 1 / x;
}

template <detail::packet_like X>
WEFT_BODY X clip(X x, std::type_identity_t<X> low, std::type_identity_t<X> high) {
    return X::template of<detail::ops::minimum>(X::template of<detail::ops::maximum>(x, low), high);
}

template <class Truth>
WEFT_BODY typename Truth::compared where(Truth condition, typename Truth::compared a, typename Truth::compared b) {
    return {detail::ops::on_lanes<detail::ops::where>(condition.lanes, a.lanes, b.lanes), nullptr};
}

}  // namespace weft
