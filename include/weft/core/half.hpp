#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>
#include <weft/support/config.hpp>

// The floating types of 16 bits. They hold numbers, and all arithmetic is that of `float`.

namespace weft::detail {

/// Drops the lowest bits of a pattern, and sets the next one if any of them was set. After this rounding to odd, a
/// further rounding of at least two bits gives what one rounding would.
template <int Dropped, class Words>
WEFT_HOST_DEVICE WEFT_INLINE constexpr Words rounded_to_odd(Words pattern) {
    constexpr std::uint64_t low = (std::uint64_t{1} << Dropped) - 1;
    return (pattern | ((pattern & low) + low)) & ~low;
}

/// A `double` without so many bits has enough for either type, and `float` holds it unless it rounds to 0 or infinity.
inline constexpr int spare_bits_of_double = 39;

/// Between the patterns of `float` and those of 16 bits, as `std::uint32_t` or as the compiler's vectors of that.
/// `Reals` is `float`, or as many of them. They have the bits of x86's instructions, which make a NaN quiet.
template <int FractionBits, class Words, class Reals>
struct half_patterns {
    WEFT_HOST_DEVICE WEFT_INLINE static constexpr Words widened(Words half) {
        if constexpr (FractionBits == 7) {
            return half << 16;
        } else {
            const Words moved = (half & 0x7fffU) << 13;
            const Words subnormal = plus(moved + least_normal, -0x1p-14F);
            const Words special = moved | 0x7f800000U | (moved > 0x0f800000U ? all(0x400000U) : all(0));
            const Words size = moved < 0x800000U ? subnormal : moved < 0x0f800000U ? moved + bias_gap : special;
            return (half & 0x8000U) << 16 | size;
        }
    }

    WEFT_HOST_DEVICE WEFT_INLINE static constexpr Words narrowed(Words single) {
        const Words size = single & 0x7fffffffU;
        if constexpr (FractionBits == 7) {
            return size > 0x7f800000U ? single >> 16 | 0x40U : (single + 0x7fffU + (single >> 16 & 1U)) >> 16;
        } else {
            // Beside 0.5, a step of `float` is the least subnormal number, so the sum does the rounding.
            const Words subnormal = plus(size < least_normal ? size : all(0), 0.5F) - 0x3f000000U;
            const Words normal = (size - bias_gap + 0xfffU + (size >> 13 & 1U)) >> 13;
            const Words special = size > 0x7f800000U ? (size >> 13 & 0x3ffU) | 0x7e00U : all(0x7c00U);
            return (single >> 16 & 0x8000U) | (size < least_normal ? subnormal : size < 0x47800000U ? normal : special);
        }
    }

private:
    static constexpr std::uint32_t bias_gap = (127U - 15U) << 23;
    static constexpr std::uint32_t least_normal = bias_gap + (1U << 23);

    WEFT_HOST_DEVICE WEFT_INLINE static constexpr Words all(std::uint32_t pattern) { return Words{} + pattern; }

    WEFT_HOST_DEVICE WEFT_INLINE static constexpr Words plus(Words pattern, float addend) {
        return __builtin_bit_cast(Words, __builtin_bit_cast(Reals, pattern) + addend);
    }
};

namespace inert {

template <int FractionBits>
class half_float {
public:
    half_float() = default;

    /// The nearest to `value`, and of two the even one.
    template <class Number>
        requires std::is_arithmetic_v<Number>
    WEFT_HOST_DEVICE WEFT_INLINE constexpr half_float(Number value) : pattern_(narrowed(as_single(value))) {}

    /// Rounds a number of the other type of 16 bits.
    template <int Other>
    WEFT_HOST_DEVICE WEFT_INLINE constexpr explicit half_float(half_float<Other> value) : pattern_(narrowed(value)) {}

    /// It is exact.
    WEFT_HOST_DEVICE WEFT_INLINE constexpr operator float() const {
#if defined(__CUDA_ARCH__)
        if (FractionBits == 10 && !__builtin_is_constant_evaluated()) return widened_on_device(pattern_);
#endif
        return __builtin_bit_cast(float, patterns::widened(pattern_));
    }

private:
    using patterns = half_patterns<FractionBits, std::uint32_t, float>;

    WEFT_HOST_DEVICE WEFT_INLINE static constexpr std::uint16_t narrowed(float value) {
#if defined(__CUDA_ARCH__)
        if (FractionBits == 10 && !__builtin_is_constant_evaluated()) return narrowed_on_device(value);
#endif
        return static_cast<std::uint16_t>(patterns::narrowed(__builtin_bit_cast(std::uint32_t, value)));
    }

    /// A `float` that rounds as `value` does.
    template <class Number>
    WEFT_HOST_DEVICE WEFT_INLINE static constexpr float as_single(Number value) {
        if constexpr (std::is_same_v<Number, float> || sizeof(Number) < 4) {
            return static_cast<float>(value);
        } else if constexpr (std::is_integral_v<Number> && sizeof(Number) == 8) {
            const auto pattern = static_cast<std::uint64_t>(value);
            const bool fits_double = (value > 0 ? pattern : 0 - pattern) >> 53 == 0;
            const Number odd = fits_double ? value : static_cast<Number>(rounded_to_odd<11>(pattern));
            return as_single(static_cast<double>(odd));
        } else {
            constexpr std::uint64_t overflow = std::uint64_t{1023 + 128} << 52;
            constexpr std::uint64_t infinity = std::uint64_t{0x7ff} << 52;
            const auto odd =
                rounded_to_odd<spare_bits_of_double>(__builtin_bit_cast(std::uint64_t, static_cast<double>(value)));
            // A constant expression must not overflow.
            const std::uint64_t size = odd << 1 >> 1;
            return static_cast<float>(
                __builtin_bit_cast(double, size >= overflow && size < infinity ? odd - size + infinity : odd));
        }
    }

#if defined(__CUDA_ARCH__)
    __device__ static float widened_on_device(std::uint16_t pattern) {
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(pattern));
        return value;
    }

    __device__ static std::uint16_t narrowed_on_device(float value) {
        std::uint16_t pattern;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(pattern) : "f"(value));
        return pattern;
    }
#endif

    std::uint16_t pattern_;
};

}  // namespace inert

/// The bits of the fraction of `float16` and of `bfloat16`, and 0 for any other type.
template <class T>
inline constexpr int half_fraction_bits = 0;

template <int FractionBits>
inline constexpr int half_fraction_bits<inert::half_float<FractionBits>> = FractionBits;

template <class T>
concept half_precision = half_fraction_bits<std::remove_cv_t<T>> != 0;

/// A single number of the host, whether or not the table of element types has it.
template <class T>
concept host_number = std::is_arithmetic_v<T> || half_precision<T>;

}  // namespace weft::detail

namespace weft {

/// IEEE 754's binary16, for storage. Any number converts to it, with one rounding to even, and it converts to `float`.
using float16 = detail::inert::half_float<10>;

/// The upper half of a `float`, for storage. It converts as `float16` does.
using bfloat16 = detail::inert::half_float<7>;

}  // namespace weft

template <int FractionBits>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): a specialisation for a type of our own is allowed
class std::numeric_limits<weft::detail::inert::half_float<FractionBits>> : public std::numeric_limits<float> {
    using half = weft::detail::inert::half_float<FractionBits>;

    static constexpr int bias = (1 << (14 - FractionBits)) - 1;
    static constexpr int all_exponents = (2 * bias + 1) << FractionBits;

    WEFT_HOST_DEVICE WEFT_INLINE static constexpr half with_bits(int pattern) {
        return __builtin_bit_cast(half, static_cast<std::uint16_t>(pattern));
    }

public:
    static constexpr bool is_iec559 = FractionBits == 10;
    static constexpr int digits = FractionBits + 1;
    static constexpr int digits10 = FractionBits * 30103 / 100000;
    static constexpr int max_digits10 = digits * 30103 / 100000 + 2;
    static constexpr int min_exponent = 2 - bias;
    static constexpr int min_exponent10 = (1 - bias) * 30103 / 100000;
    static constexpr int max_exponent = bias + 1;
    static constexpr int max_exponent10 = max_exponent * 30103 / 100000;

    WEFT_HOST_DEVICE WEFT_INLINE static constexpr half min() noexcept { return with_bits(1 << FractionBits); }
    WEFT_HOST_DEVICE WEFT_INLINE static constexpr half max() noexcept { return with_bits(all_exponents - 1); }
    WEFT_HOST_DEVICE WEFT_INLINE static constexpr half lowest() noexcept { return with_bits(0x7fff + all_exponents); }
    WEFT_HOST_DEVICE WEFT_INLINE static constexpr half denorm_min() noexcept { return with_bits(1); }
    WEFT_HOST_DEVICE WEFT_INLINE static constexpr half infinity() noexcept { return with_bits(all_exponents); }

    WEFT_HOST_DEVICE WEFT_INLINE static constexpr half epsilon() noexcept {
        return with_bits((bias - FractionBits) << FractionBits);
    }

    WEFT_HOST_DEVICE WEFT_INLINE static constexpr half round_error() noexcept {
        return with_bits((bias - 1) << FractionBits);
    }

    WEFT_HOST_DEVICE WEFT_INLINE static constexpr half quiet_NaN() noexcept {
        return with_bits(all_exponents | 1 << (FractionBits - 1));
    }

    WEFT_HOST_DEVICE WEFT_INLINE static constexpr half signaling_NaN() noexcept {
        return with_bits(all_exponents | 1 << (FractionBits - 2));
    }
};
