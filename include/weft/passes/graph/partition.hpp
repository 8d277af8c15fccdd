#pragma once

#include <utility>
#include <weft/ir/geometry.hpp>
#include <weft/ir/rebuilder.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/passes/graph/select.hpp>

// Shows a back end each of its regions as a graph of its own, and puts a call in the place of each that it accepts.

namespace weft::detail {

/// What `ir::port::stride_of` tells of a value, in three bits for each axis. Temporaries count as row-major.
constexpr int forecast_strides(const graph& g, int id) {
    const int source = origin_of(g, beneath(g, id));
    const int rank = g.shapes[g.nodes[source].shape].rank;
    const layout order = source < g.ports.size ? g.ports[source].order : layout::row_major;
    int unit = order == layout::col_major ? 0 : rank - 1;
    if (source < g.ports.size && rank > 0 && !is_complex(g.ports[source].type)) {
        const shape& declared = g.ports[source].declared;
        if (declared.extent[order == layout::col_major ? 0 : declared.rank - 1] == 1) unit = none;
    }
    const ir::reaching part{handles::node_in(g, id)};
    const bool is_view = g.nodes[id].kind == family::view;
    const bool flat = is_view && part.is_flat();
    int packed = 0;
    for (int j = 0; j < part.rank(); ++j) {
        const int axis = is_view ? part.source_axis(j) : j;
        const term step = is_view ? handles::term_in(part.step(j)) : 1;
        const ir::stride known = axis == none                           ? ir::stride::zero
                                 : order == layout::any_stride && !flat ? ir::stride::unknown
                                 : step == 1 && (flat || axis == unit)  ? ir::stride::unit
                                 : is_constant(step) && step < 0        ? ir::stride::backward
                                                                        : ir::stride::forward;
        packed |= (1 + static_cast<int>(known)) << (3 * j);
    }
    return packed;
}

class partitioner : public rebuilder {
public:
    /// `target` has no dead node.
    constexpr partitioner(graph& target, const backend_rules& backend)
        : rebuilder(target),
          backend_(backend),
          uses_(count_uses(target)),
          region_(select_regions(target, uses_, backend)),
          facts_(target.nodes.size, {}) {}

    /// Returns whether any region was accepted.
    constexpr bool run() {
        survey();
        for (int id = 0; id < g.nodes.size; ++id)
            if (region_.data[id] == id) review(id);
        if (accepted_.size > 0) insert_calls();
        return accepted_.size > 0;
    }

private:
    struct facts {
        int first_member = none;  ///< of the region that it stands for
        int next_member = none;
        int outside_reader = none;
        int accepted = none;  ///< the entry of its region
        int local = none;     ///< its position in the region under review, if `stamp` is that region
        int stamp = none;

        bool negated = false;  ///< its region also takes over the sign of the difference that reads it
    };

    struct accepted_region {
        node call;
        int first_member;
    };

    constexpr void survey() {
        for (int id = g.nodes.size - 1; id >= 0; --id) {
            const node& n = g.nodes.data[id];
            for (int k = 0; k < n.arity; ++k)
                if (region_.data[operand_of(g, n, k)] != region_.data[id])
                    facts_.data[operand_of(g, n, k)].outside_reader = id;
            if (region_.data[id] == none) continue;
            facts_.data[id].next_member = facts_.data[region_.data[id]].first_member;
            facts_.data[region_.data[id]].first_member = id;
        }
    }

    constexpr void enclose(int id, int region, node n) {
        n.flags.demands = 0;
        facts_.data[id].local = g.enclosed.push(n) - g.regions[reviewed_].first;
        facts_.data[id].stamp = region;
    }

    /// Each distinct value is one input, however many members read it. So is a constant that a call reads.
    constexpr vector<int> enclose_inputs(int region) {
        vector<int> inputs;
        for (int id = facts_[region].first_member; id != none; id = facts_.data[id].next_member) {
            for (int k = 0; k < g.nodes.data[id].arity; ++k) {
                const int from = operand_of(g, g.nodes.data[id], k);
                const node& n = g.nodes.data[from];
                if (region_.data[from] == region || facts_.data[from].stamp == region ||
                    (n.kind == family::constant && g.nodes.data[id].kind != family::call))
                    continue;
                enclose(from, region,
                        port_node(n.type, n.shape, inputs.push(from), n.where, forecast_strides(g, from)));
            }
        }
        return inputs;
    }

    constexpr void enclose_member(int id, int region) {
        node n = g.nodes.data[id];
        change_operands(g, n, [&](int, int from) {
            if (facts_.data[from].stamp != region) enclose(from, region, g.nodes.data[from]);
            return facts_.data[from].local;
        });
        enclose(id, region, n);
    }

    /// A sink can only add. So `t - x` becomes `t + -x`, if the back end takes the negation too.
    constexpr void try_negating(int id, int region) {
        const int reader = facts_[id].outside_reader;
        if (reader == none || uses_[id] != 1 || region_[reader] != none ||
            (backend_.op->kernel.modes & add_to_mode) == 0 || g.nodes[reader].kind != family::map ||
            g.nodes[reader].code != opcode::subtract || g.nodes[reader].operand[1] != id)
            return;
        const int value = facts_[id].local;
        const node& n = g.nodes[id];
        enclose(id, region, map_node(operation_of<ops::negate>, n.type, n.shape, n.where, value));
        const ir::node negation = handles::node_in(g, facts_[id].local, reviewed_);
        facts_[id].negated =
            backend_.takes(negation) &&
            backend_.joins({.producer = negation.operand(0), .consumer = negation, .is_only_use = true});
        if (facts_[id].negated) return;
        --g.enclosed.size;
        facts_[id].local = value;
    }

    constexpr void review(int region) {
        const int first = facts_[region].first_member;
        reviewed_ = open_region(g);
        const vector<int> inputs = enclose_inputs(region);
        vector<int> outputs;
        for (int id = first; id != none; id = facts_.data[id].next_member) {
            enclose_member(id, region);
            try_negating(id, region);
            if (facts_.data[id].outside_reader != none) outputs.push(facts_.data[id].local);
        }
        close_region(g, inputs.size, outputs);
        if (!backend_.accepts(handles::graph_in(g, reviewed_))) return drop_latest_region(g);
        node kernel = call_node(backend_.op, add_shape({}), merge_latest_region(g), g.nodes[first].where);
        add_operands(g, kernel, inputs.data, inputs.size);
        const int entry = accepted_.push({.call = kernel, .first_member = first});
        for (int id = first; id != none; id = facts_.data[id].next_member) facts_.data[id].accepted = entry;
    }

    /// Keeps the order of the statements, except that whoever needs a region pulls it and its inputs forward.
    constexpr void insert_calls() {
        const vector<int> previous_effect = previous_effects(g);
        start_rebuilding();
        vector<int> stack;
        for (int next = 0; next < old.size; ++next) {
            if (facts_.data[next].accepted == none || facts_.data[next].next_member == none) stack.push(next);
            while (stack.size > 0) {
                const int id = stack.data[stack.size - 1];
                const int depth = stack.size;
                const node& n =
                    facts_.data[id].accepted != none ? accepted_.data[facts_.data[id].accepted].call : old.data[id];
                for (int k = n.arity; k >= 0; --k) {
                    const int needed = k < n.arity ? operand_of(g, n, k) : previous_effect.data[id];
                    if (needed != none && made.data[needed] == none) stack.push(needed);
                }
                if (stack.size > depth) continue;
                if (--stack.size; made.data[id] == none) emit(id, n);
            }
        }
        finish_rebuilding();
    }

    constexpr void emit(int id, node n) {
        if (n.code == opcode::subtract && facts_.data[n.operand[1]].negated &&
            facts_.data[n.operand[1]].accepted != none) {
            n.code = opcode::add;
            n.op = operation_of<ops::add>;
        }
        renumber_operands(g, n, made.data);
        made.data[id] = g.nodes.push(n);
        if (facts_.data[id].accepted != none)
            return emit_results(made.data[id], accepted_.data[facts_.data[id].accepted].first_member);
        const int end = n.kind == family::call ? end_of_old_results(id) : id;
        for (int next = id + 1; next < end; ++next) keep(next);
    }

    constexpr void emit_results(int call, int first_member) {
        g.calls.push(0);
        for (int id = first_member, position = 0; id != none; id = facts_.data[id].next_member) {
            made.data[id] = call;
            if (facts_.data[id].outside_reader == none) continue;
            const node& n = old.data[id];
            node result = result_node(backend_.op, n.type, n.shape, call, position++, n.where);
            inherit_demands(result, n);
            made.data[id] = g.nodes.push(result);
        }
    }

    backend_rules backend_;
    vector<int> uses_;
    vector<int> region_;
    vector<facts> facts_;
    vector<accepted_region> accepted_;

    int reviewed_ = none;  ///< the region under review, in the graph's table
};

}  // namespace weft::detail
