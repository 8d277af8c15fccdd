#pragma once

#include <weft/ir/samples.hpp>
#include <weft/passes/memory/free_list.hpp>
#include <weft/schedule/workspace.hpp>

// Finds the order in which a call stacks the temporaries in the workspace. It gives each an offset at sample extents,
// and sorts them by that. The cached buffers lie at the bottom.

namespace weft::detail {

class buffer_stacker {
public:
    constexpr explicit buffer_stacker(schedule& plan) : plan_(plan) {
        vector<std::int64_t> values;
        sample_values(plan, 0, values);
        for (int b = plan.ports.size; b < plan.buffers.size; ++b) {
            const buffer& memory = plan.buffers.data[b];
            if (is_alias(memory)) continue;
            const std::int64_t bytes = lesser(too_many_bytes >> 16, bytes_of(plan, memory, values.data));
            items_.push({.buffer = b,
                         .first = memory.first_step,
                         .last = memory.last_step,
                         .size = bytes / workspace_alignment + 1,
                         .is_cached = is_cached(memory)});
        }
        offsets_ = vector<std::int64_t>(items_.size, 0);
    }

    constexpr void run() {
        if (items_.size <= target_of(plan_).fusion.largest_first_buffers) place_largest_first();
        else place_in_order_of_time();
        const vector<int> upwards = sorted_order(offsets_);
        plan_.stacking = {};
        for (int i = 0; i < upwards.size; ++i) plan_.stacking.push(items_.data[upwards.data[i]].buffer);
    }

private:
    struct item {
        int buffer;
        int first;
        int last;
        std::int64_t size;  ///< in units of the alignment
        bool is_cached;
    };

    /// Each goes into the lowest gap that it fits.
    constexpr void place_largest_first() {
        vector<std::int64_t> keys;
        for (const item& each : items_) keys.push(each.is_cached ? INT64_MIN : -each.size);
        const vector<int> order = sorted_order(keys);
        vector<int> above(items_.size, none);  // links those that are placed, by offset
        int lowest = none;
        for (const int index : order) {
            const item next = items_.data[index];
            std::int64_t offset = 0;
            int below = none;
            for (int other = lowest; other != none; other = above.data[other]) {
                if (items_.data[other].last < next.first || items_.data[other].first > next.last) continue;
                if (offsets_.data[other] >= offset + next.size) break;
                offset = greater_of(offset, offsets_.data[other] + items_.data[other].size);
                below = other;
            }
            int* link = below == none ? &lowest : &above.data[below];
            while (*link != none && offsets_.data[*link] < offset) link = &above.data[*link];
            above.data[index] = *link;
            *link = index;
            offsets_.data[index] = offset;
        }
    }

    /// Each step takes memory for the buffers that start there, and then gives back that of those which end there.
    constexpr void place_in_order_of_time() {
        const int steps = plan_.steps.size;
        vector<int> events;  // item i starts at event 2i, and ends at 2i + 1
        vector<int> times(2 * items_.size, 0);
        for (int i = 0; i < items_.size; ++i) {
            const item& each = items_.data[i];
            const bool is_used = each.first <= each.last;
            times.data[2 * i] = each.is_cached ? 0 : 2 * (is_used ? each.first : steps) + 1;
            events.push(2 * i);
            if (!is_used) continue;
            times.data[2 * i + 1] = 2 * each.last + 2;
            events.push(2 * i + 1);
        }
        const vector<int> order = bucket_sorted(events, times, 2 * steps + 2);
        free_list memory;
        vector<int> blocks(items_.size, none);
        for (int e = 0; e < order.size; ++e) {
            const int i = order.data[e] / 2;
            if (blocks.data[i] != none) memory.give_back(blocks.data[i]);
            else offsets_.data[i] = memory.start_of(blocks.data[i] = memory.take(items_.data[i].size));
        }
    }

    schedule& plan_;
    vector<item> items_;
    vector<std::int64_t> offsets_;
};

constexpr void stack_buffers(schedule& plan) { buffer_stacker(plan).run(); }

}  // namespace weft::detail
