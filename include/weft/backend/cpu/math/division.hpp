#pragma once

#include <weft/backend/cpu/simd/vec.hpp>

// Divides by a literal with a product and a multiply-add, by its reciprocal in two parts. That sum is good to about
// twice the precision of the type, and a quotient by a divisor of few bits is never that close to a tie. So the result
// is the correctly rounded quotient. Brisebarre, Muller and Raina (2004) have the proof. Where the smaller product
// would underflow, the vector is divided.

namespace weft::detail::simd::inline WEFT_ISA {

/// Whether `fused` rounds once, and the compiler keeps to the rules of arithmetic.
template <class T>
inline constexpr bool fuses_exactly =
#if (defined(__FMA__) || defined(__aarch64__)) && !defined(WEFT_FAST_MATH)
    !is_emulated<T>;
#else
    false;
#endif

template <class T>
constexpr bool has_split_reciprocal(bits divisor) {
    const auto size = static_cast<word_t<T>>(divisor) & (sign_bit<T> - 1);
    const word_t<T> fraction = size & ((word_t<T>{1} << fraction_bits<T>)-1);
    return fuses_exactly<T> && fraction != 0 && fraction % 256 == 0 &&
           size > static_cast<word_t<T>>(to_bits(T{0x1p-40})) && size < static_cast<word_t<T>>(to_bits(T{0x1p40}));
}

/// The compiler folds all that does not depend on `x`. Both parts have the divisor's sign, so an infinity stays one.
template <class T>
struct by_split_reciprocal {
    WEFT_INLINE static vec<T> apply(vec<T> x, vec<T> divisors) {
        const T divisor = first_lane(divisors);
        const T nearest = 1 / divisor;
        const T high = rest_of_one(nearest, divisor) < 0 ? from_bits<T>(to_bits(nearest) - 1) : nearest;
        const T low = rest_of_one(high, divisor) / divisor;
        const T least = static_cast<T>(sizeof(T) == 4 ? 0x1p-125 : 0x1p-1021) / (low < 0 ? -low : low);
        if (any(both(abs(x) < least, x != 0))) [[unlikely]]
            return x / divisors;
        return fused(x, vec<T>(high), x * vec<T>(low));
    }

private:
    WEFT_INLINE static T rest_of_one(T a, T b) {
        if constexpr (sizeof(T) == 4) return __builtin_fmaf(-a, b, 1);
        else return __builtin_fma(-a, b, 1);
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
