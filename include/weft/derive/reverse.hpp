#pragma once

#include <weft/derive/linear_rules.hpp>
#include <weft/derive/pointwise_rules.hpp>
#include <weft/expr/loop_builder.hpp>

// Reverse mode. A sweep goes through the nodes backwards, and adds the derivative to the graph as further nodes, so a
// derivative can be differentiated, merged and fused like anything else. Forward mode is two such sweeps.
namespace weft::detail {

/// Whether `n` changes smoothly with an operand that is `active`.
constexpr bool is_active(const graph& g, const node& n, const bool* active) {
    if (n.kind != family::call && (!is_floating(n.type) || (n.kind == family::map && n.op->is_flat))) return false;
    const bool is_mark = n.code == opcode::mark;
    if (is_mark && n.role == node_role::stopped) return false;
    for (int k = is_mark && n.role == node_role::overridden ? 1 : 0; k < n.arity; ++k)
        if (active[k < inline_operands ? n.operand[k] : operand_of(g, n, k)]) return true;
    return false;
}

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
        : t_(t),
          where_(t.where),
          first_(t.g.nodes.size),
          end_(t.g.nodes.size),
          active_(end_, false),
          gradients_(end_, none) {
        for (const int id : sources) active_[id] = true, first_ = lesser(first_, id);
        for (int id = first_; id < end_; ++id)
            active_.data[id] = active_.data[id] || is_active(t.g, t.g.nodes.data[id], active_.data);
    }

    constexpr bool depends(int id) const { return active_[id]; }

    /// Adds to the gradient by node `id`.
    constexpr void add(int id, int gradient) {
        if (active_[id]) gradients_[id] = plus(total(id), at(gradient)).id;
    }

    constexpr void run() {
        ++t_.pinned;
        for (int id = end_ - 1; id >= first_ && t_.g.faults.size == 0; --id) {
            if (!active_.data[id] || (gradients_.data[id] == none && t_.g.nodes.data[id].kind != family::call))
                continue;
            t_.where = t_.g.nodes.data[id].where;
            if (t_.g.nodes.data[id].kind == family::call) visit_call(id);
            else if (has_gradient(id)) visit(id);
        }
        --t_.pinned, t_.where = where_;
        for (int id = end_; id < t_.g.nodes.size; ++id) t_.g.nodes.data[id].flags.backward = true;
    }

    /// The gradient by node `id` so far.
    constexpr untyped total(int id) const { return gradients_[id] != none ? at(gradients_[id]) : at(id).like(0); }

private:
    constexpr untyped at(int id) const { return {&t_, id}; }
    constexpr bool has_gradient(int id) const { return gradients_[id] != none && !at(gradients_[id]).is_zero(); }

    /// The node from which a rule reads the value of `id`: itself, or its twin if it is to be recomputed.
    constexpr int value(int id) {
        for (const transient_range& range : t_.transients) {
            if (id < range.first || id >= range.end) continue;
            if (twins_.size == 0) twins_ = vector<int>(end_, none);
            if (twins_[id] == none) repeat(range);
            return twins_[id];
        }
        return id;
    }

    constexpr void repeat(const transient_range& range) {
        for (int id = range.first; id < lesser(range.end, end_); ++id) {
            node n = t_.g.nodes.data[id];
            const bool is_original = n.arity == 0 || has_effect(n) ||
                                     (n.code == opcode::mark && n.role == node_role::watched) ||
                                     (n.kind == family::result && twins_.data[n.operand[0]] == n.operand[0]);
            change_operands(t_.g, n, [&](int, int from) { return from >= range.first ? twins_.data[from] : from; });
            n.epoch = range.epoch, n.flags.demands &= write_mode;
            twins_.data[id] = is_original ? id : add_clone(t_, n, t_.rule_of(id));
        }
    }

    /// `n` as the rules see it.
    constexpr node with_values(node n) {
        if (t_.transients.size > 0) change_operands(t_.g, n, [&](int, int from) { return value(from); });
        return n;
    }

    constexpr void refuse(const node& n, const char* name) {
        fault problem = fault_at(n.where, reason::no_derivative);
        problem.words << ": " << name;
        t_.g.fail(problem);
    }

    constexpr void visit(int id) {
        const node n = t_.g.nodes.data[id];
        const untyped g = at(gradients_.data[id]);
        if (n.kind == family::result || n.arity == 0) return;
        if (t_.rule_of(id) != none || n.code == opcode::user) return visit_declared(id, &g.id);
        if (n.code == opcode::mark) return add(n.operand[0], g.id);
        const node seen = with_values(n);
        // The operand that is no weight comes first, so that the weight's last reader is done before its update.
        const bool swaps = n.kind == family::contract && is_weight(n.operand[0]);
        for (int i = 0; i < n.arity; ++i) {
            const int k = swaps ? 1 - i : i;
            const int from = operand_of(t_.g, n, k);
            if (!active_.data[from]) continue;
            switch (n.kind) {
            case family::view: gradients_[from] = view_rule_of(n, total(from), g).id; break;
            case family::map:
            case family::reduce: add(from, declared_rule(seen, k, g, at(value(id))).id); break;
            case family::contract: add_product(contract_rule(n, k, g, at(seen.operand[0]), at(seen.operand[1]))); break;
            case family::cumsum: add(from, cumsum_rule(n, g).id); break;
            case family::gather:
                gradients_[from] = t_.replace(total(from).id, selection_of(t_.g, seen), g.id, opcode::add);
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
            if (active_[operand_of(t_.g, n, k)])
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
    vector<bool> active_;
    vector<int> gradients_;
    vector<int> twins_;
};

/// Which nodes of a body depend on the operands that are `active`, in any turn.
constexpr vector<bool> active_in_body(const graph& g, const node& scan, const vector<bool>& active) {
    const region& body = body_of(g, scan);
    const node* const nodes = nodes_of(g, body);
    vector<bool> inside(body.size, false);
    for (int k = 0; k < body.inputs; ++k) inside[k] = active[operand_of(g, scan, k)];
    for (bool grows = true; grows;) {
        for (int id = body.inputs; id < body.size; ++id) inside.data[id] = is_active(g, nodes[id], inside.data);
        grows = false;
        for (int k = 0; k < body.carries; ++k)
            if (!inside[k] && inside[output_of(g, body, k)]) inside[k] = grows = true;
    }
    return inside;
}

/// Whether the gradient by the capture `k` is added up in `double`, so that many turns cost it no digits. A large one
/// that a product, a gather or a call reads is not, since those add into its total in place.
constexpr bool adds_up_in_double(const graph& g, const region& body, int k) {
    const node* const nodes = nodes_of(g, body);
    constexpr std::int64_t small = 4096;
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

/// The derivative of a scan is a scan in the other direction. Each turn computes the body again from the carries that
/// were stacked, and carries the gradients by the carries and the totals of those by the captures.
constexpr void reverse_sweep::visit_scan(int id) {
    const node n = t_.g.nodes[id];
    const node seen = with_values(n);
    const region body = body_of(t_.g, n);
    const auto member = [&](int i) -> const node& {
        return t_.g.enclosed.data[body.first + i];
    };  // `enclosed` may grow
    for (int i = body.inputs; i < body.size; ++i)
        if (has_effect(member(i))) return refuse(n, "a scan whose body has an effect");
    const vector<bool> active = active_in_body(t_.g, n, active_);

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
        made[i] = add_clone(t_, each,
                            body.first + i < t_.enclosed_rules.size ? t_.enclosed_rules.data[body.first + i] : none);
    }

    reverse_sweep turn(t_, sources);
    vector<int> inputs;  // those whose gradients are the results, in order
    vector<int> wide_totals(body.inputs, none);
    for (int k = 0; k < body.inputs; ++k) {
        if (!active[k] || (k >= body.carries && k < body.carries + body.sliced)) continue;
        if (k < body.carries) turn.add(made[output_of(t_.g, body, k)], loop.carry(total(id + 1 + k).id));
        else if (adds_up_in_double(t_.g, body, k))
            wide_totals[k] = loop.carry(t_.constant(element_type::f64, member(k).shape, 0));
        else turn.add(made[k], loop.carry(at(operand_of(t_.g, n, k)).like(0).id));
        inputs.push(k);
    }
    for (int k = body.carries; k < body.carries + body.sliced; ++k)
        if (active[k]) inputs.push(k);
    for (int i = body.carries; i < body.outputs; ++i)
        if (has_gradient(id + 1 + i)) turn.add(made[output_of(t_.g, body, i)], loop.slice(gradients_[id + 1 + i]));
    turn.run();

    vector<int> outputs;
    for (const int k : inputs)
        outputs.push(wide_totals[k] == none ? turn.total(made[k]).id : (at(wide_totals[k]) + turn.total(made[k])).id);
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
