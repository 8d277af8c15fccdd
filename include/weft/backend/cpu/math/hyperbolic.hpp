#pragma once

#include <weft/backend/cpu/math/logarithms.hpp>

// The hyperbolic functions of a vector, other than `tanh`, and their inverses. Under -ffast-math, xsimd's lose up to
// all their digits.

namespace weft::detail::simd::inline WEFT_ISA {

/// `exp(|x|) / 2`, which overflows only where that value does.
template <class T>
WEFT_INLINE vec<T> half_exp_of_size(vec<T> x) {
    const vec<T> size = smaller(vec<T>(exp_limit<T> + 1), abs(x));
    const vec<T> marked = fused(size, inverse_of_ln2, octave_mark<T>), n = marked - octave_mark<T>;
    return scaled(exp_of_rest(less_octaves(size, n), marked), n - 1, marked - 1);
}

template <class T>
WEFT_INLINE vec<T> sinh(vec<T> x) {
    const vec<T> small = smaller(vec<T>(1), abs(x)), square = small * small, half = half_exp_of_size(x);
    const vec<T> near = fused(square * small, horner(square, coefficients<T>::sinh), small);
    return times_sign(select(small < 1, near, half - 0.25 / half), x);
}

template <class T>
WEFT_INLINE vec<T> cosh(vec<T> x) {
    const vec<T> half = half_exp_of_size(x);
    return half + 0.25 / half;
}

/// From here on, `asinh(x)` and `acosh(x)` are `log(2 x)`. Its square is finite in `float`.
inline constexpr double hyperbolic_limit = 0x1p60;

template <class T>
WEFT_INLINE vec<T> asinh(vec<T> x) {
    const mask<T> is_far = vec<T>(hyperbolic_limit) < abs(x);
    const vec<T> size = smaller(vec<T>(hyperbolic_limit), abs(x));
    const vec<T> above_one = fused(size, size / (1 + sqrt(fused(size, size, 1))), size);
    return times_sign(log1p(select(is_far, abs(x), above_one)) + select(is_far, vec<T>(ops::ln2), vec<T>(0)), x);
}

template <class T>
WEFT_INLINE vec<T> acosh(vec<T> x) {
    const mask<T> is_far = vec<T>(hyperbolic_limit) < x;
    // Any `x` below 1 has to leave a negative number under the root.
    const vec<T> excess = larger(vec<T>(0), smaller(vec<T>(hyperbolic_limit), x)) - 1;
    const vec<T> above_one = excess + sqrt(fused(excess, excess, excess + excess));
    return log1p(select(is_far, x, above_one)) + select(is_far, vec<T>(ops::ln2), vec<T>(0));
}

template <class T>
WEFT_INLINE vec<T> atanh(vec<T> x) {
    // Beyond 1 the result is NaN, and far beyond it the sum would cancel.
    const vec<T> size = smaller(vec<T>(2), abs(x)), twice = size + size;
    return times_sign(log1p(fused(twice, size / (1 - size), twice)) * 0.5, x);
}

}  // namespace weft::detail::simd::inline WEFT_ISA
