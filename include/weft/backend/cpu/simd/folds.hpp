#pragma once

#include <utility>
#include <weft/backend/cpu/simd/vec.hpp>

// Folds the lanes of a vector into one value.

namespace weft::detail::simd::inline WEFT_ISA {

template <int Distance, class T, int... Lanes>
WEFT_INLINE vec<T> swapped(vec<T> x, std::integer_sequence<int, Lanes...>) {
    const auto all = __builtin_bit_cast(typename raw<T, width<T>>::type, x.lanes);
    return vec<T>(__builtin_bit_cast(xsimd::batch<T>, __builtin_shufflevector(all, all, (Lanes ^ Distance)...)));
}

/// Folds the lanes with `Op`, as a tree.
template <class Op, class T, int Distance = width<T> / 2>
WEFT_INLINE T fold_lanes(vec<T> x) {
    if constexpr (Distance == 0) return first_lane(x);
    else
        return fold_lanes<Op, T, Distance / 2>(
            Op::apply(x, swapped<Distance>(x, std::make_integer_sequence<int, width<T>>{})));
}

/// Adds up the lanes of two vectors, for little more than the price of one.
template <class T, int... Lanes>
WEFT_INLINE void sum_both(vec<T> a, vec<T> b, T& sum_of_a, T& sum_of_b, std::integer_sequence<int, Lanes...> all) {
    using native = typename raw<T, width<T>>::type;
    const auto x = __builtin_bit_cast(native, a.lanes);
    const auto y = __builtin_bit_cast(native, b.lanes);
    const native own = __builtin_shufflevector(x, y, (Lanes + Lanes % 2 * width<T>)...);
    const native other = __builtin_shufflevector(y, x, (Lanes + Lanes % 2 * width<T>)...);
    vec<T> mixed = vec<T>(__builtin_bit_cast(xsimd::batch<T>, own)) +
                   swapped<1>(vec<T>(__builtin_bit_cast(xsimd::batch<T>, other)), all);
    if constexpr (width<T> > 8) mixed = mixed + swapped<8>(mixed, all);
    if constexpr (width<T> > 4) mixed = mixed + swapped<4>(mixed, all);
    if constexpr (width<T> > 2) mixed = mixed + swapped<2>(mixed, all);
    sum_of_a = __builtin_bit_cast(native, mixed.lanes)[0];
    sum_of_b = __builtin_bit_cast(native, mixed.lanes)[1];
}

}  // namespace weft::detail::simd::inline WEFT_ISA
