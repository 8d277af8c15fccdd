#pragma once

#include <cstdint>
#include <weft/schedule/product_blocks.hpp>

// The scratch of the direct convolutions, in elements. It is sized while the graph is traced, before the target and the
// instruction set are known. So it has fixed capacities, and the kernels block within those as the target says.

namespace weft::detail {

/// A convolution adds at most this many terms in `float`, a block at a time, and then those sums in `double`.
inline constexpr std::int64_t most_float_terms = 16384;

/// The capacities are the default target's sizes. Larger blocks would save under 1% of the time, since the copy of a
/// tile and the stores of its sums are then already shared by over a hundred multiplications each.
struct tile_capacity {
    static constexpr std::int64_t bytes = 65536;
    static constexpr std::int64_t positions = 384;
    static constexpr std::int64_t taps = 256;
    static constexpr std::int64_t outputs = 128;
    static constexpr std::int64_t gradient_outputs = 96;

    /// How far the taps of one tile may reach. The input under a single position then fits in `bytes`.
    static constexpr std::int64_t reach_across = 64;
    static constexpr std::int64_t reach_down = 32;

    template <class T>
    static constexpr std::int64_t elements = bytes / std::int64_t{sizeof(T)};
};

/// The target's record, with each size within its capacity.
WEFT_INLINE constexpr window_tuning window_tuning_of(const target_record& machine) {
    window_tuning it = machine.window;
    it.tile_bytes = lesser(it.tile_bytes, tile_capacity::bytes);
    it.tile_positions = lesser(it.tile_positions, tile_capacity::positions);
    it.tile_taps = lesser(it.tile_taps, tile_capacity::taps);
    it.tile_outputs = lesser(it.tile_outputs, tile_capacity::outputs);
    it.gradient_outputs = lesser(it.gradient_outputs, tile_capacity::gradient_outputs);
    it.kc = lesser(it.kc, max_unblocked_k);
    return it;
}

/// A sum in `float` that may have a total in `double` takes the room of three.
template <class T>
constexpr std::int64_t room_per_sum(bool has_total) {
    return sizeof(T) == 4 && has_total ? 3 : 1;
}

template <class T>
struct correlator_room {
    static constexpr std::int64_t most_outputs = tile_capacity::outputs;

    /// For a result with so many channels. With `is_long`, a window may have more than `most_float_terms`.
    static constexpr std::int64_t room(std::int64_t outputs, bool is_long) {
        return tile_capacity::elements<T> +
               lesser(outputs, most_outputs) * room_per_sum<T>(is_long) * tile_capacity::positions;
    }
};

template <class T>
struct weight_gradient_room {
    static constexpr std::int64_t most_outputs = tile_capacity::gradient_outputs;

    /// For weights with so many output channels.
    static constexpr std::int64_t room(std::int64_t outputs) {
        return tile_capacity::elements<T> +
               round_up(lesser(outputs, most_outputs), max_lanes) *
                   (tile_capacity::positions + room_per_sum<T>(true) * tile_capacity::taps);
    }
};

}  // namespace weft::detail
