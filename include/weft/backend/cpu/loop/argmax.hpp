#pragma once

#include <weft/backend/cpu/simd/pack.hpp>

// The step of `argmax` and `argmin`, whose running extremes and indices stay in memory.

namespace weft::detail::simd::inline WEFT_ISA {

/// Updates the extremes so far with the first `count` lanes: one extreme for all lanes if `Uniform`, else one for each.
template <class Op, bool Uniform, class T, int Count>
WEFT_INLINE void update_extremes(const pack<T, Count>& values, const lanes<std::int64_t, Count>& positions, T* best,
                                 std::int64_t* winner, int count) {
    if constexpr (Uniform && std::is_same_v<pack<T, Count>, vec<T>>)
        if (!any(!Op::beats(vec<T>(*best), values))) return;
    if constexpr (!Uniform && std::is_same_v<pack<T, Count>, vec<T>>) {
        const vec<T> held = load_first(best, count);
        const mask<T> wins = Op::beats(values, held);
        if (count == Count && !any(!either(wins, Op::beats(held, values)))) {
            select(wins, values, held).store(best);
            const auto won =
                __builtin_bit_cast(lanes<std::make_signed_t<word_t<T>>, Count>, select(wins, vec<T>(-1), vec<T>(0)));
            lanes<std::int64_t, Count> winners = load<Count, false>(winner, Count);
            for (int i = 0; i < Count; ++i)
                winners.at[i] =
                    winners.at[i] ^ ((positions.at[i] ^ winners.at[i]) & (won.at[i] >> (8 * sizeof(T) - 1)));
            store<Count, false>(winners, winner, Count);
            return;
        }
    }
    const auto each = __builtin_bit_cast(lanes<T, Count>, values);
    for (int i = 0; i < count; ++i) {
        const int to = Uniform ? 0 : i;
        const bool wins = Op::replaces(each.at[i], positions.at[i], best[to], winner[to]);
        best[to] = wins ? each.at[i] : best[to];
        winner[to] = wins ? positions.at[i] : winner[to];
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
