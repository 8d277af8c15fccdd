#pragma once

#include <math.h>  // NOLINT(modernize-deprecated-headers): the C names are no inline functions that files could share

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/core/element.hpp>
#include <weft/support/config.hpp>

// The primitives that operations' bodies are written in, for single elements. A back end overloads them for its
// vectors.

#define WEFT_BODY WEFT_HOST_DEVICE WEFT_INLINE

namespace weft::detail::ops {

template <class T>
concept scalar = std::is_arithmetic_v<T>;

/// Integers wrap, so their arithmetic is done without a sign.
template <class T>
WEFT_BODY constexpr auto wrapping(T value) {
    if constexpr (!std::is_integral_v<T>) return value;
    else if constexpr (sizeof(T) == 8) return static_cast<std::uint64_t>(value);
    else return static_cast<std::uint32_t>(value);
}

template <scalar T>
WEFT_BODY constexpr T select(bool condition, T a, T b) {
    return condition ? a : b;
}

/// `b` if either is NaN.
template <scalar T>
WEFT_BODY constexpr T larger(T a, T b) {
    return b < a ? a : b;
}

/// `b` if either is NaN.
template <scalar T>
WEFT_BODY constexpr T smaller(T a, T b) {
    return a < b ? a : b;
}

WEFT_BODY constexpr bool either(bool a, bool b) { return a || b; }
WEFT_BODY constexpr bool both(bool a, bool b) { return a && b; }

/// A product that is rounded. g++ and nvcc would fuse it into a sum in one kernel and not in the next, which gives one
/// value two sets of bits.
template <std::floating_point T>
WEFT_BODY T rounded_product(T a, T b) {
#if defined(__CUDA_ARCH__)
    if constexpr (sizeof(T) == 4) return __fmul_rn(a, b);
    else return __dmul_rn(a, b);
#else
    T product = a * b;
    WEFT_OPAQUE(product);
    return product;
#endif
}

/// A sum that rounds on its own. nvcc would fuse it with the product that ends `exp`, or with a division by a power
/// of 2.
template <std::floating_point T>
WEFT_BODY T rounded_sum(T a, T b) {
#if defined(__CUDA_ARCH__)
    if constexpr (sizeof(T) == 4) return __fadd_rn(a, b);
    else return __dadd_rn(a, b);
#else
    return a + b;
#endif
}

/// `a * b + c`. It rounds once if the processor has an instruction for that, and else twice.
template <std::floating_point T>
WEFT_BODY T fused(T a, T b, T c) {
#if defined(__CUDA_ARCH__) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
    if constexpr (sizeof(T) == 4) return ::fmaf(a, b, c);
    else return ::fma(a, b, c);
#else
    return rounded_product(a, b) + c;
#endif
}

/// From floating point to an integer it truncates and saturates, and NaN gives 0.
template <scalar To, scalar From>
WEFT_BODY constexpr To convert(From value) {
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
        constexpr To greatest = sizeof(To) == 1 ? To{255} : static_cast<To>(~std::uint64_t{0} >> (65 - 8 * sizeof(To)));
        constexpr To least = static_cast<To>(~greatest);
        if (value != value) return 0;  // NOLINT(misc-redundant-expression): NaN
        if (value >= static_cast<From>(greatest)) return greatest;
        return value <= static_cast<From>(least) ? least : static_cast<To>(value);
    } else if constexpr (std::is_same_v<To, bool>) {
        return value != 0;
    } else {
        return static_cast<To>(value);
    }
}

#define WEFT_FROM_C(name, c_name) \
    WEFT_BODY float name(float x) { return ::c_name##f(x); } \
    WEFT_BODY double name(double x) { return ::c_name(x); }
WEFT_FROM_C(abs, fabs)
WEFT_FROM_C(floor, floor)
WEFT_FROM_C(ceil, ceil)
WEFT_FROM_C(round, rint)
WEFT_FROM_C(sqrt, sqrt)
WEFT_FROM_C(exp, exp)
WEFT_FROM_C(expm1, expm1)
WEFT_FROM_C(log, log)
WEFT_FROM_C(log1p, log1p)
WEFT_FROM_C(sin, sin)
WEFT_FROM_C(cos, cos)
WEFT_FROM_C(tanh, tanh)
WEFT_FROM_C(erf, erf)
#undef WEFT_FROM_C

WEFT_BODY float pow(float x, float y) { return ::powf(x, y); }
WEFT_BODY double pow(double x, double y) { return ::pow(x, y); }
WEFT_BODY float with_sign_of(float x, float y) { return ::copysignf(x, y); }
WEFT_BODY double with_sign_of(double x, double y) { return ::copysign(x, y); }
WEFT_BODY float truncated_remainder(float x, float y) { return ::fmodf(x, y); }
WEFT_BODY double truncated_remainder(double x, double y) { return ::fmod(x, y); }

}  // namespace weft::detail::ops
