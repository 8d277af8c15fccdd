#pragma once

#include <weft/exec/options.hpp>
#include <weft/expr/trace.hpp>
#include <weft/passes/pipeline.hpp>
#include <weft/passes/schedule/plain.hpp>
#include <weft/passes/schedule/scans.hpp>
#include <weft/target/fixed.hpp>

// Plans a graph at compile time. Compilers limit the work of one constant evaluation, so a large graph takes one for
// each stage of the pipeline.

namespace weft::detail {

template <>
inline constexpr int most_entries<target_record> = 1;

template <class Result, class... Parameters>
    requires(!std::is_void_v<Result>)
void takes_function_with_result(Result (*)(Parameters...));

template <auto F>
inline constexpr bool returns_value = requires { takes_function_with_result(+F); };

template <auto F>
using result_check = refusal<"graph", returns_value<F> ? reason::graph_returns : reason::none>;

inline constexpr int usual_nodes = 256;

/// Stands for the function `F` under a short name. Its own type would list all ports in each line of a backtrace.
template <auto F>
struct named_function {
    constexpr operator std::remove_const_t<decltype(F)>() const { return F; }
};

template <auto F>
constexpr auto graph_function() {
    if constexpr (std::is_pointer_v<decltype(F)>) return named_function<F>{};
    else return F;
}

template <auto F, bool TakesNotes = false>
struct traced {
    static constexpr schedule run() {
        schedule plan;
        trace(plan, graph_function<F>(), TakesNotes);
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

template <class Source, int Last, class... Options>
struct planned;

/// With those of its item loops, which the same passes work on.
template <class Source, class... Options>
inline constexpr int all_nodes_in = nodes_in<Source> + nodes_in_item_loops(Source::get(), tuning_of<Options...>());

template <class Source, class... Options>
inline constexpr bool may_grow =
    may_unroll(Source::get(), tuning_of<Options...>()) || all_nodes_in<Source, Options...> > nodes_in<Source>;

/// The nodes that the stages up to `Last - 1` are known to work on.
template <class Source, int Last, class... Options>
constexpr int nodes_planned() {
    if constexpr (Last > growing_stages && may_grow<Source, Options...>)
        return greater_of(all_nodes_in<Source, Options...>,
                          all_nodes_in<planned<Source, growing_stages, Options...>, Options...>);
    else return all_nodes_in<Source, Options...>;
}

/// The plan of the graph `Source` after the stages up to `Last - 1`.
template <class Source, int Last, class... Options>
struct planned {
    static constexpr strategy how = strategy_of<Options...>();
    static constexpr int nodes = nodes_planned<Source, Last, Options...>();
    static constexpr int first = how == strategy::plain                                 ? 0
                                 : nodes > planner_limits.nodes_for_one_evaluation      ? Last - 1
                                 : Last > growing_stages&& may_grow<Source, Options...> ? growing_stages
                                                                                        : 0;
    using start =
        std::conditional_t<how == strategy::plain, Source, typename with_extensions<Source, Options...>::type>;

    static constexpr schedule run() {
        schedule plan = std::conditional_t<(first > 0), planned<Source, first, Options...>, start>::get();
        if (how != strategy::plain) run_passes(plan, first, Last, tuning_of<Options...>());
        else if (plan.faults.size == 0) plan_plainly(plan, has_option<debug::check_finite, Options...>);
        return plan;
    }
    static constexpr schedule get() { return result_of<planned, 3 * nodes + 64>(); }
};

template <class Outer>
struct scans_in {
    static constexpr scan_list run() { return find_scans(Outer::get()); }
    static constexpr scan_list get() { return result_of<scans_in, 64>(); }
};

/// The plan `Outer`, with the bodies of all its scans. `Bodies` counts those that differ.
template <class Outer, class Bodies, class... Options>
struct with_bodies;

template <class Outer, class... Options>
constexpr auto complete() {
    constexpr int count = find_scans(Outer::get()).firsts.size;
    if constexpr (count == 0) return std::type_identity<Outer>{};
    else return std::type_identity<with_bodies<Outer, std::make_integer_sequence<int, count>, Options...>>{};
}

template <class Outer, class... Options>
using completed = typename decltype(complete<Outer, Options...>())::type;

template <class Outer, int Body, class... Options>
struct opened_body;

template <class Outer, int Body, class... Options>
using planned_body = completed<planned<opened_body<Outer, Body, Options...>, pass_count, Options...>, Options...>;

template <class Outer, int Body, class... Options>
struct opened_body {
    static constexpr schedule run() {
        const int step_index = scans_in<Outer>::get().firsts[Body];
        if constexpr (Body == 0) return open_body(Outer::get(), step_index, Outer::get());
        else return open_body(Outer::get(), step_index, planned_body<Outer, Body - 1, Options...>::get());
    }
    static constexpr schedule get() {
        return result_of<opened_body, 2 * Outer::get().enclosed.size + 3 * max_operands>();
    }
};

template <class Outer, int... Bodies, class... Options>
struct with_bodies<Outer, std::integer_sequence<int, Bodies...>, Options...> {
    static constexpr schedule run() {
        const schedule bodies[] = {planned_body<Outer, Bodies, Options...>::get()...};
        const scan_list scans = scans_in<Outer>::get();
        schedule plan = Outer::get();
        body_joiner(plan, scans, bodies).run();
        return plan;
    }
    static constexpr schedule get() {
        return result_of<with_bodies, 3 * (nodes_in<Outer> + Outer::get().enclosed.size) + 64>();
    }
};

template <auto F, class... Options>
struct finished
    : completed<planned<traced<F, has_option<debug::check_finite, Options...>>, pass_count, Options...>, Options...> {};

/// What remains to be known of a plan outside its tables.
struct plan_summary {
    fault problem{};
    int nodes = 0;
    int kernels = 0;
    int temporaries = 0;
};

constexpr plan_summary summarize(const schedule& plan, strategy how) {
    if (plan.faults.size > 0) return {.problem = plan.faults[0]};
    int kernels = how == strategy::plain ? plan.stacking.size : 0;
    for (const step& each : plan.steps) kernels += is_kernel(plan, each) ? 1 : 0;
    return {.nodes = plan.operations.size > 0 ? plan.operations[0] : count_operations(plan),
            .kernels = kernels,
            .temporaries = count_temporaries(plan)};
}

template <auto F, class... Options>
struct planning {
    // The trace comes first, so that an error in the user's function has no passes in its backtrace.
    static_assert(fatal<result_check<F>>);
    using first = decltype(result_of<traced<F>, usual_nodes>());

    static constexpr plan_summary summary = summarize(finished<F, Options...>::get(), strategy_of<Options...>());
    static constexpr const fault& problem = summary.problem;
};

template <auto... Members>
constexpr auto with_call_tables(table_list<Members...>) {
    return table_list<&graph::ports, &graph::shapes, &graph::views, &graph::borders, &graph::formulas, &graph::dims,
                      &graph::requirements, &graph::lists, &graph::regions, &graph::letters, &schedule::targets,
                      &schedule::buffers, &schedule::stacking, &schedule::statements, &schedule::steps, Members...>{};
}

/// The part of a plan that goes into the binary: what every call needs, and `Tables` for the back end.
template <auto F, class Tables, class... Options>
inline constexpr schedule kept_plan = keep<finished<F, Options...>>(with_call_tables(Tables{}));

}  // namespace weft::detail
