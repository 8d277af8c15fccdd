#pragma once

#include <weft/backend/cuda/queue.hpp>
#include <weft/core/sink.hpp>

// Segment `r` of a list of entries runs from `starts(r)` up to `starts(r + 1)`. Work on segments is divided along the
// merge path, on which each entry and each end of a segment is one item. So neither long segments nor empty ones give
// any thread more than its share.

namespace weft::detail::gpu::inline WEFT_ISA {

/// What one operation has found wrong, for its later kernels. It starts as zeros.
struct segment_flags {
    int has_bad_start;
    int has_bad_column;
};

struct segment_faults {
    stray_reporter stray;
    source_line where;
    segment_flags* flags;

    WEFT_DEVICE void report(int& flag, index_fault what, std::int64_t index, std::int64_t choices) const {
        flag = 1;
        stray.report({.seen = true, .what = what, .index = index, .choices = choices, .where = where});
    }
};

/// A point on the merge path. The entry lies in the segment or at its end.
struct alignas(16) path_point {
    std::int64_t segment;
    std::int64_t entry;
};

template <class Start>
struct segment_list {
    weft::operand<Start, 1> starts;
    std::int64_t segments;
    std::int64_t entries;

    /// The last `r` for which `starts(r) + weight * r` is at most `target`, or -1. The search gallops away from a
    /// `guess`, and ends even if the starts are bad.
    WEFT_DEVICE std::int64_t search(std::int64_t target, int weight, std::int64_t guess) const {
        const auto is_reached = [&](std::int64_t r) { return starts(r) <= target - weight * r; };
        std::int64_t low = guess;
        std::int64_t high = guess + 1;
        for (std::int64_t leap = 1; low >= 0 && !is_reached(low); leap *= 2) {
            high = low;
            low = greater_of<std::int64_t>(low - leap, -1);
        }
        for (std::int64_t leap = 1; high <= segments && is_reached(high); leap *= 2) {
            low = high;
            high = lesser(high + leap, segments + 1);
        }
        while (high - low > 1) {
            const std::int64_t middle = (low + high) >> 1;
            if (is_reached(middle)) low = middle;
            else high = middle;
        }
        return low;
    }

    /// Where `target` of `total` would lie if all segments were equal.
    WEFT_DEVICE std::int64_t guess(std::int64_t target, std::int64_t total) const {
        if (target >= total) return segments;
        return static_cast<std::int64_t>(static_cast<double>(target) / static_cast<double>(total) *
                                         static_cast<double>(segments));
    }

    WEFT_DEVICE path_point point_after(std::int64_t items) const {
        const std::int64_t r = search(items, 1, guess(items, segments + entries));
        if (r < 0) return {.segment = 0, .entry = starts(0)};
        return {.segment = r, .entry = r < segments ? items - r : starts(r)};
    }
};

/// Checks the starts, and marks a point after every so many items.
template <class Start>
struct starts_kernel {
    static constexpr int starts_per_thread = 4;

    segment_list<Start> list;
    segment_faults faults;
    path_point* marks;
    std::int64_t mark_count;
    std::int64_t items_between_marks;

    /// The first blocks find the marks, whose searches take longest.
    WEFT_DEVICE void run() const {
        if (blockIdx.x >= blocks_for_marks()) check(blockIdx.x - blocks_for_marks());
        else if (const std::int64_t i = thread_in_grid(); i < mark_count)
            marks[i] = list.point_after(i * items_between_marks);
    }

    std::int64_t blocks() const {
        return blocks_for_marks() + pieces(list.segments + 1, starts_per_thread * block_size);
    }

private:
    WEFT_HOST_DEVICE std::int64_t blocks_for_marks() const { return (mark_count + block_size - 1) / block_size; }
    WEFT_DEVICE bool is_inside(std::int64_t start) const { return start >= 0 && start <= list.entries; }

    WEFT_DEVICE void check(std::int64_t block) const {
        Start before[starts_per_thread];
        Start own[starts_per_thread];
        WEFT_DEVICE_UNROLL(4)
        for (int k = 0; k < starts_per_thread; ++k) {
            const std::int64_t r = (block * starts_per_thread + k) * block_size + thread_in_block();
            before[k] = r > 0 && r <= list.segments ? list.starts(r - 1) : Start{};
            own[k] = r <= list.segments ? list.starts(r) : Start{};
        }
        int& flag = faults.flags->has_bad_start;
        WEFT_DEVICE_UNROLL(4)
        for (int k = 0; k < starts_per_thread; ++k) {
            if (!is_inside(before[k])) continue;  // that start has a report of its own
            if (!is_inside(own[k])) faults.report(flag, index_fault::out_of_range, own[k], list.entries + 1);
            else if (own[k] < before[k]) faults.report(flag, index_fault::falling_start, own[k], before[k]);
        }
    }
};

/// Stores the segment of each entry, or -1 if it has none or the starts are bad.
template <class Start, class Sink>
struct segment_of_entry_kernel {
    static constexpr int entries_per_thread = 8;

    segment_list<Start> list;
    const segment_flags* flags;
    Sink y;

    WEFT_DEVICE void run() const {
        const std::int64_t first = std::int64_t{blockIdx.x} * entries_per_thread * block_size + thread_in_block();
        const std::int64_t end = lesser(first + entries_per_thread * block_size, list.entries);
        const std::int64_t segments = flags->has_bad_start == 0 ? list.segments : 0;
        std::int64_t r = list.guess(first, list.entries);
        for (std::int64_t entry = first; entry < end; entry += block_size) {
            r = list.search(entry, 0, r);
            y(entry) = static_cast<typename Sink::value_type>(r < segments ? r : -1);
        }
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
