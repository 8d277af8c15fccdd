#pragma once

#include <weft/backend/cpu/loop/stragglers.hpp>
#include <weft/backend/cpu/loop/transposed_scan.hpp>

// The driver of a kernel that runs the iterations of its scan itself. They are the rows of the kernel, and its columns
// are the elements along the vector axis.

namespace weft::detail::simd::inline WEFT_ISA {

/// A template, so that a plan without such a kernel does not compile it.
template <class = void>
void run_iterated(const context& run, const step& each) {
    const box domain = run.domain_of(each);
    if (domain.empty()) return;
    const schedule& plan = *run.call.plan;
    const loop_tuning& limits = target_of(plan).loop;
    const phase& loop = plan.phases[each.first_phase];
    const access* const accesses = plan.accesses.data + loop.first_access;
    location* const places = run.locations;
    for (int s = 0; s < loop.access_count; ++s) {
        const access& it = accesses[s];
        if (it.kind == access_kind::memory) locate_in(run.call, run.scan.port_of(it.source), it.view, places[s]);
        else locate(run.call, it, places[s]);
        run.move_to_part(places[s]);
    }
    const int inner = loop.inner == none ? no_axis : loop.inner;

    std::int64_t columns = domain.count[inner];
    unsigned merged = 1U << inner;
    for (int level = 1; level < domain.rank; ++level) {
        const int axis = nested_axis(inner, domain.rank, level);
        bool continues = true;
        for (int s = 0; s < loop.access_count; ++s)
            continues = continues && places[s].stride[axis] == places[s].stride[inner] * columns;
        if (!continues) break;
        columns *= domain.count[axis];
        merged |= 1U << axis;
    }

    if (run.scan.count == unbounded && loop.access_count <= straggler_packer::most_accesses) {
        straggler_packer packer(run, loop);
        std::int64_t index[max_rank] = {};
        do {
            packer.finish_row(columns, [&](int s) {
                return cursor{
                    .at = domain.place(places[s], index), .next_row = 0, .next_column = places[s].stride[inner]};
            });
        } while (domain.advance(index, merged));
        return;
    }

    const auto move_of = [&](int s) {
        return accesses[s].kind == access_kind::memory ? run.scan.move_of(accesses[s].source) : 0;
    };

    // Slices that lie far apart are separate streams to the hardware prefetcher, which follows only a few of them.
    std::int64_t height = lesser(run.scan.count, unbounded - 1);
    for (int s = 0; s < loop.access_count; ++s) {
        const std::int64_t move = move_of(s);
        run.cursors[s] = {.at = 0, .next_row = move, .next_column = places[s].stride[inner]};
        if (!accesses[s].uniform && domain.elements() > limits.carried_row_length &&
            greater_of(move, -move) > limits.carried_row_length * size_of(accesses[s].type))
            height = limits.carried_long_rows;
    }

    if (const transposed_scan<> across(run, loop, columns); across.pays()) {
        std::int64_t index[max_rank] = {};
        do {
            across.run_row([&](int s) {
                return cursor{.at = domain.place(places[s], index),
                              .next_row = move_of(s),
                              .next_column = places[s].stride[inner]};
            });
        } while (domain.advance(index, merged));
        return;
    }

    for (std::int64_t first = 0; first < run.scan.count; first += height) {
        std::int64_t index[max_rank] = {};
        do {
            for (int s = 0; s < loop.access_count; ++s)
                run.cursors[s].at = domain.place(places[s], index) + first * run.cursors[s].next_row;
            run.kernels[loop.body].run(run.cursors, columns, lesser(height, run.scan.count - first));
        } while (domain.advance(index, merged));
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
