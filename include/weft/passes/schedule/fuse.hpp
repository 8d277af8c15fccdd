#pragma once

#include <weft/passes/graph/guard_state.hpp>

#include <weft/passes/schedule/fusion_groups.hpp>
#include <weft/passes/schedule/hazards.hpp>
#include <weft/schedule/boundaries.hpp>
#include <weft/target/tuning.hpp>

// Sorts the nodes into groups, each of which becomes one kernel. The groups' order is the schedule. This decides when a
// node is placed, by who reads and overwrites what, and fusion_groups.hpp decides where.

namespace weft::detail {

class fuser : public group_builder {
public:
    /// Without `how.fusing`, each operation gets a kernel of its own. `before_gate` is what `guard_state` has returned.
    constexpr fuser(schedule& plan, const tuning& how, const vector<int>& before_gate)
        : group_builder(plan, how),
          hazards_(plan, at_),
          before_gate_(before_gate),
          may_split_(!how.fusing || plan.demand_lines.size > 0) {}

    constexpr void run() {
        const int count = g.nodes.size;
        survey();
        if (g.demand_lines.size > 0 || g.calls.size > 0)
            for (int id = 0; id < count; ++id) survey_demands(id);
        int id = g.ports.size;
        bool hoists = false;
        for (; id < count && (nodes_[id].flags.invariant || is_source(nodes_[id].kind)); ++id) {
            if (!needs_step(nodes_[id].kind)) continue;
            hoists = true;
            visit(id);
        }
        if (hoists) close_invariant_work(id);
        if (has_carries(g)) copy_boundaries_of_carries(id);
        for (; id < count; ++id)
            if (needs_step(nodes_[id].kind) && at_[id].group == none) visit(id);
        list_members();
    }

private:
    /// What waits beneath the node that is being visited.
    struct subtree {
        int weight = 0;
        int product = none;
    };

    constexpr void survey() {
        for (int id = 0; id < g.nodes.size; ++id) {
            const bool is_version = is_mutation(nodes_[id].kind);
            if (nodes_[id].role == node_role::in_loop) has_special_loads_ = true;
            at_[id].origin = is_version ? at_[nodes_[id].operand[0]].origin : id;
            if (is_version) facts_.data[id].watched = facts_.data[nodes_[id].operand[0]].watched = true;
        }
    }

    constexpr void watch(int id) { facts_.data[at_[id].origin].watched = true; }

    /// A result that must replace an operand, or be added to one, overwrites that as a mutation does.
    constexpr void survey_demands(int id) {
        const node& n = nodes_[id];
        if (n.kind == family::result && (n.flags.demands & in_place_mode) != 0) {
            const node& call = nodes_[n.operand[0]];
            for (int k = 0; k < call.arity; ++k) watch(beneath(g, operand_of(g, call, k)));
        }
        if (n.kind != family::map) return;
        for (int k = g.demand_lines.size > 0 ? 0 : n.arity; k < n.arity; ++k) {
            const int from = operand_of(g, n, k);
            if ((n.flags.demands & in_place_mode) != 0) watch(from);
            if ((nodes_[from].flags.demands & add_to_mode) == 0 || n.arity != 2) continue;
            if (nodes_[from].kind != family::result) facts_.data[from].accumulator = n.operand[1 - k];
            watch(n.operand[1 - k]);
        }
        if (n.role != node_role::accumulates) return;
        facts_.data[addend_of(n)].accumulator = accumulator_of(n);
        watch(beneath(g, accumulator_of(n)));
    }

    /// How many nodes read `id`. Few nodes are asked about, so they are counted on demand.
    constexpr int readers_of(int id) {
        if (readers_.size == 0) {
            readers_ = vector<int>(g.nodes.size, 0);
            for (int reader = 0; reader < g.nodes.size; ++reader) {
                const node& n = nodes_[reader];
                for (int k = n.arity; k-- > 0;)
                    ++readers_.data[k < inline_operands ? n.operand[k] : operand_of(g, n, k)];
            }
        }
        return readers_.data[id];
    }

    /// The nodes before `end` are hoisted, so no later one shares a kernel with them.
    constexpr void close_invariant_work(int end) {
        for (int id = end; id < g.nodes.size; ++id) {
            const node& n = nodes_[id];
            for (int k = 0, arity = n.arity; k < arity; ++k) {
                const int from = k < inline_operands ? n.operand[k] : operand_of(g, n, k);
                if (from < end) force(beneath(g, from));
            }
        }
        open_ = plan_.groups.size;
    }

    /// The second buffers of carries get their boundaries first, so that their interiors can share a kernel.
    constexpr void copy_boundaries_of_carries(int first) {
        for (int id = first; id < g.nodes.size; ++id) {
            const node& n = nodes_[id];
            if (n.kind != family::insert_slice || nodes_[n.operand[0]].role != node_role::still_needed) continue;
            const int source = nodes_[n.operand[0]].operand[0];
            if (source < g.ports.size && g.ports[source].carried && g.ports[source].kind == port_kind::in &&
                keeps_a_boundary(plan_, n, readers_of(n.operand[0])))
                place_base(n);
        }
    }

    constexpr void visit(int id) {
        const node& n = nodes_[id];
        const family kind = n.kind;
        // What is recomputed must not move back to the kernel that first computed it.
        if (n.epoch != 0) facts_.data[id].earliest = greater_of(0, plan_.groups.size - 1);
        subtree own{.weight = 1};
        for (int k = first_read(kind), arity = n.arity; k < arity; ++k) {
            const int from = k < inline_operands ? n.operand[k] : operand_of(g, n, k);
            const bool is_view = nodes_[from].kind == family::view;
            const int source = is_view ? nodes_[from].operand[0] : from;
            if (facts_.data[source].watched) note_read(id, k, from);
            if (facts_.data[source].weight == 0) ++own.weight;
            else if (is_view || (reads_memory(kind) && reads_memory(n, k)) ||
                     (may_split_ && kind != family::insert_slice && needs_store(from)))
                place(source);
            else absorb(n, own, source);
        }
        if (has_special_loads_) note_special_loads(id, own);
        const bool before_gate = next_before_gate_ < before_gate_.size && before_gate_.data[next_before_gate_] == id;
        switch (kind) {
        case family::map: visit_map(id, own); break;
        case family::contract:
            facts_.data[id].weight = own.weight;
            facts_.data[id].product = id;
            break;
        case family::reduce: visit_reduction(id); break;
        case family::insert_slice: visit_write(id, before_gate); break;
        case family::call: visit_call(id); break;
        case family::result: at_[id].group = at_[n.operand[0]].group; break;
        case family::cumsum: at_[id].group = open_group(step_kind::cumsum, n.shape); break;
        case family::gather: visit_gather(id, own, before_gate); break;
        case family::scatter: visit_scatter(id, before_gate); break;
        // These need no step.
        case family::port:
        case family::constant:
        case family::iota:
        case family::extent:
        case family::uninitialized:
        case family::view: break;
        }
        if (!before_gate) return;
        ++next_before_gate_;
        plan_.groups[at_[id].group].before_gate = true;
        gate_ = greater_of(gate_, at_[id].group + 1);
    }

    /// The epilogue of a product takes neither a border nor a table. So a subgraph with both is cut.
    constexpr void note_special_loads(int id, subtree& own) {
        const node& n = nodes_[id];
        facts& self = facts_.data[id];
        self.has_border = n.kind == family::insert_slice && has_border(g, n.view);
        self.gathers = n.role == node_role::in_loop;
        for (int k = first_read(n.kind); k < n.arity; ++k) {
            const int from = operand_of(g, n, k);

            if (has_border(g, view_in_node(g, from)) || (waits(from) && facts_.data[from].has_border))
                self.has_border = true;
            if (waits(from) && facts_.data[from].gathers) self.gathers = true;
        }
        if (!self.has_border && !self.gathers) return;
        for (int k = first_read(n.kind); k < n.arity; ++k)
            if (const int from = operand_of(g, n, k); facts_.data[from].product != none) force(from);
        own.product = none;
    }

    constexpr void note_read(int id, int k, int from) {
        const int part = hazards_.part(at_[beneath(g, from)].origin, view_in_node(g, from));
        const bool in_step = !reads_memory(nodes_[id], k) || reads_in_step(g, id, k) || starts_carry(g, nodes_[id], k);
        hazards_.add_use(part, {.node = id, .in_step = in_step});
    }

    /// Takes a waiting operand into the subgraph of `n`. A kernel has one product, and a reduction has none.
    constexpr void absorb(const node& n, subtree& own, int operand) {
        const int product = facts_.data[operand].product;
        if (product != none && product != own.product && waits(product)) {
            if (n.kind == family::reduce) return force(operand);
            if (own.product != none && waits(own.product)) {
                int k = 0;
                while (facts_.data[operand_of(g, n, k)].product != own.product || !waits(operand_of(g, n, k))) ++k;
                const int rival = operand_of(g, n, k);
                if (!must_be_added(operand) && (must_be_added(rival) || own.product > product)) return force(operand);
                force(rival);
            }
            own.product = product;
        }
        const int weight = own.weight + facts_.data[operand].weight;
        if (weight > limits_.expression_weight && !must_be_added(operand))
            force(operand, has_long_kernels_ ? urge::piece : urge::no_reason);
        else own.weight = weight;
    }

    constexpr bool must_be_added(int id) const { return (nodes_[id].flags.demands & add_to_mode) != 0; }

    constexpr void visit_map(int id, const subtree& own) {
        const node& n = nodes_[id];
        if (n.role == node_role::item_loop) return visit_item_loop(id);
        if (n.role == node_role::last_carry) {
            at_[id].group = at_[n.operand[0]].group;
            return;
        }
        // A sum that its addend's call may take over has a group that nothing else can join.
        if (n.role == node_role::accumulates && !waits(accumulator_of(n))) {
            at_[id].group = open_group(step_kind::loop, n.shape, closed_weight());
            return;
        }
        facts_.data[id].weight = own.weight;
        if (own.product != none) facts_.data[id].product = own.product;
        if (g.demand_lines.size > 0 || n.role == node_role::accumulates) follow_other_readers(id);
    }

    /// It does not wait, so that all its results are in one group.
    constexpr void visit_item_loop(int id) {
        const node& n = nodes_[id];
        for (int k = 0; k < n.arity; ++k)
            if (const int from = operand_of(g, n, k); facts_.data[from].product != none || facts_.data[from].has_border)
                force(from);
        facts_.data[id].has_border = false;
        place(id, urge::piece);
    }

    /// A result that must replace an operand comes after that operand's other readers.
    constexpr void follow_other_readers(int id) {
        const node& n = nodes_[id];
        for (int k = 0; k < n.arity; ++k) {
            const int from = operand_of(g, n, k);
            const bool replaced = (n.flags.demands & in_place_mode) != 0 ||
                                  (n.arity == 2 && facts_.data[n.operand[1 - k]].accumulator == from);
            if (!replaced || !facts_.data[at_[from].origin].watched) continue;
            const int part = hazards_.part(at_[from].origin, entire);
            force_readers(hazards_.waiting_readers(part), id);
            facts_.data[id].earliest = greater_of(facts_.data[id].earliest, hazards_.free_from(part, true) / 2);
        }
    }

    constexpr void visit_reduction(int id) {
        const int accumulator = facts_.data[id].accumulator;
        if (accumulator != none && accumulator < id) {
            if (facts_.data[accumulator].product != none) force(accumulator);
            const int source = beneath(g, accumulator);
            facts_.data[id].earliest = greater_of(at_[source].group, facts_.data[source].ready) + 1;
        }
        place(id);
    }

    /// Whatever a result is to be added to, or must replace, is complete before the call, and so are its readers.
    constexpr void visit_call(int id) {
        const node& n = nodes_[id];
        const auto free_up = [&](int value) {
            const int source = beneath(g, value);
            if (source > id) return;
            force(source);
            force_readers(hazards_.waiting_readers(hazards_.part(at_[source].origin, view_in_node(g, value))), id);
        };
        for (int result = end_of_results(g, id); --result > id;) {
            if (facts_.data[result].accumulator != none) free_up(facts_.data[result].accumulator);
            for (int k = 0; k < n.arity && (nodes_[result].flags.demands & in_place_mode) != 0; ++k)
                if (reads_in_step(g, id, k)) free_up(operand_of(g, n, k));
        }
        at_[id].group = open_group(step_kind::call, n.shape);
    }

    /// The gate cannot wait for a gather that checks its indices.
    constexpr void visit_gather(int id, const subtree& own, bool before_gate) {
        if (nodes_[id].role != node_role::in_loop) {
            at_[id].group = open_group(step_kind::gather, nodes_[id].shape);
            return;
        }
        facts_.data[id].weight = own.weight;
        if (before_gate) place(id);
    }

    /// The first group that may write to the memory of `origin`.
    constexpr int gate_for(int origin, bool before_gate) const {
        return is_state(g, origin) && !before_gate ? gate_ : 0;
    }

    constexpr void visit_scatter(int id, bool before_gate) {
        const node& n = nodes_[id];
        const int part = hazards_.part(at_[id].origin, entire);
        force(n.operand[0]);
        const vector<hazard_table::reader> readers = hazards_.waiting_readers(part);
        force_readers(readers, id);
        if (n.role == node_role::in_loop) place_scatter(id, part, readers, before_gate);
        else at_[id].group = open_group(step_kind::scatter, nodes_[n.operand[1]].shape);
        note_write(id, part);
    }

    /// No loop reads a table that it adds to. But sums commute, so it can do several scatters of a chain.
    constexpr void place_scatter(int id, int part, const vector<hazard_table::reader>& readers, bool before_gate) {
        for (int i = 0; i < readers.size; ++i) force(readers.data[i].node);
        const int base = nodes_[id].operand[0];
        const int origin = at_[id].origin;
        const bool continues = base != origin && nodes_[base].role == node_role::in_loop && readers_of(base) == 1;
        const int earliest =
            continues ? at_[base].group : greater_of(at_[origin].group + 1, hazards_.free_from(part, false) / 2);
        facts_.data[id].earliest = greater_of(earliest, gate_for(origin, before_gate));
        place(id);
    }

    constexpr void visit_write(int id, bool before_gate) {
        const node& n = nodes_[id];
        const int origin = at_[id].origin;
        const int value = n.operand[1];
        if (n.operand[0] == origin && waits(origin)) place_base(n);
        const int part = hazards_.part(origin, n.view);
        const bool shares_loops = (nodes_[value].flags.demands & write_mode) == 0;
        const vector<hazard_table::reader> readers = hazards_.waiting_readers(part);
        force_readers(readers, id);
        // What still waits is in the value's own subgraph. If that reads the part out of step, the store has to follow
        // it.
        for (int i = 0; i < readers.size; ++i)
            if (waits(readers.data[i].node) && !(readers.data[i].in_step && shares_loops)) force(value);
        const int gate = gate_for(origin, before_gate);
        const auto free_from = [&] {
            return greater_of(2 * (at_[origin].group + 1), hazards_.free_from(part, shares_loops));
        };
        facts_.data[id].earliest = greater_of(free_from() / 2, gate);
        if (!before_gate && can_store_for(id)) at_[id].group = at_[value].group;
        else place(id);
        // Ahead of the gate, no other value may use the memory of state.
        at_[id].floor = before_gate ? 2 * at_[id].group + 2 : greater_of(free_from(), 2 * gate);
        note_write(id, part);
    }

    /// Places the value that the first write of a chain changes. Of a copy, only the boundary may be needed.
    constexpr void place_base(const node& write) {
        const int base = write.operand[0];
        if (nodes_[base].role != node_role::still_needed || !keeps_a_boundary(plan_, write, readers_of(base)))
            return force(base);
        force(nodes_[base].operand[0]);
        at_[base].group = open_group(step_kind::loop, write.shape, closed_weight());
        facts_.data[base].weight = 0;
        plan_.groups[at_[base].group].interior = write.view;
    }

    /// Whether a cumsum or a gather can put its result straight where the write `id` wants it.
    constexpr bool can_store_for(int id) {
        const int value = nodes_[id].operand[1];
        const int index = at_[value].group;
        if (index == none || index < greater_of(facts_.data[id].earliest, open_)) return false;
        const step_kind kind = plan_.groups.data[index].kind;
        return !has_loops(kind) && kind != step_kind::call && readers_of(value) == 1 && !facts_.data[id].has_border;
    }

    constexpr void note_write(int id, int part) {
        const int base = nodes_[id].operand[0];
        facts_.data[id].ready = greater_of(at_[id].group, facts_.data[base].ready);
        // The updates of one variable are known not to meet.
        if (base < g.ports.size && g.ports.data[base].kind == port_kind::var && readers_of(id) == 0) return;
        hazards_.add_use(part, {.node = id});
    }

    /// Places the `readers`, except those in the subgraph of `writer`.
    constexpr void force_readers(const vector<hazard_table::reader>& readers, int writer) {
        if (readers.size == 0) return;
        collect(writer);
        vector<int> others;
        for (int i = 0; i < readers.size; ++i)
            if (facts_.data[readers.data[i].node].stamp != stamp_) others.push(readers.data[i].node);
        for (int i = 0; i < others.size; ++i) force(others.data[i], urge::in_place);
    }

    hazard_table hazards_;
    const vector<int>& before_gate_;
    int next_before_gate_ = 0;
    const bool may_split_;                         ///< `needs_store` may hold
    bool has_special_loads_ = g.borders.size > 0;  ///< borders, or tables in loops
    vector<int> readers_;
    int gate_ = 0;  ///< the first group that may change state for good
};

/// The earlier passes see an item loop as a call, and so neither repeat it nor take its results apart.
constexpr void make_item_loops_pointwise(graph& g) {
    for (int id = 0; id < g.nodes.size; ++id) {
        if (!calls_item_loop(g, g.nodes.data[id])) continue;
        g.nodes.own();
        node* const nodes = g.nodes.data;
        for (int each = end_of_results(g, id); each-- > id;) {
            nodes[each].kind = family::map;
            nodes[each].role = each == id ? node_role::item_loop : node_role::last_carry;
        }
        nodes[id].shape = nodes[id + 1].shape;
    }
}

constexpr void fuse(schedule& plan, const tuning& how) {
    const vector<int> before_gate = guard_state(plan);
    if (plan.regions.size > 0) make_item_loops_pointwise(plan);
    fuser(plan, how, before_gate).run();
}

}  // namespace weft::detail
