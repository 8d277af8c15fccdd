#pragma once

#include <weft/schedule/schedule.hpp>

// Questions to the tree of statements, and the one way in which passes add to it.

namespace weft::detail {

WEFT_INLINE constexpr const statement& statement_of(const schedule& plan, const step& each) {
    return plan.statements.data[each.statement];
}

WEFT_INLINE constexpr int tile_loop_of(const schedule& plan, const step& each) {
    const int parent = statement_of(plan, each).parent;
    return plan.statements.data[parent].kind == statement_kind::tile_loop ? parent : none;
}

/// The tile loop of a step, or else its own statement. All the steps of that are under way at once.
WEFT_INLINE constexpr const statement& span_of(const schedule& plan, const step& each) {
    const int loop = tile_loop_of(plan, each);
    return plan.statements.data[loop != none ? loop : each.statement];
}

WEFT_INLINE constexpr bool is_skewed(const schedule& plan, const step& each) {
    return span_of(plan, each).tiles.skewed;
}

/// Whether the one kernel of a scan's body runs the iterations of that loop.
WEFT_INLINE constexpr bool iterates_in_kernel(const schedule& plan, const statement& loop) {
    return loop.end_step == loop.first_step + 2 && plan.steps.data[loop.first_step + 1].iterates;
}

WEFT_INLINE constexpr bool is_branch_on(const statement& each, branch_condition condition) {
    return each.kind == statement_kind::branch && each.condition == condition;
}

/// Whether a step runs only when the cached work of its graph, or of its loop's body, is stale.
WEFT_INLINE constexpr bool is_hoisted(const schedule& plan, const step& each) {
    return is_branch_on(plan.statements.data[span_of(plan, each).parent], branch_condition::cache_is_stale);
}

/// Whether a step of the graph itself, and not of a loop's body, runs only once all indices have proved valid.
WEFT_INLINE constexpr bool is_behind_gate(const schedule& plan, const step& each) {
    return is_branch_on(plan.statements.data[span_of(plan, each).parent], branch_condition::indices_are_valid);
}

/// The step ahead of which every bad index has been found and all state is as it was. It is `none` in a plan without
/// state, or without indices.
WEFT_PER_ISA constexpr int gate_of(const schedule& plan) {
    for (const statement& each : plan.statements)
        if (is_branch_on(each, branch_condition::indices_are_valid)) return each.first_step;
    return none;
}

constexpr bool has_statement(const schedule& plan, statement_kind kind) {
    for (const statement& each : plan.statements)
        if (each.kind == kind) return true;
    return false;
}

/// Gives a plan its first tree: a sequence of all its steps.
constexpr void sequence_steps(schedule& plan) {
    const int count = plan.steps.size;
    plan.steps.own();
    plan.statements.reserve(count + 4);
    plan.statements.push({.kind = statement_kind::sequence, .end_step = count, .first_child = count > 0 ? 1 : none});
    for (int index = 0; index < count; ++index)
        plan.steps.data[index].statement = plan.statements.push(
            {.first_step = index, .end_step = index + 1, .parent = 0, .next = index + 1 < count ? index + 2 : none});
}

/// The child of `parent` that holds a step.
constexpr int child_holding(const schedule& plan, int parent, int step_index) {
    int child = plan.steps.data[step_index].statement;
    while (plan.statements.data[child].parent != parent) child = plan.statements.data[child].parent;
    return child;
}

/// Puts `outer` in the place of those children of its parent that hold its steps, and makes them its own children.
/// Returns its index. No other statement's index changes.
constexpr int wrap(schedule& plan, const statement& outer) {
    const int first = child_holding(plan, outer.parent, outer.first_step);
    const int last = child_holding(plan, outer.parent, outer.end_step - 1);
    const int index = plan.statements.push(outer);
    statement* const all = plan.statements.data;
    if (all[outer.parent].first_child == first) all[outer.parent].first_child = index;
    else all[child_holding(plan, outer.parent, outer.first_step - 1)].next = index;
    all[index].first_child = first;
    all[index].next = all[last].next;
    all[last].next = none;
    for (int child = first; child != none; child = all[child].next) all[child].parent = index;
    return index;
}

}  // namespace weft::detail
