#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <weft/core/status.hpp>
#include <weft/io/encoding.hpp>

// The one conversion that loses bits, from double to float. A load makes it only if it is asked to.

namespace weft::detail::io::inline WEFT_ISA {

struct rounded_double_format {
    using pattern = std::uint64_t;

    template <class To>
    static To convert(pattern raw) {
        return static_cast<To>(std::bit_cast<double>(raw));
    }
};

/// Null unless `to` is the `narrow_type_of(from)`.
inline decoder narrowing_decoder(element_type from, element_type to) {
    if (to == from || to != narrow_type_of(from)) return nullptr;
    if (is_complex(to)) return decode_pairs<rounded_double_format, element_t<element_type::c64>>;
    return decode<rounded_double_format, float>;
}

/// Refuses a finite part of an element that rounds to an infinity. It compares bits, so it raises no trap.
inline status check_narrowing(element_type from, const std::byte* bytes, bool big_endian, std::int64_t count) {
    constexpr auto least_overflow = std::bit_cast<std::uint64_t>(0x1.ffffffp127);
    constexpr std::uint64_t infinity = std::uint64_t{0x7ff} << 52;
    const std::int64_t parts = is_complex(from) ? 2 : 1;
    for (std::int64_t i = 0; i < count * parts; ++i) {
        const auto raw = pattern_at<std::uint64_t>(bytes, i, big_endian);
        const std::uint64_t magnitude = raw << 1 >> 1;
        if (magnitude < least_overflow || magnitude >= infinity) continue;
        char digits[32];
        std::snprintf(digits, sizeof digits, "%.9g", std::bit_cast<double>(raw));
        return status("element " + std::to_string(i / parts) + " has the value " + digits + ", which overflows float");
    }
    return {};
}

}  // namespace weft::detail::io::inline WEFT_ISA
