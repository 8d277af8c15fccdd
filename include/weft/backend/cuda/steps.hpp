#pragma once

#include <algorithm>
#include <weft/backend/cuda/built_in.hpp>
#include <weft/backend/cuda/call_scratch.hpp>
#include <weft/backend/cuda/calls.hpp>
#include <weft/backend/cuda/control_flow.hpp>
#include <weft/backend/cuda/cumsum.hpp>
#include <weft/backend/cuda/gate.hpp>
#include <weft/backend/cuda/inner_scan.hpp>
#include <weft/backend/cuda/product_launch.hpp>
#include <weft/backend/cuda/scatter.hpp>
#include <weft/backend/cuda/tile_loop.hpp>

// Walks the tree of a schedule, and enqueues its kernels. The host does not wait to hear of a bad index, so the
// kernels behind the gate test that themselves. Only a call with peers waits there, since it has to tell them.

namespace weft::detail::gpu::inline WEFT_ISA {

/// Whether access `s` of a step is a single value that its kernel can only read from memory.
constexpr bool needs_cell(const schedule& plan, const step& each, int s) {
    const access& it = plan.accesses.data[each.first_access + s];
    if (it.mode != no_mode || (it.kind != access_kind::constant && it.kind != access_kind::extent)) return false;
    return !has_loops(each.kind) || (is_matrix_product(each) && s < 2);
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

/// The slots that a plan needs partials for.
constexpr int most_slots(const schedule& plan) {
    int most = 0;
    for (const step& each : plan.steps) {
        const bool has_one = each.kind == step_kind::scatter;
        most = greater_of(most, has_one ? 1 : slots_of(each));
    }
    return most;
}

template <const schedule& Plan, class Steps = std::make_integer_sequence<int, Plan.steps.size>>
struct host_roles;

template <const schedule& Plan, int... Steps>
struct host_roles<Plan, std::integer_sequence<int, Steps...>> {
    static constexpr host_role of[] = {role_of<Plan, Steps>()..., host_role::nothing};
    static constexpr bool communicate = std::count(of, of + Plan.steps.size, host_role::communicates) > 0;
};

template <const schedule& Plan, class Queue>
class device_steps {
public:
    /// Whether the kernels behind the gate have to test it. If not, the host does.
    static constexpr bool is_gated_on_device = !host_roles<Plan>::communicate;

    static constexpr cell_table<Plan.accesses.size> cells = number_cells<Plan.accesses.size>(Plan);

    /// Writes the plan's own cells into `values`, which has further ones behind them.
    static void fill_cells(const frame& call, bits* values) {
        for (int s = 0; s < Plan.accesses.size && cells.count > 0; ++s) {
            const access& it = Plan.accesses.data[s];
            if (cells.of[s] != none) values[cells.of[s]] = immediate_of(call, it);
        }
    }

    /// `stale` says whether the work on weights alone has to be done.
    static void enqueue(queue& q, bool stale) { enqueue_children(q, Plan.statements.data[0], stale); }

    /// Enqueues only that work.
    static void enqueue_hoisted(queue& q) {
        if (const statement* work = hoisted_work(Plan, Plan.statements.data[0])) enqueue_children(q, *work, true);
    }

    /// The most that a step needs for itself, in any call whose formulas have at most these values.
    static std::int64_t scratch_bytes(const std::int64_t* values) {
        const frame call{.plan = &Plan, .values = values, .buffers = nullptr, .scratch = 0, .stray = {}};
        return most_scratch_bytes(call, std::make_integer_sequence<int, Plan.steps.size>{});
    }

    /// Likewise, what the rolled loops need for their slices.
    static std::int64_t staging_bytes(const std::int64_t* values) {
        const frame call{.plan = &Plan, .values = values, .buffers = nullptr, .scratch = 0, .stray = {}};
        return gpu::staging_bytes(call, walker());
    }

private:
    static plan_walker walker() { return {.enqueue_children = &enqueue_children, .roles = host_roles<Plan>::of}; }

    template <int... Steps>
    static std::int64_t most_scratch_bytes([[maybe_unused]] const frame& call, std::integer_sequence<int, Steps...>) {
        return std::max({std::int64_t{0}, scratch_bytes_of<Steps>(call)...});
    }

    template <int Step>
    static std::int64_t scratch_bytes_of([[maybe_unused]] const frame& call) {
        constexpr step each = Plan.steps.data[Step];
        if constexpr (does_work(each) && is_matrix_product(each))
            return product_scratch_bytes(call, Plan.steps.data[Step]);
        else if constexpr (does_work(each) && each.kind == step_kind::scatter)
            return indexed_kernel_for<Plan, Step>::scratch_bytes(call, Plan.steps.data[Step]);
        else if constexpr (each.kind == step_kind::cumsum)
            return cumsum_kernel_for<Plan, Step>::scratch_bytes(call, Plan.steps.data[Step]);
        else if constexpr (has_built_in_driver<Plan, Step>())
            return built_in_driver_for<Plan, Step>::scratch_bytes(call, Plan.steps.data[Step]);
        else if constexpr (does_work(each) && each.kind == step_kind::call) return call_scratch_bytes<Plan, Step>(call);
        else return 0;
    }

    template <int Step>
    static constexpr driver driver_of() {
        constexpr step each = Plan.steps.data[Step];
        if constexpr (each.kind == step_kind::scan && iterates_in_kernel(Plan, statement_of(Plan, each)))
            return inner_scan_driver<Plan, Step, Queue>();
        else if constexpr (each.iterates) return nullptr;
        else if constexpr (each.kind == step_kind::scan) return &run_scan;
        else if constexpr (!does_work(each)) return nullptr;
        else if constexpr (is_matrix_product(each)) return product_driver<Plan, Step>();
        else if constexpr (has_loops(each.kind)) return loop_driver<Plan, Step>();
        else if constexpr (has_built_in_driver<Plan, Step>()) return &built_in_driver_for<Plan, Step>::launch;
        else if constexpr (each.kind == step_kind::call) return call_driver<Plan, Step, Queue>();
        else if constexpr (is_indexed(each)) return &indexed_kernel_for<Plan, Step>::launch;
        else return &cumsum_kernel_for<Plan, Step>::launch;
    }

    template <int Step>
    static constexpr driver gated_driver_of() {
        constexpr step each = Plan.steps.data[Step];
        if constexpr ((!does_work(each) && each.kind != step_kind::scan) || !is_gated(Plan, each) ||
                      !is_gated_on_device)
            return driver_of<Step>();
        else return &enqueue_gated<Queue, has_call(Plan, each), driver_of<Step>()>;
    }

    template <int... Steps>
    static void enqueue_step(queue& q, int index, std::integer_sequence<int, Steps...>) {
        static constexpr driver drivers[] = {gated_driver_of<Steps>()..., nullptr};
        if (drivers[index] != nullptr) drivers[index](q, Plan.steps.data[index]);
    }

    static void enqueue_children(queue& q, const statement& parent, bool stale) {
        for (int child = parent.first_child; child != none && q.goes_on(); child = Plan.statements.data[child].next) {
            const statement& each = Plan.statements.data[child];
            switch (each.kind) {
            case statement_kind::kernel:
            case statement_kind::loop:  // the driver of its head runs it
                enqueue_step(q, each.first_step, std::make_integer_sequence<int, Plan.steps.size>{});
                break;
            case statement_kind::sequence: enqueue_children(q, each, stale); break;
            case statement_kind::tile_loop: run_tile_loop(q, child, [&] { enqueue_children(q, each, stale); }); break;
            case statement_kind::branch:
                if (enters(q, each.condition, stale)) enqueue_children(q, each, stale);
                break;
            }
        }
    }

    static bool enters(queue& q, branch_condition condition, bool stale) {
        switch (condition) {
        case branch_condition::cache_is_stale: return stale;
        case branch_condition::indices_are_valid: return q.call->passes_gate();
        }
        return false;
    }

    static void run_scan(queue& q, const step& each) {
        enqueue_loop(static_cast<Queue&>(q), statement_of(Plan, each), walker());
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
