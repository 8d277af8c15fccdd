#pragma once

#include <weft/backend/cpu/simd/pack.hpp>

// Vectors of `float16` and `bfloat16`. A register holds their patterns, as many as it would hold of `float`.

namespace weft::detail::simd::inline WEFT_ISA {

using half_lanes = lanes<std::uint16_t, width<float>>;

template <half_precision Half>
using half_vectors = half_patterns<half_fraction_bits<Half>, typename raw<std::uint32_t, width<float>>::type,
                                   typename raw<float, width<float>>::type>;

template <half_precision Half>
WEFT_INLINE vec<float> widen(const half_lanes& value) {
#if defined(__AVX512F__)
    if constexpr (std::is_same_v<Half, float16>)
        return vec<float>::from_native(_mm512_maskz_cvtph_ps(0xffff, __builtin_bit_cast(__m256i, value.at)));
#elif defined(__F16C__) && defined(__AVX2__)
    if constexpr (std::is_same_v<Half, float16>)
        return vec<float>::from_native(_mm256_cvtph_ps(__builtin_bit_cast(__m128i, value.at)));
#endif
    return vec<float>::from_native(half_vectors<Half>::widened(convert_integers<std::uint32_t>(value).at));
}

/// Rounds to the nearest, and of two to the even one. AVX-512's instruction for `bfloat16` would flush subnormals.
template <half_precision Half>
WEFT_INLINE half_lanes narrow(vec<float> value) {
#if defined(__AVX512F__)
    if constexpr (std::is_same_v<Half, float16>)
        return __builtin_bit_cast(half_lanes, _mm512_maskz_cvtps_ph(0xffff, value.lanes, _MM_FROUND_TO_NEAREST_INT));
#elif defined(__F16C__) && defined(__AVX2__)
    if constexpr (std::is_same_v<Half, float16>)
        return __builtin_bit_cast(half_lanes, _mm256_cvtps_ph(value.lanes, _MM_FROUND_TO_NEAREST_INT));
#endif
    using words = lanes<std::uint32_t, width<float>>;
    const auto patterns = __builtin_bit_cast(decltype(words::at), value.as_native());
    return convert_integers<std::uint16_t>(words{half_vectors<Half>::narrowed(patterns)});
}

/// `cast<To>`, where that or `From` has 16 bits. It rounds once.
template <class To, class From>
WEFT_INLINE auto convert_halves(const auto& value) {
    constexpr int count = width<float>;
    if constexpr (half_precision<From> && half_precision<To>) {
        return narrow<To>(widen<From>(value));
    } else if constexpr (half_precision<From>) {
        return convert<To, float, count>(widen<From>(value));
    } else if constexpr (std::is_same_v<From, float> || sizeof(From) < 4) {
        return narrow<To>(convert<float, From, count>(value));
    } else if constexpr (std::is_same_v<From, double> || sizeof(From) == 4) {
        const auto odd = [](vec<double> x) WEFT_INLINE_LAMBDA {
            using words = raw<std::uint64_t, width<double>>::type;
            return vec<double>::from_native(
                rounded_to_odd<spare_bits_of_double>(__builtin_bit_cast(words, x.as_native())));
        };
        const auto doubles = convert<double, From, count>(value);
        return narrow<To>(convert<float, double, count>({odd(doubles.low), odd(doubles.high)}));
    } else {
        half_lanes result{};
        for (int i = 0; i < count; ++i) result.at[i] = __builtin_bit_cast(std::uint16_t, To(value.at[i]));
        return result;
    }
}

/// A vector of floating elements, in the type in which they are computed.
template <class Stored>
WEFT_INLINE vec<compute_t<Stored>> load_wide(const Stored* from) {
    if constexpr (half_precision<Stored>)
        return widen<Stored>(load<width<float>, false>(reinterpret_cast<const std::uint16_t*>(from), width<float>));
    else return vec<Stored>::load(from);
}

/// The same for `count` elements. Spare lanes repeat the first.
template <class Stored>
WEFT_INLINE vec<compute_t<Stored>> load_wide(const Stored* from, int count) {
    if constexpr (half_precision<Stored>) {
#if defined(__AVX512BW__) && defined(__AVX512VL__)
        const __m256i first = _mm256_set1_epi16(__builtin_bit_cast(short, *from));
        const __m256i all = _mm256_mask_loadu_epi16(first, static_cast<__mmask16>((1 << count) - 1), from);
        return widen<Stored>(__builtin_bit_cast(half_lanes, all));
#else
        return widen<Stored>(load_lanes<std::uint16_t>(address_of(from), sizeof(Stored), count,
                                                       std::make_integer_sequence<int, width<float>>{}));
#endif
    } else {
        return load_first(from, count);
    }
}

/// Stores a vector that `load_wide` could have given, and so needs no rounding.
template <class Stored>
WEFT_INLINE void store_exact(vec<compute_t<Stored>> value, Stored* to) {
    if constexpr (std::is_same_v<Stored, bfloat16>) {
        using words = lanes<std::uint32_t, width<float>>;
        const words upper{__builtin_bit_cast(decltype(words::at), value.as_native()) >> 16};
        store<width<float>, false>(convert_integers<std::uint16_t>(upper), reinterpret_cast<std::uint16_t*>(to), 0);
    } else if constexpr (half_precision<Stored>) {
        store<width<float>, false>(narrow<Stored>(value), reinterpret_cast<std::uint16_t*>(to), 0);
    } else {
        value.store(to);
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
