#pragma once

#include <weft/backend/cpu/math/elementary.hpp>

// The inverse trigonometric functions of a vector, and the length that goes with the angle of a point.

namespace weft::detail::simd::inline WEFT_ISA {

/// `asin(|x|)` below 1/2, and from there on `acos(|x|) / 2`, which is the same function of `sqrt((1 - |x|) / 2)`.
/// Under -ffast-math clang estimates that root in xsimd's two, which then fail the accuracy test.
template <class T>
WEFT_INLINE vec<T> small_arc(vec<T> x) {
    const vec<T> size = abs(x), rest = fused(size, -0.5, 0.5);
    const vec<T> square = select(size < 0.5, size * size, rest), sine = select(size < 0.5, size, sqrt(rest));
    return fused(sine * square, in_pairs(square, square * square, coefficients<T>::asin), sine);
}

template <class T>
WEFT_INLINE vec<T> asin(vec<T> x) {
    const vec<T> arc = small_arc(x);
    return times_sign(select(abs(x) < 0.5, arc, fused(arc, -2, ops::pi / 2)), x);
}

template <class T>
WEFT_INLINE vec<T> acos(vec<T> x) {
    const vec<T> arc = times_sign(small_arc(x), x);
    return select(abs(x) < 0.5, ops::pi / 2 - arc, fused(arc, 2, select(x < 0, vec<T>(ops::pi), vec<T>(0))));
}

/// xsimd's, in one copy for all kernels, since the compiler fuses its products as it likes. It divides by every
/// argument, which would raise a trap at 0, so a tiny one is its own result.
template <class T>
WEFT_ONE_COPY vec<T> atan(vec<T> x) {
    const mask<T> is_tiny = abs(x) < 0x1p-30;
    return select(is_tiny, x, vec<T>(atan(select(is_tiny, vec<T>(1), x).lanes)));
}

/// The angle in the first octant, mirrored into that of the point.
template <class T>
WEFT_INLINE vec<T> atan2(vec<T> y, vec<T> x) {
    const vec<T> along = abs(x), across = abs(y), one = 1;
    // Two zeros lie on the axis, and two infinities on the diagonal. A NaN reaches one side of the quotient.
    const mask<T> is_tie = along == across;
    const vec<T> shorter = select(is_tie, select(along == 0, along, one), smaller(across, along));
    const vec<T> octant = atan(shorter / select(is_tie, one, larger(along, across)));
    const vec<T> quadrant = select(along < across, ops::pi / 2 - octant, octant);
    return times_sign(select(times_sign(one, x) < 0, ops::pi - quadrant, quadrant), y);
}

/// Sides far from 1 are scaled, so that their squares neither overflow nor underflow.
template <class T>
WEFT_INLINE vec<T> hypot(vec<T> x, vec<T> y) {
    constexpr double limit = sizeof(T) == 4 ? 0x1p50 : 0x1p400;
    const vec<T> longer = larger(abs(x), abs(y)), shorter = smaller(abs(y), abs(x));
    const mask<T> is_large = vec<T>(limit) < longer, is_small = longer < 1 / limit;
    const vec<T> up = limit * limit, down = 1 / (limit * limit), one = 1;
    const vec<T> scale = select(is_large, down, select(is_small, up, one)), a = longer * scale, b = shorter * scale;
    const vec<T> length = sqrt(fused(a, a, b * b)) * select(is_large, up, select(is_small, down, one));
    // An infinite side decides, even beside a NaN.
    return select(shorter == infinite<T>(), shorter, select(longer == infinite<T>(), longer, length));
}

}  // namespace weft::detail::simd::inline WEFT_ISA
