#pragma once

#include <algorithm>
#include <weft/backend/cuda/built_in.hpp>
#include <weft/backend/cuda/call_scratch.hpp>
#include <weft/backend/cuda/calls.hpp>
#include <weft/backend/cuda/cumsum.hpp>
#include <weft/backend/cuda/gate.hpp>
#include <weft/backend/cuda/inner_scan.hpp>
#include <weft/backend/cuda/product_launch.hpp>
#include <weft/backend/cuda/scatter.hpp>
#include <weft/backend/cuda/tile_loop.hpp>
#include <weft/backend/scan_ports.hpp>

// Walks the tree of a schedule, and enqueues its kernels. The host cannot know two of its conditions. So work on
// weights alone is done in every call, since a replay changes weights without the host's knowledge, and the kernels
// behind the gate test it themselves.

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

/// Whether a step is a loop with a condition or a counter.
constexpr bool is_host_only(const schedule& plan, const step& each) {
    if (each.kind != step_kind::scan) return false;
    return plan.regions[each.region].condition != none || plan.regions[each.region].counter != 0;
}

template <int Line>
struct no_device_form {
    static_assert(Line < 0,
                  "weft: on_cuda: the operation on this Line has no device form: while_loop, cond, checkpoints, repeat "
                  "with a count or a counter");
    static constexpr gpu::driver driver = nullptr;
};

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

    static void enqueue(queue& q) { enqueue_children(q, Plan.statements.data[0], true); }

    /// The most that a step needs for itself, in any call whose formulas have at most these values.
    static std::int64_t scratch_bytes(const std::int64_t* values) {
        const frame call{.plan = &Plan, .values = values, .buffers = nullptr, .scratch = 0, .stray = {}};
        return most_scratch_bytes(call, std::make_integer_sequence<int, Plan.steps.size>{});
    }

private:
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
        else if constexpr (is_host_only(Plan, each)) return no_device_form<each.where.line>::driver;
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
        if constexpr ((!does_work(each) && each.kind != step_kind::scan) || !is_gated(Plan, each))
            return driver_of<Step>();
        else return &enqueue_gated<Queue, has_call(Plan, each), driver_of<Step>()>;
    }

    template <int... Steps>
    static void enqueue_step(queue& q, int index, std::integer_sequence<int, Steps...>) {
        static constexpr driver drivers[] = {gated_driver_of<Steps>()..., nullptr};
        if (drivers[index] != nullptr) drivers[index](q, Plan.steps.data[index]);
    }

    static void enqueue_children(queue& q, const statement& parent, bool stale) {
        for (int child = parent.first_child; child != none && !q.failed(); child = Plan.statements.data[child].next) {
            const statement& each = Plan.statements.data[child];
            switch (each.kind) {
            case statement_kind::kernel:
            case statement_kind::loop:  // the driver of its head runs it
                enqueue_step(q, each.first_step, std::make_integer_sequence<int, Plan.steps.size>{});
                break;
            case statement_kind::sequence: enqueue_children(q, each, stale); break;
            case statement_kind::tile_loop: run_tile_loop(q, child, [&] { enqueue_children(q, each, stale); }); break;
            case statement_kind::branch:
                if (stale || each.condition != branch_condition::cache_is_stale) enqueue_children(q, each, stale);
                break;
            }
        }
    }

    static void run_scan(queue& q, const step& each) {
        const statement& loop = statement_of(Plan, each);
        const auto find = [&](const access& it, location& where) { q.locate(it, where); };
        const auto copy = [&](const box& size, element_type type, const location& to, const location& from) {
            copy_box(static_cast<Queue&>(q), size, type, to, from);
        };
        scan_ports<max_loop_ports> ports(*q.call, loop, q.call->buffers + loop.iterations.first_port, find, copy);
        const std::int64_t count = q.only_loads ? 1 : q.call->value(loop.iterations.count);
        for (std::int64_t iteration = 0; iteration < count && !q.failed(); ++iteration) {
            enqueue_children(q, Plan.statements.data[loop.first_child], iteration == 0);
            ports.advance();
        }
        ports.finish(copy);
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
