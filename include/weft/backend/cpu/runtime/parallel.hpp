#pragma once

#include <weft/backend/cpu/runtime/context.hpp>
#include <weft/backend/cpu/runtime/part_queues.hpp>
#include <weft/schedule/workspace.hpp>

// Spreads steps over the threads of a call. No cut here separates the terms of one result, so none changes a bit.

namespace weft::detail::simd::inline WEFT_ISA {

/// Runs a step, and shares it among the threads that are free. Products, reductions, calls and scatters with sums of
/// their own cut themselves.
WEFT_INLINE void run_step(const context& run, driver drive, const step& each) {
    if (run.cut == nullptr || each.inlined) return drive(run, each);
    const bool is_plain_loop = is_pointwise(each) && each.phase_count > 0 && !skips_interior(each) && !each.scatters;
    if (is_plain_loop || each.kind == step_kind::cumsum || (is_indexed(each) && each.working_memory == none))
        run.cut(run, drive, each);
    else drive(run, each);
}

/// A template, so that a serial program does not compile it.
template <class = void>
class in_parallel {
public:
    static void prepare(context& run) {
        run.fan_out = run.call.threads.size > 1 ? &fan_out : nullptr;
        run.cut = run.call.threads.size > 1 ? &cut : nullptr;
    }

private:
    /// Of all phases and iterations of a pointwise loop.
    static double work_of_loop(const context& run, const step& each, const box& domain) {
        const schedule& plan = *run.call.plan;
        double work = 0;
        for (int p = each.first_phase; p < each.first_phase + each.phase_count; ++p) {
            const phase& loop = plan.phases[p];
            const std::int64_t count =
                loop.region == none ? run.scan.count : run.call.value(plan.regions[loop.region].length);
            work += work_of(plan, loop, domain) *
                    static_cast<double>(count == unbounded ? target_of(plan).threads.assumed_iterations : count);
        }
        return work;
    }

    /// Runs a pointwise loop, a cumsum, a gather or a scatter in parts.
    static void cut(const context& run, driver drive, const step& each) {
        const bool is_loop = each.kind == step_kind::loop;
        const schedule& plan = *run.call.plan;
        const thread_tuning& sizes = target_of(plan).threads;
        const box domain = run.domain_of(each);
        const int threads = run.call.threads.threads_for(
            is_loop ? work_of_loop(run, each, domain) : sizes.indexed_work * static_cast<double>(domain.elements()));
        if (threads == 1) return drive(run, each);
        const int axis = axis_to_cut(plan, each, domain, threads);
        if (each.kind == step_kind::scatter && axis != 0 && has_targets(run, each))
            return fan_out(run, threads, threads, [&](context& own, std::int64_t i) {
                own.targets = {.index = static_cast<int>(i), .count = threads};
                drive(own, each);
            });
        if (axis == none) return drive(run, each);
        const std::int64_t wanted = std::int64_t{is_loop ? sizes.parts_per_thread : 1} * threads;
        const std::int64_t unit = axis == (is_loop ? each.inner : domain.rank - 1) ? sizes.part_elements : 1;
        const std::int64_t length = round_up((domain.count[axis] - 1) / wanted + 1, unit);
        const std::int64_t parts = (domain.count[axis] - 1) / length + 1;
        fan_out(run, threads, parts, [&](context& own, std::int64_t i) {
            own.part.narrow(axis, i * length, lesser(length, domain.count[axis] - i * length));
            own.siblings *= parts;
            drive(own, each);
        });
    }

    /// Threads take parts until there is none. Of the bad indices that they meet, that of the earliest part is
    /// reported.
    static void fan_out(const context& run, int threads, std::int64_t parts, part_function each) {
        static_assert(sizeof(location) + sizeof(cursor) <= access_record_bytes);
        const team& all = run.call.threads;
        const std::int64_t accesses = most_accesses(*run.call.plan);
        const frame shared = run.call;
        threads = static_cast<int>(lesser<std::int64_t>(threads, parts));
        part_queues queues(parts, threads);
        std::int64_t culprit = shared.stray.seen ? -1 : parts;
        bool reporting = false;
        all.run(threads, [&](int thread) {
            frame call = shared;
            call.scratch += thread * all.scratch_bytes;
            call.threads = {};
            call.thread = thread;
            const address records =
                shared.scratch + all.size * all.scratch_bytes + thread * accesses * access_record_bytes;
            queues.drain(thread, [&](std::int64_t i) {
                context own{.call = call,
                            .kernels = run.kernels,
                            .locations = pointer_to<location>(records),
                            .cursors = pointer_to<cursor>(records + accesses * std::int64_t{sizeof(location)}),
                            .stale = false,
                            .part = run.part,
                            .siblings = run.siblings,
                            .shifts = run.shifts,
                            .scan = run.scan,
                            .follows_bad_index = run.follows_bad_index || shared.stray.seen};
                call.stray.seen = false;
                each.function(each.argument, own, i);
                if (!call.stray.seen) return;
                while (__atomic_test_and_set(&reporting, __ATOMIC_ACQUIRE)) {
                }
                if (i < culprit) {
                    culprit = i;
                    run.call.stray = call.stray;
                }
                __atomic_clear(&reporting, __ATOMIC_RELEASE);
            });
        });
    }

    /// Whether threads can each take some values of a scatter's index. All read every index, so a row must be worth
    /// that.
    static bool has_targets(const context& run, const step& each) {
        const schedule& plan = *run.call.plan;
        const int indexed = indexed_axis(each.indexed_axes, 0);
        if (each.access_count != 3 || each.table_view == entire || indexed == none) return false;
        const view_map& map = plan.views[each.table_view];
        for (int j = 0; j < plan.shapes[each.shape].rank; ++j)
            if (map.axis[j] == indexed) return false;
        const box table(run.call, map.source);
        const thread_tuning& sizes = target_of(plan).threads;
        return table.elements() >= sizes.least_scattered_row * table.count[indexed] ||
               table.elements() >= sizes.least_scattered_table;
    }

    /// The outermost axis that is long enough, or else the longest, among those that can be cut.
    static int axis_to_cut(const schedule& plan, const step& each, const box& domain, int threads) {
        const std::int64_t enough = std::int64_t{target_of(plan).threads.least_indices} * threads;
        int best = none;
        for (int level = domain.rank - 1; level >= 0; --level) {
            const int a = nested_axis(each.kind == step_kind::loop ? each.inner : domain.rank - 1, domain.rank, level);
            if (a == each.summed_axis || (each.kind == step_kind::scatter && !is_apart(plan, each, a))) continue;
            if (best == none || (domain.count[best] < enough && domain.count[a] > domain.count[best])) best = a;
        }
        return best != none && domain.count[best] > 1 ? best : none;
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
