#pragma once

#include <type_traits>
#include <weft/backend/cpu/runtime/overlap.hpp>
#include <weft/backend/cpu/runtime/scans.hpp>
#include <weft/backend/cpu/runtime/tile_loop.hpp>

// Walks the tree of a schedule, and hands each kernel to its driver.

namespace weft::detail::simd::inline WEFT_ISA {

/// The parts of the executor that a plan needs, as bits. The others are not compiled.
struct feature {
    static constexpr unsigned loops = 1;
    static constexpr unsigned tile_loops = 2;
    static constexpr unsigned bound_kernels = 4;
    static constexpr unsigned asynchronous_calls = 8;
    static constexpr unsigned all = loops | tile_loops | bound_kernels | asynchronous_calls;
};

constexpr unsigned features_of(const schedule& plan) {
    unsigned needed = has_asynchronous_calls(plan) ? feature::asynchronous_calls : 0;
    for (const statement& each : plan.statements) {
        if (each.kind == statement_kind::loop) needed |= feature::loops;
        if (each.kind == statement_kind::tile_loop) needed |= feature::tile_loops;
        if (each.bound) needed |= feature::bound_kernels;
    }
    return needed;
}

template <unsigned Features, class Observer = unobserved>
class executor {
public:
    executor(context& run, const driver* drivers, Observer observer)
        : run_(run), plan_(*run.call.plan), drivers_(drivers), calls_(run), observer_(observer) {}

    /// `stale` says whether the cached work of the graph, or of the innermost loop's body, has to be done.
    void run_children(const statement& parent, bool stale) {
        for (int child = parent.first_child; child != none; child = plan_.statements[child].next) {
            const statement& each = plan_.statements[child];
            switch (each.kind) {
            case statement_kind::kernel: run_kernel(each.first_step, stale); break;
            case statement_kind::sequence: run_children(each, stale); break;
            case statement_kind::branch:
                if (holds(each.condition, stale)) run_children(each, stale);
                break;
            case statement_kind::tile_loop:
                if constexpr (has(feature::tile_loops)) run_tile_loop(each, stale);
                break;
            case statement_kind::loop:
                if constexpr (has(feature::loops)) run_loop(each);
                break;
            }
        }
    }

private:
    static constexpr bool has(unsigned wanted) { return (Features & wanted) != 0; }

    WEFT_INLINE bool holds(branch_condition condition, bool stale) {
        switch (condition) {
        case branch_condition::cache_is_stale: return stale;
        case branch_condition::indices_are_valid: return run_.call.passes_gate();
        }
        return false;
    }

    WEFT_INLINE void run_kernel(int index, bool stale) {
        run_.stale = stale;
        observer_.start(index);
        if constexpr (has(feature::asynchronous_calls)) calls_.run_beside(index, drivers_[index]);
        else run_step(run_, drivers_[index], plan_.steps[index]);
        observer_.finish(index);
    }

    WEFT_INLINE void finish_calls() {
        if constexpr (has(feature::asynchronous_calls)) calls_.finish();
    }

    /// Not inlined, so that its tables take no stack in the other statements.
    __attribute__((noinline)) void run_tile_loop(const statement& loop, bool stale) {
        finish_calls();
        scan_function run_scan = nullptr;
        if constexpr (has(feature::loops)) run_scan = &run_inner_scan<>;
        observer_.start_tiles(loop);
        tile_loop<has(feature::bound_kernels), Observer>(run_, loop, drivers_, run_scan, observer_).run(stale);
        observer_.finish_tiles(loop);
    }

    __attribute__((noinline)) void run_loop(const statement& loop) {
        finish_calls();
        if (iterates_in_kernel(plan_, loop)) {
            observer_.start(loop.first_step + 1);
            run_inner_scan(run_, loop, drivers_);
            return observer_.finish(loop.first_step + 1);
        }
        const step& head = plan_.steps[loop.first_step];
        const region& body = plan_.regions[head.region];
        const frame& call = run_.call;
        strided* const memory = call.buffers + loop.iterations.first_port;
        scan_ports<max_loop_ports> ports = start_scan<max_loop_ports>(run_, loop, memory);
        const std::int64_t count = call.value(loop.iterations.count);
        for (std::int64_t iteration = 0; iteration < count; ++iteration) {
            if (body.condition != none && !goes_on(call, body, head.effect != none, memory[body.condition])) break;
            if (body.counter != 0) {
                const std::int64_t index = body.counted_by != none
                                               ? *pointer_to<std::int64_t>(memory[body.counted_by].origin)
                                           : body.descends ? count - 1 - iteration
                                                           : iteration;
                enter_iteration(call, body, index, loop.iterations.first_port, loop.iterations.end_buffer);
            }
            run_children(plan_.statements[loop.first_child], iteration == 0);
            finish_calls();
            ports.advance();
        }
        if (body.counter != 0) release_counter(plan_, body.counter, changeable_values(call));
        ports.finish(copy_box<>);
    }

    context& run_;
    const schedule& plan_;
    const driver* drivers_;
    [[maybe_unused]] std::conditional_t<(Features & feature::asynchronous_calls) != 0, calls_under_way<>, context&>
        calls_;
    [[no_unique_address]] Observer observer_;
};

/// Runs the plan of a call. `drivers` has an entry for each step.
template <bool HasThreads, unsigned Features, class Observer>
WEFT_INLINE void execute(context& run, const driver* drivers, Observer observer) {
    if constexpr (HasThreads) in_parallel<>::prepare(run);
    executor<Features, Observer>(run, drivers, observer).run_children(run.call.plan->statements[0], run.call.stale);
}

}  // namespace weft::detail::simd::inline WEFT_ISA
