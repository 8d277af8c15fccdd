/// 1, -1 or 0, by the sign of `x`. NaN stays NaN.
constexpr auto sign(auto x) { return where(x > 0, 1, where(x < 0, -1, x)); }

/// The nearest integer. A half goes away from zero.
constexpr auto round_half_away(auto x) { return where(abs(x - round(x)) == 0.5, x + 0.5 * ops::sign(x), round(x)); }

/// The tangent.
constexpr auto tan(auto x) { return sin(x) / cos(x); }

/// The angle of the point `(x, y)`, where `x` is not negative. Each step cubes the error, which starts below 0.08.
constexpr auto angle(auto y, auto x) {
    const auto step = [&](auto a) { return a + (y * cos(a) - x * sin(a)) / (x * cos(a) + y * sin(a)); };
    return step(step(step(1.5707963267948966 * y / (abs(y) + x))));
}

/// The inverse of the sine.
constexpr auto asin(auto x) { return ops::angle(x, sqrt((1 - x) * (1 + x))); }

/// The inverse of the cosine.
constexpr auto acos(auto x) { return 2 * ops::angle(sqrt(1 - x), sqrt(1 + x)); }

/// The inverse of the tangent.
constexpr auto atan(auto x) { return ops::angle(clip(x, -1e18, 1e18), full_like(x, 1)); }

/// `exp(x) / 2`, which overflows only where the result does.
constexpr auto half_exp(auto x) {
    const auto root = exp(0.5 * x);
    return 0.5 * root * root;
}

/// The hyperbolic sine.
constexpr auto sinh(auto x) {
    return where(abs(x) > 20, ops::sign(x) * ops::half_exp(abs(x)), 0.5 * (expm1(x) - expm1(-x)));
}

/// The hyperbolic cosine.
constexpr auto cosh(auto x) { return where(abs(x) > 20, ops::half_exp(abs(x)), 0.5 * (exp(x) + exp(-x))); }

/// The inverse of the hyperbolic sine.
constexpr auto asinh(auto x) {
    const auto moderate = log1p(abs(x) + x * x / (1 + sqrt(1 + x * x)));
    return ops::sign(x) * where(abs(x) > 1e9, log(abs(x)) + 0.6931471805599453, moderate);
}

/// The inverse of the hyperbolic cosine.
constexpr auto acosh(auto x) {
    return where(x > 1e9, log(x) + 0.6931471805599453, log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1)));
}

/// The inverse of the hyperbolic tangent.
constexpr auto atanh(auto x) { return 0.5 * (log1p(x) - log1p(-x)); }
