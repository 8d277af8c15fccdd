#pragma once

#include <utility>
#include <weft/ir/geometry.hpp>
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
    if (source < g.ports.size && rank > 0) {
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
        packed |= static_cast<int>(known) << (3 * j);
    }
    return packed;
}

class partitioner {
public:
    /// `target` has no dead node.
    constexpr partitioner(graph& target, const backend_rules& backend)
        : g_(target),
          backend_(backend),
          uses_(count_uses(target)),
          region_(select_regions(target, uses_, backend)),
          facts_(target.nodes.size, {}) {}

    /// Returns whether any region was accepted.
    constexpr bool run() {
        survey();
        for (int id = 0; id < g_.nodes.size; ++id)
            if (region_.data[id] == id) review(id);
        if (accepted_.size > 0) contract();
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
        int made = none;
        bool negated = false;  ///< its region also takes over the sign of the difference that reads it
    };

    struct accepted_region {
        node call;
        int first_member;
    };

    constexpr void survey() {
        for (int id = g_.nodes.size - 1; id >= 0; --id) {
            const node& n = g_.nodes.data[id];
            for (int k = 0; k < n.arity; ++k)
                if (region_.data[n.operand[k]] != region_.data[id]) facts_.data[n.operand[k]].outside_reader = id;
            if (region_.data[id] == none) continue;
            facts_.data[id].next_member = facts_.data[region_.data[id]].first_member;
            facts_.data[region_.data[id]].first_member = id;
        }
    }

    constexpr void enclose(int id, int region, node n) {
        n.demands = 0;
        facts_.data[id].local = g_.enclosed.push(n) - header_ - 1, facts_.data[id].stamp = region;
    }

    /// Each distinct value is one input, however many members read it. So is a constant that a call reads.
    constexpr void enclose_inputs(int region, node& call) {
        for (int id = facts_[region].first_member; id != none; id = facts_.data[id].next_member) {
            for (int k = 0; k < g_.nodes.data[id].arity; ++k) {
                const int from = g_.nodes.data[id].operand[k];
                const node& n = g_.nodes.data[from];
                if (region_.data[from] == region || facts_.data[from].stamp == region ||
                    (n.kind == family::constant && g_.nodes.data[id].kind != family::call))
                    continue;
                node input = source_node(family::port, n.type, n.shape, call.arity, n.where);
                input.view = forecast_strides(g_, from);
                enclose(from, region, input);
                call.operand[call.arity++] = from;
            }
        }
    }

    constexpr void enclose_member(int id, int region) {
        node n = g_.nodes.data[id];
        for (int k = 0; k < n.arity; ++k) {
            if (facts_.data[n.operand[k]].stamp != region) enclose(n.operand[k], region, g_.nodes.data[n.operand[k]]);
            n.operand[k] = facts_.data[n.operand[k]].local;
        }
        enclose(id, region, n);
    }

    /// A sink can only add. So `t - x` becomes `t + -x`, if the back end takes the negation too.
    constexpr void try_negating(int id, int region) {
        const int reader = facts_[id].outside_reader;
        if (reader == none || uses_[id] != 1 || region_[reader] != none ||
            (backend_.op->kernel.modes & add_to_mode) == 0 || g_.nodes[reader].kind != family::map ||
            g_.nodes[reader].code != opcode::subtract || g_.nodes[reader].operand[1] != id)
            return;
        const int value = facts_[id].local;
        const node& n = g_.nodes[id];
        node negative = source_node(family::map, n.type, n.shape, 0, n.where);
        negative.arity = 1, negative.operand[0] = value;
        negative.code = opcode::negate, negative.op = operation_of<ops::negate>;
        enclose(id, region, negative);
        const ir::node negation = handles::node_in(g_, facts_[id].local, header_);
        facts_[id].negated = backend_.takes(negation) && backend_.joins({negation.operand(0), negation, true});
        if (!facts_[id].negated) --g_.enclosed.size, facts_[id].local = value;
    }

    constexpr void review(int region) {
        const int first = facts_[region].first_member;
        node call{family::call, {}, none, 0, {}, none, 0, opcode::user, backend_.op, 0, g_.nodes[first].where, {}, 0};
        header_ = g_.enclosed.push({});
        enclose_inputs(region, call);
        for (int id = first; id != none; id = facts_.data[id].next_member)
            enclose_member(id, region), try_negating(id, region);
        const int count = g_.enclosed.size - header_ - 1;
        int outputs = 0;
        for (int id = first; id != none; id = facts_.data[id].next_member)
            if (facts_.data[id].outside_reader != none)
                g_.enclosed.push(region_output(facts_.data[id].local, outputs++));
        g_.enclosed[header_] = region_header(backend_.op, count, call.arity, outputs);
        if (!backend_.accepts(handles::graph_in(g_, header_))) return void(g_.enclosed.size = header_);
        call.view = first_equal();
        if (call.view != header_) g_.enclosed.size = header_;
        const int entry = accepted_.push({call, first});
        for (int id = first; id != none; id = facts_.data[id].next_member) facts_.data[id].accepted = entry;
    }

    /// Equal regions are kept once, so that they share their kernel.
    constexpr int first_equal() const {
        const int size = g_.enclosed.size - header_;
        int other = 0;
        for (; other < header_; other += enclosed_size(g_.enclosed[other])) {
            int i = 0;
            while (i < size && g_.enclosed.data[other + i] == g_.enclosed.data[header_ + i]) ++i;
            if (i == size) break;
        }
        return other;
    }

    /// Keeps the order of the statements, except that whoever needs a region pulls it and its inputs forward.
    constexpr void contract() {
        scalar_ = geometry(g_).add_shape({});
        const vector<int> previous_effect = previous_effects(g_);
        old_ = std::move(g_.nodes);
        g_.nodes.reserve(2 * old_.size);
        vector<int> stack;
        for (int next = 0; next < old_.size; ++next) {
            if (facts_.data[next].accepted == none || facts_.data[next].next_member == none) stack.push(next);
            while (stack.size > 0) {
                const int id = stack.data[stack.size - 1];
                const int depth = stack.size;
                const node& n =
                    facts_.data[id].accepted != none ? accepted_.data[facts_.data[id].accepted].call : old_.data[id];
                for (int k = n.arity; k >= 0; --k) {
                    const int needed = k < n.arity ? n.operand[k] : previous_effect.data[id];
                    if (needed != none && facts_.data[needed].made == none) stack.push(needed);
                }
                if (stack.size > depth) continue;
                if (--stack.size; facts_.data[id].made == none) emit(id, n);
            }
        }
        g_.roots.own();
        for (int& root : g_.roots) root = facts_[root].made;
    }

    constexpr void emit(int id, node n) {
        if (n.code == opcode::subtract && facts_.data[n.operand[1]].negated &&
            facts_.data[n.operand[1]].accepted != none)
            n.code = opcode::add, n.op = operation_of<ops::add>;
        for (int k = 0; k < n.arity; ++k) n.operand[k] = facts_.data[n.operand[k]].made;
        const int made = facts_.data[id].made = g_.nodes.push(n);
        if (facts_.data[id].accepted != none)
            return emit_results(made, accepted_.data[facts_.data[id].accepted].first_member);
        for (int result = id + 1;
             n.kind == family::call && result < old_.size && old_.data[result].kind == family::result; ++result) {
            facts_.data[result].made = g_.nodes.push(old_.data[result]);
            g_.nodes.data[g_.nodes.size - 1].operand[0] = made;
        }
    }

    constexpr void emit_results(int call, int first_member) {
        g_.nodes.data[call].shape = scalar_;
        g_.calls.push(0);
        for (int id = first_member, position = 0; id != none; id = facts_.data[id].next_member) {
            facts_.data[id].made = call;
            if (facts_.data[id].outside_reader == none) continue;
            const node& n = old_.data[id];
            node result = source_node(family::result, n.type, n.shape, position++, n.where);
            result.arity = 1, result.operand[0] = call, result.op = backend_.op;
            result.demands = n.demands, result.demanded_at = n.demanded_at;
            facts_.data[id].made = g_.nodes.push(result);
        }
    }

    graph& g_;
    backend_rules backend_;
    vector<int> uses_;
    vector<int> region_;
    vector<facts> facts_;
    vector<accepted_region> accepted_;
    vector<node> old_;
    int header_ = none;  ///< of the region under review
    int scalar_ = none;
};

}  // namespace weft::detail
