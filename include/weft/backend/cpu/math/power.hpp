#pragma once

#include <utility>
#include <weft/backend/cpu/math/logarithms.hpp>

// `pow(x, y)` as `exp(y log(x))`. That multiplies the logarithm's error by up to 708, so `float` goes through `double`,
// and `double` through sums of two. The error before the last rounding is under half an ULP, so a result that the type
// can hold is exact. No lane's result depends on its neighbours.

namespace weft::detail::simd::inline WEFT_ISA {

/// Whether `fused` rounds once, and so can give the rounding error of a product.
template <class T>
inline constexpr bool has_double_words =
#if defined(__AVX512F__) || (defined(__AVX2__) && defined(__FMA__)) || defined(__aarch64__)
    !is_emulated<T>;
#else
    false;
#endif

/// The sum of `high` and a far smaller `low`.
template <class V>
struct double_word {
    V high;
    V low;
};

/// `a b + c`, where `c` is so near the result that their difference is exact.
template <class V>
WEFT_INLINE double_word<V> long_fused(V a, V b, V c) {
    const V high = fused(a, b, c);
    return {.high = high, .low = fused(a, b, c - high)};
}

/// Of a positive normal number, to about 65 bits. `log(1 + f)` is `2 atanh(u / 2)`, where `u` is `2 f / (2 + f)`.
template <class V, class T = lane_t<V>>
WEFT_INLINE double_word<V> long_log(V x) {
    using c = coefficients<T>;
    const V f = centred_fraction(x), e = centred_exponent(x, V(0));
    const V half = f * 0.5, u = f / (half + 1), square = u * u, cube = square * u;
    const V cube_low = fused(fused(u, u, -square), u, fused(square, u, -cube));
    const V terms = fused(in_pairs<1>(square, square * square, c::long_log), square, c::long_log[0]);
    const double_word<V> factor = long_fused(square, terms, V(c::twelfth[0]));
    const double_word<V> series = long_fused(cube, factor.high, u);
    // The series is that of the rounded `u`. The division's remainder gives the first-order term for what that lost.
    const V early = fused(e, c::ln2[1], fused(-half, u, f - u) / fused(u, 0.5, 1));
    const V low = fused(cube, factor.low + c::twelfth[1], fused(cube_low, factor.high, early)) + series.low;
    const V high = fused(e, c::ln2[0], series.high);
    return {.high = high, .low = (fused(e, c::ln2[0], -high) + series.high) + low};
}

/// Of `high + low`, where the result is a normal number and `low` is under 2^-32.
template <class V, class T = lane_t<V>>
WEFT_INLINE V long_exp(V high, V low) {
    using c = coefficients<T>;
    const V marked = fused(high, inverse_of_ln2, rounder<T>), n = marked - rounder<T>;
    const V r = fused(n, -c::ln2[0], high), square = r * r, start = r + 1;
    // This is so small that its exponential is 1 plus itself, and the polynomial need not wait for it.
    const V r_low = fused(n, -c::ln2[1], low);
    const V terms = fused(in_pairs<1>(r, square, c::exp), r, c::exp[0]);
    const V rest = fused(terms, fused(square, r_low, square), fused(start, r_low, (1 - start) + r));
    return V::from_pattern((start + rest).pattern() + (marked.pattern() << fraction_bits<T>));
}

/// Of a positive normal `x` and a finite `y`. `Is` are the lanes of a vector of doubles.
template <class T, int... Is>
WEFT_INLINE vec<T> power_in_doubles(vec<T> x, vec<T> y, std::integer_sequence<int, Is...>) {
    using narrow = typename raw<T, width<T>>::type;
    using wide = typename raw<double, width<T>>::type;
    using half = typename raw<double, sizeof...(Is)>::type;
    const auto widened = [](vec<T> value) WEFT_INLINE_LAMBDA {
        const wide all = __builtin_convertvector(__builtin_bit_cast(narrow, value), wide);
        return interleaved<vec<double>, 0, 1>(__builtin_bit_cast(vec<double>, half{all[Is]...}),
                                              __builtin_bit_cast(vec<double>, half{all[Is + width<double>]...}));
    };
    const auto result = exp(log_of_normal(widened(x), {0}) * widened(y));
    const half first = __builtin_bit_cast(half, result.each[0]), second = __builtin_bit_cast(half, result.each[1]);
    return __builtin_bit_cast(vec<T>, __builtin_convertvector((wide{first[Is]..., second[Is]...}), narrow));
}

/// Whether the formula takes `|x|` and `y`. Any pattern has a finite logarithm here, so with 0 in place of `y` the
/// other lanes raise no trap.
template <class T>
WEFT_INLINE mask<T> is_ordinary_power(vec<T> x, vec<T> y) {
    return both(is_positive_normal(abs(x)), abs(y) < 0x1p64);
}

/// The power, from that of `|x|` in the easy lanes. Negative bases with whole exponents stay in vectors, and so does 0
/// with a positive exponent.
template <class T>
__attribute__((noinline)) vec<T> completed_power(vec<T> size, mask<T> is_easy, vec<T> x, vec<T> y) {
    const vec<T> zero = 0, half = y * 0.5;
    const mask<T> is_whole = round(y) == y, is_odd = both(is_whole, round(half) != half);
    const mask<T> vanishes = both(x == 0, zero < y);
    const mask<T> is_done = either(vanishes, both(is_easy, either(is_whole, zero < x)));
    const vec<T> result = times_sign(select(vanishes, zero, size), select(is_odd, x, zero));
    if (!any(!is_done)) return result;
    return with_hard_lanes<library_power>(result, select(is_done, zero, vec<T>(1)), x, y);
}

/// A call costs little beside this body, and a copy for each vector of a loop would be slow to compile.
template <class T>
    requires(sizeof(T) == 4)
__attribute__((noinline)) vec<T> pow(vec<T> x, vec<T> y) {
    const mask<T> is_easy = is_ordinary_power(x, y);
    const vec<T> size =
        power_in_doubles(abs(x), select(is_easy, y, vec<T>(0)), std::make_integer_sequence<int, width<double>>());
    return any(either(!is_easy, x < 0)) ? completed_power(size, is_easy, x, y) : size;
}

template <class T>
WEFT_INLINE vec<T> pow(vec<T> x, vec<T> y) {
    if constexpr (has_double_words<T>) {
        const mask<T> is_ordinary = is_ordinary_power(x, y);
        const auto [high, low] = long_log(abs(x));
        const vec<T> factor = select(is_ordinary, y, vec<T>(0)), exponent = factor * high;
        const vec<T> size = long_exp(exponent, fused(factor, low, fused(factor, high, -exponent)));
        const mask<T> is_easy = both(is_ordinary, abs(exponent) < 708);
        return any(either(!is_easy, x < 0)) ? completed_power(size, is_easy, x, y) : size;
    } else {
        return with_hard_lanes<library_power>(x, vec<T>(1), x, y);
    }
}

/// A first root by the logarithm has half the digits or more, and a step of Newton's method gives the others.
template <class T>
WEFT_INLINE vec<T> cbrt(vec<T> x) {
    const mask<T> is_ordinary = both(vec<T>(0) < abs(x), abs(x) < infinite<T>());
    const vec<T> size = select(is_ordinary, abs(x), vec<T>(1)), rough = exp(log(size) * (1.0 / 3));
    const vec<T> root = rough - fused(rough, rough, -(size / rough)) / (rough * 3);
    return select(is_ordinary, times_sign(root, x), x);
}

}  // namespace weft::detail::simd::inline WEFT_ISA
