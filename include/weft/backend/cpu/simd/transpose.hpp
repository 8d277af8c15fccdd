#pragma once

#include <utility>
#include <weft/backend/cpu/simd/vec.hpp>

namespace weft::detail::simd::inline WEFT_ISA {

template <auto Source, class Native, int... Lanes>
WEFT_INLINE Native shuffled(Native a, Native b, std::integer_sequence<int, Lanes...>) {
    return __builtin_shufflevector(a, b, Source(Lanes, sizeof...(Lanes))...);
}

/// Each lane takes the one that `Source` names among those of `a` and then `b`.
template <auto Source, class T>
WEFT_INLINE vec<T> shuffled(vec<T> a, vec<T> b) {
    return vec<T>::from_native(
        shuffled<Source>(a.as_native(), b.as_native(), std::make_integer_sequence<int, width<T>>{}));
}

template <int Distance, int Half>
constexpr int exchanged(int lane, int count) {
    return ((lane & Distance) == 0 ? lane : count + lane - Distance) + Half * Distance;
}

/// Transposes a square of `Side` of the compiler's vectors.
template <int Side, int Distance = Side / 2, class Native>
WEFT_INLINE void transpose_natives(Native* rows) {
    constexpr std::make_integer_sequence<int, Side> lanes;
    WEFT_UNROLLED for (int pair = 0; pair < Side / 2; ++pair) {
        const int i = pair / Distance * 2 * Distance + pair % Distance;
        const Native upper = shuffled<exchanged<Distance, 0>>(rows[i], rows[i + Distance], lanes);
        rows[i + Distance] = shuffled<exchanged<Distance, 1>>(rows[i], rows[i + Distance], lanes);
        rows[i] = upper;
    }
    if constexpr (Distance > 1) transpose_natives<Side, Distance / 2>(rows);
}

/// The same for `width` vectors.
template <class T>
WEFT_INLINE void transpose_square(vec<T>* rows) {
    typename vec<T>::native all[static_cast<unsigned>(width<T>)];
    WEFT_UNROLLED_16 for (int i = 0; i < width<T>; ++i) all[i] = rows[i].as_native();
    transpose_natives<width<T>>(all);
    WEFT_UNROLLED_16 for (int i = 0; i < width<T>; ++i) rows[i] = vec<T>::from_native(all[i]);
}

}  // namespace weft::detail::simd::inline WEFT_ISA
