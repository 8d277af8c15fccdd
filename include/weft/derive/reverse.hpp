#pragma once

#include <weft/derive/activity.hpp>
#include <weft/derive/linear_rules.hpp>
#include <weft/derive/loop_rules.hpp>
#include <weft/derive/pointwise_rules.hpp>
#include <weft/expr/batching.hpp>

// Reverse mode. A sweep goes through the nodes backwards, and adds the derivative to the graph as further nodes, so a
// derivative can be differentiated, merged and fused like anything else.
namespace weft::detail {

/// Sets `by` for each floating one of `operands`. A rule that speaks of one item is mapped over the items.
WEFT_ON_DEMAND
constexpr void apply_rule(tracer& t, declared_derivative rule, const vector<int>& operands, const int* gradients,
                          int* by) {
    if (rule.mapped_axes == 0) {
        bits attributes[max_operands]{};
        for (int k = 0; k < operands.size; ++k) attributes[k] = t.attributes[rule.first_attribute + k];
        return rule.apply(t, operands.data, attributes, gradients, by);
    }
    --rule.mapped_axes;
    const term items = untyped{&t, *gradients}.extents().extent[0];
    loop_builder loop(t, {.length = items});
    vector<int> slices;
    for (const int id : operands) slices.push(loop.slice(id));
    const int gradient = loop.slice(*gradients);
    apply_rule(t, rule, slices, &gradient, by);
    vector<int> outputs;
    for (int k = 0; k < operands.size; ++k) outputs.push(by[k] != none ? by[k] : gradient);
    const vector<int> stacks = batcher(t, items).map(loop, outputs);
    for (int k = 0; k < operands.size; ++k)
        if (by[k] != none) by[k] = stacks[k];
}

WEFT_ON_DEMAND
class reverse_sweep {
public:
    /// Takes derivatives by the nodes `sources`, of any nodes that exist by now.
    constexpr reverse_sweep(tracer& t, const vector<int>& sources)
        : t_(t), where_(t.where), first_(t.g.nodes.size), end_(t.g.nodes.size) {
        for (const int id : sources) first_ = lesser(first_, id);
        active_ = vector<bool>(end_ - first_, false);
        gradients_ = vector<int>(end_ - first_, none);
        for (const int id : sources) active_[id - first_] = true;
        for (int id = first_; id < end_; ++id)
            if (is_active(t.g, t.g.nodes.data[id], active_.data, first_)) active_.data[id - first_] = true;
    }

    constexpr bool depends(int id) const { return id >= first_ && active_.data[id - first_]; }

    /// The same for each node of a loop's body.
    constexpr vector<bool> active_in(const node& loop) const { return active_in_body(t_.g, loop, active_, first_); }

    /// Adds to the gradient by node `id`.
    constexpr void add(int id, int gradient) {
        if (id < first_ || !active_.data[id - first_]) return;
        const int before = gradients_.data[id - first_];
        gradients_.data[id - first_] = before == none ? gradient : plus(at(before), at(gradient)).id;
    }

    /// The results of loops count as sources of their own.
    constexpr void stop_at_loops() { enters_loops_ = false; }

    constexpr void run() {
        ++t_.pinned;
        for (int id = end_ - 1; id >= first_ && t_.g.faults.size == 0; --id) {
            if (!active_.data[id - first_] ||
                (gradients_.data[id - first_] == none && t_.g.nodes.data[id].kind != family::call))
                continue;
            t_.where = t_.g.nodes.data[id].where;
            first_of_rule_ = t_.g.nodes.size;
            if (t_.g.nodes.data[id].kind == family::call) visit_call(id);
            else if (has_gradient(id)) visit(id);
            if (t_.takes_notes) note_derivative(id);
        }
        --t_.pinned;
        t_.where = where_;
        for (int id = end_; id < t_.g.nodes.size; ++id) t_.g.nodes.data[id].flags.backward = true;
    }

    /// The gradient by node `id` so far.
    constexpr untyped total(int id) const { return gradient_of(id) != none ? at(gradient_of(id)) : at(id).like(0); }

private:
    constexpr untyped at(int id) const { return {&t_, id}; }
    constexpr int gradient_of(int id) const { return id >= first_ ? gradients_.data[id - first_] : none; }

    constexpr bool has_gradient(int id) const {
        const int gradient = gradient_of(id);
        return gradient != none && !at(gradient).is_zero();
    }

    /// The sweep of a loop's body has noted its nodes itself.
    constexpr void note_derivative(int id) {
        const node n = t_.g.nodes.data[id];
        if (is_scan(n)) return;
        note_expansion(t_.g, first_of_rule_, "the derivative of ", n);
        for (int made = first_of_rule_; made < t_.g.nodes.size && n.arity > 0; ++made)
            if (node& each = t_.g.nodes.data[made]; each.shape != n.shape)
                for (int k = 0; k < n.arity; ++k)
                    if (const node& from = t_.g.nodes.data[operand_of(t_.g, n, k)]; from.shape == each.shape)
                        each.flags.declared_axes = from.flags.declared_axes;
    }

    /// The node from which a rule reads the value of `id`: itself, or its twin if it is to be recomputed.
    constexpr int value(int id) {
        const vector<recomputed_range>& ranges = t_.recomputed;
        int after = 0;  // the first range that starts behind `id`
        for (int end = ranges.size; after < end;) {
            const int middle = (after + end) / 2;
            if (ranges.data[middle].first <= id) after = middle + 1;
            else end = middle;
        }
        if (after == 0 || id >= ranges.data[after - 1].end) return id;
        if (twins_.size == 0) twins_ = vector<int>(end_, none);
        if (twins_[id] == none) repeat(ranges.data[after - 1]);
        return twins_[id];
    }

    constexpr void repeat(const recomputed_range& range) {
        for (int id = range.first; id < lesser(range.end, end_); ++id) {
            node n = t_.g.nodes.data[id];
            const bool is_original = n.arity == 0 || has_effect(n) ||
                                     (n.code == opcode::mark && n.role == node_role::watched) ||
                                     (n.kind == family::result && twins_.data[n.operand[0]] == n.operand[0]);
            change_operands(t_.g, n, [&](int, int from) { return from >= range.first ? twins_.data[from] : from; });
            n.epoch = range.epoch;
            n.flags.demands &= write_mode;
            twins_.data[id] = is_original ? id : add_clone(t_, n, t_.rule_of(id));
        }
        first_of_rule_ = t_.g.nodes.size;
    }

    /// `n` as the rules see it.
    constexpr node with_values(node n) {
        if (t_.recomputed.size > 0) change_operands(t_.g, n, [&](int, int from) { return value(from); });
        return n;
    }

    constexpr void visit(int id) {
        const node n = t_.g.nodes.data[id];
        const untyped g = at(gradients_.data[id - first_]);
        if (n.kind == family::result || n.arity == 0) return;
        if (t_.rule_of(id) != none || n.code == opcode::user) return visit_declared(id, &g.id);
        if (n.code == opcode::mark) return add(n.operand[0], g.id);
        const node seen = t_.recomputed.size > 0 ? with_values(n) : n;
        // The operand that is no weight comes first, so that the weight's last reader is done before its update.
        const bool swaps = n.kind == family::contract && is_weight(n.operand[0]);
        for (int i = 0; i < n.arity; ++i) {
            const int k = swaps ? 1 - i : i;
            const int from = operand_of(t_.g, n, k);
            if (!depends(from)) continue;
            switch (n.kind) {
            case family::view: gradients_[from - first_] = view_rule_of(n, total(from), g).id; break;
            case family::map:
            case family::reduce: add(from, declared_rule(seen, k, g, at(value(id))).id); break;
            case family::contract: add_product(contract_rule(n, k, g, at(seen.operand[0]), at(seen.operand[1]))); break;
            case family::cumsum: add(from, cumsum_rule(n, g).id); break;
            case family::gather:
                gradients_[from - first_] = scatter_sum_of(total(from), selection_of(t_.g, seen), g).id;
                break;
            case family::insert_slice:
            case family::scatter: add(from, mutation_rule(seen, k, g).id); break;
            // These have no operand, or go through `visit_call`.
            case family::port:
            case family::constant:
            case family::iota:
            case family::extent:
            case family::uninitialized:
            case family::call:
            case family::result: break;
            }
        }
    }

    constexpr bool is_weight(int id) const {
        while (t_.g.nodes.data[id].kind == family::view) id = t_.g.nodes.data[id].operand[0];
        return t_.g.nodes.data[id].kind == family::port;
    }

    constexpr void add_product(pending_product product) {
        while (product.absorb_view()) {
        }
        add(product.target, product.made().id);
    }

    /// `gradients` are those by the results.
    constexpr void visit_declared(int id, const int* gradients) {
        const node n = t_.g.nodes[id];
        if (t_.rule_of(id) == none) return refuse_derivative(t_, n, n.op->name);
        const int first = n.code == opcode::mark ? 1 : 0;
        const node seen = with_values(n);
        int by[max_operands]{};
        const int known_calls = t_.g.calls.size;
        bool is_pointwise = n.kind == family::map;
        vector<int> operands;
        for (int k = first; k < n.arity; ++k) operands.push(operand_of(t_.g, seen, k));
        apply_rule(t_, t_.derivatives[t_.rule_of(id)], operands, gradients, by);
        // A rule that communicates may have a gradient from other ranks where this one's is 0.
        for (int i = known_calls; i < t_.g.calls.size; ++i) is_pointwise = is_pointwise && t_.g.calls[i] == 0;
        for (int k = first; k < n.arity && t_.g.faults.size == 0; ++k) {
            if (!depends(operand_of(t_.g, n, k))) continue;
            const int found = by[k - first];
            const bool masks = is_pointwise && (n.code != opcode::mark || is_pointwise_in(t_.g, found, *gradients));
            add(operand_of(t_.g, n, k), masks ? unless_zero(at(*gradients), at(found)).id : found);
        }
    }

    constexpr void visit_call(int id) {
        const node n = t_.g.nodes.data[id];
        const int end = lesser(end_, end_of_results(t_.g, id));
        bool wanted = false;
        for (int result = id + 1; result < end; ++result) wanted = wanted || has_gradient(result);
        if (!wanted) return;
        if (is_scan(n)) return visit_loop(id);
        vector<int> gradients;
        for (int result = id + 1; result < end; ++result) gradients.push(total(result).id);
        visit_declared(id, gradients.data);
    }

    constexpr void visit_loop(int id) {
        if (!enters_loops_) return;
        const node n = t_.g.nodes[id];
        require_repeatable(t_, n);
        if (t_.g.faults.size > 0) return;
        const int count = body_of(t_.g, n).outputs;
        loop_values known{.operands = operands_of(t_.g, with_values(n)), .results = {}, .gradients = {}};
        for (int result = id + 1; result <= id + count; ++result) {
            known.results.push(value(result));
            known.gradients.push(has_gradient(result) ? gradient_of(result) : none);
        }
        const vector<int> by = loop_adjoint<reverse_sweep>(t_, n, known, active_in(n)).run();
        for (int k = 0; k < by.size; ++k)
            if (by[k] != none) add(operand_of(t_.g, n, k), by[k]);
    }

    tracer& t_;
    source_line where_;
    int first_;
    int end_;
    int first_of_rule_ = 0;  ///< the first node that the derivative of the current one has added
    bool enters_loops_ = true;
    // For each node from `first_` on.
    vector<bool> active_;
    vector<int> gradients_;

    vector<int> twins_;  ///< for each node that is recomputed, its copy
};

/// The gradient by each of `sources`, given `gradient`, that by `result`. Every rank's `result` counts, and the
/// gradient is by this rank's `sources`.
WEFT_ON_DEMAND
constexpr vector<int> sweep_back(tracer& t, int result, int gradient, const vector<int>& sources) {
    reverse_sweep sweep(t, sources);
    sweep.add(result, gradient);
    sweep.run();
    vector<int> found;
    for (const int id : sources) found.push(sweep.total(id).id);
    return found;
}

/// The same, unless the trace's extension has a rule of its own.
WEFT_ON_DEMAND
constexpr vector<int> pull_back(tracer& t, int result, int gradient, const vector<int>& sources) {
    if (t.extension) return t.extension->pull_back(t, result, gradient, sources);
    return sweep_back(t, result, gradient, sources);
}

}  // namespace weft::detail
