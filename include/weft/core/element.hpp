#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/support/config.hpp>

namespace weft::detail {

enum class element_type : unsigned char { f32, f64, i32, i64, u8, boolean, invalid };

template <class T>
inline constexpr element_type type_of = std::is_same_v<T, float>          ? element_type::f32
                                        : std::is_same_v<T, double>       ? element_type::f64
                                        : std::is_same_v<T, std::int32_t> ? element_type::i32
                                        : std::is_same_v<T, std::int64_t> ? element_type::i64
                                        : std::is_same_v<T, std::uint8_t> ? element_type::u8
                                        : std::is_same_v<T, bool>         ? element_type::boolean
                                                                          : element_type::invalid;

template <element_type Type>
constexpr auto zero_of() {
    if constexpr (Type == element_type::f32) return float{};
    else if constexpr (Type == element_type::f64) return double{};
    else if constexpr (Type == element_type::i32) return std::int32_t{};
    else if constexpr (Type == element_type::i64) return std::int64_t{};
    else if constexpr (Type == element_type::u8) return std::uint8_t{};
    else return false;
}

template <element_type Type>
using element_t = decltype(zero_of<Type>());

WEFT_INLINE constexpr bool is_floating(element_type type) { return type <= element_type::f64; }

WEFT_INLINE constexpr int size_of(element_type type) {
    return type == element_type::f64 || type == element_type::i64 ? 8 : type >= element_type::u8 ? 1 : 4;
}

WEFT_PER_ISA constexpr const char* name_of(element_type type) {
    constexpr const char* names[] = {"float", "double", "int32_t", "int64_t", "uint8_t", "bool", "another type"};
    return names[static_cast<int>(type)];
}

/// An element of any type as a bit pattern, so that it can be hashed and be a template argument. Integers are
/// sign-extended. On a little-endian machine its first bytes are the element itself.
using bits = std::int64_t;

template <class T>
WEFT_HOST_DEVICE WEFT_INLINE constexpr bits to_bits(T value) {
    if constexpr (std::is_same_v<T, float>) return __builtin_bit_cast(std::int32_t, value);
    else if constexpr (std::is_same_v<T, double>) return __builtin_bit_cast(std::int64_t, value);
    else return static_cast<bits>(value);
}

template <class T>
WEFT_HOST_DEVICE WEFT_INLINE constexpr T from_bits(bits pattern) {
    if constexpr (std::is_same_v<T, float>) return __builtin_bit_cast(float, static_cast<std::int32_t>(pattern));
    else if constexpr (std::is_same_v<T, double>) return __builtin_bit_cast(double, pattern);
    else return static_cast<T>(pattern);
}

/// An element in memory that may be the caller's. Any byte but 0 is a true bool: some Fortran compilers store 0xFF.
template <class T>
WEFT_HOST_DEVICE WEFT_INLINE T read_element(const T* at) {
    if constexpr (std::is_same_v<T, bool>) return *reinterpret_cast<const unsigned char*>(at) != 0;
    else return *at;
}

/// The small whole number `value` as an element of `type`.
WEFT_INLINE constexpr bits small_number(element_type type, int value) {
    return type == element_type::f32   ? to_bits(static_cast<float>(value))
           : type == element_type::f64 ? to_bits(static_cast<double>(value))
                                       : value;
}

/// The least element of `type`: minus infinity, where there is one.
WEFT_INLINE constexpr bits least_of(element_type type) {
    constexpr bits least[] = {-0x800000, -0x10000000000000, INT32_MIN, INT64_MIN, 0, 0};
    return least[static_cast<int>(type)];
}

/// The greatest element of `type`: infinity, where there is one.
WEFT_INLINE constexpr bits greatest_of(element_type type) {
    constexpr bits greatest[] = {0x7f800000, 0x7ff0000000000000, INT32_MAX, INT64_MAX, 255, 1};
    return greatest[static_cast<int>(type)];
}

}  // namespace weft::detail
