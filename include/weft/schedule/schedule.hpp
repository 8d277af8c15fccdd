#pragma once

#include <weft/ir/graph.hpp>
#include <weft/ir/state.hpp>
#include <weft/schedule/access.hpp>
#include <weft/schedule/body.hpp>
#include <weft/schedule/buffer.hpp>
#include <weft/schedule/groups.hpp>
#include <weft/schedule/statement.hpp>
#include <weft/schedule/step.hpp>
#include <weft/target/target.hpp>

// The plan record: what the passes decide, and all that a back end needs.

namespace weft::detail {

/// A target as an entry of a table. clang 14 cannot fill an array with `target_record{}`, whose parts read one another.
struct target_entry : target_record {
    constexpr target_entry(const target_record& it = default_target) : target_record(it) {}
};

struct schedule : graph {
    vector<target_entry> targets;  ///< one entry: the processor that this plan is tuned for
    vector<int> operations;        ///< one entry: their number after simplification, before the passes add copies
    vector<placement> placements;
    vector<group> groups;
    vector<int> members;  ///< the nodes of each group, in ascending order
    vector<buffer> buffers;
    vector<int> stacking;  ///< the temporaries, from the bottom of the workspace up
    vector<statement> statements;
    vector<step> steps;  ///< in the order of the tree
    vector<phase> phases;
    vector<access> accesses;
    vector<lookup> lookups;
    vector<body> bodies;
    vector<instruction> instructions;

    using tables = graph::tables::with<&schedule::targets, &schedule::operations, &schedule::placements,
                                       &schedule::groups, &schedule::members, &schedule::buffers, &schedule::stacking,
                                       &schedule::statements, &schedule::steps, &schedule::phases, &schedule::accesses,
                                       &schedule::lookups, &schedule::bodies, &schedule::instructions>;
};

WEFT_INLINE constexpr const target_record& target_of(const schedule& plan) { return plan.targets.data[0]; }

/// Working memory does not count.
constexpr int count_temporaries(const schedule& plan) {
    int count = 0;
    for (int i = 0; i < plan.stacking.size; ++i)
        count += is_working_memory(plan.buffers.data[plan.stacking.data[i]]) ? 0 : 1;
    return count;
}

/// The first of the nodes that a step computes.
constexpr const node& leading_node(const schedule& plan, const step& each) {
    return plan.nodes.data[plan.members.data[plan.groups.data[each.group].first_member]];
}

/// Whether a step is a scan that can run on a part of its domain.
WEFT_INLINE constexpr bool is_pointwise_scan(const schedule& plan, const step& each) {
    return each.region != none && plan.regions.data[each.region].item_shape != none;
}

/// Whether the rows of a phase are the iterations of a loop.
WEFT_INLINE constexpr bool iterates(const step& each, const phase& loop) {
    return each.iterates || loop.region != none;
}

/// Of the phase of an item loop, whose last accesses store the carries in their order. `none` without a condition.
constexpr int slot_of_condition(const schedule& plan, const phase& loop) {
    const region& body = plan.regions[loop.region];
    if (body.condition == none) return none;
    return plan.accesses[loop.first_access + loop.access_count - body.carries + body.condition].source;
}

/// Whether the first axis of access `s` is the first axis of its step. A table's is not, nor is a product's depth.
WEFT_PER_ISA constexpr bool follows_rows(const schedule& plan, const step& each, int s) {
    if (each.kind != step_kind::product || s > 1) return !is_indexed(each) || s > 0;
    return plan.shapes.data[each.shape].rank > count_matrix_axes(each) ||
           (s == 0 && (each.matrix_axes & has_rows) != 0);
}

/// Whether two indices of a scatter along `axis` never reach the same element.
WEFT_PER_ISA constexpr bool is_apart(const schedule& plan, const step& each, int axis) {
    if (each.table_view == entire) return true;
    const view_map& map = plan.views[each.table_view];
    bool apart = map.axis[axis] != none && !map.flat;
    for (int j = 0; j < plan.shapes[each.shape].rank; ++j)
        apart = apart && (j == axis || map.axis[j] != map.axis[axis]);
    for (int k = 0; k < each.access_count - 2; ++k)
        apart = apart && indexed_axis(each.indexed_axes, k) != map.axis[axis];
    return apart;
}

/// The axis at `depth` in a loop nest, counted from the inside. A nest that starts with axis 0 runs in column-major
/// order, and any other in row-major order.
WEFT_INLINE constexpr int nested_axis(int inner, int rank, int depth) {
    if (inner <= 0) return depth;
    return depth == 0 ? inner : rank - depth > inner ? rank - depth : rank - depth - 1;
}

/// Whether a kernel reads indices, which may turn out to be bad.
constexpr bool reads_indices(const step& each) {
    return is_indexed(each) || each.gathers || (each.kind == step_kind::call && each.op->kernel.checks_indices);
}

constexpr bool reads_indices(const schedule& plan) {
    for (const step& each : plan.steps)
        if (reads_indices(each)) return true;
    for (const node& n : plan.nodes)  // `reference` keeps these instead
        if (reads_indices(plan, n)) return true;
    return false;
}

constexpr bool writes_state(const schedule& plan, const access& it) {
    return it.kind == access_kind::memory && it.mode != no_mode && it.mode != skip_mode && is_state(plan, it.source);
}

/// Whether a step stores into a `var`, an `acc` or a weight. The steps of a scan's body do so only through their scan.
constexpr bool writes_state(const schedule& plan, const step& each) {
    for (int s = 0; s < each.access_count; ++s)
        if (writes_state(plan, plan.accesses.data[each.first_access + s])) return true;
    return false;
}

/// Whether a step is a gather that only checks its indices. Its table and its result are both the constant 0.
constexpr bool is_index_check(const schedule& plan, const step& each) {
    return each.kind == step_kind::gather && plan.accesses.data[each.first_access + 1].kind == access_kind::constant;
}

/// The figures of a plan count the steps that compute something.
constexpr bool is_kernel(const schedule& plan, const step& each) {
    return does_work(each) && !is_index_check(plan, each);
}

constexpr bool has_asynchronous_calls(const schedule& plan) {
    for (const step& each : plan.steps)
        if (is_asynchronous(each)) return true;
    return false;
}

constexpr bool is_before_gate(const schedule& plan, const step& each) {
    return plan.groups.data[each.group].before_gate;
}

/// Whether a step changes state for good.
constexpr bool commits(const schedule& plan, const step& each) {
    return !is_before_gate(plan, each) && writes_state(plan, each);
}

/// The operand of a product that has 16 bits, or `none`. It is widened in registers, and the other one is `float`.
WEFT_INLINE constexpr int narrow_side_of(const schedule& plan, const step& product) {
    const access* const operands = plan.accesses.data + product.first_access;
    return is_storage_only(operands[1].type) ? 1 : is_storage_only(operands[0].type) ? 0 : none;
}

/// The type of that operand, or else of both.
WEFT_INLINE constexpr element_type stored_type_of(const schedule& plan, const step& product) {
    return plan.accesses.data[product.first_access + (narrow_side_of(plan, product) == 1 ? 1 : 0)].type;
}

/// The type of a product's sums.
WEFT_INLINE constexpr element_type product_type_of(const schedule& plan, const step& product) {
    return compute_type_of(plan.accesses.data[product.first_access].type);
}

}  // namespace weft::detail
