#pragma once

#include <weft/backend/cuda/calls.hpp>
#include <weft/backend/cuda/cumsum.hpp>
#include <weft/backend/cuda/gate.hpp>
#include <weft/backend/cuda/indexed.hpp>
#include <weft/backend/cuda/loop_launch.hpp>
#include <weft/backend/cuda/product.hpp>
#include <weft/backend/scan_ports.hpp>

// Enqueues a plan. The steps of a band run whole, one after another, and work on weights alone is done in every call,
// since a replay changes weights without the host's knowledge.

namespace weft::detail::gpu::inline WEFT_ISA {

/// Whether access `s` of a step is a single value that its kernel can only read from memory.
constexpr bool needs_cell(const schedule& plan, const step& each, int s) {
    const access& it = plan.accesses.data[each.first_access + s];
    if (it.mode != no_mode || (it.kind != access_kind::constant && it.kind != access_kind::extent)) return false;
    return each.kind > step_kind::product || (takes_squares(each) && s < 2);
}

template <int Accesses>
struct cell_table {
    int count;
    int of[unsigned{Accesses} + 1];
};

template <int Accesses>
constexpr cell_table<Accesses> number_cells(const schedule& plan) {
    cell_table<Accesses> cells{};
    for (const step& each : plan.steps)
        for (int s = 0; s < each.access_count; ++s)
            cells.of[each.first_access + s] = needs_cell(plan, each, s) ? cells.count++ : none;
    return cells;
}

constexpr int most_slots(const schedule& plan) {
    int most = 0;
    for (const step& each : plan.steps) most = greater_of(most, slots_of(each));
    return most;
}

/// Whether step `s` is in no scan's body.
constexpr bool is_outermost(const schedule& plan, int s) {
    int next = 0;
    while (next < s) next += 1 + plan.steps.data[next].inner_steps;
    return next == s;
}

template <const schedule& Plan, class Queue>
class device_steps {
public:
    static constexpr cell_table<Plan.accesses.size> cells = number_cells<Plan.accesses.size>(Plan);

    /// Writes the plan's own cells into `values`, which has further ones behind them.
    static void fill_cells(const frame& call, bits* values) {
        for (int s = 0; s < Plan.accesses.size && cells.count > 0; ++s) {
            const access& it = Plan.accesses.data[s];
            if (cells.of[s] != none) values[cells.of[s]] = immediate_of(call, it);
        }
    }

    static void enqueue(queue& q) { enqueue_with(q, std::make_integer_sequence<int, Plan.steps.size>{}); }

private:
    static constexpr int gate = gate_of(Plan);

    template <int Step>
    static constexpr driver driver_of() {
        constexpr step each = Plan.steps.data[Step];
        if constexpr (each.kind == step_kind::scan) return &run_scan;
        else if constexpr (!does_work(each)) return nullptr;
        else if constexpr (takes_squares(each)) return product_driver<Plan, Step>();
        else if constexpr (each.kind <= step_kind::product) return loop_driver<Plan, Step>();
        else if constexpr (each.kind == step_kind::call) return call_driver<Plan, Step, Queue>();
        else if constexpr (each.kind != step_kind::cumsum) return indexed_driver<Plan, Step>();
        else
            return &cumsum_kernel<element_t<Plan.accesses.data[each.first_access].type>,
                                  Plan.shapes.data[each.shape].rank>::launch;
    }

    template <int Step>
    static constexpr driver gated_driver_of() {
        constexpr step each = Plan.steps.data[Step];
        if constexpr (gate == none || (!does_work(each) && each.kind != step_kind::scan)) return driver_of<Step>();
        else if constexpr (!is_outermost(Plan, Step) || !is_gated(Plan, Step)) return driver_of<Step>();
        else return &enqueue_gated<Queue, has_call(Plan, Step), driver_of<Step>()>;
    }

    template <int... Steps>
    static void enqueue_with(queue& q, std::integer_sequence<int, Steps...>, int first = 0, int end = Plan.steps.size,
                             bool is_first_turn = true) {
        static constexpr driver drivers[] = {gated_driver_of<Steps>()..., nullptr};
        for (int s = first; s < end && !q.failed(); s += 1 + Plan.steps.data[s].inner_steps)
            if (drivers[s] != nullptr && (is_first_turn || !Plan.steps.data[s].once)) drivers[s](q, Plan.steps.data[s]);
    }

    static void run_scan(queue& q, const step& each) {
        scan_ports ports(
            *q.call, each, [&](const access& it, location& where) { q.locate(it, where); },
            [&](const box& size, element_type type, const location& to, const location& from) {
                copy_box(static_cast<Queue&>(q), size, type, to, from);
            });
        const int first = static_cast<int>(&each - Plan.steps.data) + 1;
        const std::int64_t turns = q.only_loads ? 1 : q.call->value(each.depth);
        for (std::int64_t turn = 0; turn < turns && !q.failed(); ++turn, ports.advance())
            enqueue_with(q, std::make_integer_sequence<int, Plan.steps.size>{}, first, first + each.inner_steps,
                         turn == 0);
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
