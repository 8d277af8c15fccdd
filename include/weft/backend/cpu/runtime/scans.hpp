#pragma once

#include <utility>
#include <weft/backend/cpu/runtime/parallel.hpp>
#include <weft/backend/cpu/runtime/staging.hpp>
#include <weft/backend/loop_control.hpp>
#include <weft/backend/scan_ports.hpp>
#include <weft/schedule/tree.hpp>

// The start of a scan, and the whole of one that runs inside its kernel. These are templates, so that a plan without
// scans does not compile them.

namespace weft::detail::simd::inline WEFT_ISA {

template <class = void>
void copy_box(box size, element_type type, const location& to, const location& from) {
    const int inner = size.rank > 0 ? size.rank - 1 : no_axis;
    const int outer = size.rank > 1 ? size.rank - 2 : no_axis;
    const auto continues = [&](const location& where) {
        return where.stride[outer] == where.stride[inner] * size.count[inner];
    };
    if (size.rank > 1 && continues(to) && continues(from)) size.count[inner] *= std::exchange(size.count[outer], 1);
    std::int64_t index[max_rank] = {};
    const auto plane_in = [&](const location& where) {
        return plane{
            .at = size.place(where, index), .next_column = where.stride[inner], .next_row = where.stride[outer]};
    };
    for (bool more = !size.empty(); more; more = size.advance(index, 1U << inner | 1U << outer))
        copy_plane(size_of(type), plane_in(to), plane_in(from), size.count[inner], size.count[outer]);
}

/// Fills `ports`, and gives the carries their first values. In a tile loop, that is within the rows of the tile.
template <int Capacity>
scan_ports<Capacity> start_scan(const context& run, const statement& loop, strided* ports) {
    const schedule& plan = *run.call.plan;
    const access* const accesses = plan.accesses.data + plan.steps[loop.first_step].first_access;
    const auto find = [&](const access& it, location& where) {
        locate(run.call, it, where);
        where.origin += run.shift_of(static_cast<int>(&it - accesses));
        // A port outlasts `where`, which holds such a value itself.
        if (it.kind == access_kind::constant || it.kind == access_kind::extent)
            where.origin = address_of(it.kind == access_kind::constant || is_constant(it.value)
                                          ? &it.value
                                          : run.call.values + (it.value - first_formula));
    };
    const auto copy = [&](const box& size, element_type type, location to, location from) {
        run.move_to_part(to);
        run.move_to_part(from);
        copy_box(run.part_of(size), type, to, from);
    };
    return {run.call, loop, ports, find, copy};
}

/// Runs a scan whose body is one kernel that iterates, or has no work. Threads may each run a tile of it, so its ports
/// lie on the stack.
template <class = void>
void run_inner_scan(context& run, const statement& loop, const driver* drivers) {
    const schedule& plan = *run.call.plan;
    const region& body = plan.regions[plan.steps[loop.first_step].region];
    strided ports[max_inner_ports];
    const scan_ports<max_inner_ports> started = start_scan<max_inner_ports>(run, loop, ports);
    if (!iterates_in_kernel(plan, loop)) return;
    if (body.condition != none &&
        (is_masked(plan, body) ? run.call.stray.seen : !goes_on(run.call, body, false, ports[body.condition])))
        return;
    run.scan = {.count = run.call.value(loop.iterations.count),
                .first_port = loop.iterations.first_port,
                .ports = ports,
                .moves = started.moves()};
    run_step(run, drivers[loop.first_step + 1], plan.steps[loop.first_step + 1]);
    run.scan = {};
}

}  // namespace weft::detail::simd::inline WEFT_ISA
