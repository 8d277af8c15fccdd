#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>
#include <type_traits>
#include <utility>
#include <weft/core/stored_tensor.hpp>

// How files spell an element, and the exact conversions from there to weft's types.

namespace weft::detail::io::inline WEFT_ISA {

static_assert(std::endian::native == std::endian::little, "weft: files need a little-endian machine");

template <class Integer>
struct integer_format {
    using pattern = std::make_unsigned_t<Integer>;

    template <class To>
    static constexpr bool fits = std::is_integral_v<To> && std::is_signed_v<To> >= std::is_signed_v<Integer> &&
                                 std::numeric_limits<To>::digits >= std::numeric_limits<Integer>::digits;

    template <class To>
    static To convert(pattern raw) {
        return static_cast<Integer>(raw);
    }
};

struct bool_format {
    using pattern = std::uint8_t;

    template <class To>
    static constexpr bool fits = std::is_same_v<To, bool>;

    template <class To>
    static bool convert(pattern raw) {
        return raw != 0;
    }
};

template <class Pattern, int FractionBits>
struct floating_format {
    using pattern = Pattern;

    template <class To>
    static constexpr bool fits =
        half_fraction_bits<To> == FractionBits || (std::is_floating_point_v<To> && sizeof(To) >= sizeof(Pattern));

    /// Returns the bits of the result. The processor's conversion would quieten NaNs, and might flush subnormals.
    template <class To>
    static auto convert(pattern raw) {
        using wide = word_of_size<sizeof(To)>;
        constexpr int width = 8 * sizeof(Pattern), wide_width = 8 * sizeof(To);
        constexpr int wide_fraction_bits = std::numeric_limits<To>::digits - 1;
        constexpr int top = (1 << (width - 1 - FractionBits)) - 1;
        constexpr int wide_top = (1 << (wide_width - 1 - wide_fraction_bits)) - 1;
        if constexpr (top == wide_top) {
            return static_cast<wide>(wide{raw} << (wide_width - width));
        } else {
            constexpr wide fraction_mask = (wide{1} << FractionBits) - 1;
            const wide sign = wide{raw} >> (width - 1) << (wide_width - 1);
            wide fraction = raw & fraction_mask;
            int exponent = static_cast<int>(raw >> FractionBits) & top;
            if (exponent == 0) {
                if (fraction == 0) return sign;
                const int shift = std::countl_zero(fraction) - (wide_width - 1 - FractionBits);
                fraction = fraction << shift & fraction_mask;
                exponent = 1 - shift;
            }
            exponent = exponent == top ? wide_top : exponent + (wide_top - top) / 2;
            return sign | static_cast<wide>(exponent) << wide_fraction_bits |
                   fraction << (wide_fraction_bits - FractionBits);
        }
    }
};

/// The bits of element `index`, in the machine's byte order.
template <class Pattern>
Pattern pattern_at(const std::byte* from, std::int64_t index, bool big_endian) {
    Pattern raw;
    std::memcpy(&raw, from + index * std::int64_t{sizeof raw}, sizeof raw);
    return big_endian ? static_cast<Pattern>(__builtin_bswap64(raw) >> (64 - 8 * sizeof raw)) : raw;
}

template <class Format, class To>
void decode(const std::byte* from, bool big_endian, std::int64_t count, std::byte* to, std::int64_t step) {
    for (std::int64_t i = 0; i < count; ++i) {
        const auto element = Format::template convert<To>(pattern_at<typename Format::pattern>(from, i, big_endian));
        std::memcpy(to + i * step * std::int64_t{sizeof element}, &element, sizeof element);
    }
}

template <class PartFormat>
struct complex_format {
    using part = PartFormat;
};

template <class Format, class To>
void decode_pairs(const std::byte* from, bool big_endian, std::int64_t count, std::byte* to, std::int64_t step) {
    constexpr std::int64_t size = 2 * sizeof(typename Format::pattern);
    for (std::int64_t i = 0; i < count; ++i)
        decode<Format, part_t<To>>(from + i * size, big_endian, 2, to + i * step * std::int64_t{sizeof(To)}, 1);
}

/// Null if some value would be lost. Integers do not become floats, since they may be quantised weights.
template <class Format, class To>
constexpr decoder decoder_to() {
    constexpr bool is_pair = requires { typename Format::part; };
    if constexpr (is_pair && complex_number<To>) {
        if constexpr (Format::part::template fits<part_t<To>>) return decode_pairs<typename Format::part, To>;
    } else if constexpr (!is_pair && !complex_number<To>) {
        if constexpr (Format::template fits<To>) return decode<Format, To>;
    }
    return nullptr;
}

/// An element type of files.
struct encoding {
    element_names names;
    element_type type;
    std::array<decoder, all_type_count> decoders;  ///< into each of weft's types

    decoder decoder_for(element_type to) const { return decoders[static_cast<std::size_t>(to)]; }
};

template <class T>
constexpr auto format_of() {
    if constexpr (std::is_same_v<T, bool>) return bool_format{};
    else if constexpr (complex_number<T>) return complex_format<decltype(format_of<part_t<T>>())>{};
    else if constexpr (std::is_integral_v<T>) return integer_format<T>{};
    else return floating_format<word_of_size<sizeof(T)>, std::numeric_limits<T>::digits - 1>{};
}

template <element_type Type, int... Types>
constexpr encoding make_encoding() {
    using format = decltype(format_of<element_t<Type>>());
    return {.names = facts_of(Type).names,
            .type = Type,
            .decoders = {decoder_to<format, element_t<element_type{Types}>>()...}};
}

/// For each type.
inline constexpr auto encodings = []<int... Types>(std::integer_sequence<int, Types...>) {
    return std::array{make_encoding<element_type{Types}, Types...>()...};
}(std::make_integer_sequence<int, all_type_count>{});

/// The second type in which a tensor serves if a file has added it, or `invalid`. Graphs count on these.
constexpr element_type wide_type_of(element_type type) {
    if (is_storage_only(type)) return compute_type_of(type);
    if (type == element_type::i8 || type == element_type::i16 || type == element_type::u16) return element_type::i32;
    return type == element_type::u32 ? element_type::i64 : element_type::invalid;
}

inline const encoding& encoding_of(element_type type) { return encodings[static_cast<std::size_t>(type)]; }

/// The encoding that has `name` in `column`, or null.
inline const encoding* find_encoding(const char* element_names::* column, std::string_view name) {
    for (const encoding& each : encodings)
        if (!name.empty() && each.names.*column == name) return &each;
    return nullptr;
}

}  // namespace weft::detail::io::inline WEFT_ISA
