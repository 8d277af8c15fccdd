#pragma once

#include <math.h>  // NOLINT(modernize-deprecated-headers): the C names are no inline functions that files could share

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/core/conversion.hpp>
#include <weft/support/config.hpp>

// The primitives that operations' bodies are written in, for single elements. A back end overloads them for its
// vectors.

#define WEFT_BODY WEFT_HOST_DEVICE WEFT_INLINE

// Within an operation: its body on single elements is this function of the C library, which CUDA has too.
#define WEFT_APPLY_FROM_C(c_name) \
    template <std::same_as<float>... Operands> \
    WEFT_BODY static float apply(Operands... operands) { \
        return ::c_name##f(operands...); \
    } \
    template <std::same_as<double>... Operands> \
    WEFT_BODY static double apply(Operands... operands) { \
        return ::c_name(operands...); \
    }

namespace weft::detail::ops {

/// One vector of a back end, or several.
template <class V>
concept vectors = !scalar<V>;

inline constexpr double pi = 3.141592653589793;
inline constexpr double ln2 = 0.6931471805599453;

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

WEFT_BODY float nearest_whole(float x) { return ::rintf(x); }
WEFT_BODY double nearest_whole(double x) { return ::rint(x); }
WEFT_BODY float with_sign_of(float x, float y) { return ::copysignf(x, y); }
WEFT_BODY double with_sign_of(double x, double y) { return ::copysign(x, y); }
WEFT_BODY float truncated_remainder(float x, float y) { return ::fmodf(x, y); }
WEFT_BODY double truncated_remainder(double x, double y) { return ::fmod(x, y); }

/// On a host, C's `lgamma` writes the global `signgam`, which threads would race for.
template <std::floating_point T>
WEFT_BODY T log_of_gamma(T x) {
#if defined(__CUDA_ARCH__)
    if constexpr (sizeof(T) == 4) return ::lgammaf(x);
    else return ::lgamma(x);
#else
    int sign = 0;
    return static_cast<T>(::lgamma_r(x, &sign));
#endif
}

/// The bits of a floating number, which `-ffast-math` can assume nothing about.
template <std::floating_point T>
WEFT_BODY bits hidden_bits(T x) {
    bits pattern = to_bits(x);
#if defined(WEFT_FAST_MATH) && !defined(__CUDA_ARCH__)
    __asm__("" : "+r"(pattern));
#endif
    return pattern;
}

/// How far the bits of `|x|` lie above those of infinity. It is positive for NaN, and negative for a finite number.
template <std::floating_point T>
WEFT_BODY bits beyond_infinity(T x) {
    if constexpr (sizeof(T) == 4) return (hidden_bits(x) & INT32_MAX) - 0x7f800000;
    else return (hidden_bits(x) & INT64_MAX) - 0x7ff0000000000000;
}

}  // namespace weft::detail::ops
