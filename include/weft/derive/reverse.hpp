#pragma once

#include <weft/derive/activity.hpp>
#include <weft/derive/linear_rules.hpp>
#include <weft/derive/pointwise_rules.hpp>
#include <weft/expr/loop_builder.hpp>
#include <weft/target/fixed.hpp>

// Reverse mode. A sweep goes through the nodes backwards, and adds the derivative to the graph as further nodes, so a
// derivative can be differentiated, merged and fused like anything else. Forward mode is two such sweeps.
namespace weft::detail {

/// Adds a copy of `n`, which has its operands already, and keeps what is no part of its identity.
constexpr int add_clone(tracer& t, const node& n, int rule) {
    if (n.kind == family::view) return t.look(n.operand[0], n.view, n.role == node_role::reshape);
    if (n.kind == family::call) t.g.calls.push(0);
    const int id = t.intern(n);
    t.set_rule(id, rule);
    return id;
}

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

    /// Adds to the gradient by node `id`.
    constexpr void add(int id, int gradient) {
        if (id < first_ || !active_.data[id - first_]) return;
        const int before = gradients_.data[id - first_];
        gradients_.data[id - first_] = before == none ? gradient : plus(at(before), at(gradient)).id;
    }

    constexpr void run() {
        ++t_.pinned;
        for (int id = end_ - 1; id >= first_ && t_.g.faults.size == 0; --id) {
            if (!active_.data[id - first_] ||
                (gradients_.data[id - first_] == none && t_.g.nodes.data[id].kind != family::call))
                continue;
            t_.where = t_.g.nodes.data[id].where;
            if (t_.g.nodes.data[id].kind == family::call) visit_call(id);
            else if (has_gradient(id)) visit(id);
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
    }

    /// `n` as the rules see it.
    constexpr node with_values(node n) {
        if (t_.recomputed.size > 0) change_operands(t_.g, n, [&](int, int from) { return value(from); });
        return n;
    }

    constexpr void refuse(const node& n, const char* name) {
        fault problem = fault_at(n.where, reason::no_derivative);
        problem.words << ": " << name;
        t_.g.fail(problem);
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
                gradients_[from - first_] = t_.replace(total(from).id, selection_of(t_.g, seen), g.id, opcode::add);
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
        if (t_.rule_of(id) == none) return refuse(n, n.op->name);
        const declared_derivative rule = t_.derivatives[t_.rule_of(id)];
        const int first = n.code == opcode::mark ? 1 : 0;
        const vector<int> seen = operands_of(t_.g, with_values(n));
        bits attributes[max_operands]{};
        int by[max_operands]{};
        for (int k = first; k < n.arity; ++k) attributes[k - first] = t_.attributes[rule.first_attribute + k - first];
        rule.apply(t_, seen.data + first, attributes, gradients, by);
        for (int k = first; k < n.arity && t_.g.faults.size == 0; ++k)
            if (depends(operand_of(t_.g, n, k)))
                add(operand_of(t_.g, n, k),
                    n.kind == family::map ? unless_zero(at(*gradients), at(by[k - first])).id : by[k]);
    }

    constexpr void visit_call(int id) {
        const node n = t_.g.nodes.data[id];
        const int end = lesser(end_, end_of_results(t_.g, id));
        bool wanted = false;
        for (int result = id + 1; result < end; ++result) wanted = wanted || has_gradient(result);
        if (!wanted) return;
        if (is_scan(n)) return visit_scan(id);
        vector<int> gradients;
        for (int result = id + 1; result < end; ++result) gradients.push(total(result).id);
        visit_declared(id, gradients.data);
    }

    constexpr void visit_scan(int id);

    tracer& t_;
    source_line where_;
    int first_;
    int end_;
    // For each node from `first_` on.
    vector<bool> active_;
    vector<int> gradients_;

    vector<int> twins_;  ///< for each node that is recomputed, its copy
};

/// Whether the gradient by the capture `k` is added up in `double`, so that many iterations cost it no digits. A large
/// one that a product, a gather or a call reads is not, since those add into its total in place.
constexpr bool adds_up_in_double(const graph& g, const region& body, int k) {
    const node* const nodes = nodes_of(g, body);
    constexpr std::int64_t small = small_gradient_elements;
    if (k < body.carries + body.sliced || nodes[k].type != element_type::f32) return false;
    const shape& s = g.shapes[nodes[k].shape];
    std::int64_t size = 1;
    for (int a = 0; a < s.rank && size <= small; ++a)
        size *= is_constant(s.extent[a]) ? lesser(s.extent[a], small + 1) : small + 1;
    for (int id = body.inputs; id < body.size && size > small; ++id) {
        const node& n = nodes[id];
        if (n.kind != family::contract && n.kind != family::gather && n.kind != family::call) continue;
        for (int i = 0; i < n.arity; ++i) {
            int from = operand_of(g, n, i);
            while (nodes[from].kind == family::view) from = nodes[from].operand[0];
            if (from == k) return false;
        }
    }
    return true;
}

/// The derivative of a scan is a scan in the other direction. Each iteration computes the body again from the carries
/// that were stacked, and carries the gradients by the carries and the totals of those by the captures.
constexpr void reverse_sweep::visit_scan(int id) {
    const node n = t_.g.nodes[id];
    const node seen = with_values(n);
    const region body = body_of(t_.g, n);
    const auto member = [&](int i) -> const node& {
        return t_.g.enclosed.data[body.first + i];
    };  // `enclosed` may grow
    for (int i = body.inputs; i < body.size; ++i)
        if (has_effect(member(i))) return refuse(n, "a scan whose body has an effect");
    const vector<bool> active = active_in_body(t_.g, n, active_, first_);

    loop_builder loop(t_, length_of(t_.g, t_.g.nodes.data, n), !body.descends);
    vector<int> made(body.size, none);
    vector<int> sources;
    for (int k = 0; k < body.inputs; ++k) {
        int stack = body.carries;
        while (k < body.carries && stack < body.outputs && output_of(t_.g, body, stack) != k) ++stack;
        if (k < body.carries && stack == body.outputs) return refuse(n, "a scan that carries a tensor of rank 6");
        made[k] = k < body.carries                 ? loop.slice(value(id + 1 + stack))
                  : k < body.carries + body.sliced ? loop.slice(operand_of(t_.g, seen, k))
                  : active[k]                      ? t_.mark(operand_of(t_.g, seen, k), node_role::watched)
                                                   : operand_of(t_.g, seen, k);
        if (active[k]) sources.push(made[k]);
    }
    for (int i = body.inputs; i < body.size; ++i) {
        node each = member(i);
        renumber_operands(t_.g, each, made.data);
        each.flags.demands &= write_mode;
        made[i] = add_clone(t_, each, t_.enclosed_rule(body.first + i));
    }

    reverse_sweep iteration(t_, sources);
    vector<int> inputs;  // those whose gradients are the results, in order
    vector<int> wide_totals(body.inputs, none);
    for (int k = 0; k < body.inputs; ++k) {
        if (!active[k] || (k >= body.carries && k < body.carries + body.sliced)) continue;
        if (k < body.carries) iteration.add(made[output_of(t_.g, body, k)], loop.carry(total(id + 1 + k).id));
        else if (adds_up_in_double(t_.g, body, k))
            wide_totals[k] = loop.carry(t_.constant(element_type::f64, member(k).shape, 0));
        else iteration.add(made[k], loop.carry(at(operand_of(t_.g, n, k)).like(0).id));
        inputs.push(k);
    }
    for (int k = body.carries; k < body.carries + body.sliced; ++k)
        if (active[k]) inputs.push(k);
    for (int i = body.carries; i < body.outputs; ++i)
        if (has_gradient(id + 1 + i))
            iteration.add(made[output_of(t_.g, body, i)], loop.slice(gradient_of(id + 1 + i)));
    iteration.run();

    vector<int> outputs;
    for (const int k : inputs)
        outputs.push(wide_totals[k] == none ? iteration.total(made[k]).id
                                            : (at(wide_totals[k]) + iteration.total(made[k])).id);
    const int first = loop.finish(outputs);
    for (int i = 0; i < inputs.size; ++i)
        add(operand_of(t_.g, n, inputs[i]), t_.convert(first + i, member(inputs[i]).type));
}

/// The gradient by each of `sources`, given `gradient`, that by `result`. Every rank's `result` counts, and the
/// gradient is by this rank's `sources`.
constexpr vector<int> sweep_back(tracer& t, int result, int gradient, const vector<int>& sources) {
    reverse_sweep sweep(t, sources);
    sweep.add(result, gradient);
    sweep.run();
    vector<int> found;
    for (const int id : sources) found.push(sweep.total(id).id);
    return found;
}

/// The same, unless the trace's extension has a rule of its own.
constexpr vector<int> pull_back(tracer& t, int result, int gradient, const vector<int>& sources) {
    if (t.extension) return t.extension->pull_back(t, result, gradient, sources);
    return sweep_back(t, result, gradient, sources);
}

/// The change of `result` along `tangents`, those of `sources`. A pull-back is linear in the gradient that it starts
/// from, so its own pull-back is this, and no longer needs that gradient.
constexpr int push_forward(tracer& t, int result, const vector<int>& sources, const vector<int>& tangents) {
    const vector<int> start(1, t.mark(untyped{&t, result}.like(0).id, node_role::watched));
    const vector<int> pulled = sweep_back(t, result, start[0], sources);
    reverse_sweep sweep(t, start);
    for (int i = 0; i < sources.size; ++i) sweep.add(pulled[i], tangents[i]);
    sweep.run();
    return sweep.total(start[0]).id;
}

}  // namespace weft::detail
