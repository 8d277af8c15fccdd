#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>
#include <weft/core/sink.hpp>

// A tensor as one line of text.

namespace weft::detail::inline WEFT_ISA {

/// Of a larger tensor, each axis shows only so many elements at either end. These are NumPy's figures.
inline constexpr std::int64_t most_printed = 1000;
inline constexpr std::int64_t printed_edge = 3;

/// A floating number gets the fewest digits that read back as the same one.
template <class T>
void append_element(std::string& line, T value) {
    if constexpr (complex_number<T>) {
        append_element(line, value.real());
        const std::size_t sign = line.size();
        append_element(line, value.imag());
        if (line[sign] != '-') line.insert(sign, 1, '+');
        line += 'i';
    } else if constexpr (half_precision<T>) {
        append_element(line, static_cast<float>(value));
    } else if constexpr (std::is_same_v<T, bool>) {
        line += value ? "true" : "false";
    } else if constexpr (std::is_integral_v<T>) {
        line += std::to_string(value);
    } else {
        char digits[32] = {};
        for (int count = std::numeric_limits<T>::digits10; count <= std::numeric_limits<T>::max_digits10; ++count) {
            std::snprintf(digits, sizeof digits, "%.*g", count, static_cast<double>(value));
            if (to_bits(static_cast<T>(std::strtod(digits, nullptr))) == to_bits(value)) break;
        }
        // The sign of a NaN means nothing, and differs between processors.
        line += digits[0] == '-' && digits[1] == 'n' ? digits + 1 : digits;
    }
}

/// Appends the part of `x` at the indices `outer`, in brackets.
template <class T, int Rank>
void append_elements(std::string& line, const weft::operand<T, Rank>& x, auto... outer) {
    if constexpr (sizeof...(outer) == Rank) {
        append_element(line, x(outer...));
    } else {
        const std::int64_t count = x.extent(sizeof...(outer));
        const bool skips = x.size() > most_printed && count > 2 * printed_edge;
        line += '[';
        for (std::int64_t i = 0; i < count; ++i) {
            if (i > 0) line += ", ";
            if (skips && i == printed_edge) {
                line += "..., ";
                i = count - printed_edge;
            }
            append_elements(line, x, outer..., i);
        }
        line += ']';
    }
}

}  // namespace weft::detail::inline WEFT_ISA
