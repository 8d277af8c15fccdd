#pragma once

#include <weft/ir/overlap.hpp>
#include <weft/passes/graph/addends.hpp>
#include <weft/passes/graph/hoist.hpp>
#include <weft/passes/memory/boundaries.hpp>
#include <weft/passes/schedule/fusion_groups.hpp>

// Sorts the nodes into groups, each of which becomes one kernel. The groups' order is the schedule. This decides
// when a node is placed, by who reads and overwrites what, and cones.hpp decides where.

namespace weft::detail {

class fuser : public cones {
public:
    /// Without `fusing`, each operation gets a kernel of its own.
    constexpr fuser(schedule& plan, bool fusing) : cones(plan, fusing) {}

    constexpr void run() {
        const int count = g.nodes.size;
        survey();
        if (g.calls.size > 0) survey_calls();
        int id = g.ports.size;
        for (; id < count && (g.nodes.data[id].flags.invariant || is_source(g.nodes.data[id].kind)); ++id)
            if (needs_step(g.nodes.data[id].kind)) visit(id);
        if (has_steady_ports(g)) close_invariant_work(id);
        for (; id < count; ++id)
            if (needs_step(g.nodes.data[id].kind)) visit(id);
        list_members();
    }

private:
    struct touch {
        int node;
        int view;
        bool aligned;  ///< a read of each element at the moment when the loop is at its index
        int next;
    };

    constexpr void survey() {
        for (int id = 0; id < g.nodes.size; ++id) {
            const node& n = g.nodes.data[id];
            at_[id].origin = is_mutation(n.kind) ? at_[n.operand[0]].origin : id;
            if (is_mutation(n.kind)) facts_.data[at_[id].origin].watched = true;
            for (int k = 0; k < n.arity; ++k) {
                ++facts_.data[operand_of(g, n, k)].uses;
                if (n.kind != family::map || (n.flags.demands | g.nodes.data[operand_of(g, n, k)].flags.demands) == 0)
                    continue;
                if ((n.flags.demands & in_place_mode) != 0) facts_.data[at_[operand_of(g, n, k)].origin].watched = true;
                if ((g.nodes.data[operand_of(g, n, k)].flags.demands & add_to_mode) == 0 || n.arity != 2) continue;
                facts_.data[operand_of(g, n, k)].accumulator = n.operand[1 - k];
                facts_.data[at_[n.operand[1 - k]].origin].watched = true;
            }
        }
    }

    constexpr void survey_calls() {
        for (int id = 0; id < g.nodes.size; ++id) {
            const node& n = g.nodes.data[id];
            if (n.kind == family::result) facts_.data[id].accumulator = none;
            if (is_paired(n)) {
                facts_.data[addend_of(n)].accumulator = accumulator_of(n);
                facts_.data[at_[beneath(g, accumulator_of(n))].origin].watched = true;
            }
            if (n.kind != family::result || (n.flags.demands & in_place_mode) == 0) continue;
            const node& call = g.nodes.data[n.operand[0]];
            for (int k = 0; k < call.arity; ++k)
                facts_.data[at_[beneath(g, operand_of(g, call, k))].origin].watched = true;
        }
    }

    /// The nodes before `end` are done once, so no later one shares a kernel with them.
    constexpr void close_invariant_work(int end) {
        for (int id = end; id < g.nodes.size; ++id)
            for (int k = 0; k < g.nodes.data[id].arity; ++k)
                if (const int source = beneath(g, operand_of(g, g.nodes.data[id], k)); source < end) force(source);
        open_ = plan_.groups.size;
    }

    constexpr void visit(int id) {
        const node& n = g.nodes.data[id];
        facts& self = facts_.data[id];
        const bool aligned = !reads_memory(n.kind);
        self.weight = 1;
        // What is recomputed must not move back to the kernel that first computed it.
        if (n.epoch != 0) self.earliest = greater_of(self.earliest, plan_.groups.size - 1);
        for (int k = first_read(n.kind); k < n.arity; ++k) {
            const node& from = g.nodes.data[operand_of(g, n, k)];
            const int source = from.kind == family::view ? from.operand[0] : operand_of(g, n, k);
            facts& memory = facts_.data[at_[source].origin];
            if (memory.watched)
                memory.touches = touches_.push({id, from.kind == family::view ? from.view : entire,
                                                aligned || reads_in_step(g, id, k), memory.touches});
            if (at_[source].group != none || !needs_step(g.nodes.data[source].kind)) ++self.weight;
            else if (from.kind == family::view || !aligned || (n.kind != family::insert_slice && splits_from(n, from)))
                force(source);
            else absorb(id, source);
        }
        if (n.kind == family::map) visit_map(id);
        else if (n.kind == family::contract) self.product = id;
        else if (n.kind == family::reduce) visit_reduction(id);
        else if (n.kind == family::insert_slice) visit_splice(id);
        else if (n.kind == family::call) visit_call(id);
        else if (n.kind == family::result) at_[id].group = at_[n.operand[0]].group;
        else visit_standalone(id);
        if (n.flags.before_gate) gate_ = greater_of(gate_, at_[id].group + 1);
    }

    /// Takes a waiting operand into the cone of `id`. A kernel has one product, and a reduction has none.
    constexpr void absorb(int id, int operand) {
        facts& self = facts_.data[id];
        const facts& from = facts_.data[operand];
        const node& n = g.nodes.data[id];
        if (from.product != none && at_[from.product].group == none && from.product != self.product) {
            if (n.kind == family::reduce) return force(operand);
            if (self.product != none && at_[self.product].group == none) {
                int rival = 0;
                while (facts_.data[n.operand[rival]].product != self.product || !waits(n.operand[rival])) ++rival;
                const bool rival_stays =
                    (g.nodes.data[operand].flags.demands & add_to_mode) == 0 &&
                    ((g.nodes.data[n.operand[rival]].flags.demands & add_to_mode) != 0 || self.product > from.product);
                force(rival_stays ? operand : n.operand[rival]);
                if (rival_stays) return;
            }
            self.product = from.product;
        }
        if (self.weight + from.weight > cone_limit && (g.nodes.data[operand].flags.demands & add_to_mode) == 0)
            force(operand);
        else self.weight += from.weight;
    }

    /// A result that must replace an operand comes after that operand's other readers.
    constexpr void visit_map(int id) {
        const node& n = g.nodes.data[id];
        // A sum that its addend's call may take over has a group that nothing else can join.
        if (is_paired(n) && !waits(accumulator_of(n))) {
            at_[id].group = plan_.groups.push({step_kind::loop, n.shape, 0, none, none, 2 * group_limit, 0, 0});
            return;
        }
        for (int k = 0; k < n.arity; ++k) {
            if (!facts_.data[at_[operand_of(g, n, k)].origin].watched) continue;
            const bool replaced = (n.flags.demands & in_place_mode) != 0 ||
                                  (n.arity == 2 && facts_.data[n.operand[1 - k]].accumulator == operand_of(g, n, k));
            if (!replaced) continue;
            force_readers(at_[operand_of(g, n, k)].origin, entire, id);
            facts_.data[id].earliest =
                greater_of(facts_.data[id].earliest, free_from(at_[operand_of(g, n, k)].origin, entire, id) / 2);
        }
    }

    constexpr void visit_reduction(int id) {
        const int accumulator = facts_.data[id].accumulator;
        if (accumulator != none && accumulator < id) {
            if (facts_.data[accumulator].product != none) force(accumulator);
            const int source = beneath(g, accumulator);
            facts_.data[id].earliest = greater_of(at_[source].group, facts_.data[source].ready) + 1;
        }
        place(id, false);
    }

    /// Whatever a result is to be added to, or must replace, is complete before the call, and so are its readers.
    constexpr void visit_call(int id) {
        const node& n = g.nodes.data[id];
        const auto free_up = [&](int value) {
            const int source = beneath(g, value);
            if (source < id) force(source), force_readers(at_[source].origin, view_in_node(g, value), id);
        };
        for (int result = end_of_results(g, id); --result > id;) {
            if (facts_.data[result].accumulator != none) free_up(facts_.data[result].accumulator);
            for (int k = 0; k < n.arity && (g.nodes.data[result].flags.demands & in_place_mode) != 0; ++k)
                if (reads_in_step(g, id, k)) free_up(operand_of(g, n, k));
        }
        at_[id].group = plan_.groups.push({step_kind::call, n.shape, 0, none, none, 0, 0, 0});
    }

    constexpr void visit_standalone(int id) {
        const node& n = g.nodes.data[id];
        if (n.kind == family::scatter) force(n.operand[0]), force_readers(at_[id].origin, entire, id);
        const step_kind kind = n.kind == family::cumsum   ? step_kind::cumsum
                               : n.kind == family::gather ? step_kind::gather
                                                          : step_kind::scatter;
        at_[id].group = plan_.groups.push(
            {kind, g.nodes.data[n.kind == family::scatter ? n.operand[1] : id].shape, 0, none, none, 0, 0, 0});
        if (n.kind == family::scatter) record_write(id, entire);
    }

    constexpr void visit_splice(int id) {
        const node& n = g.nodes.data[id];
        const int origin = at_[id].origin;
        const int value = n.operand[1];
        if (waits(origin) && n.operand[0] == origin && keeps_a_boundary(g, n, facts_.data[origin].uses)) {
            force(g.nodes.data[origin].operand[0]);
            at_[origin].group =
                plan_.groups.push({step_kind::loop, n.shape, 0, none, none, 2 * group_limit, 0, 0, n.view});
        }
        force(origin);
        force_readers(origin, n.view, id);
        // What still waits is in the value's own cone. If that reads the region out of step, the store has to follow
        // it.
        for (int t = facts_.data[origin].touches; t != none; t = touches_.data[t].next)
            if (touches_.data[t].node != id && at_[touches_.data[t].node].group == none &&
                !in_step(touches_.data[t], n.view, id) && !provably_disjoint(g, touches_.data[t].view, n.view))
                force(value);
        const int gate = is_state(g, origin) && !n.flags.before_gate ? gate_ : 0;
        facts_.data[id].earliest = greater_of(free_from(origin, n.view, id) / 2, gate);
        const int group = at_[value].group;
        if (group != none && plan_.groups.data[group].kind > step_kind::product &&
            plan_.groups.data[group].kind != step_kind::call && facts_.data[value].uses == 1 && !n.flags.before_gate &&
            group >= greater_of(facts_.data[id].earliest, open_))
            at_[id].group = group;
        else place(id, false);
        // Ahead of the gate, no other value may use the memory of state.
        at_[id].floor =
            n.flags.before_gate ? 2 * at_[id].group + 2 : greater_of(free_from(origin, n.view, id), 2 * gate);
        record_write(id, n.view);
    }

    constexpr void record_write(int id, int view) {
        const int base = g.nodes.data[id].operand[0];
        facts_.data[id].ready = greater_of(at_[id].group, facts_.data[base].ready);
        // The updates of one variable are known not to meet.
        if (base < g.ports.size && g.ports.data[base].kind == port_kind::var && facts_.data[id].uses == 0) return;
        facts& memory = facts_.data[at_[id].origin];
        memory.touches = touches_.push({id, view, false, memory.touches});
    }

    /// Whether one loop can make this read and let `writer` overwrite `view`.
    constexpr bool in_step(const touch& read, int view, int writer) const {
        const node& n = g.nodes.data[writer];
        return read.aligned && read.view == view &&
               (n.kind != family::insert_slice || (g.nodes.data[n.operand[1]].flags.demands & write_mode) == 0);
    }

    /// Places the waiting readers of a region, except those in the cone of `writer`.
    constexpr void force_readers(int origin, int view, int writer) {
        vector<int> others;
        bool collected = false;
        for (int t = facts_.data[origin].touches; t != none; t = touches_.data[t].next) {
            const touch& read = touches_.data[t];
            if (at_[read.node].group != none || read.node == writer || provably_disjoint(g, read.view, view)) continue;
            if (!collected) collect(writer), collected = true;
            if (facts_.data[read.node].stamp != stamp_) others.push(read.node);
        }
        for (const int reader : others) force(reader, true);
    }

    /// When a region may be overwritten, as `placement::floor` counts.
    constexpr int free_from(int origin, int view, int writer) const {
        int floor = g.nodes.data[writer].kind == family::insert_slice ? 2 * (at_[origin].group + 1) : 0;
        for (int t = facts_.data[origin].touches; t != none; t = touches_.data[t].next) {
            const touch& other = touches_.data[t];
            const int after = 2 * at_[other.node].group + 2;
            if (after > floor && other.node != writer && !provably_disjoint(g, other.view, view))
                floor = in_step(other, view, writer) ? after - 1 : after;
        }
        return floor;
    }

    vector<touch> touches_;
    int gate_ = 0;  ///< the first group that may change state for good
};

constexpr void fuse(schedule& plan, bool fusing) { fuser(plan, fusing).run(); }

}  // namespace weft::detail
