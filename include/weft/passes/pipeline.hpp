#pragma once

#include <weft/passes/graph/guard_state.hpp>
#include <weft/passes/graph/messages.hpp>
#include <weft/passes/graph/rounding.hpp>
#include <weft/passes/graph/simplify.hpp>
#include <weft/passes/graph/sink_views.hpp>
#include <weft/passes/graph/sums.hpp>
#include <weft/passes/memory/demands.hpp>
#include <weft/passes/memory/ownership.hpp>
#include <weft/passes/memory/place_addends.hpp>
#include <weft/passes/memory/scatter_sums.hpp>
#include <weft/passes/memory/stack_buffers.hpp>
#include <weft/passes/memory/storage.hpp>
#include <weft/passes/schedule/bands.hpp>
#include <weft/passes/schedule/fixed_steps.hpp>
#include <weft/passes/schedule/fuse.hpp>
#include <weft/passes/schedule/lower.hpp>
#include <weft/passes/schedule/shape_loops.hpp>
#include <weft/passes/schedule/slices.hpp>
#include <weft/passes/schedule/wavefronts.hpp>
#include <weft/schedule/verify.hpp>

namespace weft::detail {

/// The cases of `run_passes`. In a large graph, each is a constant evaluation of its own.
inline constexpr int pass_count = 14;

/// Runs the pass that an operation brings along, so that a graph without one does not pay for compiling it.
constexpr void refine_calls(graph& g, const tuning& how) {
    for (int id = g.calls.size > 0 ? 0 : g.nodes.size; id < g.nodes.size; ++id)
        if (const node& n = g.nodes.data[id]; n.kind == family::call && n.op->kernel.is_window)
            return n.op->kernel.refine(g, how) ? simplify(g), mark_invariant_work(g) : void();
}

/// Tells the kernels which gains are off.
constexpr void hand_down(schedule& plan, const tuning& how) {
    if (how.gains_off == 0) return;
    plan.bodies.own(), plan.steps.own();
    for (body& each : plan.bodies) each.gains_off = how.gains_off;
    for (step& each : plan.steps) each.gains_off = how.gains_off;
}

/// Runs passes `first` to `last - 1` on a traced graph, at compile time or at run time. A fault ends the planning.
constexpr void run_passes(schedule& plan, int first, int last, const tuning& how) {
    const bool fusing = how.fusing;
    for (int pass = first; pass < last && plan.faults.size == 0; ++pass) {
        switch (pass) {
        case 0:
            plan.targets.push(how.machine);
            simplify(plan), plan.operations.push(count_operations(plan)), pack_messages(plan),
                mark_invariant_work(plan);
            break;
        case 1: refine_calls(plan, how); break;
        case 2:
            pin_rounding(plan);
            if (fusing) sink_views(plan);
            break;
        case 3: flatten_sums(plan), pair_addends(plan); break;
        case 4: fusing ? fuse_multiply_adds(plan) : void(), schedule_updates_early(plan); break;
        case 5: settle_ownership(plan), hoist_invariant_work(plan); break;
        case 6:
            guard_state(plan);
            fuse(plan, fusing);
            break;
        case 7: assign_storage(plan); break;
        case 8: place_addends(plan), check_demands(plan); break;
        case 9:
            lower(plan);
            mark_steps_before_gate(plan);
            break;
        case 10: shape_loops(plan), hand_down(plan, how), cache_invariant_work(plan); break;
        case 11:
            if (how.has(gain::inlining)) fix_small_steps(plan);
            if (fusing && how.has(gain::wavefronts)) find_wavefronts(plan);
            if (fusing && how.has(gain::slices)) find_slices(plan);
            if (fusing && how.has(gain::bands)) find_bands(plan);
            place_gate(plan);
            break;
        case 12:
            if (!how.for_device) add_scatter_sums(plan);
            find_lifetimes(plan);
            stack_buffers(plan);
            break;
        default: verify(plan);
        }
    }
}

}  // namespace weft::detail
