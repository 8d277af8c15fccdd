#pragma once

#include <weft/backend/cpu/math/logarithms.hpp>

// `logaddexp`, `erfc` and `lgamma` of a vector. No lane's result depends on its neighbours. A call costs little beside
// the last two, and a copy for each vector of a loop would be slow to compile.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T>
WEFT_INLINE vec<T> logaddexp(vec<T> x, vec<T> y) {
    // A NaN reaches one of these two. No infinity gets into their difference.
    const vec<T> greater = larger(x, y), lesser = smaller(y, x), zero = 0, vanishing = -exp_floor<T>;
    const mask<T> is_negligible = lesser <= greater - vanishing;
    const vec<T> high = select(is_negligible, vanishing, greater), low = select(is_negligible, zero, lesser);
    const vec<T> difference = low - high, ratio = exp(difference), sum = ratio + 1;
    // The first-order term for what the difference and the sum have lost to rounding.
    const vec<T> lost = fused(ratio, select(high < 1, (low - difference) - high, zero), ratio - (sum - 1));
    return log(sum) + (greater + lost / sum);
}

/// From 3/4 to `erfc_limit`. The exponential multiplies the error of the square, so that is kept as a sum of two.
template <class T>
WEFT_INLINE vec<T> erfc_of_large(vec<T> x) {
    using c = coefficients<T>;
    const vec<T> high =
        vec<T>::from_pattern(x.pattern() & words_of<vec<T>>(~word_t<T>{0} << (fraction_bits<T> / 2 + 1)));
    const vec<T> marked = fused(x * x, -inverse_of_ln2, rounder<T>), n = marked - rounder<T>;
    const vec<T> r = fused(n, -c::ln2[0], -(high * high)) - fused(n, c::ln2[1], (x - high) * (x + high));
    // Both factors are 1 plus one of these, and only their product is rounded near 1.
    const vec<T> of_exp = fused(horner(r, c::exp), r * r, r), of_rest = horner((x - 3) / (x + 3), c::erfc);
    return scaled((1 + fused(of_exp, of_rest, of_exp + of_rest)) / (x + x), n, marked);
}

template <class T>
__attribute__((noinline)) vec<T> erfc(vec<T> x) {
    const vec<T> small = clamped(x, -1, 1);
    const vec<T> near = fused(-small, horner(small * small, coefficients<T>::erf_near), 1 - small);
    const vec<T> far = erfc_of_large(larger(vec<T>(0.75), smaller(vec<T>(coefficients<T>::erfc_limit), abs(x))));
    return select(abs(x) < 0.75, near, select(x < 0, 2 - far, far));
}

/// Of an `x` from -32 to 8. The recurrence of the gamma function leads to within 1/2 of 1 or of 2, the two zeros. Its
/// factors are exact, and their product is finite in `float`.
template <class T>
WEFT_INLINE vec<T> lgamma_by_recurrence(vec<T> x) {
    using c = coefficients<T>;
    const vec<T> whole = round(x), t = x - whole, square = t * t, one = 1;
    const mask<T> rises = whole < 2;
    const vec<T> end = select(rises, t + 0.5, x - 0.5);
    vec<T> product = one;
    for (vec<T> factor = select(rises, x, t + 2); any(factor < end); factor = factor + 1)
        product = product * select(factor < end, factor, one);
    const vec<T> terms = select(rises, fused(in_pairs<1>(t, square, c::lgamma_near_1), t, c::lgamma_near_1[0]),
                                fused(in_pairs<1>(t, square, c::lgamma_near_2), t, c::lgamma_near_2[0]));
    const vec<T> logarithm = log(abs(product));
    return fused(fused(t, t, select(rises, -t, t)), terms, select(rises, 0 - logarithm, logarithm));
}

/// Of an `x` from 8 on.
template <class T>
WEFT_INLINE vec<T> lgamma_by_stirling(vec<T> x) {
    constexpr double constant_term = 0.4189385332046727;  // (log(2 pi) - 1) / 2
    const vec<T> inverse = 1 / x;
    const vec<T> rest = fused(horner(inverse * inverse, coefficients<T>::stirling), inverse, constant_term);
    return fused(x - 0.5, log(x) - 1, rest);
}

/// Of `-size`, from that of `size`. Whole numbers are poles, and every large number is one.
template <class T>
WEFT_INLINE vec<T> lgamma_by_reflection(vec<T> size) {
    const mask<T> is_pole = round(size) == size;
    size = select(is_pole, vec<T>(8.5), size);
    const vec<T> sine = sin(abs(size - round(size)) * ops::pi);
    return select(is_pole, infinite<T>(), log(ops::pi / (size * sine)) - lgamma_by_stirling(size));
}

template <class T>
__attribute__((noinline)) vec<T> lgamma(vec<T> x) {
    const mask<T> is_high = vec<T>(8) <= x, is_low = x <= -32, is_between = !either(is_high, is_low);
    vec<T> result = x;
    if (any(is_between)) result = lgamma_by_recurrence(select(is_between, x, vec<T>(1)));
    if (any(is_high)) result = select(is_high, lgamma_by_stirling(larger(x, vec<T>(8))), result);
    if (any(is_low)) result = select(is_low, lgamma_by_reflection(larger(-x, vec<T>(8))), result);
    return result;
}

}  // namespace weft::detail::simd::inline WEFT_ISA
