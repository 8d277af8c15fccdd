#pragma once

#include <weft/schedule/schedule.hpp>

// The bytes of tensors and of their rows, at given extents.

namespace weft::detail {

inline constexpr std::int64_t workspace_alignment = 64;

/// Sizes saturate here, so that sums of them cannot overflow. No machine has that much memory.
inline constexpr std::int64_t too_many_bytes = std::int64_t{1} << 60;

WEFT_INLINE constexpr std::int64_t round_up(std::int64_t value, std::int64_t unit) {
    return (value + unit - 1) / unit * unit;
}

WEFT_INLINE constexpr std::int64_t saturated_product(std::int64_t bytes, std::int64_t count) {
    return checked_product(bytes, count, bytes) && bytes < too_many_bytes ? bytes : too_many_bytes;
}

/// The bytes along the axes from `first_axis` up to `end_axis`.
WEFT_PER_ISA constexpr std::int64_t bytes_of(const shape& s, element_type type, const std::int64_t* values,
                                             int first_axis = 0, int end_axis = max_rank) {
    std::int64_t bytes = size_of(type);
    for (int a = first_axis; a < s.rank && a < end_axis; ++a) {
        const std::int64_t count = value_of(s.extent[a], values);
        if (count <= 0) return 0;
        bytes = saturated_product(bytes, count);
    }
    return bytes;
}

/// The bytes of a buffer at one index of its outermost `axes` axes.
WEFT_PER_ISA constexpr std::int64_t row_bytes_of(const schedule& plan, const buffer& memory, int axes,
                                                 const std::int64_t* values) {
    const shape& s = plan.shapes.data[memory.shape];
    return memory.col_major ? bytes_of(s, memory.type, values, 0, s.rank - axes)
                            : bytes_of(s, memory.type, values, axes);
}

}  // namespace weft::detail
