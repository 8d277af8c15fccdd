#pragma once

#include <utility>
#include <weft/backend/cpu/simd/vec.hpp>

// Loads and stores of part of a vector, and non-temporal stores.

namespace weft::detail::simd::inline WEFT_ISA {

/// True in the first `count` lanes, which may be none or all.
template <class T>
WEFT_INLINE mask<T> first_lanes(int count) {
#if defined(__AVX512F__)
    return __builtin_bit_cast(mask<T>,
                              static_cast<std::conditional_t<sizeof(T) == 4, __mmask16, __mmask8>>((1 << count) - 1));
#elif defined(__AVX__)
    alignas(64) static constexpr std::int32_t edge[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    mask<T> live;
    __builtin_memcpy(static_cast<void*>(&live), edge + 8 - count * std::int64_t{sizeof(T) / 4}, sizeof live);
    return live;
#else
    static constexpr T numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vec<T>::load(numbers) < vec<T>(count);
#endif
}

/// `value` in the last `count` lanes, and `filler` in the others.
template <class T>
WEFT_INLINE vec<T> keep_last(vec<T> value, std::int64_t count, T filler) {
#if defined(__AVX__) && !defined(__AVX512F__)
    if (__builtin_constant_p(filler) && __builtin_bit_cast(word_t<T>, filler) == 0) {
        alignas(64) static constexpr std::int32_t edge[16] = {0, 0, 0, 0, 0, 0, 0, 0, -1, -1, -1, -1, -1, -1, -1, -1};
        vec<T> live;
        __builtin_memcpy(static_cast<void*>(&live), edge + count * std::int64_t{sizeof(T) / 4}, sizeof live);
        return vec<T>(value.lanes & live.lanes);
    }
#endif
    return select(first_lanes<T>(width<T> - static_cast<int>(count)), vec<T>(filler), value);
}

/// Half a vector, with its first element in the other lanes. Unlike a masked load, it can take a recent store's value.
template <class T, int... Lanes>
WEFT_INLINE vec<T> load_half(const T* from, std::integer_sequence<int, Lanes...>) {
    typename raw<T, width<T> / 2>::type half;
    __builtin_memcpy(&half, from, sizeof half);
    return vec<T>::from_native(__builtin_shufflevector(half, half, (Lanes < width<T> / 2 ? Lanes : 0)...));
}

/// Reads `count` elements and no byte more. Spare lanes repeat the first, so that they trap only if it does.
template <class T>
WEFT_INLINE vec<T> load_first(const T* from, int count) {
    if (__builtin_constant_p(count) && count == 1) return *from;
#if defined(__AVX__)
    if (__builtin_constant_p(count) && count == width<T>) return vec<T>::load(from);
    if (__builtin_constant_p(count) && count == width<T> / 2)
        return load_half(from, std::make_integer_sequence<int, width<T>>{});
#endif
#if defined(__AVX512F__)
    const xsimd::batch<T> first(*from);
    if constexpr (sizeof(T) == 4)
        return vec<T>(xsimd::batch<T>(_mm512_mask_loadu_ps(first, static_cast<__mmask16>((1 << count) - 1), from)));
    else return vec<T>(xsimd::batch<T>(_mm512_mask_loadu_pd(first, static_cast<__mmask8>((1 << count) - 1), from)));
#elif defined(__AVX__)
    const mask<T> live = first_lanes<T>(count);
    if constexpr (sizeof(T) == 4)
        return select(live, vec<T>(xsimd::batch<T>(_mm256_maskload_ps(from, __builtin_bit_cast(__m256i, live)))),
                      vec<T>(*from));
    else
        return select(live, vec<T>(xsimd::batch<T>(_mm256_maskload_pd(from, __builtin_bit_cast(__m256i, live)))),
                      vec<T>(*from));
#else
    if (count == width<T>) return vec<T>::load(from);
    T padded[static_cast<unsigned>(width<T>)];
    for (int i = 0; i < width<T>; ++i) padded[i] = from[i < count ? i : 0];
    return vec<T>::load(padded);
#endif
}

/// Two elements `apart` bytes apart, which all pairs of lanes repeat.
template <class T, int... Lanes>
WEFT_INLINE vec<T> load_pair(const T* from, std::int64_t apart, std::integer_sequence<int, Lanes...>) {
    typename raw<T, 2>::type both;
    if (__builtin_constant_p(apart) && apart == sizeof(T)) __builtin_memcpy(&both, from, sizeof both);
    else both = decltype(both){*from, *reinterpret_cast<const T*>(reinterpret_cast<const char*>(from) + apart)};
    if constexpr (sizeof(T) == 4) return __builtin_bit_cast(vec<T>, vec<double>(__builtin_bit_cast(double, both)));
    else return vec<T>::from_native(__builtin_shufflevector(both, both, (Lanes % 2)...));
}

/// Stores fewer elements than `all` has, in pieces of falling size. `Lanes` count half of them.
template <class T, int... Lanes>
WEFT_INLINE void store_pieces(const typename raw<T, 2 * sizeof...(Lanes)>::type& all, T* to, int count,
                              std::integer_sequence<int, Lanes...>) {
    constexpr int half = sizeof...(Lanes);
    if constexpr (half == 1) {
        if ((count & 1) != 0) *to = all[0];
    } else {
        auto rest = __builtin_shufflevector(all, all, Lanes...);
        if ((count & half) != 0) {
            __builtin_memcpy(to, &rest, sizeof rest);
            rest = __builtin_shufflevector(all, all, (half + Lanes)...);
            to += half;
        }
        store_pieces(rest, to, count, std::make_integer_sequence<int, half / 2>{});
    }
}

template <class T>
WEFT_INLINE void store_first(vec<T> value, T* to, int count) {
    if (__builtin_constant_p(count) && count == 1) {
        *to = first_lane(value);
        return;
    }
#if defined(__AVX512F__)
    // A masked store takes as long as a whole one, which crosses cache lines more often than a piece does.
    if (!__builtin_constant_p(count) || (count & (count - 1)) != 0) {
        if constexpr (sizeof(T) == 4)
            return _mm512_mask_storeu_ps(to, static_cast<__mmask16>((1 << count) - 1), value.lanes);
        else return _mm512_mask_storeu_pd(to, static_cast<__mmask8>((1 << count) - 1), value.lanes);
    }
#endif
    // AVX's masked store takes dozens of cycles on AMD.
    if (count == width<T>) return value.store(to);
    store_pieces(value.as_native(), to, count, std::make_integer_sequence<int, width<T> / 2>{});
}

/// Stores without first reading the line into the cache. `to` is aligned to the vector. `fence_non_temporal` must
/// follow.
template <class T>
WEFT_INLINE void store_non_temporal(vec<T> value, T* to) {
#if defined(__AVX512F__)
    _mm512_stream_si512(reinterpret_cast<__m512i*>(to), __builtin_bit_cast(__m512i, value.lanes));
#elif defined(__AVX__)
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to), __builtin_bit_cast(__m256i, value.lanes));
#elif defined(__SSE2__)
    if constexpr (is_emulated<T>) value.store(to);
    else _mm_stream_si128(reinterpret_cast<__m128i*>(to), __builtin_bit_cast(__m128i, value.lanes));
#else
    value.store(to);
#endif
}

WEFT_INLINE void fence_non_temporal() {
#if defined(__SSE2__)
    _mm_sfence();
#endif
}

}  // namespace weft::detail::simd::inline WEFT_ISA
