#pragma once

#include <utility>
#include <weft/backend/cpu/simd/vec.hpp>

namespace weft::detail::simd::inline WEFT_ISA {

template <auto Source, class T, int... Lanes>
WEFT_INLINE vec<T> shuffled(vec<T> a, vec<T> b, std::integer_sequence<int, Lanes...>) {
    using native = typename raw<T, width<T>>::type;
    return __builtin_bit_cast(vec<T>,
                              __builtin_shufflevector(__builtin_bit_cast(native, a), __builtin_bit_cast(native, b),
                                                      Source(Lanes, width<T>)...));
}

/// Each lane takes the one that `Source` names among those of `a` and then `b`.
template <auto Source, class T>
WEFT_INLINE vec<T> shuffled(vec<T> a, vec<T> b) {
    return shuffled<Source>(a, b, std::make_integer_sequence<int, width<T>>{});
}

template <int Distance, int Half>
constexpr int exchanged(int lane, int count) {
    return ((lane & Distance) == 0 ? lane : count + lane - Distance) + Half * Distance;
}

/// Transposes a square of `width` vectors.
template <class T, int Distance = width<T> / 2>
WEFT_INLINE void transpose_square(vec<T>* rows) {
    WEFT_UNROLLED for (int pair = 0; pair < width<T> / 2; ++pair) {
        const int i = pair / Distance * 2 * Distance + pair % Distance;
        const vec<T> upper = shuffled<exchanged<Distance, 0>>(rows[i], rows[i + Distance]);
        rows[i + Distance] = shuffled<exchanged<Distance, 1>>(rows[i], rows[i + Distance]);
        rows[i] = upper;
    }
    if constexpr (Distance > 1) transpose_square<T, Distance / 2>(rows);
}

}  // namespace weft::detail::simd::inline WEFT_ISA
