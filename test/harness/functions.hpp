#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/length.hpp>
#include <boost/hana/unpack.hpp>
#include <cmath>
#include <weft/weft.hpp>

// One row for each function that `WEFT_FUNCTION` declares. The rows drive these tests:
//
//   backend.accuracy, backend.fast_math   the CPU against `exact`
//   custom_op.built_in                    the CPU against `reference`, in users' bodies and from the rewriter too
//   derive.rules                          first and second derivatives against differences
//   derive.pytorch_functions              values and slopes against PyTorch's, for those that its script lists
//   cuda.kernels                          the device against `reference`

namespace harness {

template <class Op, class Call, class Exact>
struct function_row {
    static constexpr int arity = Op::arity;
    static constexpr bool interleaves = Op::interleaves;
    using call = Call;    ///< on `x` and `y`, of which a unary function ignores the second
    using exact = Exact;  ///< the same in the next wider type

    const char* name;
    double ulps;  ///< the bound in docs/numerics.md
    double low;   ///< between these the function is defined, and has no pole
    double high;
};

template <class Op, class Call, class Exact>
constexpr function_row<Op, Call, Exact> make_row(const char* name, double ulps, double low, double high, Call, Exact) {
    return {.name = name, .ulps = ulps, .low = low, .high = high};
}

/// Calls the C library. Under -ffast-math, g++ would put x87 instructions in its place, whose errors are large.
template <class T>
T from_library(double (*narrow)(double), long double (*wide)(long double), T x) {
    long double (*volatile const hidden)(long double) = wide;
    if constexpr (std::is_same_v<T, double>) return narrow(x);
    else return hidden(x);
}

/// The number after `x` in the next narrower type.
template <class T>
T next_narrower(T x, T y) {
    using narrow = std::conditional_t<std::is_same_v<T, double>, float, double>;
    return std::nextafter(static_cast<narrow>(x), static_cast<narrow>(y));
}

template <class T>
T exact_logaddexp(T x, T y) {
    const T greater = x < y ? y : x;
    return greater + std::log1p(std::exp(x == y ? 0 : -std::abs(x - y)));
}

// `exact` is an expression of `x`, or of `x` and `y`.
#define WEFT_UNARY_ROW(function, ulps, low, high, exact) \
    make_row<weft::detail::ops::function##_op>( \
        #function, ulps, low, high, [](auto x, auto) { return weft::function(x); }, \
        [](auto x, auto) { return exact; })
#define WEFT_BINARY_ROW(function, ulps, low, high, exact) \
    make_row<weft::detail::ops::function##_op>( \
        #function, ulps, low, high, [](auto x, auto y) { return weft::function(x, y); }, \
        [](auto x, auto y) { return exact; })

// clang-format off
inline constexpr auto function_rows = boost::hana::make_basic_tuple(
    WEFT_UNARY_ROW(abs, 0, -2, 2, std::abs(x)),
    WEFT_UNARY_ROW(floor, 0, -2, 2, std::floor(x)),
    WEFT_UNARY_ROW(ceil, 0, -2, 2, std::ceil(x)),
    WEFT_UNARY_ROW(round, 0, -2, 2, std::nearbyint(x)),
    WEFT_UNARY_ROW(sqrt, 0.5, 0.5, 2, std::sqrt(x)),
    WEFT_UNARY_ROW(rsqrt, 1.5, 0.5, 2, 1 / std::sqrt(x)),
    WEFT_UNARY_ROW(exp, 1.5, -2, 2, std::exp(x)),
    WEFT_UNARY_ROW(expm1, 2.5, -2, 2, std::expm1(x)),
    WEFT_UNARY_ROW(log, 1.5, 0.5, 2, std::log(x)),
    WEFT_UNARY_ROW(log1p, 2, -0.5, 2, std::log1p(x)),
    WEFT_BINARY_ROW(pow, 1, 0.5, 2, std::pow(x, y)),
    WEFT_UNARY_ROW(sin, 3, -2, 2, from_library(::sin, ::sinl, x)),
    WEFT_UNARY_ROW(cos, 3, -2, 2, from_library(::cos, ::cosl, x)),
    WEFT_UNARY_ROW(tan, 4, -1.2, 1.2, from_library(::tan, ::tanl, x)),
    WEFT_UNARY_ROW(tanh, 3, -2, 2, std::tanh(x)),
    WEFT_UNARY_ROW(erf, 2, -2, 2, std::erf(x)),
    WEFT_UNARY_ROW(sigmoid, 3, -2, 2, 1 / (1 + std::exp(-x))),
    WEFT_UNARY_ROW(trunc, 0, -2, 2, std::trunc(x)),
    WEFT_UNARY_ROW(cbrt, 1.5, 0.5, 2, std::cbrt(x)),
    WEFT_UNARY_ROW(exp2, 1.5, -2, 2, std::exp2(x)),
    WEFT_UNARY_ROW(log2, 2.5, 0.5, 2, std::log2(x)),
    WEFT_UNARY_ROW(log10, 2.5, 0.5, 2, std::log10(x)),
    WEFT_UNARY_ROW(asin, 2.5, -0.9, 0.9, from_library(::asin, ::asinl, x)),
    WEFT_UNARY_ROW(acos, 1.5, -0.9, 0.9, from_library(::acos, ::acosl, x)),
    WEFT_UNARY_ROW(atan, 3, -2, 2, std::atan(x)),
    WEFT_BINARY_ROW(atan2, 4, -2, 2, std::atan2(x, y)),
    WEFT_BINARY_ROW(hypot, 1.5, -2, 2, std::hypot(x, y)),
    WEFT_UNARY_ROW(sinh, 3, -2, 2, from_library(::sinh, ::sinhl, x)),
    WEFT_UNARY_ROW(cosh, 2, -2, 2, from_library(::cosh, ::coshl, x)),
    WEFT_UNARY_ROW(asinh, 3, -2, 2, from_library(::asinh, ::asinhl, x)),
    WEFT_UNARY_ROW(acosh, 3, 1.2, 3, from_library(::acosh, ::acoshl, x)),
    WEFT_UNARY_ROW(atanh, 3, -0.9, 0.9, from_library(::atanh, ::atanhl, x)),
    WEFT_UNARY_ROW(sign, 0, -2, 2, x < 0 ? -1 : x > 0 ? 1 : std::abs(x)),
    WEFT_BINARY_ROW(copysign, 0, -2, 2, std::copysign(x, y)),
    WEFT_BINARY_ROW(nextafter, 0, -2, 2, next_narrower(x, y)),
    WEFT_UNARY_ROW(erfc, 4, -2, 2, std::erfc(x)),
    WEFT_UNARY_ROW(lgamma, 4, 0.2, 12, std::lgamma(x)),
    WEFT_BINARY_ROW(logaddexp, 4, -2, 2, exact_logaddexp(x, y)));
// clang-format on

#undef WEFT_UNARY_ROW
#undef WEFT_BINARY_ROW

inline constexpr int function_count = static_cast<int>(decltype(boost::hana::length(function_rows))::value);

template <class Visitor>
constexpr void for_each_function(Visitor visit) {
    boost::hana::unpack(function_rows, [&](const auto&... rows) { (visit(rows), ...); });
}

/// Gives each function a row of `results`.
template <class T, auto N>
constexpr void every_function(weft::in<T, N> x, weft::in<T, N> y, weft::out<T, function_count, N> results) {
    int k = 0;
    for_each_function([&]<class Row>(const Row&) { results(k++) = typename Row::call()(x, y); });
}

}  // namespace harness
