#pragma once

#include <weft/backend/cpu/math/elementary.hpp>

// Logarithms of a vector, or as `V` of `interleaved` ones too. No lane's result depends on its neighbours.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T>
inline constexpr auto root_of_half = static_cast<word_t<T>>(to_bits(static_cast<T>(0.70710678118654752)));

/// The pattern of a positive normal `x = 2^e (1 + f)`, with `1 + f` between the roots of 1/2 and 2, and `e` as
/// exponent.
template <class V, class T = lane_t<V>>
WEFT_INLINE words_of<V> centred(const V& x) {
    return x.pattern() + words_of<V>(static_cast<word_t<T>>(to_bits(T{1})) - root_of_half<T>);
}

/// That `f`. It and `e` have a function each, because g++ copies a pair of interleaved vectors through memory.
template <class V, class T = lane_t<V>>
WEFT_INLINE V centred_fraction(const V& x) {
    constexpr auto unit = word_t<T>{1} << fraction_bits<T>;
    return V::from_pattern((centred(x) & words_of<V>(unit - 1)) + words_of<V>(root_of_half<T>)) - 1;
}

/// That `e`, less `shift`.
template <class V, class T = lane_t<V>>
WEFT_INLINE V centred_exponent(const V& x, const V& shift) {
    constexpr auto unit = word_t<T>{1} << fraction_bits<T>;
    return V::from_pattern((centred(x) >> fraction_bits<T>) | V(unit).pattern()) - (shift + (unit + exponent_bias<T>));
}

enum class log_base : unsigned char { e, two, ten };

/// Of a positive normal number over `2^shift`. The factors of another base are sums of two, so that a power of that
/// base gives a whole number.
template <log_base Base = log_base::e, class V, class T = lane_t<V>>
WEFT_INLINE V log_of_normal(const V& x, const V& shift) {
    using c = coefficients<T>;
    const V f = centred_fraction(x), e = centred_exponent(x, shift);
    const V s = f / (f + 2);
    const V square = s * s;
    const V terms = fused(square, horner(square, c::log), -f);  // `log(1 + f)` is `f + s terms`
    if constexpr (Base == log_base::e) {
        return fused(e, c::ln2[0], f + fused(s, terms, e * c::ln2[1]));
    } else if constexpr (Base == log_base::two) {
        return e + fused(f, c::log2_e[0], fused(s * terms, c::log2_e[0], f * c::log2_e[1]));
    } else {
        const V low = fused(s * terms, c::log10_e[0], fused(f, c::log10_e[1], e * c::log10_2[1]));
        return fused(e, c::log10_2[0], fused(f, c::log10_e[0], low));
    }
}

template <class T>
inline constexpr T least_normal = from_bits<T>(bits{1} << fraction_bits<T>);

template <class T>
WEFT_INLINE mask<T> is_positive_normal(vec<T> x) {
    return both(vec<T>(least_normal<T>) <= x, x < infinite<T>());
}

/// Whether some lane is other than a positive normal number. The sum wraps those to the least signed words.
template <class V, class T = lane_t<V>>
WEFT_INLINE bool any_is_irregular(const V& x) {
    constexpr word_t<T> unit = word_t<T>{1} << fraction_bits<T>;
    const V moved = V::from_pattern(x.pattern() + words_of<V>(sign_bit<T> - unit));
    return any_word_exceeds(largest_words(moved), ~word_t<T>{0} - 2 * unit);
}

template <log_base Base, class T>
__attribute__((noinline)) vec<T> log_of_any(vec<T> x) {
    const mask<T> ordinary = both(vec<T>(0) < x, x < infinite<T>());
    const mask<T> tiny = x < least_normal<T>;
    const vec<T> normal = select(ordinary, x, vec<T>(1)) * select(tiny, vec<T>(0x1p54), vec<T>(1));
    return select(ordinary, log_of_normal<Base>(normal, select(tiny, vec<T>(54), vec<T>(0))),
                  select(x == 0, -infinite<T>(), select(x < 0, not_a_number<T>(), x)));
}

template <log_base Base = log_base::e, class V, class T = lane_t<V>>
WEFT_INLINE V log(V x) {
    if (any_is_irregular(x)) [[unlikely]]
        return one_by_one(log_of_any<Base, T>, x);
    return log_of_normal<Base>(x, V(0));
}

template <class T>
WEFT_INLINE vec<T> log2(vec<T> x) {
    return log<log_base::two>(x);
}

template <class T>
WEFT_INLINE vec<T> log10(vec<T> x) {
    return log<log_base::ten>(x);
}

/// The logarithm of the rounded sum, and the first-order term for what the rounding lost.
template <class T>
WEFT_INLINE vec<T> log1p(vec<T> x) {
    const vec<T> sum = x + 1;
    const vec<T> ordinary = select(is_positive_normal(sum), x, vec<T>(0));
    const vec<T> ordinary_sum = ordinary + 1;
    return select(x == 0, x, log(sum) + (ordinary - (ordinary_sum - 1)) / ordinary_sum);
}

}  // namespace weft::detail::simd::inline WEFT_ISA
