#pragma once

#include <utility>
#include <weft/backend/cpu/simd/pack.hpp>
#include <weft/backend/location.hpp>

// Loads a vector from a table, a lane at a time. The processors' own gathers are no faster, and check nothing.

namespace weft::detail::simd::inline WEFT_ISA {

/// An index that lies outside its axis reads 0. It is compiled once for each type.
template <class T, class Index>
__attribute__((cold, noinline)) void gather_checked(T* to, address row, std::int64_t pitch, const Index* indices,
                                                    const index_bounds& bounds, int count, int lane_count) {
    for (int i = 0; i < lane_count; ++i) {
        const std::int64_t index = indices[i];
        const bool is_valid = index >= 0 && index < bounds.choices;
        if (!is_valid) bounds.call->report(index, bounds.choices, *bounds.where);
        to[i] = is_valid ? read_element(pointer_to<T>(row + (i < count ? i : 0) * pitch + index * bounds.stride)) : T{};
    }
}

/// Lane `i` has the table that starts `i` times `pitch` behind `row`. Lanes from `count` on repeat the first. With
/// `IsPacked`, the index moves by one element.
template <class T, bool IsPacked, class Index, int Count, int... Lanes>
WEFT_INLINE pack<T, Count> gather_lanes(address row, std::int64_t pitch, const lanes<Index, Count>& indices,
                                        const index_bounds& bounds, int count, std::integer_sequence<int, Lanes...>) {
    const std::int64_t each[] = {indices.at[Lanes]...};
    const auto choices = static_cast<std::uint64_t>(bounds.choices);
    if (((static_cast<std::uint64_t>(each[Lanes]) >= choices) || ...)) [[unlikely]] {
        const Index spilled[] = {indices.at[Lanes]...};
        T values[static_cast<unsigned>(Count)];
        gather_checked(values, row, pitch, spilled, bounds, count, Count);
        return __builtin_bit_cast(pack<T, Count>, values);
    }
    const std::int64_t stride = IsPacked ? std::int64_t{sizeof(T)} : bounds.stride;
    const auto element = [&](int lane) WEFT_INLINE_LAMBDA {
        return read_element(pointer_to<T>(row + (lane < count ? lane : 0) * pitch + each[lane] * stride));
    };
    if constexpr (std::is_floating_point_v<T> || integer_vector<T, Count>)
        return __builtin_bit_cast(pack<T, Count>, typename raw<T, Count>::type{element(Lanes)...});
    else return {{element(Lanes)...}};
}

}  // namespace weft::detail::simd::inline WEFT_ISA
