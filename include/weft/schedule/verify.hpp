#pragma once

#include <weft/schedule/verify_bodies.hpp>
#include <weft/schedule/verify_gate.hpp>
#include <weft/schedule/verify_item_loops.hpp>
#include <weft/schedule/verify_tree.hpp>
#include <weft/schedule/workspace.hpp>
#include <weft/schedule/write_log.hpp>

// Checks a finished plan against its graph. It trusts no decision of the passes: it replays the steps' accesses.

namespace weft::detail {

class verifier {
public:
    constexpr explicit verifier(const schedule& plan) : plan_(plan), log_(plan), stored_(plan.nodes.size, {}) {}

    /// What is wrong with the plan, or an empty string.
    constexpr const char* run() {
        for (int index = 0; index < plan_.steps.size; ++index) record_writes(index);
        for (int id = 0; id < plan_.nodes.size; ++id) complete_version(id);
        replay();
        for (const int root : plan_.roots) check_root(root);
        complain(tree_verifier(plan_).run());
        complain(verify_bodies(plan_));
        complain(gate_verifier(plan_, log_.values()).run());
        check_workspace();
        if (plan_.calls.size > 0) check_effects();
        return complaint_;
    }

private:
    using write = write_log::write;

    struct storing {
        int step = none;  ///< after which the value is complete
        int buffer = none;
        int view = entire;  ///< of that buffer, which its own store fills
        int origin = none;  ///< of a mutation: the node at the start of its chain
    };

    /// The mutations that build on a node, directly or not, have the numbers after its own, up to `end`.
    struct lineage {
        int number = 0;
        int end = 1;
    };

    constexpr void complain(const char* what) { complaint_ = *complaint_ == 0 ? what : complaint_; }

    /// A kernel that can only add gets zeros to add to.
    static constexpr bool supports(const step& kernel, store_mode mode) {
        if (kernel.kind == step_kind::cumsum || kernel.kind == step_kind::gather) return mode == write_mode;
        return kernel.kind != step_kind::call || (kernel.op->code == opcode::scan && mode == in_place_mode) ||
               (kernel.op->kernel.modes & (mode == write_mode ? write_mode | add_to_mode : mode)) != 0;
    }

    /// Whether a kernel may store in `mode` over the very elements that its access `s` reads.
    constexpr bool yields_to(const step& kernel, int s, store_mode mode) const {
        if (kernel.kind != step_kind::call)
            return kernel.kind == step_kind::loop || (kernel.kind == step_kind::product && s >= 2);
        const access* accesses = plan_.accesses.data + kernel.first_access;
        if (accesses[s].shape == none) return mode == add_to_mode;
        int results = 0;
        while (accesses[results].mode != no_mode) ++results;
        if (kernel.op->code == opcode::scan)
            return mode == in_place_mode && s - results < plan_.regions.data[kernel.region].carries;
        return mode == in_place_mode && (kernel.op->kernel.in_step >> (s - results) & 1) != 0;
    }

    /// Every effect happens once, in the order of the statements.
    constexpr void check_effects() {
        int next = 0;
        const auto skip_pure_calls = [&] {
            while (next < plan_.calls.size && plan_.calls.data[next] == 0) ++next;
        };
        for (const step& kernel : plan_.steps) {
            if (kernel.effect == none) continue;
            skip_pure_calls();
            if (kernel.effect != next++) complain("an effect is out of order");
        }
        skip_pure_calls();
        if (next < plan_.calls.size) complain("an effect is lost");
    }

    constexpr void record_writes(int index) {
        const step& kernel = plan_.steps.data[index];
        if (kernel.scatters && !is_pointwise(kernel)) complain("a reduction scatters");
        if (kernel.is_overwritten && !skips_interior(kernel)) complain("a kernel is left out");
        if (kernel.phase_count > max_phases) complain("a kernel has too many phases");
        if (kernel.has_item_loops) complain(item_loop_verifier(plan_, kernel).run());
        for (int s = 0; s < kernel.access_count; ++s) {
            const access& it = plan_.accesses.data[kernel.first_access + s];
            if (it.mode != no_mode && !supports(kernel, it.mode))
                complain("a kernel gets a mode that it does not have");
            if (plan_.borders.size > 0 && has_border(plan_, it.view) &&
                (!kernel.has_border || kernel.kind != step_kind::loop || it.per_result))
                complain("a kernel cannot cross a border");
            if (it.kind != access_kind::memory) continue;
            const buffer& memory = plan_.buffers.data[it.source];
            if (it.type != memory.type) complain("an access has another type than its buffer");
            if (it.source >= plan_.ports.size) check_temporary(index, it, memory);
            if (it.mode == no_mode || it.node == none) continue;
            stored_.data[it.node] = {.step = index, .buffer = it.source, .view = it.view};
            log_.add(index, it);
            if (it.mode == skip_mode) continue;
            if (it.source < plan_.ports.size && plan_.ports.data[it.source].kind == port_kind::in)
                complain("an input is written");
            if (it.view != entire && is_broadcast(plan_.views.data[it.view]))
                complain("a write goes through a broadcast");
        }
    }

    constexpr void check_temporary(int index, const access& it, const buffer& memory) {
        if (index < memory.first_step || index > memory.last_step) complain("a buffer is used outside its lifetime");
        if (is_cached(memory)) {
            if (it.mode != no_mode && !is_hoisted(plan_, plan_.steps.data[index]))
                complain("a cached buffer is overwritten");
        } else if (const statement& level = plan_.statements.data[memory.level];
                   index < level.first_step || index >= level.end_step) {
            complain("a buffer is used outside its level");
        }
    }

    constexpr bool is_broadcast(const view_map& map) const {
        const shape& s = plan_.shapes.data[map.shape];
        for (int j = 0; j < s.rank; ++j)
            if (map.axis[j] == none && log_.is_sampled() && value_of(s.extent[j], log_.values()) > 1) return true;
        return false;
    }

    constexpr void complete_version(int id) {
        const node& n = plan_.nodes.data[id];
        storing& self = stored_.data[id];
        if (n.kind == family::port) self.buffer = id;
        if (!is_mutation(n.kind)) return;
        const storing& base = stored_.data[n.operand[0]];
        self.origin = base.origin != none ? base.origin : n.operand[0];
        if (self.buffer == none) return complain("a mutation is never done");
        if (plan_.nodes.data[n.operand[0]].kind != family::uninitialized && base.buffer != self.buffer)
            complain("a mutation is not in its base's memory");
        if (base.step > self.step) check_overtaking(id, base.step);
        // The value of an insert_slice can be read from where that has put it.
        if (n.kind == family::insert_slice && stored_.data[n.operand[1]].buffer == none &&
            plan_.placements.data[n.operand[1]].group == plan_.placements.data[id].group &&
            !plan_.placements.data[n.operand[1]].own_store && plan_.placements.data[n.operand[1]].buffer == self.buffer)
            stored_.data[n.operand[1]] = {.step = self.step, .buffer = self.buffer};
        self.step = greater_of(self.step, base.step);
    }

    /// A mutation that is done before its base is complete touches nothing that the base has yet to write.
    constexpr void check_overtaking(int id, int base_step) {
        if (lineages_.size == 0) number_lineages();
        const storing& self = stored_.data[id];
        const int number = lineages_.data[id].number;
        const auto is_ancestor = [&](const write& other) {
            const lineage& its = lineages_.data[other.node];
            return other.step <= base_step && is_mutation(plan_.nodes.data[other.node].kind) && its.number < number &&
                   number < its.end;
        };
        if (log_.any_touches(self.view, log_.last_to(self.buffer), self.step, is_ancestor))
            complain("two writes to one element are out of order");
    }

    constexpr void number_lineages() {
        const node* const nodes = plan_.nodes.data;
        lineages_ = vector<lineage>(plan_.nodes.size, {});
        vector<int> sizes(plan_.nodes.size, 1);
        for (int id = plan_.nodes.size - 1; id >= 0; --id)
            if (is_mutation(nodes[id].kind)) sizes.data[nodes[id].operand[0]] += sizes.data[id];
        int next_origin = 0;
        for (int id = 0; id < plan_.nodes.size; ++id) {
            int& next = is_mutation(nodes[id].kind) ? lineages_.data[nodes[id].operand[0]].end : next_origin;
            lineages_.data[id] = {.number = next, .end = next + 1};
            next += sizes.data[id];
        }
    }

    /// Goes through the steps again, now that it is known when each value is complete.
    constexpr void replay() {
        vector<int> newest(plan_.buffers.size, none);
        int w = 0;
        for (int index = 0; index < plan_.steps.size; ++index) {
            for (; w < log_.writes.size && log_.writes.data[w].step == index; ++w) {
                const write& it = log_.writes.data[w];
                newest.data[it.buffer] = w;
                const auto conflicts = [&](const write& other) {
                    return changes_memory(other) && !(is_scattered(it) && is_scattered(other));
                };
                if (it.previous != none && it.mode != skip_mode &&
                    log_.any_touches(it.view, it.previous, index - 1, conflicts))
                    complain("a kernel writes one element twice");
            }
            check_reads(index, newest);
        }
    }

    static constexpr bool changes_memory(const write& it) { return it.mode != skip_mode; }

    /// The scatters of a loop only add, in any order.
    constexpr bool is_scattered(const write& it) const { return plan_.nodes.data[it.node].kind == family::scatter; }

    constexpr void check_reads(int index, const vector<int>& newest) {
        const step& kernel = plan_.steps.data[index];
        for (int s = 0; s < kernel.access_count; ++s) {
            const access& it = plan_.accesses.data[kernel.first_access + s];
            if (it.kind != access_kind::memory || it.mode != no_mode || it.node == none) continue;
            const storing& value = stored_.data[it.node];
            if (value.buffer != it.source || value.step >= index) complain("a value is read before it is stored");
            const int w = newest.data[it.source];
            if (w == none || log_.writes.data[w].step <= value.step) continue;
            const auto clobbers = [&](const write& later) {
                return changes_memory(later) &&
                       (later.step < index || later.view != it.view || (it.at_random && kernel.gathers) ||
                        is_scattered(later) || !yields_to(kernel, s, later.mode));
            };
            if (log_.any_touches(it.view, w, value.step, clobbers))
                complain("a value is read after it was overwritten");
        }
    }

    /// Other parts of a variable may be updated later. Nothing else may be written after its result.
    constexpr void check_root(int root) {
        const node& n = plan_.nodes.data[root];
        const storing& result = stored_.data[root];
        const int port = result.origin;
        if (result.buffer != port) return complain("a result does not reach its port");
        const bool is_variable = plan_.ports.data[port].kind == port_kind::var;
        if (is_variable && n.kind != family::insert_slice) return;
        const auto overwrites = [&](const write& later) {
            return changes_memory(later) && (!is_variable || plan_.steps.data[later.step].kind != step_kind::scatter);
        };
        if (log_.any_touches(is_variable ? n.view : entire, log_.last_to(port), result.step, overwrites))
            complain("a result is overwritten in its port");
    }

    /// Temporaries that live at one time share no byte.
    constexpr void check_workspace() {
        if (plan_.stacking.size != plan_.buffers.size - plan_.ports.size) return complain("a temporary has no place");
        if (plan_.stacking.size < 2) return;
        vector<std::int64_t> offsets(plan_.buffers.size, 0);
        vector<std::int64_t> heights(skyline_size(plan_), 0);
        if (lay_out(plan_, log_.values(), offsets.data, heights.data).scratch >= too_many_bytes) return;
        vector<bounds> places;
        for (const int b : plan_.stacking) {
            const buffer& memory = plan_.buffers.data[b];
            if (const std::int64_t bytes = bytes_of(plan_, memory, log_.values()); bytes > 0)
                places.push({.low = {offsets.data[b], memory.first_step},
                             .high = {offsets.data[b] + bytes - 1, memory.last_step}});
        }
        const box_index index(places, 2);
        for (int i = 0; i < places.size; ++i) {
            const bounds& own = places.data[i];
            const auto meets = [&](int j) {
                const bounds& other = places.data[j];
                return j < i && other.low[0] <= own.high[0] && own.low[0] <= other.high[0] &&
                       other.low[1] <= own.high[1] && own.low[1] <= other.high[1];
            };
            if (index.any_of(own, meets)) complain("two live temporaries overlap");
        }
    }

    const schedule& plan_;
    write_log log_;
    vector<storing> stored_;
    vector<lineage> lineages_;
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
