#pragma once

#include <cstdint>
#include <weft/support/vector.hpp>

// The scratch of the SIMD convolutions, in elements. It is a part of the plan, so it is the same for every instruction
// set, and known where xsimd is not.

namespace weft::detail {

/// A convolution adds at most this many terms in `float`, a block at a time, and then those sums in `double`.
inline constexpr std::int64_t most_float_terms = 16384;

template <class T>
struct tile_room {
    static constexpr std::int64_t room = 65536 / sizeof(T);
    static constexpr std::int64_t longest_run = 384;
    static constexpr std::int64_t most_taps = 256;  ///< over all the channels in a tile
};

template <class T>
struct correlator_room {
    static constexpr std::int64_t most_outputs = 128;

    /// For a result with so many channels. With `is_long`, a window may have more than `most_float_terms`.
    static constexpr std::int64_t room(std::int64_t outputs, bool is_long) {
        const std::int64_t sums = (sizeof(T) == 4 && is_long ? 3 : 1) * tile_room<T>::longest_run;
        return tile_room<T>::room + lesser(outputs, most_outputs) * sums;
    }
};

template <class T>
struct weight_gradient_room {
    static constexpr std::int64_t most_outputs = 96;

    /// For weights with so many output channels.
    static constexpr std::int64_t room(std::int64_t outputs) {
        using tile = tile_room<T>;
        // A `float` has each sum again in `double`.
        constexpr std::int64_t sums = (sizeof(T) == 4 ? 3 : 1) * tile::most_taps;
        return tile::room + (lesser(outputs, most_outputs) + 15) / 16 * 16 * (tile::longest_run + sums);
    }
};

}  // namespace weft::detail
