#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <weft/support/config.hpp>

namespace weft {

/// Which axis of a port or a view has unit stride.
enum class layout : unsigned char { row_major, col_major, any_stride };

/// The last axis has unit stride. This is the default.
inline constexpr layout row_major = layout::row_major;
/// The first axis has unit stride.
inline constexpr layout col_major = layout::col_major;
/// On a port: every stride is free.
inline constexpr layout any_stride = layout::any_stride;

namespace detail {

inline constexpr int max_rank = 6;

/// Lets one braced list mix integer types without narrowing errors.
struct any_integer {
    std::int64_t value;

    template <std::integral Integer>
    WEFT_INLINE constexpr any_integer(Integer number) : value(static_cast<std::int64_t>(number)) {}
};

}  // namespace detail

/// Memory that the caller owns: a pointer, extents, and strides in elements.
template <class T, std::size_t Rank>
struct view {
    static_assert(Rank >= 1 && Rank <= detail::max_rank, "weft: view: the rank is 1 to 6");

    T* data;
    std::int64_t extents[Rank];
    std::int64_t strides[Rank];

    /// Packed elements, in row-major order unless `order` is `col_major`.
    WEFT_INLINE constexpr view(T* pointer, const detail::any_integer (&sizes)[Rank], layout order = row_major)
        : data(pointer) {
        std::uint64_t stride = 1;  // unsigned, since it is the call that refuses extents that overflow
        for (std::size_t i = 0; i < Rank; ++i) {
            const std::size_t axis = order == col_major ? i : Rank - 1 - i;
            extents[axis] = sizes[axis].value;
            strides[axis] = static_cast<std::int64_t>(stride);
            stride *= static_cast<std::uint64_t>(sizes[axis].value);
        }
    }

    /// Any strides. `pointer` is the address of the element whose indices are all 0.
    WEFT_INLINE constexpr view(T* pointer, const detail::any_integer (&sizes)[Rank],
                               const detail::any_integer (&steps)[Rank])
        : data(pointer) {
        for (std::size_t axis = 0; axis < Rank; ++axis) {
            extents[axis] = sizes[axis].value;
            strides[axis] = steps[axis].value;
        }
    }
};

}  // namespace weft
