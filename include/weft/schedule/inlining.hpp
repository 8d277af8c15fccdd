#pragma once

#include <weft/schedule/strides.hpp>

// What the planner and the generated code must agree on for a step that runs without a driver. It has at most two axes.

namespace weft::detail {

/// The stack has room for so many bytes of strips, whatever the target says.
inline constexpr std::int64_t staging_capacity = 32768;

/// The elements that each of so many strips can hold.
WEFT_INLINE constexpr std::int64_t strip_length(const target_record& machine, int strips) {
    const std::int64_t wanted = machine.loop.staging_bytes;
    const std::int64_t length = lesser(wanted, staging_capacity) / 8 / greater_of(strips, 1);
    return greater_of<std::int64_t>(lesser(length, machine.loop.longest_strip), 1);
}

/// Whether a step runs without its driver, in all calls or in the small ones.
constexpr bool may_run_inlined(const schedule& plan, const step& each) {
    return each.inlined || (each.phase_count > 0 && plan.phases.data[each.first_phase].inlined_if_small);
}

/// The axis of an access that `axis` of its step moves along, or `none`.
constexpr int axis_within(const step& each, const access& it, int axis) {
    if (axis == none || !it.per_result) return axis;
    if (is_reduced(each, axis)) return none;
    return axis == 1 && is_reduced(each, 0) ? 0 : axis;
}

/// Whether the plan proves that the loop of a phase can take its access `s` where it is. If not, the call has to look
/// at the stride, and needs room for a strip.
constexpr bool is_within_reach(const schedule& plan, const step& each, const phase& loop, int s) {
    const access& it = plan.accesses.data[loop.first_access + s];
    if (it.uniform || it.strided || loop.inner == none || it.kind == access_kind::product) return true;
    if (s == plan.bodies.data[loop.body].loop.transposed) return true;
    const int axis = axis_within(each, it, loop.inner);
    return it.kind == access_kind::slot ? axis != none : has_unit_stride(plan, it, axis);
}

/// The axis along which a reduction of a matrix has its results, if all its bodies are light, and else `none`. Inlined,
/// such a step can take a few results at a time through all its phases.
constexpr int light_result_axis(const schedule& plan, const step& each) {
    if (!is_reduction(each) || plan.shapes.data[each.shape].rank != 2) return none;
    for (int p = each.first_phase; p < each.first_phase + each.phase_count; ++p)
        if (plan.bodies.data[plan.phases.data[p].body].cost > target_of(plan).loop.light_cost) return none;
    return !is_reduced(each, 0) ? 0 : !is_reduced(each, 1) ? 1 : none;
}

/// The extents up to which a step is inlined. The planner asks for static extents, and a call for the others.
struct inlining_limits {
    std::int64_t elements;
    std::int64_t results;  ///< of a reduction
    std::int64_t short_row;
    std::int64_t short_rows;
    std::int64_t flat_rows;      ///< so many need no room for totals
    std::int64_t flat_elements;  ///< and may have this many elements

    WEFT_INLINE constexpr bool admit(std::int64_t columns, std::int64_t rows, std::int64_t result_count) const {
        return columns * rows > 0 && (columns > short_row || rows <= short_rows) &&
               ((columns * rows <= elements && result_count <= results) ||
                (rows <= flat_rows && columns * rows <= flat_elements));
    }
};

constexpr inlining_limits inlining_limits_of(const schedule& plan, const step& each) {
    const target_record& machine = target_of(plan);
    std::int64_t staged = INT64_MAX;
    for (int p = 0; p < each.phase_count; ++p) {
        const phase& loop = plan.phases.data[each.first_phase + p];
        // The driver has better ways for a transposed operand with few rows or columns.
        int strips = plan.bodies.data[loop.body].loop.transposed != none ? 1 : 0;
        for (int s = 0; s < loop.access_count; ++s) strips += is_within_reach(plan, each, loop, s) ? 0 : 1;
        if (strips > 0) staged = lesser(staged, strip_length(machine, strips));
    }
    const std::int64_t totals = lesser(machine.loop.inlined_totals, staging_capacity / 8);
    const bool sums_columns = each.inner != none && light_result_axis(plan, each) == each.inner && staged == INT64_MAX;
    return {.elements = lesser(machine.loop.inlined_elements, staged),
            .results = each.slots > 0 ? totals / each.slots : INT64_MAX,
            .short_row = each.kind == step_kind::loop ? machine.loop.short_row : 0,
            .short_rows = machine.loop.inlined_short_rows,
            .flat_rows = sums_columns ? lesser(machine.loop.carried_long_rows, machine.loop.carried_rows) : 0,
            .flat_elements = machine.loop.inlined_flat_elements};
}

/// Whether code that was made for the access `model` serves `other`, once it is given the buffer of that.
constexpr bool is_laid_out_alike(const schedule& plan, const access& model, const access& other) {
    if (model.kind != other.kind || model.type != other.type || model.view != other.view ||
        model.per_result != other.per_result)
        return false;
    if (model.kind != access_kind::memory) return model.source == other.source && model.value == other.value;
    const int shape_index = plan.buffers.data[model.source].shape;
    if (shape_index != plan.buffers.data[other.source].shape) return false;
    for (int a = 0; a < plan.shapes.data[shape_index].rank; ++a)
        if (stride_of_buffer(plan, model.source, a) != stride_of_buffer(plan, other.source, a)) return false;
    return true;
}

/// Whether two loops or products differ only in their buffers, so that `other` can run the inlined code of `model`.
constexpr bool can_share_code(const schedule& plan, const step& model, const step& other) {
    if (model.shape != other.shape || model.kind != other.kind || model.reduced_axes != other.reduced_axes ||
        model.matrix_axes != other.matrix_axes || model.depth != other.depth || model.slots != other.slots ||
        model.phase_count != other.phase_count || model.access_count != other.access_count ||
        (model.working_memory == none) != (other.working_memory == none))
        return false;
    for (int p = 0; p < model.phase_count; ++p) {
        const phase& ours = plan.phases.data[model.first_phase + p];
        const phase& theirs = plan.phases.data[other.first_phase + p];
        if (ours.body != theirs.body || ours.inner != theirs.inner || ours.per_result != theirs.per_result)
            return false;
    }
    const access* ours = plan.accesses.data + model.first_access;
    const access* theirs = plan.accesses.data + other.first_access;
    for (int s = 0; s < model.access_count; ++s) {
        if (!is_laid_out_alike(plan, ours[s], theirs[s])) return false;
        // One buffer of the model cannot stand for two.
        for (int t = 0; t < s && ours[s].kind == access_kind::memory; ++t)
            if (ours[t].kind == access_kind::memory && ours[t].source == ours[s].source &&
                theirs[t].source != theirs[s].source)
                return false;
    }
    return true;
}

/// The step whose code the inlined step `index` runs: the first one that it can share code with.
constexpr int model_of(const schedule& plan, int index) {
    const step& each = plan.steps.data[index];
    for (int earlier = 0; earlier < index && each.inlined; ++earlier)
        if (plan.steps.data[earlier].inlined && can_share_code(plan, plan.steps.data[earlier], each)) return earlier;
    return index;
}

}  // namespace weft::detail
