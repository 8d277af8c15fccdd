#pragma once

#include <utility>
#include <weft/backend/cpu/simd/pack.hpp>
#include <weft/backend/location.hpp>

// Loads a vector from a table, a lane at a time. The processors' own gathers are no faster, and check nothing.

namespace weft::detail::simd::inline WEFT_ISA {

__attribute__((cold, noinline)) inline void report_index(const index_bounds& bounds, std::int64_t index) {
    bounds.call->report(index, bounds.choices, *bounds.where);
}

/// An index that lies outside its axis reads 0.
template <class T>
WEFT_INLINE T look_up(address row, std::int64_t index, const index_bounds& bounds) {
    if (static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(bounds.choices)) [[likely]]
        return read_element(pointer_to<T>(row + index * bounds.stride));
    report_index(bounds, index);
    return T{};
}

/// Lane `i` has the table that starts `i` times `pitch` behind `row`. Lanes from `count` on repeat the first.
template <class T, class Indices, int... Lanes>
WEFT_INLINE auto gather_lanes(address row, std::int64_t pitch, const Indices& indices, const index_bounds& bounds,
                              int count, std::integer_sequence<int, Lanes...>) {
    constexpr int lane_count = sizeof...(Lanes);
    const T each[] = {look_up<T>(row + (Lanes < count ? Lanes : 0) * pitch, indices.at[Lanes], bounds)...};
    if constexpr (std::is_floating_point_v<T>) {
        const typename raw<T, lane_count>::type all = {each[Lanes]...};
        return __builtin_bit_cast(pack<T, lane_count>, all);
    } else {
        return lanes<T, lane_count>{{each[Lanes]...}};
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
