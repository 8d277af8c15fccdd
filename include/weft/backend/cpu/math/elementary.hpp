#pragma once

#include <weft/backend/cpu/math/coefficients.hpp>
#include <weft/backend/cpu/simd/interleaved.hpp>
#include <weft/backend/cpu/simd/patterns.hpp>

// Elementary functions on a vector, or as `V` on `interleaved` ones too. No lane's result depends on its neighbours.
// docs/numerics.md states the errors.

namespace weft::detail::simd::inline WEFT_ISA {

template <unsigned From = 0, class V, class T, unsigned Count>
WEFT_INLINE V horner(const V& x, const T (&terms)[Count]) {
    if constexpr (From + 1 == Count) return terms[From];
    else return fused(horner<From + 1>(x, terms), x, terms[From]);
}

/// The same polynomial in half as many dependent steps.
template <unsigned From = 0, class V, class T, unsigned Count>
WEFT_INLINE V in_pairs(const V& x, const V& square, const T (&terms)[Count]) {
    if constexpr (From + 2 >= Count) return horner<From>(x, terms);
    else return fused(in_pairs<From + 2>(x, square, terms), square, fused(terms[From + 1], x, terms[From]));
}

template <class T>
WEFT_INLINE vec<T> infinite() {
    return vec<T>::from_pattern(static_cast<word_t<T>>(greatest_of(type_of<T>)));
}

template <class T>
WEFT_INLINE vec<T> not_a_number() {
    return vec<T>::from_pattern(sign_bit<T> - 1);
}

inline constexpr double inverse_of_ln2 = 1.4426950408889634;

/// `x - n log(2)`.
template <class V, class T = lane_t<V>>
WEFT_INLINE V less_octaves(const V& x, const V& n) {
    return fused(n, -coefficients<T>::ln2[1], fused(n, -coefficients<T>::ln2[0], x));
}

/// Just beyond the greatest argument whose exponential is finite.
template <class T>
inline constexpr int exp_limit = sizeof(T) == 4 ? 89 : 710;

/// Just below the least argument whose exponential is not 0.
template <class T>
inline constexpr int exp_floor = sizeof(T) == 4 ? -105 : -746;

/// NaN passes.
template <class V>
WEFT_INLINE V clamped(const V& x, int low, int high) {
    return larger(V(low), smaller(V(high), x));
}

/// Adding this rounds a number of octaves `n`. With a table, `n` is a multiple of 1/16, and what is left takes a
/// shorter polynomial.
template <class T>
inline constexpr T octave_mark = looks_up<T> ? rounder<T> / 16 : rounder<T>;

/// `exp(r + n log(2))` without the whole octaves, where `marked` is `n + octave_mark`.
template <class V, class T = lane_t<V>>
WEFT_INLINE V exp_of_rest(const V& r, [[maybe_unused]] const V& marked) {
    if constexpr (looks_up<T>) {
        const V start = looked_up(coefficients<T>::sixteenths, marked.pattern());
        return fused(fused(fused(r, 1.0 / 6, 0.50002), r, 1), start * r, start);
    } else {
        return fused(fused(horner(r, coefficients<T>::exp), r, 1), r, 1);
    }
}

template <class V, class T = lane_t<V>>
WEFT_INLINE V exp(V x) {
    constexpr auto ordinary = static_cast<word_t<T>>(to_bits(T{sizeof(T) == 4 ? 86 : 707}));
    // Ordinary arguments need no clamp, and an addition scales their results. The bits are the same either way.
    const bool is_wide = scales_at_once || any_word_exceeds(largest_words(abs(x)), ordinary);
    if (__builtin_expect(is_wide, scales_at_once)) x = clamped(x, exp_floor<T>, exp_limit<T>);
    const V marked = fused(x, inverse_of_ln2, octave_mark<T>), n = marked - octave_mark<T>;
    x = exp_of_rest(less_octaves(x, n), marked);
    if (__builtin_expect(is_wide, scales_at_once)) return scaled(x, n, marked);
    return V::from_pattern(x.pattern() + (marked.pattern() << fraction_bits<T>));
}

template <class T>
WEFT_INLINE vec<T> exp2(vec<T> x) {
    x = clamped(x, -exponent_bias<T> - fraction_bits<T> - 2, exponent_bias<T> + 2);
    const vec<T> marked = x + octave_mark<T>, n = marked - octave_mark<T>;
    return scaled(exp_of_rest((x - n) * ops::ln2, marked), n, marked);
}

template <class T>
WEFT_INLINE vec<T> expm1(vec<T> x) {
    const vec<T> bounded = clamped(x, -40, exp_limit<T>);
    const vec<T> n = fused(bounded, inverse_of_ln2, rounder<T>) - rounder<T>, r = less_octaves(bounded, n);
    const vec<T> small = fused(in_pairs(r, r * r, coefficients<T>::exp), r * r, r);
    const vec<T> half_scale = two_to(n - 1);  // the whole scale can overflow where the result does not
    return select(x == 0, x, select(n == 0, small, fused(half_scale, small, half_scale - 0.5) * 2));
}

/// A polynomial for each half octave, which needs no division and has half the latency.
template <class V, class T = lane_t<V>>
    requires looks_up<T>
WEFT_INLINE V tanh(V x) {
    const V size = smaller(V(12), abs(x));
    const auto piece = larger(V(0.1), size).pattern() >> 22;
    const V start = V::from_pattern(size.pattern() & words_of<V>(~0U << 22U));
    const V t = select(size < 0.125, size, size - start), square = t * t;
    const auto term = [&](std::int64_t k) { return looked_up(coefficients<T>::tanh_pieces + 16 * k, piece); };
    const V rest = fused(fused(fused(term(6), t, term(5)), square, fused(term(4), t, term(3))), square,
                         fused(term(2), t, term(1)));
    return times_sign(fused(rest, t, term(0)), x);
}

/// The rule for the tangent of a sum, where `x` is `n log(2) / 2 + r` and the first has `(2^n - 1) / (2^n + 1)`.
template <class V, class T = lane_t<V>>
WEFT_INLINE V tanh(V x) {
    constexpr T mark = rounder<T> + exponent_bias<T>;
    const V size = smaller(V(20), abs(x));
    const V marked = fused(size, 2 * inverse_of_ln2, mark);
    const V r = fused(marked - mark, -0.34657359027997265, size), square = r * r;
    const V rest = fused(square * r, horner(square, coefficients<T>::tanh), r);
    const V scale = V::from_pattern(marked.pattern() << fraction_bits<T>);
    return times_sign(fused(scale + 1, rest, scale - 1) / fused(scale - 1, rest, scale + 1), x);
}

/// `u / (u + v 2^-n)`, where `exp(x)` is `2^n u / v`. Both are scaled down, so that a subnormal result needs no
/// infinite power.
template <class V, class T = lane_t<V>>
WEFT_INLINE V sigmoid(V x) {
    constexpr T down = 0x1p-64, mark = rounder<T> + exponent_bias<T> - 64;
    x = clamped(x, exp_floor<T>, 40);
    const V marked = fused(x, -inverse_of_ln2, mark), r = less_octaves(x, mark - marked), square = r * r;
    const V middle = fused(horner(square, coefficients<T>::coth), square, 2), u = (middle + r) * down;
    return u / fused(V::from_pattern(marked.pattern() << fraction_bits<T>), middle - r, u);
}

/// `otherwise`, with `Library::apply` of the `operands` in the lanes where `hard` is not 0.
template <class Library, class T, class... Operands>
__attribute__((noinline)) vec<T> with_hard_lanes(vec<T> otherwise, vec<T> hard, Operands... operands) {
    using each = typename raw<T, width<T>>::type;
    auto result = __builtin_bit_cast(each, otherwise);
    for (int i = 0; i < width<T>; ++i)
        if (__builtin_bit_cast(each, hard)[i] != 0)
            result[i] = Library::apply(T{__builtin_bit_cast(each, operands)[i]}...);
    return __builtin_bit_cast(vec<T>, result);
}

struct library_sine {
    WEFT_APPLY_FROM_C(sin)
};
struct library_cosine {
    WEFT_APPLY_FROM_C(cos)
};
struct library_power {
    WEFT_APPLY_FROM_C(pow)
};

/// `x` as a whole number of quarter turns and a rest `r`, of at most pi/4.
template <class T>
struct reduced_angle {
    vec<T> x;
    mask<T> is_easy;  ///< `x` is small enough for this reduction
    vec<T> marked;    ///< the quarter turns, plus `rounder`
    vec<T> r;
    vec<T> square;  ///< of `r`

    /// `sin(r)` is `r` plus its cube times this.
    WEFT_INLINE vec<T> sine_terms() const { return horner(square, coefficients<T>::sin); }

    /// `cos(r)` is 1 plus its square times this.
    WEFT_INLINE vec<T> cosine_terms() const { return horner(square, coefficients<T>::cos); }

    /// A pattern whose sign is bit `Bit` of the number of quarter turns plus `more`.
    template <int Bit>
    WEFT_INLINE vec<T> sign_from_turns(int more) const {
        return vec<T>::from_pattern((marked + more).pattern() << (8 * int{sizeof(T)} - 1 - Bit));
    }

    /// Whether the number of quarter turns plus `more` is odd.
    WEFT_INLINE mask<T> is_odd(int more = 0) const { return times_sign(vec<T>(1), sign_from_turns<0>(more)) < 0; }

    /// `result`, with `Library::apply` of `x` in the lanes that are not easy.
    template <class Library>
    WEFT_INLINE vec<T> completed(vec<T> result) const {
        if (!any(!is_easy)) [[likely]]
            return result;
        return with_hard_lanes<Library>(result, select(is_easy, vec<T>(0), vec<T>(1)), x);
    }
};

template <class T>
WEFT_INLINE reduced_angle<T> reduce_angle(vec<T> x) {
    using c = coefficients<T>;
    const mask<T> is_easy = abs(x) <= c::angle_limit;
    vec<T> r = select(is_easy, x, vec<T>(0));
    const vec<T> marked = fused(r, vec<T>(0.63661977236758134), vec<T>(rounder<T>));
    const vec<T> n = marked - rounder<T>;
    r = fused(n, vec<T>(-c::half_pi[1]), fused(n, vec<T>(-c::half_pi[0]), r));
    r = fused(n, vec<T>(-c::half_pi[3]), fused(n, vec<T>(-c::half_pi[2]), r));
    return {.x = x, .is_easy = is_easy, .marked = marked, .r = r, .square = r * r};
}

/// The sine of `x + Quarters * pi/2`.
template <int Quarters, class T>
WEFT_INLINE vec<T> shifted_sine(vec<T> x) {
    const reduced_angle<T> angle = reduce_angle(x);
    const vec<T> value = select(angle.is_odd(Quarters), fused(angle.square, angle.cosine_terms(), vec<T>(1)),
                                fused(angle.square * angle.r, angle.sine_terms(), angle.r));
    const vec<T> result = times_sign(value, angle.template sign_from_turns<1>(Quarters));
    if constexpr (Quarters == 0) return angle.template completed<library_sine>(select(x == 0, x, result));
    else return angle.template completed<library_cosine>(result);
}

template <class T>
WEFT_INLINE vec<T> sin(vec<T> x) {
    return shifted_sine<0>(x);
}

template <class T>
WEFT_INLINE vec<T> cos(vec<T> x) {
    return shifted_sine<1>(x);
}

template <class V, class T = lane_t<V>>
WEFT_INLINE V erf(V x) {
    using c = coefficients<T>;
    const V size = smaller(V(c::erf_limit), abs(x));
    V near = fused(size, horner(size * size, c::erf_near), size);
#if defined(WEFT_FAST_MATH) && !defined(__FMA__)
    // The product alone can be subnormal, and is then flushed to zero.
    near = select(size < T{0x1p-60}, size * 1.12837916709551257390, near);
#endif
    const V far = V(1) - exp(horner(larger(V(1), size) - 1, c::erf_far));
    return times_sign(select(size < 1, near, far), x);
}

}  // namespace weft::detail::simd::inline WEFT_ISA
