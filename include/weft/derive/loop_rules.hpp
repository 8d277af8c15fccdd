#pragma once

#include <weft/derive/checkpoints.hpp>
#include <weft/target/fixed.hpp>

// The derivative of a loop goes through its iterations in the other direction. Each computes the body again from its
// carries, and passes on the gradients by the carries and the totals of those by the captures.

namespace weft::detail {

/// Whether the gradient by the capture `k` is added up in `double`, so that many iterations cost it no digits. A large
/// one that a product, a gather or a call reads is not, since those add into its total in place.
constexpr bool adds_up_in_double(const graph& g, const region& body, int k) {
    const node* const nodes = nodes_of(g, body);
    constexpr std::int64_t small = small_gradient_elements;
    if (k < body.carries + body.sliced) return false;
    if (nodes[k].type != element_type::f32) return is_storage_only(nodes[k].type);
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

/// The nodes around a loop. A result without a gradient has `none`.
struct loop_values {
    vector<int> operands;
    vector<int> results;
    vector<int> gradients;
};

/// `Sweep` differentiates one iteration.
template <class Sweep>
class loop_adjoint {
public:
    /// `active` says which nodes of the body have a derivative.
    constexpr loop_adjoint(tracer& t, const node& call, const loop_values& known, const vector<bool>& active)
        : t_(t), call_(call), body_(t, call.region_index()), known_(known), active_(active) {}

    /// The gradient by each operand, or `none`.
    constexpr vector<int> run() {
        for (int k = 0; k < body_.carries && body_.length != 1; ++k)
            if (t_.g.shapes[body_.nodes[k].shape].rank == max_rank)
                refuse_derivative(t_, call_, "a loop that carries a tensor of rank 6");
        vector<int> by(body_.inputs, none);
        if (t_.g.faults.size > 0) return by;
        vector<int> totals;
        for (int k = 0; k < body_.inputs; ++k)
            if (active_[k] && !body_.is_slice(k)) add_total(k, totals);
        for (int k = 0; k < body_.inputs; ++k)
            if (active_[k] && body_.is_slice(k)) add_total(k, totals);
        vector<int> sums;
        if (has_tape(body_) || body_.length == 1) sums = reverse_directly(totals);
        else sums = reverse_from_checkpoints(totals);
        for (int i = 0; i < inputs_.size; ++i) by[inputs_[i]] = t_.convert(sums[i], body_.nodes[inputs_[i]].type);
        return by;
    }

private:
    constexpr untyped at(int id) const { return {&t_, id}; }

    constexpr void add_total(int k, vector<int>& totals) {
        inputs_.push(k);
        const untyped operand = at(known_.operands[k]);
        const bool is_wide = body_.length != 1 && adds_up_in_double(t_.g, body_, k);
        totals.push(k < body_.carries && known_.gradients[k] != none
                        ? known_.gradients[k]
                        : t_.constant(is_wide ? element_type::f64 : operand.type(), operand.shape_index(), 0));
    }

    /// Returns the next `totals`, and in the places of the slices the gradients by those. `stacks` are the gradients by
    /// the outputs that are no carries.
    constexpr vector<int> pull_back(vector<int> ports, vector<int> totals, const vector<int>& stacks) const {
        vector<int> sources;
        for (const int k : inputs_) {
            if (body_.is_capture(k) || !has_tape(body_)) ports[k] = t_.mark(ports[k], node_role::watched);
            sources.push(ports[k]);
        }
        const vector<int> outputs = body_.replay(t_, ports);
        const auto is_wide = [&](int i) { return at(totals[i]).type() != at(sources[i]).type(); };
        Sweep iteration(t_, sources);
        for (int i = 0; i < inputs_.size; ++i) {
            if (inputs_[i] < body_.carries) iteration.add(outputs[inputs_[i]], totals[i]);
            else if (body_.is_capture(inputs_[i]) && !is_wide(i)) iteration.add(sources[i], totals[i]);
        }
        for (int i = body_.carries; i < body_.outputs; ++i)
            if (stacks[i] != none) iteration.add(outputs[i], stacks[i]);
        iteration.run();
        for (int i = 0; i < inputs_.size; ++i)
            totals[i] = is_wide(i) ? (at(totals[i]) + iteration.total(sources[i])).id : iteration.total(sources[i]).id;
        return totals;
    }

    /// The carries of each iteration are on the tape. Those of the only one are the operands.
    constexpr vector<int> reverse_directly(vector<int> totals) const {
        // What steers the only iteration steers its derivative too, as the first carries.
        region header{
            .length = body_.length, .descends = body_.length != 1 && !body_.descends, .counter = body_.counter};
        vector<int> steering;
        if (body_.condition != none) header.condition = steering.push(known_.operands[body_.condition]);
        if (body_.counted_by != none) header.counted_by = steering.push(known_.operands[body_.counted_by]);
        loop_builder loop(t_, header);
        vector<int> outputs;
        for (const int id : steering) outputs.push(loop.carry(id));
        vector<int> ports = known_.operands;
        for (int k = 0; k < body_.carries + body_.sliced && body_.length != 1; ++k)
            ports[k] = loop.slice(k < body_.carries ? known_.results[tape_of(k)] : ports[k]);
        for (int i = 0; i < inputs_.size; ++i)
            if (!body_.is_slice(inputs_[i])) totals[i] = loop.carry(totals[i]);
        vector<int> stacks = known_.gradients;
        for (int i = body_.carries; i < body_.outputs; ++i)
            if (stacks[i] != none) stacks[i] = loop.slice(stacks[i]);
        for (const int id : pull_back(ports, totals, stacks)) outputs.push(id);
        return consecutive(loop.finish(outputs) + steering.size, totals.size);
    }

    constexpr int tape_of(int carry) const {
        int stack = body_.carries;
        while (body_.output[stack] != carry) ++stack;
        return stack;
    }

    constexpr vector<int> reverse_from_checkpoints(const vector<int>& totals) const {
        const auto step = [&](const vector<int>& ports, int index, const vector<int>& before) {
            const auto row = [&](int like) { return picked_row(t_, body_.length, body_.nodes[like].shape, index); };
            vector<int> stacks = known_.gradients;
            for (int i = body_.carries; i < body_.outputs; ++i)
                if (stacks[i] != none) stacks[i] = t_.select(stacks[i], row(body_.output[i]));
            vector<int> after = pull_back(ports, before, stacks);
            for (int i = 0; i < inputs_.size; ++i)
                if (body_.is_slice(inputs_[i])) after[i] = t_.replace(before[i], row(inputs_[i]), after[i]);
            return after;
        };
        return reversal(t_, body_, known_.operands).run(totals, step);
    }

    tracer& t_;
    node call_;
    body_copy body_;
    const loop_values& known_;
    const vector<bool>& active_;
    vector<int> inputs_;  ///< the operands that get a gradient: the carries, the captures, and then the slices
};

}  // namespace weft::detail
