#pragma once

#include <weft/ir/samples.hpp>
#include <weft/schedule/verify_bands.hpp>
#include <weft/schedule/verify_gate.hpp>
#include <weft/schedule/workspace.hpp>

// Checks a finished plan against its graph. It trusts no decision of the passes: it replays the steps' accesses, and
// compares regions by numbers, where the passes compare them by proof.

namespace weft::detail {

class verifier {
public:
    constexpr explicit verifier(const schedule& plan)
        : plan_(plan), stored_(plan.nodes.size, {none, none}), latest_(plan.buffers.size, none) {}

    /// What is wrong with the plan, or an empty string.
    constexpr const char* run() {
        choose_sample();
        for (int index = 0; index < plan_.steps.size; ++index) record_writes(index);
        for (int id = 0; id < plan_.nodes.size; ++id) complete_version(id);
        for (int index = 0; index < plan_.steps.size; ++index) check_reads(index);
        for (const int root : plan_.roots) check_root(root);
        complain(band_verifier(plan_).run());
        complain(gate_verifier(plan_, values_.data).run());
        check_workspace();
        check_kept();
        if (plan_.calls.size > 0) check_effects();
        return complaint_;
    }

private:
    struct storing {
        int step;  ///< after which the value is complete
        int buffer;
        int own_step = none;  ///< that stores it. A mutation's base may be complete later.
    };

    struct write {
        int step;
        int view;
        int previous;  ///< to the same buffer
        store_mode mode;
    };

    constexpr void complain(const char* what) { complaint_ = *complaint_ == 0 ? what : complaint_; }

    constexpr void choose_sample() {
        for (int sample = 0; sample < sample_count(plan_) && !sampled_; ++sample) {
            sampled_ = sample_values(plan_, sample, values_);
            for (const requirement& need : plan_.requirements) sampled_ = sampled_ && is_met(plan_, need, values_.data);
        }
    }

    constexpr bool overlap(int a, int b) const {
        if (!sampled_) return a == b;
        if (a == entire || b == entire) return a == b || !lattice_of(plan_, a == entire ? b : a, values_.data).empty;
        return meet(lattice_of(plan_, a, values_.data), lattice_of(plan_, b, values_.data));
    }

    /// A kernel that can only add gets zeros to add to.
    static constexpr bool supports(const kernel_traits& kernel, store_mode mode) {
        return (kernel.modes & (mode == write_mode ? write_mode | add_to_mode : mode)) != 0;
    }

    /// Whether the read that is access `s` of a call allows that call to store over it in `mode`.
    constexpr bool yields_to(const step& call, int s, store_mode mode) const {
        const access* accesses = plan_.accesses.data + call.first_access;
        if (accesses[s].shape == none) return mode == add_to_mode;
        int results = 0;
        while (accesses[results].mode != no_mode) ++results;
        return mode == in_place_mode && (call.op->kernel.in_step >> (s - results) & 1) != 0;
    }

    /// Every effect happens once, in the order of the statements.
    constexpr void check_effects() {
        int next = 0;
        const auto skip_pure_calls = [&] {
            while (next < plan_.calls.size && plan_.calls.data[next] == 0) ++next;
        };
        for (const step& kernel : plan_.steps) {
            if (kernel.kind != step_kind::call || !kernel.op->kernel.has_effect) continue;
            skip_pure_calls();
            if (kernel.attribute != next++) complain("an effect is out of order");
        }
        skip_pure_calls();
        if (next < plan_.calls.size) complain("an effect is lost");
    }

    constexpr void record_writes(int index) {
        const step& kernel = plan_.steps.data[index];
        if (kernel.phase_count > max_phases) complain("a kernel has too many phases");
        for (int s = 0; s < kernel.access_count; ++s) {
            const access& it = plan_.accesses.data[kernel.first_access + s];
            if (kernel.kind == step_kind::call && it.mode != no_mode && !supports(kernel.op->kernel, it.mode))
                complain("a kernel gets a mode that it does not have");
            if (it.kind != access_kind::memory) continue;
            const buffer& memory = plan_.buffers.data[it.source];
            if (it.type != memory.type) complain("an access has another type than its buffer");
            if (it.source >= plan_.ports.size && (index < memory.first_step || index > memory.last_step))
                complain("a buffer is used outside its lifetime");
            if (it.mode == no_mode || it.node == none) continue;
            stored_.data[it.node] = {index, it.source, index};
            if (it.mode == skip_mode) continue;
            if (it.source < plan_.ports.size && plan_.ports.data[it.source].kind == port_kind::in)
                complain("an input is written");
            if (it.mode != write_mode && (kernel.kind == step_kind::cumsum || kernel.kind == step_kind::gather))
                complain("a kernel gets a mode that it does not have");
            for (int j = 0; it.view != entire && j < plan_.shapes.data[plan_.views.data[it.view].shape].rank; ++j)
                if (plan_.views.data[it.view].axis[j] == none && sampled_ &&
                    value_of(plan_.shapes.data[plan_.views.data[it.view].shape].extent[j], values_.data) > 1)
                    complain("a write goes through a broadcast");
            for (int w = latest_.data[it.source]; w != none && writes_.data[w].step == index;
                 w = writes_.data[w].previous)
                if (overlap(writes_.data[w].view, it.view) && !is_empty(memory))
                    complain("a kernel writes one element twice");
            latest_.data[it.source] = writes_.push({index, it.view, latest_.data[it.source], it.mode});
        }
    }

    constexpr bool is_empty(const buffer& memory) const {
        return sampled_ && bytes_of(plan_.shapes.data[memory.shape], memory.type, values_.data) == 0;
    }

    constexpr int region_of(int mutation) const {
        return plan_.nodes.data[mutation].kind == family::insert_slice ? plan_.nodes.data[mutation].view : entire;
    }

    constexpr void complete_version(int id) {
        const node& n = plan_.nodes.data[id];
        if (n.kind == family::port) stored_.data[id].buffer = id;
        if (!is_mutation(n.kind)) return;
        const storing& base = stored_.data[n.operand[0]];
        if (stored_.data[id].buffer == none) return complain("a mutation is never done");
        if (plan_.nodes.data[n.operand[0]].kind != family::uninitialized && base.buffer != stored_.data[id].buffer)
            complain("a mutation is not in its base's memory");
        for (int earlier = n.operand[0];
             is_mutation(plan_.nodes.data[earlier].kind) && stored_.data[earlier].step > stored_.data[id].own_step;
             earlier = plan_.nodes.data[earlier].operand[0])
            if (stored_.data[earlier].own_step > stored_.data[id].own_step &&
                overlap(region_of(earlier), region_of(id)) && !is_empty(plan_.buffers.data[stored_.data[id].buffer]))
                complain("two writes to one element are out of order");
        // The value of a splice can be read from where the splice has put it.
        if (n.kind == family::insert_slice && stored_.data[n.operand[1]].buffer == none &&
            !plan_.placements.data[n.operand[1]].own_store &&
            plan_.placements.data[n.operand[1]].buffer == stored_.data[id].buffer)
            stored_.data[n.operand[1]] = stored_.data[id];
        stored_.data[id].step = greater_of(stored_.data[id].step, base.step);
    }

    constexpr void check_reads(int index) {
        const step& kernel = plan_.steps.data[index];
        for (int s = 0; s < kernel.access_count; ++s) {
            const access& it = plan_.accesses.data[kernel.first_access + s];
            if (it.kind != access_kind::memory || it.mode != no_mode || it.node == none) continue;
            const storing& value = stored_.data[it.node];
            if (value.buffer != it.source || value.step >= index) complain("a value is read before it is stored");
            const bool aligned = kernel.kind == step_kind::loop || (kernel.kind == step_kind::product && s >= 2);
            for (int w = latest_.data[it.source]; w != none && writes_.data[w].step > value.step;
                 w = writes_.data[w].previous) {
                const write& later = writes_.data[w];
                if (later.step > index ||
                    (later.step == index && later.view == it.view &&
                     (aligned || (kernel.kind == step_kind::call && yields_to(kernel, s, later.mode)))))
                    continue;
                if (overlap(later.view, it.view) && !is_empty(plan_.buffers.data[it.source]))
                    complain("a value is read after it was overwritten");
            }
        }
    }

    constexpr void check_root(int root) {
        const int port = origin_of(plan_, root);
        if (stored_[root].buffer != port) complain("a result does not reach its port");
        for (int w = latest_[port]; w != none && writes_[w].step > stored_[root].step; w = writes_[w].previous)
            if (plan_.ports[port].kind != port_kind::var ||
                (plan_.nodes[root].kind == family::insert_slice && overlap(writes_[w].view, plan_.nodes[root].view) &&
                 plan_.steps[writes_[w].step].kind != step_kind::scatter && !is_empty(plan_.buffers[port])))
                complain("a result is overwritten in its port");
    }

    /// A step that runs once reads nothing that changes, and nothing changes what it leaves for the others.
    constexpr void check_kept() {
        if (plan_.steps.size == 0 || !plan_.steps.data[0].once) return;
        for (const step& kernel : plan_.steps) {
            for (int s = 0; s < kernel.access_count; ++s) {
                const access& it = plan_.accesses.data[kernel.first_access + s];
                if (it.kind != access_kind::memory) continue;
                if (kernel.once && it.source < plan_.ports.size && !plan_.ports.data[it.source].steady)
                    complain("a step that runs once uses a port that changes");
                if (!kernel.once && it.mode != no_mode && plan_.buffers.data[it.source].kept)
                    complain("a kept buffer is overwritten");
            }
        }
    }

    /// Temporaries that live at one time share no byte.
    constexpr void check_workspace() {
        if (plan_.stacking.size != plan_.buffers.size - plan_.ports.size) return complain("a temporary has no place");
        vector<std::int64_t> offsets(plan_.buffers.size, 0);
        vector<std::int64_t> filled(plan_.steps.size, 0);
        lay_out(plan_, values_.data, offsets.data, filled.data);
        filled = vector<std::int64_t>(plan_.steps.size, 0);
        for (const int b : plan_.stacking) {
            const buffer& memory = plan_.buffers.data[b];
            const std::int64_t end = lesser(too_many_bytes, offsets.data[b] + bytes_of(plan_, memory, values_.data));
            for (int s = memory.first_step; s <= memory.last_step; filled.data[s++] = end)
                if (offsets.data[b] < filled.data[s]) complain("two live temporaries overlap");
        }
    }

    const schedule& plan_;
    vector<storing> stored_;
    vector<int> latest_;
    vector<write> writes_;
    vector<std::int64_t> values_;
    bool sampled_ = false;
    const char* complaint_ = "";
};

/// Leaves a fault in a plan that reads a clobbered buffer, uses a mode that a kernel lacks, or loses a result.
constexpr void verify(schedule& plan) {
    const char* complaint = verifier(plan).run();
    if (*complaint == 0) return;
    fault problem = fault_at({}, reason::invalid_plan);
    problem.words << ": " << complaint;
    plan.fail(problem);
}

}  // namespace weft::detail
