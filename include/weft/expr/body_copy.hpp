#pragma once

#include <weft/expr/tracer.hpp>
#include <weft/ir/region.hpp>

// Derivatives and `vmap` trace a body anew from its nodes.

namespace weft::detail {

/// Adds a copy of `n`, which has its operands already, and keeps what is no part of its identity. The copy of an
/// effect is a further effect, and a part of a derivative.
constexpr int add_clone(tracer& t, const node& n, int rule) {
    if (n.kind == family::view) return t.look(n.operand[0], n.view, n.role == node_role::reshape);
    node dated = n;
    if (n.kind == family::call) t.g.calls.push(has_effect(n) ? 1 : 0);
    if (n.kind == family::call && has_effect(n)) {
        set_effect_serial(dated, t.g.calls.size - 1);
        dated.flags.backward = true;
    }
    if (n.kind == family::scatter && n.epoch == 0) dated.epoch = t.epoch;
    const int id = t.intern(dated);
    t.set_rule(id, rule);
    return id;
}

/// `n`, or if that prints, a node that does nothing. A loop gets a copy of its body, in which the same holds.
WEFT_ON_DEMAND
constexpr node without_printing(tracer& t, node n) {
    graph& g = t.g;
    if (!prints(g, n)) return n;
    if (!is_scan(n)) return constant_node(element_type::boolean, n.shape, 0, n.where);
    region body = body_of(g, n);
    vector<node> quiet;
    for (int id = 0; id < body.size; ++id) quiet.push(without_printing(t, g.enclosed[body.first + id]));
    const int first = std::exchange(body.first, g.enclosed.size);
    bool keeps_effect = false;
    while (t.enclosed_rules.size < body.first) t.enclosed_rules.push(none);
    for (int id = 0; id < body.size; ++id) {
        g.enclosed.push(quiet[id]);
        t.enclosed_rules.push(t.enclosed_rule(first + id));
        keeps_effect = keeps_effect || has_effect(quiet[id]);
    }
    set_region(n, g.regions.push(body));
    if (keeps_effect) return n;
    set_effect_serial(n, 0);
    using kind = ops::loop_kind;
    for (const kind each : {kind::scan, kind::repeat, kind::while_loop, kind::cond})
        if (is_same_operation(n.op, ops::loop_operation<true>(each))) n.op = ops::loop_operation<false>(each);
    return n;
}

/// A region outside the graph's tables, which move as they grow.
struct body_copy : region {
    vector<node> nodes;
    vector<int> rules;   ///< `rule_of` each node
    vector<int> output;  ///< the node of each

    constexpr body_copy(const tracer& t, int region_index) : region(t.g.regions[region_index]) {
        for (int id = 0; id < size; ++id) {
            nodes.push(t.g.enclosed.data[first + id]);
            rules.push(t.enclosed_rule(first + id));
        }
        for (int i = 0; i < outputs; ++i) output.push(output_of(t.g, *this, i));
    }

    constexpr bool is_slice(int k) const { return k >= carries && k < carries + sliced; }
    constexpr bool is_capture(int k) const { return k >= carries + sliced; }

    /// Traces one iteration on the nodes `ports`, and returns its outputs. The body `is_repeatable`. It has
    /// printed once, and does not print again.
    constexpr vector<int> replay(tracer& t, const vector<int>& ports) const {
        vector<int> made = ports;
        for (int id = inputs; id < size; ++id) {
            node each = nodes.data[id];
            if (each.kind == family::call) each = without_printing(t, each);
            renumber_operands(t.g, each, made.data);
            each.flags.demands &= write_mode;
            made.push(add_clone(t, each, rules.data[id]));
        }
        vector<int> found;
        for (const int id : output) found.push(made[id]);
        return found;
    }
};

}  // namespace weft::detail
