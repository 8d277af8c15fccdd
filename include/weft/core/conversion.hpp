#pragma once

#include <type_traits>
#include <weft/core/element.hpp>

// What `cast` does to one element, as a C++ value and as a bit pattern.

namespace weft::detail::ops {

template <class T>
concept scalar = std::is_arithmetic_v<T>;

/// From floating point to an integer it truncates and saturates, and NaN gives 0. Between integers it wraps.
template <scalar To, scalar From>
WEFT_HOST_DEVICE WEFT_INLINE constexpr To convert(From value) {
    if constexpr (std::is_same_v<To, bool>) {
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
    return with_type(part_of(type), [pattern]<class T>(T) { return static_cast<double>(from_bits<T>(pattern)); });
}

WEFT_PER_ISA constexpr bits from_real(element_type type, double value) {
    return with_type(part_of(type), [value]<class T>(T) { return to_bits(ops::convert<T>(value)); });
}

WEFT_PER_ISA constexpr bits from_integer(element_type type, std::int64_t value) {
    return with_type(type, [value]<class T>(T) { return to_bits(ops::convert<T>(value)); });
}

WEFT_PER_ISA constexpr bits converted(element_type from, element_type to, bits pattern) {
    if (from == to) return pattern;
    return is_floating(from) ? from_real(to, real_value(from, pattern)) : from_integer(to, pattern);
}

}  // namespace weft::detail
