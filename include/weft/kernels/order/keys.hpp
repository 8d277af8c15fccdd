#pragma once

#include <type_traits>
#include <weft/core/element.hpp>

// The order of elements: NaN comes last, and -0 equals +0.

namespace weft::detail::inline WEFT_ISA {

template <class T>
WEFT_HOST_DEVICE WEFT_INLINE bool precedes(T a, T b) {
    if constexpr (std::is_floating_point_v<T>) return !(b <= a) && a == a;  // NOLINT(misc-redundant-expression): NaN
    else return a < b;
}

/// What `searchsorted` gives for `x` in a table of so many entries.
template <bool IsRight, class T>
WEFT_HOST_DEVICE WEFT_INLINE std::int64_t place_in(const auto& table, std::int64_t entries, T x) {
    std::int64_t low = 0;
    for (std::int64_t left = entries; left > 0; left /= 2) {
        const std::int64_t step = left - left / 2;
        const T entry = table(low + step - 1);
        if (IsRight ? !precedes(x, entry) : precedes(entry, x)) low += step;
    }
    return low;
}

template <class T>
using sort_key = word_of_size<sizeof(T)>;

/// An unsigned integer that has the order of `x`, or the reverse. It is made of the bits, so no flag of the compiler
/// changes it.
template <bool Descends, class T>
WEFT_HOST_DEVICE WEFT_INLINE sort_key<T> sort_key_of(T x) {
    using word = sort_key<T>;
    constexpr word sign = word{1} << (8 * sizeof(T) - 1);
    auto key = static_cast<word>(to_bits(x));
    if constexpr (std::is_floating_point_v<T>) {
        constexpr word infinity = sign - (word{1} << (std::numeric_limits<T>::digits - 1));
        const word magnitude = key & ~sign;
        const word negative = 0 - (key >> (8 * sizeof(T) - 1));
        key = magnitude > infinity ? ~word{} : sign + ((magnitude ^ negative) - negative);
    } else if constexpr (std::is_signed_v<T>) {
        key ^= sign;
    }
    return Descends ? static_cast<word>(~key) : key;
}

/// The element with an ascending key. Of the floating ones that share a key it is +0, or some NaN.
template <class T>
WEFT_INLINE T element_of_key(sort_key<T> key) {
    using word = sort_key<T>;
    constexpr word sign = word{1} << (8 * sizeof(T) - 1);
    if constexpr (std::is_floating_point_v<T>)
        return from_bits<T>(static_cast<bits>(key < sign ? 0 - key : key - sign));
    else return static_cast<T>(std::is_signed_v<T> ? key ^ sign : key);
}

}  // namespace weft::detail::inline WEFT_ISA
