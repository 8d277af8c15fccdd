#pragma once

#include <weft/backend/cuda/elements.hpp>
#include <weft/schedule/workspace.hpp>

// Keeps a call that has met a bad index from changing its state. The host enqueues the whole call before that is known,
// so from the plan's gate on, the kernels that write state test a flag. A library's kernel or a user's cannot, so after
// a bad index the state that it writes is saved before it, and restored after it.

namespace weft::detail::gpu::inline WEFT_ISA {

/// Whether a step has to leave its results alone after a bad index.
constexpr bool is_gated(const schedule& plan, const step& each) {
    return is_behind_gate(plan, each) && writes_state(plan, each);
}

/// Whether a step is an opaque operation or a back end's region, or heads a loop with one.
constexpr bool has_call(const schedule& plan, const step& each) {
    const statement& own = statement_of(plan, each);
    for (int index = own.first_step; index < own.end_step; ++index)
        if (plan.steps.data[index].kind == step_kind::call) return true;
    return false;
}

/// The bytes that an access takes in the backup of its step, or 0 if it writes no state.
constexpr std::int64_t backup_bytes(const schedule& plan, const access& it, const std::int64_t* values) {
    if (!writes_state(plan, it)) return 0;
    return round_up(bytes_of(plan.shapes.data[it.shape], it.type, values), sizeof(bits));
}

/// The bytes of the largest backup of any step.
constexpr std::int64_t backup_bytes(const schedule& plan, const std::int64_t* values) {
    std::int64_t most = 0;
    for (const step& each : plan.steps) {
        if (!is_gated(plan, each) || !has_call(plan, each)) continue;
        std::int64_t bytes = 0;
        for (int k = 0; k < each.access_count; ++k)
            bytes =
                lesser(bytes + backup_bytes(plan, plan.accesses.data[each.first_access + k], values), too_many_bytes);
        most = greater_of(most, bytes);
    }
    return most;
}

constexpr bool needs_backup(const schedule& plan) {
    for (const step& each : plan.steps)
        if (is_gated(plan, each) && has_call(plan, each)) return true;
    return false;
}

enum class backup_way : unsigned char { save, restore };

/// The copies run only after a bad index.
template <class Queue>
void copy_backup(Queue& q, const step& each, backup_way way) {
    const schedule& plan = *q.call->plan;
    q.only_if = {.call_has_failed = q.stray.call_has_failed, .runs_after_failure = true};
    address next = q.backup;
    for (int k = 0; k < each.access_count; ++k) {
        const access& it = plan.accesses.data[each.first_access + k];
        if (!writes_state(plan, it)) continue;
        const box size(*q.call, it.shape);
        location state{}, saved{};
        q.locate(it, state);
        saved.origin = next;
        next += backup_bytes(plan, it, q.call->values);
        for (std::int64_t a = size.rank - 1, stride = size_of(it.type); a >= 0; --a) {
            saved.stride[a] = stride;
            stride *= size.count[a];
        }
        if (way == backup_way::save) copy_box(q, size, it.type, saved, state);
        else copy_box(q, size, it.type, state, saved);
    }
}

/// Enqueues a step for which `is_gated` holds.
template <class Queue, bool HasCall, driver Enqueue>
void enqueue_gated(queue& q, const step& each) {
    if constexpr (HasCall) copy_backup(static_cast<Queue&>(q), each, backup_way::save);
    q.only_if = {.call_has_failed = q.stray.call_has_failed, .runs_after_failure = false};
    Enqueue(q, each);
    if constexpr (HasCall) copy_backup(static_cast<Queue&>(q), each, backup_way::restore);
    q.only_if = {};
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
