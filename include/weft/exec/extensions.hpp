#pragma once

#include <weft/exec/planning.hpp>
#include <weft/expr/rewriter.hpp>
#include <weft/passes/graph/compact.hpp>
#include <weft/passes/graph/partition.hpp>

// Runs users' passes and back ends between tracing and planning, each in constant evaluations of its own.

namespace weft::detail {

/// The graph of `Source` after `Change`, unless it has a fault.
template <class Source, void (*Change)(graph&)>
struct changed {
    static constexpr schedule run() {
        schedule plan = Source::get();
        if (plan.faults.size == 0) Change(plan);
        return plan;
    }
    static constexpr schedule get() { return result_of<changed, 2 * Source::get().nodes.size + 64>(); }
};

/// What visitors and passes are shown.
template <class Source>
using tidied = changed<changed<Source, simplify>, compact>;

template <class Source, declares_pass Pass>
struct extended<Source, Pass> : changed<tidied<Source>, rewrite<Pass>> {};

template <class Source, class Backend>
    requires(declares_backend<Backend> && !declares_pass<Backend>)
struct extended<Source, Backend> {
    using shown = changed<changed<changed<Source, simplify>, flatten_sums>, compact>;

    /// If the back end accepts nothing, the graph is the one that it was given.
    static constexpr schedule run() {
        schedule plan = shown::get();
        if (plan.faults.size == 0 && partitioner(plan, rules_of<Backend>()).run()) return plan;
        return Source::get();
    }
    static constexpr schedule get() { return result_of<extended, 3 * shown::get().nodes.size + 64>(); }
};

template <auto F, class... Options>
struct shown_graph {
    static_assert(fatal<result_check<F>>);

    using source = tidied<typename with_extensions<traced<F>, Options...>::type>;

    static constexpr fault problem = source::get().faults.size > 0 ? source::get().faults[0] : fault{};
    static constexpr schedule tables = keep<source>(graph::tables{});
};

template <class Shown>
constexpr ir::graph checked_graph() {
    static_assert(report<Shown>);
    return handles::graph_in(Shown::tables);
}

}  // namespace weft::detail

namespace weft {

/// The graph of `F` after simplification, and after the passes and back ends among `Options`.
template <auto F, class... Options>
constexpr ir::graph graph_of = detail::checked_graph<detail::shown_graph<F, Options...>>();

}  // namespace weft
