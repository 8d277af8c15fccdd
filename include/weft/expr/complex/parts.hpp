#pragma once

#include <limits>
#include <weft/expr/functions.hpp>

// Complex arithmetic on the two real nodes of each value. A part that is the constant 0 takes no part in a product or a
// quotient, so a real or an imaginary operand costs and means what it does in C.

namespace weft::detail {

template <class Builder>
struct complex_parts {
    using part = node_value<Builder>;

    part re;
    part im;

    /// The value of a constant, and else NaN.
    static constexpr double literal_of(part x) {
        return x.is_constant() ? real_value(x.type(), x.record().literal()) : std::numeric_limits<double>::quiet_NaN();
    }
    static constexpr bool is_nil(part x) { return x.is_constant() && literal_of(x) == 0; }
    static constexpr part negated(part x) { return x.is_constant() ? x.like(-literal_of(x)) : -x; }

    constexpr bool is_real() const { return is_nil(im); }
    constexpr bool is_imaginary() const { return is_nil(re) && !is_nil(im); }

    /// The greatest finite value of a part.
    constexpr double greatest() const {
        return re.type() == element_type::f32 ? double{std::numeric_limits<float>::max()}
                                              : std::numeric_limits<double>::max();
    }

    /// The least normal one.
    constexpr double least() const {
        return re.type() == element_type::f32 ? double{std::numeric_limits<float>::min()}
                                              : std::numeric_limits<double>::min();
    }

    constexpr part larger_part() const { return abs(re).template apply<ops::maximum>(abs(im)); }

    constexpr complex_parts like(double value) const { return {re.like(value), re.like(0.0)}; }
    constexpr complex_parts conjugated() const { return {re, negated(im)}; }
    constexpr complex_parts times_i() const { return {negated(im), re}; }
    constexpr complex_parts over_i() const { return {im, negated(re)}; }

    constexpr complex_parts where(part holds, complex_parts otherwise) const {
        return {holds.choose(re, otherwise.re), holds.choose(im, otherwise.im)};
    }

    constexpr part equals(complex_parts w) const {
        return re.equals(w.re).template apply<ops::logical_and>(im.equals(w.im));
    }

    constexpr complex_parts operator-() const { return {negated(re), negated(im)}; }
    constexpr complex_parts operator+(complex_parts w) const { return {re + w.re, im + w.im}; }
    constexpr complex_parts operator-(complex_parts w) const { return {re - w.re, im - w.im}; }
    constexpr complex_parts operator*(part s) const { return {is_imaginary() ? re : re * s, is_real() ? im : im * s}; }
    constexpr complex_parts operator/(part s) const { return {is_imaginary() ? re : re / s, is_real() ? im : im / s}; }

    constexpr complex_parts operator*(complex_parts w) const {
        if (w.is_real()) return *this * w.re;
        if (is_real()) return w * re;
        if (w.is_imaginary()) return (*this * w.im).times_i();
        if (is_imaginary()) return (w * im).times_i();
        return {re * w.re - im * w.im, re * w.im + im * w.re};
    }

    /// Smith's algorithm, which squares nothing. Its sums could still overflow, so the largest operands are halved.
    constexpr complex_parts operator/(complex_parts w) const {
        if (w.is_real()) return *this / w.re;
        if (w.is_imaginary()) return (*this / w.im).over_i();
        const part largest = larger_part().template apply<ops::maximum>(w.larger_part());
        const part factor = (greatest() / 2 < largest).choose(0.5, largest.like(1.0));
        const part is_flat = abs(w.im) <= abs(w.re);
        const complex_parts z = where(is_flat, over_i()) * factor;
        w = w.where(is_flat, w.over_i()) * factor;
        const part ratio = w.im / w.re.equals(0.0).choose(1.0, w.re);
        const part divisor = w.re + w.im * ratio;
        return {(z.re + z.im * ratio) / divisor, (z.im - z.re * ratio) / divisor};
    }
};

}  // namespace weft::detail
