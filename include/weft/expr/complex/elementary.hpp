#pragma once

#include <numbers>
#include <weft/expr/complex/parts.hpp>
#include <weft/expr/geometry.hpp>
#include <weft/expr/representation.hpp>

// The elementary functions of complex numbers, as formulas on their parts. The branch cuts are those of C. After Kahan,
// "Branch cuts for complex elementary functions", 1987.

namespace weft::detail {

/// `factor * x`, or `x` if that is 0, even beside an infinity.
template <class Builder>
constexpr node_value<Builder> scaled_unless_zero(node_value<Builder> x, node_value<Builder> factor) {
    return x.equals(0.0).choose(x, x * factor);
}

/// Beyond the overflow of `exp`, the result may still be finite. There the modulus is applied in two halves.
template <class Builder>
constexpr complex_parts<Builder> exp(complex_parts<Builder> z) {
    if (z.is_real()) return {exp(z.re), z.im};
    if (z.is_imaginary()) return {cos(z.im), sin(z.im)};
    const auto is_large = (z.re.type() == element_type::f32 ? 88.0 : 709.0) < z.re;
    const auto modulus = exp(is_large.choose(z.re * 0.5, z.re));
    const auto again = is_large.choose(modulus, 1.0);
    // An infinite or vanishing modulus stays so without an angle.
    const auto angle = isinf(z.re).choose(isfinite(z.im).choose(z.im, 0.0), z.im);
    const auto is_flat = (z.re < 0.0).choose(angle, z.im).equals(0.0);
    return {modulus * cos(angle) * again, is_flat.choose(angle, modulus * sin(angle) * again)};
}

template <class Builder>
constexpr complex_parts<Builder> expm1(complex_parts<Builder> z) {
    const auto half = sin(z.im * 0.5);
    const complex_parts<Builder> whole = exp(z);
    return {(z.re < 1.0).choose(expm1(z.re) * cos(z.im) - 2 * half * half, whole.re - 1), whole.im};
}

/// `log(abs(z))` is that of the larger part and a correction, so nothing overflows, and nothing cancels near 1.
template <class Builder>
constexpr complex_parts<Builder> log(complex_parts<Builder> z) {
    const auto larger = z.larger_part();
    const auto smaller = abs(z.re).template apply<ops::minimum>(abs(z.im));
    const auto ratio = smaller / larger.equals(0.0).choose(1.0, larger);
    const auto is_infinite = isinf(z.re).template apply<ops::logical_or>(isinf(z.im));
    return {is_infinite.choose(std::numeric_limits<double>::infinity(), log(larger) + 0.5 * log1p(ratio * ratio)),
            atan2(z.im, z.re)};
}

template <class Builder>
constexpr complex_parts<Builder> log1p(complex_parts<Builder> z) {
    const complex_parts<Builder> whole = log(complex_parts<Builder>{z.re + 1, z.im});
    return {(z.larger_part() < 0.5).choose(0.5 * log1p(z.re * (2 + z.re) + z.im * z.im), whole.re), whole.im};
}

/// The largest and the least operands are first scaled by a power of four.
template <class Builder>
constexpr complex_parts<Builder> sqrt(complex_parts<Builder> z) {
    const auto larger = z.larger_part();
    const auto is_large = z.greatest() / 4 < larger;
    const auto is_small = larger < 4 * z.least();
    const auto factor = is_large.choose(0.25, is_small.choose(0x1p56, larger.like(1.0)));
    const auto undone = is_large.choose(2.0, is_small.choose(0x1p-28, larger.like(1.0)));
    const auto x = abs(z.re) * factor;
    const auto major = sqrt(0.5 * (x + hypot(x, z.im * factor))) * undone;
    const auto minor = abs(z.im) / (2 * major.equals(0.0).choose(1.0, major));
    const auto is_left = z.re < 0.0;
    const complex_parts<Builder> finite{is_left.choose(minor, major), copysign(is_left.choose(major, minor), z.im)};
    return complex_parts<Builder>{abs(z.im), z.im}.where(isinf(z.im), finite);
}

/// Whole exponents up to this one are products, which are exact where they can be.
inline constexpr int most_multiplied_exponent = 100;

template <class Builder>
constexpr complex_parts<Builder> whole_power(complex_parts<Builder> z, int exponent) {
    if (exponent < 0) return z.like(1.0) / whole_power(z, -exponent);
    if (exponent <= 1) return exponent == 1 ? z : z.like(1.0);
    const complex_parts<Builder> root = whole_power(z, exponent / 2);
    return exponent % 2 == 0 ? root * root : root * root * z;
}

template <class Builder>
constexpr complex_parts<Builder> pow(complex_parts<Builder> z, complex_parts<Builder> w) {
    if (w.is_real() && w.re.is_constant()) {
        const double exponent = w.literal_of(w.re);
        if (exponent >= -most_multiplied_exponent && exponent <= most_multiplied_exponent &&
            exponent == static_cast<int>(exponent))
            return whole_power(z, static_cast<int>(exponent));
    }
    const complex_parts<Builder> zero = z.like(0.0);
    const auto vanishes = z.equals(zero).template apply<ops::logical_and>(0.0 < w.re);
    return z.like(1.0).where(w.equals(zero), zero.where(vanishes, exp(w * log(z))));
}

template <class Builder>
constexpr complex_parts<Builder> sinh(complex_parts<Builder> z) {
    return {sinh(z.re) * cos(z.im), scaled_unless_zero(sin(z.im), cosh(z.re))};
}

template <class Builder>
constexpr complex_parts<Builder> cosh(complex_parts<Builder> z) {
    return {cosh(z.re) * cos(z.im), scaled_unless_zero(sin(z.im), sinh(z.re))};
}

/// Far from the imaginary axis the real part rounds to 1, and the formula for nearer would overflow.
template <class Builder>
constexpr complex_parts<Builder> tanh(complex_parts<Builder> z) {
    const auto is_far = (z.re.type() == element_type::f32 ? 11.0 : 22.0) < abs(z.re);
    const auto t = tan(z.im);
    const auto secant_squared = 1 + t * t;
    const auto s = sinh(is_far.choose(0.0, z.re));
    const auto divisor = 1 + secant_squared * s * s;
    const complex_parts<Builder> far{copysign(t.like(1.0), z.re), 4 * t / secant_squared * exp(-2 * abs(z.re))};
    return far.where(is_far, {secant_squared * sqrt(1 + s * s) * s / divisor, t / divisor});
}

/// The pointwise operation `op` on `z`, or on `z` and `w`. Its parts are `none` if it is not defined on complex
/// numbers.
template <class Builder>
constexpr complex_parts<Builder> complex_function(const operation* op, complex_parts<Builder> z,
                                                  complex_parts<Builder> w) {
    const auto is = [&]<class Op>(Op) { return is_same_operation(op, operation_of<deferred<Op, Builder>>); };
    if (is(ops::negate{})) return -z;
    if (is(ops::conjugate{})) return z.conjugated();
    if (is(ops::add{})) return z + w;
    if (is(ops::subtract{})) return z - w;
    if (is(ops::multiply{})) return z * w;
    if (is(ops::divide{})) return z / w;
    if (is(ops::round_op{})) return {round(z.re), round(z.im)};
    if (is(ops::sqrt_op{})) return sqrt(z);
    if (is(ops::rsqrt_op{})) return z.like(1.0) / sqrt(z);
    if (is(ops::pow_op{})) return pow(z, w);
    if (is(ops::exp_op{})) return exp(z);
    if (is(ops::expm1_op{})) return expm1(z);
    if (is(ops::exp2_op{})) return exp(z * z.re.like(std::numbers::ln2));
    if (is(ops::log_op{})) return log(z);
    if (is(ops::log1p_op{})) return log1p(z);
    if (is(ops::log2_op{})) return log(z) * z.re.like(std::numbers::log2e);
    if (is(ops::log10_op{})) return log(z) * z.re.like(std::numbers::log10e);
    if (is(ops::sinh_op{})) return sinh(z);
    if (is(ops::cosh_op{})) return cosh(z);
    if (is(ops::tanh_op{})) return tanh(z);
    if (is(ops::sin_op{})) return sinh(z.times_i()).over_i();
    if (is(ops::cos_op{})) return cosh(z.times_i());
    if (is(ops::tan_op{})) return tanh(z.times_i()).over_i();
    return {z.re.at(none), z.re.at(none)};
}

}  // namespace weft::detail
