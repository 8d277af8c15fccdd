#pragma once

#include <weft/exec/options.hpp>
#include <weft/expr/trace.hpp>
#include <weft/passes/pipeline.hpp>
#include <weft/passes/schedule/plain.hpp>
#include <weft/passes/schedule/scans.hpp>

// Plans a graph at compile time. Compilers limit the work of one constant evaluation, so a large graph takes one for
// each pass.

namespace weft::detail {

/// Room for a traced graph. A larger one is traced twice, but clang pays for all the room, used or not.
inline constexpr int usual_nodes = 256;

template <auto F>
struct traced {
    static constexpr schedule run() {
        schedule plan;
        trace(plan, F);
        return plan;
    }
    static constexpr schedule get() { return result_of<traced, usual_nodes>(); }
};

template <class Source>
inline constexpr int nodes_in = Source::get().nodes.size;

/// `Source`, after the passes and back ends among `Options`, in their order.
template <class Source, class... Options>
struct with_extensions {
    using type = Source;
};

template <class Source, class First, class... Others>
struct with_extensions<Source, First, Others...>
    : with_extensions<std::conditional_t<extends<First>, extended<Source, First>, Source>, Others...> {};

/// The plan of the graph `Source` after the passes up to `Last - 1`.
template <class Source, int Last, class... Options>
struct planned {
    static constexpr strategy how = strategy_of<Options...>();
    static constexpr int first = nodes_in<Source> <= 100 || how == strategy::plain ? 0 : Last - 1;
    using start =
        std::conditional_t<how == strategy::plain, Source, typename with_extensions<Source, Options...>::type>;

    static constexpr schedule run() {
        schedule plan = std::conditional_t<(first > 0), planned<Source, first, Options...>, start>::get();
        if (how != strategy::plain) run_passes(plan, first, Last, tuning_of<Options...>());
        else if (plan.faults.size == 0) plan_plainly(plan);
        return plan;
    }
    static constexpr schedule get() { return result_of<planned, 3 * nodes_in<Source> + 64>(); }
};

/// The plan `Outer`, with the bodies of all its scans.
template <class Outer, bool Complete, class... Options>
struct with_bodies {
    using type = Outer;
};

template <class Outer, class... Options>
using completed = typename with_bodies<Outer, next_scan(Outer::get()) == none, Options...>::type;

template <class Outer>
struct next_body {
    static constexpr schedule run() { return open_body(Outer::get()); }
    static constexpr schedule get() { return result_of<next_body, Outer::get().enclosed.size + 3 * max_operands>(); }
};

template <class Outer, class... Options>
struct with_next_body {
    using body = completed<planned<next_body<Outer>, pass_count, Options...>, Options...>;

    static constexpr schedule run() {
        schedule plan = Outer::get();
        join_body(plan, body::get());
        return plan;
    }
    static constexpr schedule get() { return result_of<with_next_body, 2 * (nodes_in<Outer> + nodes_in<body>)+64>(); }
};

template <class Outer, class... Options>
struct with_bodies<Outer, false, Options...> {
    using type = completed<with_next_body<Outer, Options...>, Options...>;
};

template <auto F, class... Options>
struct finished : completed<planned<traced<F>, pass_count, Options...>, Options...> {};

/// What remains to be known of a plan outside its tables.
struct plan_summary {
    fault problem;
    int nodes;
    int kernels;
    int temporaries;
};

constexpr plan_summary summarize(const schedule& plan, strategy how) {
    if (plan.faults.size > 0) return {plan.faults[0], 0, 0, 0};
    int kernels = how == strategy::plain ? plan.stacking.size : 0;
    for (const step& each : plan.steps) kernels += is_kernel(plan, each) ? 1 : 0;
    return {
        {}, plan.operations.size > 0 ? plan.operations[0] : count_operations(plan), kernels, count_temporaries(plan)};
}

template <auto F, class... Options>
struct planning {
    static constexpr plan_summary summary = summarize(finished<F, Options...>::get(), strategy_of<Options...>());
    static constexpr const fault& problem = summary.problem;
};

template <auto... Members>
constexpr auto with_call_tables(table_list<Members...>) {
    return table_list<&graph::ports, &graph::shapes, &graph::views, &graph::formulas, &graph::dims,
                      &graph::requirements, &graph::lists, &graph::regions, &graph::letters, &schedule::targets,
                      &schedule::buffers, &schedule::stacking, &schedule::statements, &schedule::steps, Members...>{};
}

/// The part of a plan that goes into the binary: what every call needs, and `Tables` for the back end.
template <auto F, class Tables, class... Options>
inline constexpr schedule kept_plan = keep<finished<F, Options...>>(with_call_tables(Tables{}));

}  // namespace weft::detail
