#pragma once

#include <type_traits>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/logic.hpp>
#include <weft/ops/math.hpp>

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

/// The packet among two operands, of which one may be a number.
template <class A, class B>
    requires(packet_like<A> || packet_like<B>)
using packet_among = std::conditional_t<packet_like<A>, A, B>;

}  // namespace weft::detail

#define WEFT_ON_PACKET(function, Op) \
    template <detail::packet_like X> \
        requires(detail::ops::Op::takes != detail::ops::domain::floating || \
                 std::is_floating_point_v<typename X::value_type>) \
    WEFT_BODY X function(X x) { \
        return X::template of<detail::ops::Op>(x); \
    }

#define WEFT_ON_PACKETS(function, Op) \
    template <class A, class B> \
    WEFT_BODY detail::packet_among<A, B> function(A a, B b) { \
        return detail::packet_among<A, B>::template of<detail::ops::Op>(a, b); \
    }

namespace weft {

// Each of these does to the lanes of a packet what its namesake does to the elements of a tensor.

WEFT_ON_PACKET(abs, absolute)
WEFT_ON_PACKET(floor, round_down)
WEFT_ON_PACKET(ceil, round_up)
WEFT_ON_PACKET(round, round_nearest)
WEFT_ON_PACKET(sqrt, square_root)
WEFT_ON_PACKET(rsqrt, reciprocal_root)
WEFT_ON_PACKET(exp, exponential)
WEFT_ON_PACKET(expm1, exponential_less_one)
WEFT_ON_PACKET(log, logarithm)
WEFT_ON_PACKET(log1p, logarithm_of_successor)
WEFT_ON_PACKET(sin, sine)
WEFT_ON_PACKET(cos, cosine)
WEFT_ON_PACKET(tanh, hyperbolic_tangent)
WEFT_ON_PACKET(erf, error_function)
WEFT_ON_PACKET(sigmoid, sigmoid)
WEFT_ON_PACKETS(minimum, minimum)
WEFT_ON_PACKETS(maximum, maximum)
WEFT_ON_PACKETS(pow, power)

template <detail::packet_like X>
WEFT_BODY X relu(X x) {
    return maximum(x, 0);
}

template <detail::packet_like X>
WEFT_BODY X clip(X x, std::type_identity_t<X> low, std::type_identity_t<X> high) {
    return minimum(maximum(x, low), high);
}

template <class Truth>
WEFT_BODY typename Truth::compared where(Truth condition, typename Truth::compared a, typename Truth::compared b) {
    return {detail::ops::on_lanes<detail::ops::where>(condition.lanes, a.lanes, b.lanes), nullptr};
}

}  // namespace weft

#undef WEFT_ON_PACKET
#undef WEFT_ON_PACKETS
