#pragma once

#include <cstdint>
#include <weft/schedule/workspace.hpp>

// The memory of a convolution whose channels lie last, in elements. It is a part of the plan, so it is the same for
// every instruction set, and known where xsimd is not.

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

    static constexpr std::int64_t most_positions = 96;
    static constexpr std::int64_t most_depth = 256;
    static constexpr std::int64_t slack = 16;  ///< a vector, which also keeps rows out of each other's cache sets

    WEFT_INLINE constexpr std::int64_t padded_outputs() const { return round_up(outputs, panel_unit); }
    WEFT_INLINE constexpr std::int64_t padded_inputs() const { return round_up(inputs, slack); }

    /// The squares of 2 by 2 results that are done together.
    WEFT_INLINE constexpr std::int64_t most_squares() const { return inputs <= 64 ? 30 : inputs <= 512 ? 54 : 18; }

    WEFT_INLINE constexpr std::int64_t size() const {
        if (method == filter_method::depthwise) return taps * round_up(groups, slack);
        return groups * padded_outputs() * inputs * (method == filter_method::winograd ? 16 : taps);
    }

    /// For a result with at most so many positions or, with Winograd, squares.
    WEFT_INLINE constexpr std::int64_t scratch(std::int64_t places) const {
        if (method == filter_method::depthwise) return slack;
        if (method == filter_method::winograd)
            return 16 * (round_up(lesser(places, most_squares()), 6) * (padded_inputs() + panel_unit) + 2 * slack);
        return round_up(lesser(places, most_positions), 6) * (most_depth + slack + padded_outputs());
    }
};

}  // namespace weft::detail
