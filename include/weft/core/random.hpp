#pragma once

#include <cstdint>
#include <weft/support/config.hpp>

// Counter-based random numbers: each is a function of a key and a counter, so none depends on the order of the draws.

namespace weft::detail {

/// The output function of SplitMix64, by Steele, Lea and Flood.
WEFT_HOST_DEVICE WEFT_INLINE constexpr std::uint64_t scramble(std::uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

/// Number `counter` of the sequence `key`. It also serves as the key of a further sequence.
WEFT_HOST_DEVICE WEFT_INLINE constexpr std::uint64_t random_bits(std::uint64_t key, std::uint64_t counter) {
    return scramble(key + (counter + 1) * 0x9e3779b97f4a7c15);
}

/// At least 0 and below 1.
template <class T>
WEFT_HOST_DEVICE WEFT_INLINE constexpr T unit_interval(std::uint64_t pattern) {
    if constexpr (sizeof(T) == 4) return static_cast<T>(static_cast<std::int32_t>(pattern >> 40)) * 0x1p-24F;
    else return static_cast<T>(static_cast<std::int64_t>(pattern >> 11)) * 0x1p-53;
}

}  // namespace weft::detail
