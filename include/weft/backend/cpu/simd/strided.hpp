#pragma once

#include <utility>
#include <weft/backend/cpu/simd/pack.hpp>
#include <weft/backend/frame.hpp>

// Loads and stores of elements that lie `stride` bytes apart, a lane at a time. Only the first `count` lanes are live,
// and the others repeat the first.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T, int Count>
WEFT_INLINE pack<T, Count> load_strided(address from, std::int64_t stride, int count) {
    constexpr int half = Count / 2;
    if constexpr (is_pair<pack<T, Count>>) {
        const vec<T> low = load_strided<T, half>(from, stride, count);
        if (count <= half) return {low, *pointer_to<T>(from)};
        const vec<T> high = load_strided<T, half>(from + half * stride, stride, count - half);
        return {low, count == Count ? high : keep_first<half>(high, count - half, *pointer_to<T>(from))};
    } else {
        return load_lanes<T>(from, stride, count, std::make_integer_sequence<int, Count>{});
    }
}

template <class T, int Count>
WEFT_INLINE void store_strided(const pack<T, Count>& value, address to, std::int64_t stride, int count) {
    constexpr int half = Count / 2;
    if constexpr (is_pair<pack<T, Count>>) {
        store_strided<T, half>(value.low, to, stride, count);
        store_strided<T, half>(value.high, to + half * stride, stride, count - half);
    } else if constexpr (is_lanes<pack<T, Count>>) {
        WEFT_UNROLLED_16 for (int i = 0; i < Count; ++i) if (i < count) * pointer_to<T>(to + i * stride) = value.at[i];
    } else {
        const auto all = value.as_native();
        WEFT_UNROLLED_16 for (int i = 0; i < Count; ++i) if (i < count) * pointer_to<T>(to + i * stride) = all[i];
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
