#pragma once

#include <weft/ir/samples.hpp>
#include <weft/schedule/workspace.hpp>

// Finds each temporary's lifetime, and the order in which a call stacks the temporaries in the workspace.

namespace weft::detail {

constexpr void find_lifetimes(schedule& plan) {
    plan.buffers.own();
    for (int index = 0; index < plan.steps.size; ++index) {
        // Whatever a kernel of a tile loop uses lives throughout that loop.
        const statement& span = span_of(plan, plan.steps.data[index]);
        const int first = span.first_step;
        const int last = span.end_step - 1;
        if (const int own = plan.steps.data[index].working_memory; own != none) {
            plan.buffers.data[own].first_step = first;
            plan.buffers.data[own].last_step = last;
        }
        const access* accesses = plan.accesses.data + plan.steps.data[index].first_access;
        for (int s = plan.steps.data[index].access_count; s-- > 0;) {
            if (accesses[s].kind != access_kind::memory || accesses[s].source < plan.ports.size) continue;
            buffer& memory = plan.buffers.data[accesses[s].source];
            memory.first_step = memory.first_step < first ? memory.first_step : first, memory.last_step = last;
        }
    }
    for (int b = plan.ports.size; b < plan.buffers.size; ++b)
        if (is_cached(plan.buffers.data[b]))
            plan.buffers.data[b].first_step = 0, plan.buffers.data[b].last_step = plan.steps.size - 1;
}

/// Each temporary goes into the lowest gap that it fits, at sample extents. Taking the largest first wastes least, but
/// is quadratic. So a long list is taken in the order of time, where a buffer that has died can be forgotten.
constexpr void stack_buffers(schedule& plan) {
    constexpr int few = 200;
    const int count = plan.buffers.size - plan.ports.size;
    const buffer* temporaries = plan.buffers.data + (count > 0 ? plan.ports.size : 0);
    vector<std::int64_t> values;
    sample_values(plan, 0, values);
    vector<std::int64_t> sizes(count, 0);
    vector<std::int64_t> keys(count, 0);
    for (int b = 0; b < count; ++b) {
        sizes.data[b] = round_up(lesser(too_many_bytes >> 16, bytes_of(plan, temporaries[b], values.data)) + 1,
                                 workspace_alignment);
        keys.data[b] = is_cached(temporaries[b]) ? INT64_MIN
                       : count <= few            ? -sizes.data[b]
                                                 : temporaries[b].first_step;
    }
    vector<std::int64_t> offsets(count, 0);
    vector<int> placed(count, 0);  // by offset
    int live = 0;
    const vector<int> order = sorted_order(keys);
    for (const int b : order) {
        const buffer& next = temporaries[b];
        std::int64_t offset = 0;
        int kept = 0;
        for (int i = 0; i < live; ++i) {
            const int other = placed.data[i];
            if (count <= few || temporaries[other].last_step >= next.first_step) placed.data[kept++] = other;
            if (temporaries[other].last_step >= next.first_step && temporaries[other].first_step <= next.last_step &&
                offsets.data[other] < offset + sizes.data[b] && offset < offsets.data[other] + sizes.data[other])
                offset = offsets.data[other] + sizes.data[other];
        }
        live = kept + 1;
        for (; kept > 0 && offsets.data[placed.data[kept - 1]] > offset; --kept)
            placed.data[kept] = placed.data[kept - 1];
        placed.data[kept] = b, offsets.data[b] = offset;
    }
    const vector<int> upwards = sorted_order(offsets);
    plan.stacking = {};
    for (const int b : upwards)
        if (!is_alias(temporaries[b])) plan.stacking.push(plan.ports.size + b);
}

}  // namespace weft::detail
