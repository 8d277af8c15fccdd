/// The nearest integer. A half goes away from zero.
constexpr auto round_half_away(auto x) { return where(abs(x - round(x)) == 0.5, x + copysign(0.5, x), round(x)); }

/// `x` to the power of 3.
constexpr auto cube(auto x) { return x * x * x; }

/// The remainder of integers that has the sign of `a`.
constexpr auto truncated_remainder(auto a, auto b) {
    const auto floored = remainder(a, b);
    return where((floored != 0) & ((a < 0) != (b < 0)), floored - b, floored);
}

/// The quotient of integers, rounded towards 0.
constexpr auto truncated_divide(auto a, auto b) { return floor_divide(a - ops::truncated_remainder(a, b), b); }

/// The remainder of floating-point numbers that has the sign of `b`, or NaN if `b` is 0.
constexpr auto floored_modulo(auto a, auto b) { return where(zeros_like(a) == b, not_a_number, remainder(a, b)); }

/// The remainder of floating-point numbers that has the sign of `a`, or NaN if `b` is 0.
constexpr auto truncated_modulo(auto a, auto b) {
    return copysign(ops::floored_modulo(abs(a), abs(zeros_like(a) + b)), a);
}

/// `x` as an integer type with this range would hold it.
template <std::int64_t Least, std::int64_t Greatest>
constexpr auto wrapped_into(auto x) {
    return remainder(x - Least, Greatest - Least + 1) + Least;
}

/// A `uint64` that `std::int64_t` holds. The call reports a bad index if it has reached 2^63.
constexpr auto within_int64(auto x) { return x + take<0>(zeros<std::int64_t, 1>(x), minimum(x, 0)); }

/// The nearest number that has `Bits` after the point, and an exponent in this range.
template <int Bits, int LeastExponent, int GreatestExponent>
constexpr auto rounded_to(auto x) {
    const auto wide = cast<double>(x);
    const auto exponent = clip(floor(log2(abs(wide))), LeastExponent, GreatestExponent);
    const auto unit = exp2(exponent - Bits);
    const auto units = round(wide / unit);
    return cast<float>(
        where(abs(units) >= (2 << Bits) + cast<double>(exponent < GreatestExponent), wide * infinity, units * unit));
}
