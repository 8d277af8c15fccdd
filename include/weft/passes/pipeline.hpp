#pragma once

#include <iterator>
#include <weft/passes/graph/borders.hpp>
#include <weft/passes/graph/indices.hpp>
#include <weft/passes/graph/item_loops.hpp>
#include <weft/passes/graph/multiply_adds.hpp>
#include <weft/passes/graph/operation_passes.hpp>
#include <weft/passes/graph/pointwise_scans.hpp>
#include <weft/passes/graph/recompute.hpp>
#include <weft/passes/graph/rounding.hpp>
#include <weft/passes/graph/scalar_factors.hpp>
#include <weft/passes/graph/simplify.hpp>
#include <weft/passes/graph/sink_views.hpp>
#include <weft/passes/graph/sums.hpp>
#include <weft/passes/graph/unroll.hpp>
#include <weft/passes/graph/widening.hpp>
#include <weft/passes/memory/cached_buffers.hpp>
#include <weft/passes/memory/demands.hpp>
#include <weft/passes/memory/lifetimes.hpp>
#include <weft/passes/memory/ownership.hpp>
#include <weft/passes/memory/place_addends.hpp>
#include <weft/passes/memory/scatter_sums.hpp>
#include <weft/passes/memory/stack_buffers.hpp>
#include <weft/passes/memory/storage.hpp>
#include <weft/passes/schedule/boundary_conditions.hpp>
#include <weft/passes/schedule/branches.hpp>
#include <weft/passes/schedule/choose_inlining.hpp>
#include <weft/passes/schedule/choose_loops.hpp>
#include <weft/passes/schedule/early_exits.hpp>
#include <weft/passes/schedule/fuse.hpp>
#include <weft/passes/schedule/inner_scans.hpp>
#include <weft/passes/schedule/lower.hpp>
#include <weft/passes/schedule/order_instructions.hpp>
#include <weft/passes/schedule/shape_loops.hpp>
#include <weft/passes/schedule/tiling.hpp>
#include <weft/schedule/verify.hpp>

// The planner's passes, in their order. A pass takes the plan, and the options if it needs them.

namespace weft::detail {

constexpr void record_target(schedule& plan, const tuning& how) {
    plan.targets.push(how.machine);
    const char* const part = invalid_part_of(how.machine);
    if (*part == 0) return;
    fault problem = fault_in("tuned_for", reason::invalid_target);
    problem.words << ": in " << part;
    plan.fail(problem);
}

constexpr void record_operations(schedule& plan) { plan.operations.push(count_operations(plan)); }

/// Constants and views meet anew once axes are unrolled.
constexpr void simplify_components(schedule& plan, const tuning& how) {
    if (may_unroll(plan, how)) simplify(plan);
}

/// Tells the kernels which gains are off.
constexpr void record_gains(schedule& plan, const tuning& how) {
    if (how.gains_off == 0) return;
    plan.steps.own();
    for (step& each : plan.steps) each.gains_off = how.gains_off;
}

/// A fault ends the planning.
template <auto Pass>
constexpr void run_pass(schedule& plan, const tuning& how) {
    if (plan.faults.size > 0) return;
    if constexpr (requires { Pass(plan, how); }) Pass(plan, how);
    else Pass(plan);
}

template <auto Pass>
constexpr void if_fusing(schedule& plan, const tuning& how) {
    if (how.fusing) run_pass<Pass>(plan, how);
}

template <auto Pass>
constexpr void on_cpu(schedule& plan, const tuning& how) {
    if (!how.for_device) run_pass<Pass>(plan, how);
}

template <auto... Passes>
constexpr void stage(schedule& plan, const tuning& how) {
    (run_pass<Passes>(plan, how), ...);
}

/// In a large graph, each stage is a constant evaluation of its own.
inline constexpr void (*pipeline[])(schedule&, const tuning&) = {
    stage<record_target, simplify>,
    stage<record_operations, run_operation_passes<pass_stage::simplified>, split_item_loops, unroll_small_axes>,
    stage<simplify_components, if_fusing<sink_widening_casts>, mark_invariant_work,
          run_operation_passes<pass_stage::invariants_marked>, if_fusing<move_scalar_factors>,
          on_cpu<if_fusing<orient_pointwise_scans>>>,
    stage<if_fusing<find_borders>, if_fusing<simplify_indices>, pin_rounding, if_fusing<sink_views>>,
    stage<flatten_sums, pair_addends, if_fusing<fuse_multiply_adds>, if_fusing<recompute_cheap_values>>,
    stage<if_fusing<repeat_widening_casts>, settle_ownership>,
    stage<hoist_invariant_work>,
    stage<fuse>,
    stage<assign_storage, place_addends, check_demands>,
    stage<lower, on_cpu<find_boundary_conditions>, on_cpu<order_instructions>>,
    stage<move_scan_into_kernel, add_early_exits, shape_loops, record_gains, sequence_steps, branch_on_stale_cache,
          cache_invariant_work>,
    stage<on_cpu<cache_packed_panels>, on_cpu<choose_inlining>, if_fusing<tile_kernels>, place_gate>,
    stage<on_cpu<choose_loops>, on_cpu<add_scatter_sums>, find_lifetimes, stack_buffers>,
    stage<verify>,
};

/// After so many stages a graph has about its final size.
inline constexpr int growing_stages = 2;

inline constexpr int pass_count = static_cast<int>(std::size(pipeline));

/// Runs the stages `first` to `last - 1` on a traced graph, at compile time or at run time.
constexpr void run_passes(schedule& plan, int first, int last, const tuning& how) {
    for (int index = first; index < last; ++index) pipeline[index](plan, how);
}

}  // namespace weft::detail
