#pragma once

#include <cstdint>
#include <weft/kernels/conv/scratch.hpp>

// The memory of a convolution with packed weights, in elements. A pass sizes it, so it follows the target, and is the
// same for every instruction set.

namespace weft::detail {

enum class filter_method : unsigned char {
    direct,     ///< a product of the windows with the weights
    winograd,   ///< sixteen products for each 2 by 2 results: F(2x2, 3x3)
    depthwise,  ///< each channel has one filter of its own
};

struct packed_filters {
    filter_method method;
    std::int64_t groups;
    std::int64_t outputs;  ///< of one group
    std::int64_t inputs;   ///< likewise
    std::int64_t taps;

    /// Room for a vector behind each row, which also keeps rows out of each other's cache sets.
    static constexpr std::int64_t slack = max_lanes;

    /// A block of positions holds whole register tiles, whose MR is the same on every instruction set.
    static constexpr std::int64_t tile_rows = 6;

    WEFT_INLINE constexpr std::int64_t padded_outputs() const { return round_up(outputs, max_nr); }
    WEFT_INLINE constexpr std::int64_t padded_inputs() const { return round_up(inputs, max_lanes); }

    /// The squares of 2 by 2 results that are done together.
    WEFT_INLINE constexpr std::int64_t most_squares(const window_tuning& tuning) const {
        if (inputs <= tuning.few_inputs) return tuning.few_inputs_squares;
        return inputs <= tuning.many_inputs ? tuning.squares : tuning.many_inputs_squares;
    }

    WEFT_INLINE constexpr std::int64_t size() const {
        if (method == filter_method::depthwise) return taps * round_up(groups, max_lanes);
        return groups * padded_outputs() * inputs * (method == filter_method::winograd ? 16 : taps);
    }

    /// For a result with at most so many positions or, with Winograd, squares.
    WEFT_INLINE constexpr std::int64_t scratch(std::int64_t places, const target_record& machine) const {
        const window_tuning tuning = window_tuning_of(machine);
        if (method == filter_method::depthwise) return slack;
        if (method == filter_method::winograd) {
            const std::int64_t squares = round_up(lesser(places, most_squares(tuning)), tile_rows);
            return 16 * (squares * (padded_inputs() + max_nr) + 2 * slack);
        }
        return round_up(lesser(places, tuning.mc), tile_rows) * (tuning.kc + slack + padded_outputs());
    }
};

}  // namespace weft::detail
