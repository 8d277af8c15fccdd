#pragma once

#include <weft/backend/cpu/math/elementary.hpp>

// What the bits of floating numbers say. No NaN and no infinity is compared as a number, so these hold under
// -ffast-math too.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T>
WEFT_INLINE mask<T> signbit(vec<T> x) {
    return times_sign(vec<T>(1), x) < 0;
}

template <class T>
WEFT_INLINE mask<T> isnan(vec<T> x) {
    return signbit(vec<T>::from_pattern(infinite<T>().pattern() - abs(x).pattern()));
}

template <class T>
WEFT_INLINE mask<T> isfinite(vec<T> x) {
    return signbit(vec<T>::from_pattern(abs(x).pattern() - infinite<T>().pattern()));
}

template <class T>
WEFT_INLINE mask<T> isinf(vec<T> x) {
    return !either(isnan(x), isfinite(x));
}

/// Neighbouring numbers of one sign have neighbouring patterns.
template <class T>
WEFT_INLINE vec<T> nextafter(vec<T> x, vec<T> y) {
    const words_of<vec<T>> one(1);
    const vec<T> direction = select(x < y, vec<T>(1), vec<T>(-1));
    const vec<T> outer = vec<T>::from_pattern(x.pattern() + one), inner = vec<T>::from_pattern(x.pattern() - one);
    const vec<T> next =
        select(x == 0, times_sign(vec<T>::from_pattern(one), y), select(times_sign(direction, x) < 0, inner, outer));
    return propagate_nan(select(x == y, y, next), x, y);
}

}  // namespace weft::detail::simd::inline WEFT_ISA
