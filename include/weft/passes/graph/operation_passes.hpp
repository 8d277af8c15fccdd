#pragma once

#include <weft/passes/graph/invariant_work.hpp>
#include <weft/passes/graph/simplify.hpp>

namespace weft::detail {

/// Runs each pass that the graph's operations bring along for `Stage`, once, in the order of their first calls.
template <pass_stage Stage>
constexpr void run_operation_passes(graph& g, const tuning& how) {
    if (g.calls.size == 0) return;
    vector<const operation_pass*> passes;
    for (int id = 0; id < g.nodes.size; ++id) {
        if (g.nodes.data[id].kind != family::call) continue;
        const operation_pass* const pass = g.nodes.data[id].op->kernel.pass;
        bool is_new = !is_same_operation(pass, nullptr) && pass->stage == Stage;
        for (int i = 0; i < passes.size && is_new; ++i) is_new = !is_same_operation(passes.data[i], pass);
        if (is_new) passes.push(pass);
    }
    for (int i = 0; i < passes.size && g.faults.size == 0; ++i) {
        const bool has_changed = passes.data[i]->run(g, how);
        if (!has_changed || Stage != pass_stage::invariants_marked) continue;
        simplify(g);
        mark_invariant_work(g);
    }
}

}  // namespace weft::detail
