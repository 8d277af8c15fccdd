#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/support/vector.hpp>

// The loops over tiles take each extent as a `static_extent` or as a `std::int64_t`, and so serve both kinds.

namespace weft::detail::simd::inline WEFT_ISA {

template <std::int64_t Count>
struct static_extent {
    static constexpr int value = Count;

    WEFT_INLINE constexpr operator std::int64_t() const { return Count; }
};

template <class... Extents>
inline constexpr bool are_static = (std::is_class_v<Extents> && ...);

/// Cuts `total` into pieces of `size` and a remainder, and calls `f(first, count)` for each. The counts are static if
/// both arguments are.
template <class Total, class Size, class Function>
WEFT_INLINE void for_each_piece(Total total, Size size, const Function& f) {
    if constexpr (are_static<Total, Size>) {
        constexpr std::int64_t rest = Total::value % Size::value;
        if constexpr (Total::value >= Size::value)
            for (std::int64_t first = 0; first < total - rest; first += size) f(first, size);
        if constexpr (rest > 0) f(total - rest, static_extent<rest>{});
    } else {
        for (std::int64_t first = 0; first < total; first += size) f(first, lesser<std::int64_t>(size, total - first));
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
