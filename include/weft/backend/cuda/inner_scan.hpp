#pragma once

#include <weft/backend/cuda/elements.hpp>
#include <weft/backend/cuda/loop_launch.hpp>
#include <weft/backend/scan_ports.hpp>

// A scan whose body is one pointwise kernel is one launch. Its iterations are a further axis of that kernel, along
// which each route has the stride from one slice to the next.

namespace weft::detail::gpu::inline WEFT_ISA {

template <class Queue, int Routes, auto LaunchNest>
void launch_inner_scan(queue& q, const step& head) {
    const schedule& plan = *q.call->plan;
    const statement& loop = statement_of(plan, head);
    const step& each = plan.steps[loop.first_step + 1];
    const auto find = [&](const access& it, location& where) { q.locate(it, where); };
    const auto copy = [&](const box& size, element_type type, const location& to, const location& from) {
        copy_box(static_cast<Queue&>(q), size, type, to, from);
    };
    const scan_ports<max_inner_ports> ports(*q.call, loop, q.call->buffers + loop.iterations.first_port, find, copy);
    location found[unsigned{Routes}];
    int sizes[unsigned{Routes}];
    loop_nest nest(*q.call, each, found, sizes);
    const int iterations = nest.domain.rank;
    nest.domain.count[iterations] = q.call->value(loop.iterations.count);
    for (int r = 0; r < Routes; ++r) {
        const access& it = plan.accesses[each.first_access + r];
        found[r].stride[iterations] =
            it.kind == access_kind::memory ? ports.moves()[it.source - loop.iterations.first_port] : 0;
    }
    LaunchNest(q, nest, each.inner);
}

/// `Step` is the head of the scan.
template <const schedule& Plan, int Step, class Queue>
constexpr auto inner_scan_driver() {
    return &launch_inner_scan<Queue, step_types<Plan, Step + 1>::routes, nest_launcher<Plan, Step + 1>()>;
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
