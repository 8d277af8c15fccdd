#pragma once

#include <weft/backend/cpu/simd/vec.hpp>

// What the vector math does with bit patterns: exponents, comparisons and tables.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T>
inline constexpr int exponent_bias = sizeof(T) == 4 ? 127 : 1023;

/// Adding this leaves a small number's nearest integer in the lowest bits.
template <class T>
inline constexpr T rounder = static_cast<T>(word_t<T>{3} << (fraction_bits<T> - 1));

/// 2 to the whole number `n`, which lies in the range of normal numbers.
template <class T>
WEFT_INLINE vec<T> two_to(vec<T> n) {
    return vec<T>::from_pattern((n + (rounder<T> + T{exponent_bias<T>})).pattern() << fraction_bits<T>);
}

/// Whether `scaled` is one instruction.
#if defined(__AVX512F__)
inline constexpr bool scales_at_once = true;
#else
inline constexpr bool scales_at_once = false;
#endif

/// `x` times 2 to the whole number `n`, which may lie up to twice as far out. `marked` is `n + rounder`.
template <class T>
WEFT_INLINE vec<T> scaled(vec<T> x, [[maybe_unused]] vec<T> n, [[maybe_unused]] vec<T> marked) {
#if defined(__AVX512F__)
    if constexpr (sizeof(T) == 4)
        return vec<T>(xsimd::batch<T>(_mm512_maskz_scalef_ps(static_cast<__mmask16>(-1), x.lanes, n.lanes)));
    else return vec<T>(xsimd::batch<T>(_mm512_maskz_scalef_pd(static_cast<__mmask8>(-1), x.lanes, n.lanes)));
#else
    const auto biased = marked.pattern() + typename vec<T>::words(2 * exponent_bias<T>);
    const auto half = (biased >> 1) << fraction_bits<T>;
    return x * vec<T>::from_pattern(half) * vec<T>::from_pattern((biased << fraction_bits<T>)-half);
#endif
}

/// Compares the patterns as signed integers of 32 bits, which raises no trap. Of a double only the high word counts.
template <class T>
WEFT_INLINE vec<T> larger_words(vec<T> a, vec<T> b) {
    using signed_words = xsimd::batch<std::int32_t>;
    return vec<T>::from_native(xsimd::max(__builtin_bit_cast(signed_words, a), __builtin_bit_cast(signed_words, b)));
}

/// Whether some pattern is above `limit`, by the same comparison.
template <class T>
WEFT_INLINE bool any_word_exceeds(vec<T> x, word_t<T> limit) {
    using signed_words = xsimd::batch<std::int32_t>;
    const auto bound = static_cast<word_t<T>>(sizeof(T) == 8 ? bits(limit) >> 32 << 32 | INT32_MAX : bits(limit));
    const auto above =
        __builtin_bit_cast(signed_words, x) > __builtin_bit_cast(signed_words, typename vec<T>::words(bound));
#if defined(__AVX2__) && !defined(__AVX512F__)
    return _mm256_movemask_epi8(above) != 0;  // cheaper than xsimd's test
#else
    return xsimd::any(above);
#endif
}

/// Whether one instruction gives each lane its entry of a table of sixteen.
template <class T>
inline constexpr bool looks_up =
#if defined(__AVX512F__)
    sizeof(T) == 4;

/// By the lowest four bits of `index`.
WEFT_INLINE vec<float> looked_up(const float* table, vec<float>::words index) {
    return vec<float>(
        xsimd::batch<float>(_mm512_maskz_permutexvar_ps(static_cast<__mmask16>(-1), index, _mm512_loadu_ps(table))));
}
#else
    false;
#endif

}  // namespace weft::detail::simd::inline WEFT_ISA
