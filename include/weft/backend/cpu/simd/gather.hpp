#pragma once

#include <utility>
#include <weft/backend/cpu/simd/pack.hpp>
#include <weft/backend/location.hpp>
#include <weft/ops/arithmetic.hpp>

// Loads a vector from a table, or adds one to it, a lane at a time. The processors' own gathers are no faster, and
// check nothing.

namespace weft::detail::simd::inline WEFT_ISA {

/// Where the lanes of a vector find their elements. Lane `i` has the table that starts `i` times `pitch` behind `row`,
/// and the index `indices.at[i] + offset`. With `IsPacked`, the index moves by one element.
template <class T, bool IsPacked, bool IsInMemory, class Index, int Count,
          class = std::make_integer_sequence<int, Count>>
struct table_lanes;

template <class T, bool IsPacked, bool IsInMemory, class Index, int Count, int... Lanes>
struct table_lanes<T, IsPacked, IsInMemory, Index, Count, std::integer_sequence<int, Lanes...>> {
    address row;
    std::int64_t pitch;
    lanes<Index, Count> indices;
    Index offset;
    const Index* in_memory;  ///< the same indices, if they lie there side by side, which spares taking a vector apart

    std::int64_t choices;  ///< with `stride`, a copy of the `bounds` that the compiler need not load again
    std::int64_t stride;
    const index_bounds& bounds;

    /// Lanes from `count` on repeat the first. An index that lies outside its axis reads 0.
    WEFT_INLINE pack<T, Count> gather(int count) const {
        if (has_bad_index()) [[unlikely]] {
            return one_by_one<false>(repeat<Count>(T{}), row, pitch, moved(), bounds, count);
        }
        if constexpr (std::is_floating_point_v<T> || integer_vector<T, Count>)
            return pack_of<T, Count>(typename raw<T, Count>::type{*element<Lanes>(count)...});
        else return {{read_element(element<Lanes>(count))...}};
    }

    /// Adds the first `count` lanes. An index that lies outside its axis drops its term.
    WEFT_INLINE void add(const pack<T, Count>& terms, int count) const {
        if (count < Count || has_bad_index()) [[unlikely]] {
            one_by_one<true>(terms, row, pitch, moved(), bounds, count);
            return;
        }
        const auto each = __builtin_bit_cast(plain_lanes, terms);
        T* const to[] = {element<Lanes>(Count)...};
        // Sorted indices would make each floating term wait for the store of the one before.
        if constexpr (std::is_floating_point_v<T>)
            if (to[0] == to[Count - 1] && ((to[0] == to[Lanes]) && ...))
                return add_to(to[0], fold<ops::add, Count>(terms));
        (add_to(to[Lanes], each.at[Lanes]), ...);
    }

private:
    static constexpr auto size = static_cast<unsigned>(Count);

    struct plain_lanes {
        T at[size];
    };

    WEFT_INLINE static void add_to(T* total, T term) { *total = ops::add::apply(*total, term); }

    /// Without the offset. Two narrow indices leave their register together.
    template <int Lane>
    WEFT_INLINE std::int64_t index() const {
        if constexpr (IsInMemory) {
            return static_cast<std::int64_t>(in_memory[Lane]);
        } else if constexpr (integer_vector<Index, Count> && sizeof(Index) == 4 && Count > 2) {
            const std::int64_t both =
                __builtin_bit_cast(typename raw<std::int64_t, Count / 2>::type, indices.at)[Lane / 2];
            return static_cast<Index>(Lane % 2 == 0 ? both : both >> 32);
        } else {
            return static_cast<std::int64_t>(indices.at[Lane]);
        }
    }

    template <int Lane>
    WEFT_INLINE T* element(int count) const {
        return pointer_to<T>(row + (Lane < count ? Lane : 0) * pitch +
                             (index<Lane>() + static_cast<std::int64_t>(offset)) *
                                 (IsPacked ? std::int64_t{sizeof(T)} : stride));
    }

    WEFT_INLINE bool has_bad_index() const {
        using word = std::make_unsigned_t<Index>;
        constexpr auto greatest = static_cast<std::uint64_t>(std::numeric_limits<Index>::max());
        constexpr std::uint64_t most = lesser<std::uint64_t>(greatest, INT64_MAX) + 1;
        const std::uint64_t limit = lesser(static_cast<std::uint64_t>(choices), most);
        if (std::is_unsigned_v<Index> && limit > greatest) return false;
        if constexpr (integer_vector<Index, Count> && sizeof(Index) > 1)
            return any_bit(__builtin_bit_cast(typename raw<word, Count>::type, moved()) >= static_cast<word>(limit));
        else return ((static_cast<std::uint64_t>(moved().at[Lanes]) >= limit) || ...);
    }

    WEFT_INLINE lanes<Index, Count> moved() const { return apply<ops::add, Count>(indices, repeat<Count>(offset)); }

    /// It takes its vectors by value, or g++ would keep them in memory on the fast path too.
    template <bool Adds>
    __attribute__((noinline)) static pack<T, Count> one_by_one(pack<T, Count> terms, address start, std::int64_t next,
                                                               lanes<Index, Count> all, const index_bounds& limits,
                                                               int count) {
        auto values = __builtin_bit_cast(plain_lanes, terms);
        for (int i = 0; i < (Adds ? count : Count); ++i) {
            const auto index = static_cast<std::int64_t>(all.at[i]);
            if (index < 0 || index >= limits.choices) {
                limits.call->report(index, limits.choices, *limits.where);
                continue;
            }
            T* const chosen = pointer_to<T>(start + (i < count ? i : 0) * next + index * limits.stride);
            if constexpr (Adds) add_to(chosen, values.at[i]);
            else values.at[i] = read_element(chosen);
        }
        return __builtin_bit_cast(pack<T, Count>, values);
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
