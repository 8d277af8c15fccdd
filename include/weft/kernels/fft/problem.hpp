#pragma once

#include <compare>
#include <cstdint>
#include <weft/core/view.hpp>

// What a kernel of a Fourier transform is asked for. None of them scales its result.

namespace weft::detail {

enum class fourier : unsigned char {
    forward,    ///< with exp(-2 pi i j k / n)
    backward,   ///< with exp(+2 pi i j k / n)
    to_half,    ///< `forward` of real numbers. The last of its axes keeps n / 2 + 1 elements.
    from_half,  ///< `backward` of such a half, along one axis
};

/// The length of an axis on the side that is not halved, and the strides of the operand and the result in elements.
struct fourier_axis {
    std::int64_t length = 1;
    std::int64_t from = 0;
    std::int64_t to = 0;

    constexpr auto operator<=>(const fourier_axis&) const = default;
};

struct fourier_axes {
    int rank = 0;
    fourier_axis at[max_rank]{};

    constexpr auto operator<=>(const fourier_axes&) const = default;

    constexpr std::int64_t elements() const {
        std::int64_t count = 1;
        for (int a = 0; a < rank; ++a) count *= at[a].length;
        return count;
    }
};

}  // namespace weft::detail
