#pragma once

#include <utility>
#include <weft/backend/cpu/simd/vec.hpp>

// Turns `Count` vectors of structs of `Count` fields into one vector for each field, and back. As in a fast Fourier
// transform, there is a stage for each prime factor of the count. The vectors are the compiler's own.

namespace weft::detail::simd::inline WEFT_ISA {

constexpr int least_factor(int count) {
    int factor = 2;
    while (count % factor != 0) ++factor;
    return factor;
}

/// The shuffles of two vectors that each field takes.
constexpr int zip_shuffles(int count) {
    return count == 1 ? 0 : least_factor(count) - 1 + zip_shuffles(count / least_factor(count));
}

/// A shuffle that adds what vector `source` of `ways` contributes to vector `result`. `zips` tells whether the
/// sequences are to be interleaved, or taken apart.
constexpr int regrouped_lane(bool zips, int ways, int result, int source, int lane, int lanes) {
    const int element = result * lanes + lane;
    const int place = zips ? element % ways * lanes + element / ways : ways * lane + result;
    return place / lanes == source ? lanes + place % lanes : source == 1 && place < lanes ? place : lane;
}

template <bool Zips, int Ways, int Result, int Source = Ways - 1, class Vector, int... Lanes>
WEFT_INLINE Vector regrouped(const Vector* sources, int step, std::integer_sequence<int, Lanes...> lanes) {
    if constexpr (Source == 0) return *sources;
    else
        return __builtin_shufflevector(regrouped<Zips, Ways, Result, Source - 1>(sources, step, lanes),
                                       sources[Source * step],
                                       regrouped_lane(Zips, Ways, Result, Source, Lanes, sizeof...(Lanes))...);
}

template <bool Zips, int Left, class Vector, int... Is>
WEFT_INLINE void regroup_stages(Vector* all, std::integer_sequence<int, Is...> each) {
    if constexpr (Left > 1) {
        constexpr int ways = least_factor(Left);
        constexpr int groups = sizeof...(Is) / ways;
        constexpr std::make_integer_sequence<int, sizeof(Vector) / sizeof(all[0][0])> lanes;
        const Vector old[] = {all[Is]...};
        if constexpr (Zips) ((all[Is] = regrouped<true, ways, Is % ways>(old + Is / ways, groups, lanes)), ...);
        else ((all[Is] = regrouped<false, ways, Is / groups>(old + Is % groups * ways, 1, lanes)), ...);
        regroup_stages<Zips, Left / ways>(all, each);
    }
}

/// Vector `Result` of a sequence of vectors whose element `e` is element `Origin(e)` of `sources`. It holds what those
/// up to `Source` contribute.
template <auto Origin, int Result, int Source, class Vector, int... Lanes>
WEFT_INLINE Vector permuted(const Vector* sources, std::integer_sequence<int, Lanes...> each) {
    constexpr int lanes = sizeof...(Lanes);
    constexpr int places[] = {Origin(Result * lanes + Lanes)...};
    constexpr std::uint64_t used = ((std::uint64_t{1} << places[Lanes] / lanes) | ...);
    constexpr int lowest = __builtin_ctzll(used);
    constexpr std::uint64_t below = used & ((std::uint64_t{1} << Source) - 1);
    constexpr int earlier = below == 0 ? lowest : 63 - __builtin_clzll(below);
    if constexpr ((used >> Source & 1) == 0) return permuted<Origin, Result, earlier>(sources, each);
    else if constexpr (earlier == lowest)
        return __builtin_shufflevector(sources[lowest], sources[Source],
                                       (places[Lanes] % lanes + (places[Lanes] / lanes == lowest ? 0 : lanes))...);
    else
        return __builtin_shufflevector(permuted<Origin, Result, earlier>(sources, each), sources[Source],
                                       (places[Lanes] / lanes == Source ? lanes + places[Lanes] % lanes : Lanes)...);
}

/// Makes structs of the fields in `all`, or without `Zips` the reverse.
template <bool Zips, int Count, class Vector>
WEFT_INLINE void regroup(Vector* all) {
    regroup_stages<Zips, Count>(all, std::make_integer_sequence<int, Count>{});
}

}  // namespace weft::detail::simd::inline WEFT_ISA
