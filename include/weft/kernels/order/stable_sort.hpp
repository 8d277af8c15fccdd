#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/support/config.hpp>

// Stable sorts of entries by their unsigned `key`. No branch depends on a comparison, so none is mispredicted.

namespace weft::detail::simd::inline WEFT_ISA {

/// Merges the halves of `from` into `to`, from both ends at once. The two ends are independent chains of loads, and
/// neither can run past a half.
template <class Entry>
WEFT_INLINE void merge_halves(const Entry* from, Entry* to, std::int64_t count) {
    const std::int64_t half = count / 2;
    std::int64_t left = 0;
    std::int64_t right = half;
    std::int64_t last_left = half - 1;
    std::int64_t last_right = count - 1;
    for (std::int64_t i = 0; i < half; ++i) {
        const std::int64_t takes_right = from[right].key < from[left].key;
        const std::int64_t takes_left = from[last_right].key < from[last_left].key;
        to[i] = from[left + ((right - left) & -takes_right)];
        to[count - 1 - i] = from[last_right + ((last_left - last_right) & -takes_left)];
        right += takes_right;
        left += 1 - takes_right;
        last_left -= takes_left;
        last_right -= 1 - takes_left;
    }
    if (count % 2 != 0) to[half] = from[left <= last_left ? left : right];
}

/// Puts each of a few entries behind those that precede it. No comparison waits for another.
template <unsigned Count, class Entry>
WEFT_INLINE void place_by_rank(const Entry* __restrict from, Entry* __restrict to) {
    WEFT_UNROLLED for (unsigned i = 0; i < Count; ++i) {
        std::size_t rank = 0;
        WEFT_UNROLLED for (unsigned j = 0; j < Count; ++j) {
            rank += j < i ? from[j].key <= from[i].key : from[j].key < from[i].key;
        }
        to[rank] = from[i];
    }
}

/// `to` and `from` start with the same entries, which end up sorted in `to`.
template <class Entry>
void merge_sort(Entry* from, Entry* to, std::int64_t count) {
    if (count == 4) return place_by_rank<4>(from, to);
    if (count == 3) return place_by_rank<3>(from, to);
    const std::int64_t half = count / 2;
    if (half > 1) merge_sort(to, from, half);
    if (count - half > 1) merge_sort(to + half, from + half, count - half);
    merge_halves(from, to, count);
}

/// Sorts by one byte at a time, from the lowest. A byte that all keys share takes no pass.
template <class Entry>
Entry* radix_sort(Entry* entries, Entry* spare, std::int64_t count) {
    constexpr unsigned bytes = sizeof entries->key;
    const auto digit = [](const Entry& each, unsigned byte)
                           WEFT_INLINE_LAMBDA { return static_cast<std::uint8_t>(each.key >> 8 * byte); };
    std::int64_t places[bytes][256] = {};
    for (std::int64_t i = 0; i < count; ++i) {
        WEFT_UNROLLED for (unsigned byte = 0; byte < bytes; ++byte) places[byte][digit(entries[i], byte)] += 1;
    }
    for (unsigned byte = 0; byte < bytes; ++byte) {
        if (places[byte][digit(entries[0], byte)] == count) continue;
        std::int64_t before = 0;
        for (std::int64_t& place : places[byte]) {
            before += place;
            place = before - place;
        }
        for (std::int64_t i = 0; i < count; ++i) spare[places[byte][digit(entries[i], byte)]++] = entries[i];
        Entry* const filled = spare;
        spare = entries;
        entries = filled;
    }
    return entries;
}

/// Sorts `entries`, with as many more in `spare`. Returns the one of the two that holds them then.
template <class Entry>
Entry* stable_sort(Entry* entries, Entry* spare, std::int64_t count) {
    // Each byte of a key costs a pass and 256 counters, and each doubling of the count costs a merge.
    constexpr std::int64_t key_bytes = sizeof entries->key;
    if (count >= 8 * key_bytes * key_bytes) return radix_sort(entries, spare, count);
    for (std::int64_t i = 0; i < count; ++i) spare[i] = entries[i];
    merge_sort(spare, entries, count);
    return entries;
}

}  // namespace weft::detail::simd::inline WEFT_ISA
