#pragma once

#include <weft/backend/cpu/math/division.hpp>
#include <weft/backend/cpu/math/elementary.hpp>

// Raises to a small whole power, or to that of one half, with no logarithm. The products are carried in two parts, so
// the error stays within that of `pow`.

namespace weft::detail::simd::inline WEFT_ISA {

/// Twice an exponent that has such a form, or else 0.
template <class T>
constexpr int doubled_exponent(bits exponent) {
    if (exponent == to_bits(T{0.5})) return 1;
    for (int whole = -12; whole <= 12 && fuses_exactly<T>; ++whole)
        if (whole != 1 && exponent == to_bits(static_cast<T>(whole))) return 2 * whole;
    return 0;
}

template <int Doubled>
struct literal_power {
    template <class T>
    WEFT_INLINE static vec<T> apply(vec<T> x, vec<T> exponent) {
        if constexpr (Doubled == 1) {
            // Unlike a root, a power is positive at -0 and at minus infinity.
            return abs(sqrt(select(x == -infinite<T>(), infinite<T>(), x)));
        } else if constexpr (Doubled == -2) {
            return vec<T>(1) / x;
        } else if constexpr (Doubled > 0) {
            // The last product rounds once. What its low part loses to underflow is less than half a unit.
            constexpr int whole = Doubled / 2;
            const sum<T> part = raised < whole % 2 == 0 ? whole / 2 : whole - 1 > (x);
            const vec<T> factor = whole % 2 == 0 ? part.high : x;
            vec<T> result = fused(part.high, factor, part.low * (whole % 2 == 0 ? factor + factor : factor));
            // Two zeros of either sign may have met.
            if constexpr (whole % 2 == 1 && whole > 3)
                result = vec<T>::from_pattern(result.pattern() | (x.pattern() & words_of<vec<T>>(sign_bit<T>)));
            const mask<T> is_hard = !(abs(result) < infinite<T>());
            if (any(is_hard)) [[unlikely]]
                return with_ends(x, exponent, result, is_hard);
            return result;
        } else {
            const sum<T> power = raised<-Doubled / 2>(x);
            const vec<T> rough = vec<T>(1) / power.high;
            const vec<T> result = fused(rough, fused(-power.low, rough, fused(-power.high, rough, vec<T>(1))), rough);
            // Near the ends of the range, the low part is lost.
            constexpr T limit = sizeof(T) == 4 ? T{0x1p96} : static_cast<T>(0x1p960);
            const mask<T> is_hard = !both(vec<T>(1 / limit) < abs(power.high), abs(power.high) < limit);
            if (any(is_hard)) [[unlikely]]
                return with_ends(x, exponent, result, is_hard);
            return result;
        }
    }

private:
    template <class T>
    struct sum {
        vec<T> high;
        vec<T> low;
    };

    template <int Exponent, class T>
    WEFT_INLINE static sum<T> raised(vec<T> x) {
        if constexpr (Exponent == 1) {
            return {.high = x, .low = vec<T>(0)};
        } else {
            const sum<T> part = raised < Exponent % 2 == 0 ? Exponent / 2 : Exponent - 1 > (x);
            const vec<T> factor = Exponent % 2 == 0 ? part.high : x;
            const vec<T> high = part.high * factor;
            const vec<T> error = fused(part.high, factor, -high);
            if constexpr (Exponent == 2) return {.high = high, .low = error};
            else return {.high = high, .low = fused(part.low, Exponent % 2 == 0 ? factor + factor : factor, error)};
        }
    }

    template <class T>
    __attribute__((noinline)) static vec<T> with_ends(vec<T> x, vec<T> exponent, vec<T> result, mask<T> is_hard) {
        return with_hard_lanes<library_power>(result, select(is_hard, vec<T>(1), vec<T>(0)), x, exponent);
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
