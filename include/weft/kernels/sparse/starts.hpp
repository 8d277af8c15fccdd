#pragma once

#include <weft/core/sink.hpp>
#include <weft/core/team.hpp>

// Segment `r` of a list of entries runs from `starts(r)` up to `starts(r + 1)`.

namespace weft::detail::inline WEFT_ISA {

template <class T>
using sum_t = element_t<accumulator_of(type_of<T>)>;

/// Has no branch, so that compilers vectorize it.
template <class Index>
bool never_fall(const Index* starts, std::int64_t count) {
    Index falls = 0;
    for (std::int64_t r = 1; r < count; ++r) falls |= starts[r] < starts[r - 1] ? 1 : 0;
    return falls == 0;
}

/// Reports the first start that falls or lies beyond the entries, and returns whether there is none.
template <class Index>
bool check_starts(const call_site& site, const weft::operand<Index, 1>& starts, std::int64_t entries) {
    if (starts.stride(0) == 1 && starts(0) >= 0 && starts(starts.extent(0) - 1) <= entries &&
        never_fall(starts.data(), starts.extent(0)))
        return true;
    std::int64_t before = 0;
    for (std::int64_t r = 0; r < starts.extent(0); ++r) {
        const std::int64_t start = starts(r);
        if (start < before || start > entries) [[unlikely]] {
            if (start < 0 || start > entries) site.report(index_fault::out_of_range, start, entries + 1);
            else site.report(index_fault::falling_start, start, before);
            return false;
        }
        before = start;
    }
    return true;
}

/// Reports the first column of a segment that is none of so many, and returns whether there is none.
template <class Start, class Index>
bool check_columns(const call_site& site, const weft::operand<Start, 1>& starts, const weft::operand<Index, 1>& columns,
                   std::int64_t choices) {
    for (std::int64_t entry = starts(0); entry < starts(starts.extent(0) - 1); ++entry) {
        const std::int64_t column = columns(entry);
        if (column >= 0 && column < choices) continue;
        site.report(index_fault::out_of_range, column, choices);
        return false;
    }
    return true;
}

/// The first segment of part `index` of `count`. The parts have about as many segments and entries together.
template <class Index>
std::int64_t first_segment(const weft::operand<Index, 1>& starts, int index, int count) {
    const auto work_before = [&](std::int64_t r) { return starts(r) - starts(0) + r; };
    std::int64_t low = 0;
    std::int64_t high = starts.extent(0) - 1;
    const std::int64_t wanted = share{index, count}.begin(work_before(high));
    while (low < high) {
        const std::int64_t middle = low + (high - low) / 2;
        if (work_before(middle) < wanted) low = middle + 1;
        else high = middle;
    }
    return low;
}

}  // namespace weft::detail::inline WEFT_ISA
