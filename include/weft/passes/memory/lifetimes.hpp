#pragma once

#include <weft/schedule/tree.hpp>

namespace weft::detail {

/// Finds the steps for which each temporary needs its place. Whatever a kernel of a tile loop uses lives throughout
/// that loop, and a cached buffer throughout the call.
constexpr void find_lifetimes(schedule& plan) {
    plan.buffers.own();
    buffer* const buffers = plan.buffers.data;
    const access* const accesses = plan.accesses.data;
    const int ports = plan.ports.size;
    for (const step& each : plan.steps) {
        const statement& span = span_of(plan, each);
        const int first = span.first_step;
        const int last = span.end_step - 1;
        if (each.working_memory != none) {
            buffers[each.working_memory].first_step = first;
            buffers[each.working_memory].last_step = last;
        }
        for (int s = each.first_access, end = s + each.access_count; s < end; ++s) {
            const int b = accesses[s].source;
            if (b < ports || accesses[s].kind != access_kind::memory) continue;
            if (buffers[b].first_step > first) buffers[b].first_step = first;
            buffers[b].last_step = last;
        }
    }
    for (int b = ports; b < plan.buffers.size; ++b) {
        if (!is_cached(buffers[b])) continue;
        buffers[b].first_step = 0;
        buffers[b].last_step = plan.steps.size - 1;
    }
}

}  // namespace weft::detail
