#pragma once

#include <limits>
#include <weft/backend/cpu/simd/vec.hpp>
#include <weft/ir/opcode.hpp>

// Integers in the compiler's own vectors. It does not reliably find their operations in a loop over an array.

namespace weft::detail::simd::inline WEFT_ISA {

/// Whether so many elements are integers in one register. g++ would pass a wider vector through the stack.
template <class T, int Count>
concept integer_vector =
    std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) * unsigned{Count} <= sizeof(vec<float>);

template <class T, int Count>
struct lanes {
    T at[static_cast<unsigned>(Count)];
};

template <class T, int Count>
    requires integer_vector<T, Count>
struct lanes<T, Count> {
    typename raw<T, Count>::type at;
};

/// The same bits as a vector of floating numbers.
template <class Real>
WEFT_INLINE vec<Real> as_reals(auto integers) {
    return vec<Real>(xsimd::batch<Real>(__builtin_bit_cast(typename xsimd::batch<Real>::register_type, integers)));
}

/// Whether any bit of one of the compiler's vectors is set.
template <class Words>
WEFT_INLINE bool any_bit(Words all) {
#if defined(__AVX__)
    if constexpr (sizeof all == sizeof(__m128i))
        return _mm_testz_si128(__builtin_bit_cast(__m128i, all), __builtin_bit_cast(__m128i, all)) == 0;
    if constexpr (sizeof all == sizeof(__m256i))
        return _mm256_testz_si256(__builtin_bit_cast(__m256i, all), __builtin_bit_cast(__m256i, all)) == 0;
#endif
    std::remove_cvref_t<decltype(all[0])> bits = 0;
    for (unsigned i = 0; i < sizeof all / sizeof bits; ++i) bits |= all[i];
    return bits != 0;
}

/// Sums and products are taken without a sign, and so wrap.
template <opcode Code, class T, int Count>
WEFT_INLINE lanes<T, Count> combine_integers(const lanes<T, Count>& a, const lanes<T, Count>& b) {
    using own = typename raw<T, Count>::type;
    using words = typename raw<std::make_unsigned_t<T>, Count>::type;
    [[maybe_unused]] const auto x = __builtin_bit_cast(words, a.at);
    [[maybe_unused]] const auto y = __builtin_bit_cast(words, b.at);
    if constexpr (Code == opcode::add) return {__builtin_bit_cast(own, x + y)};
    else if constexpr (Code == opcode::subtract) return {__builtin_bit_cast(own, x - y)};
    else if constexpr (Code == opcode::multiply) return {__builtin_bit_cast(own, x * y)};
    else if constexpr (Code == opcode::minimum) return {a.at < b.at ? a.at : b.at};
    else return {a.at < b.at ? b.at : a.at};
}

/// `floor_divide` or `remainder` by a positive literal, which the compiler turns into a product.
template <opcode Code, class T, int Count>
WEFT_INLINE lanes<T, Count> divide_integers(const lanes<T, Count>& a, const lanes<T, Count>& divisor) {
    if constexpr (std::is_signed_v<T>) {
        // Flipping the bits of a negative number and of its quotient rounds down.
        using words = typename raw<std::make_unsigned_t<T>, Count>::type;
        const auto sign = __builtin_bit_cast(words, a.at >> (8 * int{sizeof(T)} - 1));
        const auto x = __builtin_bit_cast(words, a.at);
        const auto y = __builtin_bit_cast(words, divisor.at);
        const words quotient = (x ^ sign) / y ^ sign;
        return {
            __builtin_bit_cast(typename raw<T, Count>::type, Code == opcode::remainder ? x - quotient * y : quotient)};
    } else {
        return {Code == opcode::remainder ? a.at % divisor.at : a.at / divisor.at};
    }
}

/// The lanes in which a comparison holds. `Real` is as wide as `T`.
template <opcode Code, class Real, class T, int Count>
WEFT_INLINE mask<Real> compare_integers(const lanes<T, Count>& a, const lanes<T, Count>& b) {
    const auto all_ones = [&]() WEFT_INLINE_LAMBDA {
        if constexpr (Code == opcode::equal) return a.at == b.at;
        else if constexpr (Code == opcode::not_equal) return a.at != b.at;
        else if constexpr (Code == opcode::less) return a.at < b.at;
        else return a.at <= b.at;
    }();
    // AVX-512 keeps a bit for each lane.
    if constexpr (sizeof(mask<Real>) == sizeof all_ones && !is_emulated<Real>)
        return __builtin_bit_cast(mask<Real>, all_ones);
    else return as_reals<Real>(all_ones & __builtin_bit_cast(std::make_signed_t<T>, Real{1})) != 0;
}

#if defined(__AVX2__) && !defined(__clang__)
/// The first elements of `narrow`, with `Size` bytes each.
template <class From, int Size>
WEFT_INLINE __m256i extended(__m128i narrow) {
    constexpr bool has_sign = std::is_signed_v<From>;
    if constexpr (sizeof(From) == 4) return has_sign ? _mm256_cvtepi32_epi64(narrow) : _mm256_cvtepu32_epi64(narrow);
    else if constexpr (sizeof(From) == 2 && Size == 4)
        return has_sign ? _mm256_cvtepi16_epi32(narrow) : _mm256_cvtepu16_epi32(narrow);
    else if constexpr (sizeof(From) == 2)
        return has_sign ? _mm256_cvtepi16_epi64(narrow) : _mm256_cvtepu16_epi64(narrow);
    else if constexpr (Size == 4) return has_sign ? _mm256_cvtepi8_epi32(narrow) : _mm256_cvtepu8_epi32(narrow);
    else return has_sign ? _mm256_cvtepi8_epi64(narrow) : _mm256_cvtepu8_epi64(narrow);
}
#endif

/// Compilers widen and narrow small integers well only by way of 32 bits.
template <class To, class From, int Count>
WEFT_INLINE lanes<To, Count> convert_integers(const lanes<From, Count>& value) {
#if defined(__AVX2__) && !defined(__clang__)
    // g++ 12 would widen each half on its own.
    if constexpr (sizeof(lanes<To, Count>) == sizeof(__m256i) && sizeof(To) > sizeof(From) && sizeof(To) >= 4) {
        using low_bytes = std::conditional_t<sizeof value == 4, std::int32_t, std::int64_t>;
        __m128i narrow;
        if constexpr (sizeof value == sizeof narrow) narrow = __builtin_bit_cast(__m128i, value);
        else narrow = _mm_cvtsi64_si128(__builtin_bit_cast(low_bytes, value));
        const __m256i wide = extended<From, sizeof(To)>(narrow);
        return __builtin_bit_cast(lanes<To, Count>, wide);
    }
#endif
#if defined(__AVX512F__) && !defined(__clang__)
    // Or each lane. The forms without a mask start from an undefined vector, which it warns of.
    if constexpr (sizeof(lanes<To, Count>) == sizeof(__m512i) && sizeof(To) == 4 && sizeof(From) == 1) {
        const auto bytes = __builtin_bit_cast(__m128i, value);
        return __builtin_bit_cast(lanes<To, Count>, std::is_signed_v<From> ? _mm512_maskz_cvtepi8_epi32(0xffff, bytes)
                                                                           : _mm512_maskz_cvtepu8_epi32(0xffff, bytes));
    }
    if constexpr (sizeof(lanes<To, Count>) == sizeof(__m512i) && sizeof(To) == 4 && sizeof(From) == 2) {
        const auto shorts = __builtin_bit_cast(__m256i, value);
        return __builtin_bit_cast(lanes<To, Count>, std::is_signed_v<From>
                                                        ? _mm512_maskz_cvtepi16_epi32(0xffff, shorts)
                                                        : _mm512_maskz_cvtepu16_epi32(0xffff, shorts));
    }
#endif
    using middle = std::conditional_t<(sizeof(From) < 4 || sizeof(To) < 4), std::int32_t, To>;
    const auto all = __builtin_convertvector(value.at, typename raw<middle, Count>::type);
    return {__builtin_convertvector(all, typename raw<To, Count>::type)};
}

/// Rounds once. Before AVX-512, x86 has no such instruction, so the halves go into the fractions of two numbers.
template <class T, int Count>
WEFT_INLINE vec<double> to_doubles(const lanes<T, Count>& value) {
    using real = vec<double>;
#if defined(__x86_64__) && !defined(__AVX512DQ__)
    constexpr double shift = std::is_signed_v<T> ? 0x1p63 : 0;
    const auto all = __builtin_bit_cast(real::words, value);
    const real low = real::from_pattern((all & real::words(0xffffffffU)) | real(0x1p52).pattern());
    const real high = real::from_pattern((all >> 32) ^ real(0x1p84 + shift).pattern());
    return (high - real(0x1p84 + shift + 0x1p52)) + low;
#else
    return __builtin_bit_cast(real, __builtin_convertvector(value.at, typename raw<double, width<double>>::type));
#endif
}

/// Truncates and saturates to a type of up to 32 bits. NaN gives 0.
template <class To, class From>
WEFT_INLINE lanes<To, width<From>> truncate_to_integers(vec<From> x) {
    using word = std::conditional_t<sizeof(To) == 4, To, std::int32_t>;
    using words = typename raw<word, width<From>>::type;
    const auto truncated = [](vec<From> all) WEFT_INLINE_LAMBDA {
        return __builtin_convertvector(__builtin_bit_cast(typename raw<From, width<From>>::type, all), words);
    };
    // The greatest `float` below 2^31 or 2^32 is so far from the greatest integer.
    constexpr word gap = sizeof(To) != sizeof(From) ? 0 : std::is_signed_v<To> ? 127 : 255;
    const vec<From> least(std::numeric_limits<To>::min());
    const vec<From> most(std::numeric_limits<To>::max() - gap);
    const vec<From> number = select(x == x, x, vec<From>(0));  // NOLINT(misc-redundant-expression): NaN
    words whole = truncated(larger(smaller(number, most), least));
    if constexpr (gap > 0) whole += truncated(select(most < number, vec<From>(gap), vec<From>(0)));
    return convert_integers<To>(lanes<word, width<From>>{whole});
}

}  // namespace weft::detail::simd::inline WEFT_ISA
