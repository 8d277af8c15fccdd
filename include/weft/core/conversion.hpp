#pragma once

#include <type_traits>
#include <weft/core/element.hpp>

// What `cast` does to one element, as a C++ value and as a bit pattern.

namespace weft::detail::ops {

template <class T>
concept scalar = host_number<T>;

/// From floating point to an integer it truncates and saturates, and NaN gives 0. Between integers it wraps. To
/// floating point it rounds once.
template <scalar To, scalar From>
WEFT_HOST_DEVICE WEFT_INLINE constexpr To convert(From value) {
    if constexpr (half_precision<From>) {
        return convert<To>(static_cast<float>(value));
    } else if constexpr (std::is_same_v<To, bool>) {
        return value != 0;
    } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
        constexpr To least = least_value<To>;
        constexpr To greatest = greatest_value<To>;
        if (value != value) return 0;  // NOLINT(misc-redundant-expression): NaN
        if (value >= static_cast<From>(greatest)) return greatest;
        return value <= static_cast<From>(least) ? least : static_cast<To>(value);
    } else {
        return static_cast<To>(value);
    }
}

}  // namespace weft::detail::ops

// A double holds every floating element exactly, and `bits` every other. So all conversions go by way of those two.
// A complex constant is a real number, and has the bits of that.
namespace weft::detail {

WEFT_PER_ISA constexpr double real_value(element_type type, bits pattern) {
    if (is_unsigned(type)) return static_cast<double>(static_cast<std::uint64_t>(pattern));
    if (is_integer(type)) return static_cast<double>(pattern);
    return with_real_type(part_of(type), [pattern]<class T>(T) { return static_cast<double>(from_bits<T>(pattern)); });
}

WEFT_PER_ISA constexpr bits from_real(element_type type, double value) {
    if (!is_integer(type))
        return with_real_type(part_of(type), [value]<class T>(T) { return to_bits(static_cast<T>(value)); });
    if (type == element_type::boolean) return value != 0 ? 1 : 0;
    if (value >= real_value(type, greatest_of(type))) return greatest_of(type);
    if (value <= real_value(type, least_of(type))) return least_of(type);
    return is_unsigned(type) ? to_bits(ops::convert<std::uint64_t>(value)) : ops::convert<std::int64_t>(value);
}

WEFT_PER_ISA constexpr bits from_integer(element_type type, std::int64_t value) {
    if (is_integer(type)) return wrapped_to(type, value);
    return with_real_type(part_of(type), [value]<class T>(T) { return to_bits(static_cast<T>(value)); });
}

/// The small whole number `value` as an element of `type`.
WEFT_PER_ISA constexpr bits small_number(element_type type, int value) { return from_integer(type, value); }

WEFT_PER_ISA constexpr bits converted(element_type from, element_type to, bits pattern) {
    if (from == to) return pattern;
    if (!is_integer(from)) return from_real(to, real_value(from, pattern));
    if (pattern >= 0 || !is_unsigned(from) || is_integer(to)) return from_integer(to, pattern);
    // From 2^63 on. Half of it, rounded to odd, rounds as the whole does.
    const auto half = static_cast<bits>(rounded_to_odd<1>(static_cast<std::uint64_t>(pattern)) >> 1);
    return from_real(to, 2 * real_value(to, from_integer(to, half)));
}

}  // namespace weft::detail
