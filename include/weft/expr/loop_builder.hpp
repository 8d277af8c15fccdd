#pragma once

#include <utility>
#include <weft/expr/body_copy.hpp>

namespace weft::detail {

/// Turns a call with an effect into one that is dropped, since nothing reads it.
constexpr void cancel_effect(tracer& t, int call) {
    node& n = t.g.nodes[call];
    t.g.calls[n.effect_serial()] = 0;
    n.op = ops::loop_operation<false>(ops::loop_kind::scan);
    n.epoch = t.new_epoch();
}

/// Makes a loop. Its body is traced like any other statements, on placeholders, and then cut out of the graph. What
/// does not depend on a placeholder or on the counter stays outside, and so is computed once. With a condition nothing
/// does, since the body may not run. The carries of such a loop have to start from earlier nodes, or from constants.
class loop_builder {
public:
    /// `header` says how the loop runs. Its nodes, ports and outputs do not count.
    constexpr loop_builder(tracer& t, const region& header)
        : t_(t),
          header_(header),
          first_(t.g.nodes.size),
          first_varying_(header.counter != 0 ? 0 : first_),
          where_(t.where),
          outer_{.writes = t.writes,
                 .updates = t.updates,
                 .draws = t.draws,
                 .requirements = t.g.requirements.size,
                 .iteration = t.iteration,
                 .epoch = t.epoch,
                 .counters = t.open_counters} {
        t.has_bodies = true;
        if (is_guarded()) t.epoch = t.new_guarded_epoch();
        if (header.counter != 0) t.open_counters |= bit_of_counter(t.g, header.counter);
    }

    /// The value of a carry at the start of an iteration.
    constexpr int carry(int start) {
        const int inner = t_.placeholder(t_.g.nodes[start].type, t_.g.nodes[start].shape);
        link(inner, start);
        carries_.push({.outer = start, .inner = inner});
        return inner;
    }

    /// One slice along the first axis.
    constexpr int slice(int whole) {
        const int inner = t_.placeholder(t_.g.nodes[whole].type, t_.without_axes(t_.g.nodes[whole].shape, 1));
        link(inner, whole);
        slices_.push({.outer = whole, .inner = inner});
        return inner;
    }

    /// Makes random numbers differ between the iterations. It comes after the carries and the slices.
    constexpr void number_iterations() {
        if (header_.length == 1) return;
        if (slices_.size > 0) t_.iteration = slice(t_.iota(t_.add_shape(vector_shape(header_.length))));
        else t_.iteration = number_ = t_.placeholder(element_type::i64, t_.add_shape({}));
        if (outer_.iteration == none) return;
        const term period = header_.length == unbounded ? 0x2545f4914f6cdd1d : header_.length;
        const int before = t_.map(operation_of<ops::multiply>, element_type::i64, outer_.iteration, t_.scalar(period));
        t_.iteration = t_.map(operation_of<ops::add>, element_type::i64, before, t_.iteration);
    }

    /// `outputs` are the carries' next values, and then what is stacked. Returns the first result, which the others
    /// follow.
    constexpr int finish(vector<int> outputs) {
        t_.where = where_;
        if (t_.extension) t_.extension->end_loop(t_, first_, outputs, header_.length);
        if (number_ != none && t_.draws != outer_.draws) carry_number(outputs);
        if (has_tape(header_)) add_tape(outputs);
        const bool must_agree = is_guarded() && t_.extension && has_effects(false);
        if (must_agree && header_.length != 1) agree_on(outputs[header_.condition]);
        enclose(outputs);
        keep_shared_products();
        const int body = t_.takes_notes ? t_.g.regions.size - 1 : merge_latest_region(t_.g);  // each keeps its lines
        t_.enclosed_rules.size = t_.g.enclosed.size;
        if (must_agree) agree_on(operands_[header_.condition]);
        if (operands_.size + outputs.size + carries_.size > max_loop_ports) t_.fail(reason::loop_too_wide);
        const int call = t_.call(operation(), operands_.data, operands_.size, body);
        for (int i = 0; i < outputs.size; ++i) {
            const node made = t_.g.nodes[outputs[i]];
            t_.result(call, i, made.type,
                      i < carries_.size ? made.shape : t_.with_first_axis(header_.length, made.shape));
            if (i < carries_.size) link(carries_[i].inner, outputs[i]);
            link(call + 1 + i, i < carries_.size ? carries_[i].inner : outputs[i]);
            if (is_guarded()) link(call + 1 + i, carries_[header_.condition].inner);
        }
        return call + 1;
    }

    /// In the place of `finish`: takes the body out of the graph, and makes no loop. It must have no effect.
    constexpr body_copy cut_out(const vector<int>& outputs) {
        t_.where = where_;
        if (has_effects(true) || t_.updates != outer_.updates) t_.fail(reason::effect_in_vmap);
        enclose(outputs);
        body_copy body(t_, t_.g.regions.size - 1);
        drop_latest_region(t_.g);
        t_.enclosed_rules.size = t_.g.enclosed.size;
        return body;
    }

    /// What the ports of the body stand for, once it has been cut out.
    constexpr const vector<int>& operands() const { return operands_; }

private:
    /// What the tracer held when the body began.
    struct surroundings {
        int writes;
        int updates;
        int draws;
        int requirements;
        int iteration;
        int epoch;
        std::uint64_t counters;
    };

    struct input {
        int outer;
        int inner;
    };

    /// In place of a position in the body: the node will get one.
    static constexpr int needed = none - 1;

    constexpr bool is_guarded() const { return header_.condition != none; }

    constexpr void link(int id, int from) {
        if (t_.extension) t_.extension->link(t_, id, from, header_.length);
    }

    constexpr void agree_on(int& condition) { condition = t_.extension->agree_on(t_, condition, outer_.requirements); }

    constexpr bool has_effects(bool counts_printing) const {
        const auto counts = [&](const kernel_traits& kernel) { return counts_printing || !kernel.prints; };
        for (int id = first_; id < t_.g.nodes.size; ++id)
            if (has_effect(t_.g, t_.g.nodes.data[id], counts)) return true;
        return false;
    }

    constexpr const detail::operation* operation() const {
        const ops::loop_kind kind = slices_.size > 0                             ? ops::loop_kind::scan
                                    : !is_guarded() || header_.remaining != none ? ops::loop_kind::repeat
                                    : header_.length == 1                        ? ops::loop_kind::cond
                                                                                 : ops::loop_kind::while_loop;
        return effects_.size > 0 ? ops::loop_operation<true>(kind) : ops::loop_operation<false>(kind);
    }

    /// A loop without slices has no stacks either.
    constexpr void carry_number(vector<int>& outputs) {
        carries_.push({.outer = t_.scalar(0), .inner = number_});
        outputs.push(t_.map(operation_of<ops::add>, element_type::i64, number_, t_.scalar(1)));
    }

    /// A derivative needs the carries of each iteration. Unless it is taken, these stacks are skipped.
    constexpr void add_tape(vector<int>& outputs) const {
        const int stacks_end = outputs.size;
        for (const input& each : carries_) {
            int i = carries_.size;
            while (i < stacks_end && outputs.data[i] != each.inner) ++i;
            if (i == stacks_end && t_.g.shapes[t_.g.nodes[each.inner].shape].rank < max_rank) outputs.push(each.inner);
        }
    }

    /// What costs nothing is repeated in the body, where the planner can see through it. So are the seeds of a
    /// derivative that the body takes, and the simple work on them, most of which folds away there.
    constexpr bool is_inside(int id) const {
        const node& n = t_.g.nodes.data[id];
        if (id >= first_ && n.flags.backward &&
            (n.kind == family::insert_slice || (n.kind == family::map && n.op->cost == 1)))
            return true;
        if (id >= first_ && is_guarded() && n.kind != family::port && !is_placeholder(n)) return true;
        return (id >= first_varying_ && varies_.data[id - first_varying_]) || n.kind == family::constant ||
               n.kind == family::extent || (n.kind == family::uninitialized && !is_placeholder(n)) ||
               (n.kind == family::view && !t_.g.views.data[n.view].flat);
    }

    constexpr void find_varying_nodes() {
        const graph& g = t_.g;
        const int first = first_varying_;
        const std::uint64_t counter = header_.counter != 0 ? bit_of_counter(g, header_.counter) : 0;
        varies_ = vector<bool>(g.nodes.size - first, false);
        for (const input& each : carries_) varies_[each.inner - first] = true;
        for (const input& each : slices_) varies_[each.inner - first] = true;
        for (int id = first; id < g.nodes.size; ++id) {
            const node& n = g.nodes.data[id];
            bool varies = n.kind == family::call && id >= first_ && has_effect(n);
            if (varies) effects_.push(id);
            if (counter != 0 && (counters_of(g, n) & counter) != 0) varies = true;
            for (int k = n.arity; !varies && k-- > 0;) {
                const int from = k < inline_operands ? n.operand[k] : operand_of(g, n, k);
                varies = from >= first && varies_.data[from - first];
            }
            if (varies) varies_.data[id - first] = true;
        }
    }

    /// Lists the members of the body and what they capture. The time for it does not grow with the graph around them.
    constexpr void find_needed_nodes(const vector<int>& outputs) {
        const graph& g = t_.g;
        while (t_.body_positions.size < g.nodes.size) t_.body_positions.push(none);
        positions_ = t_.body_positions.data;
        vector<int> earlier;  // than the body's first statement
        const auto need = [&](int id) {
            if (id < first_ && positions_[id] == none) earlier.push(id);
            positions_[id] = needed;
        };
        const auto need_inputs_of = [&](int id) {
            if (!is_inside(id)) return;
            const node& n = g.nodes.data[id];
            for (int k = n.arity; k-- > 0;) need(k < inline_operands ? n.operand[k] : operand_of(g, n, k));
            for (int result = n.kind == family::call ? end_of_results(g, id) : id; --result > id;) need(result);
        };
        for (const int id : outputs) need(id);
        for (const int id : effects_) need(id);
        for (int id = g.nodes.size - 1; id >= first_; --id)
            if (positions_[id] == needed) need_inputs_of(id);
        for (int i = 0; i < earlier.size; ++i) need_inputs_of(earlier.data[i]);
        const vector<int> order = sorted_order(earlier);
        for (const int i : order) needed_.push(earlier.data[i]);
        for (int id = first_; id < g.nodes.size; ++id)
            if (positions_[id] == needed) needed_.push(id);
    }

    constexpr void add_member(int id, const node& n, int rule) {
        positions_[id] = t_.g.enclosed.push(n) - start_;
        t_.enclosed_rules.push(rule);
    }

    constexpr void add_port(int outer, int inner) {
        const node& n = t_.g.nodes[inner];
        add_member(inner, port_node(n.type, n.shape, operands_.push(outer), where_), none);
    }

    constexpr void leave_body() {
        if (t_.writes != outer_.writes || (is_guarded() && t_.updates != outer_.updates)) t_.fail(reason::body_leaks);
        t_.iteration = outer_.iteration;
        t_.epoch = outer_.epoch;
        t_.open_counters = outer_.counters;
    }

    constexpr region new_region() const {
        return {.first = t_.g.enclosed.size,
                .carries = carries_.size,
                .length = header_.length,
                .descends = header_.descends,
                .condition = header_.condition,
                .remaining = header_.remaining,
                .counter = header_.counter,
                .counted_by = header_.counted_by,
                .checkpoints = header_.checkpoints,
                .outer_counters = counters_of(t_.g, header_.length)};
    }

    /// Makes the body the latest region.
    constexpr void enclose(const vector<int>& outputs) {
        leave_body();
        find_varying_nodes();
        find_needed_nodes(outputs);
        graph& g = t_.g;
        const int index = g.regions.push(new_region());
        start_ = g.enclosed.size;

        while (t_.enclosed_rules.size < start_) t_.enclosed_rules.push(none);
        for (const input& each : carries_) add_port(each.outer, each.inner);
        for (const input& each : slices_)
            if (positions_[each.inner] == needed) add_port(each.outer, each.inner);
        g.regions[index].sliced = operands_.size - carries_.size;
        for (const int id : needed_)
            if (!is_inside(id)) add_port(id, id);
        for (const int id : needed_) {
            if (positions_[id] != needed) continue;
            node n = g.nodes.data[id];
            renumber_operands(g, n, positions_);
            if (detail::is_guarded(n)) n.epoch = 0;
            if (outer_.counters != 0) g.regions[index].outer_counters |= counters_of(g, n) & outer_.counters;
            add_member(id, n, t_.rule_of(id));
        }
        for (const int id : effects_) cancel_effect(t_, id);  // they have moved into the body
        vector<int> local_outputs;
        for (const int id : outputs) local_outputs.push(positions_[id]);
        for (const int id : needed_) positions_[id] = none;
        for (const input& each : carries_) positions_[each.inner] = none;
        for (const input& each : slices_) positions_[each.inner] = none;
        close_region(g, operands_.size, local_outputs);
    }

    /// A derivative repeats the body without some of its readers, and has to round each product as the body does.
    constexpr void keep_shared_products() {
        graph& g = t_.g;
        const region& latest = g.regions[g.regions.size - 1];
        node* const body = g.enclosed.data + start_;
        vector<bool> is_read(g.enclosed.size - start_, false);
        const auto note_read = [&](int id, bool by_mark) {
            if (body[id].code != opcode::multiply) return;
            if (is_read.data[id] || by_mark) body[id].flags.as_written = true;
            is_read.data[id] = true;
        };
        for (int id = 0; id < is_read.size; ++id)
            for (int k = 0; k < body[id].arity; ++k)
                note_read(operand_of(g, body[id], k), body[id].code == opcode::mark);
        for (int i = 0; i < latest.outputs; ++i) note_read(output_of(g, latest, i), false);
    }

    tracer& t_;
    region header_;
    int first_;
    int first_varying_;  ///< a node that depends only on the counter may have merged with an earlier one
    source_line where_;
    surroundings outer_;
    int number_ = none;  ///< of the iteration: a placeholder that becomes a carry if the body draws random numbers
    vector<int> effects_;
    vector<input> carries_;
    vector<input> slices_;
    vector<bool> varies_;  ///< for each node from `first_varying_` on: whether it differs between iterations
    vector<int> needed_;   ///< in ascending order
    vector<int> operands_;
    int* positions_ = nullptr;  ///< for each node, its position in the body
    int start_ = 0;             ///< of the body in `enclosed`
};

/// The nodes from `first` on.
constexpr vector<int> consecutive(int first, int count) {
    vector<int> ids;
    for (int i = 0; i < count; ++i) ids.push(first + i);
    return ids;
}

/// Makes a loop that only carries. `body` takes the carries, and returns their next values.
template <class Body>
constexpr vector<int> add_loop(tracer& t, const region& header, const vector<int>& start, const Body& body) {
    loop_builder loop(t, header);
    vector<int> carries;
    for (const int id : start) carries.push(loop.carry(id));
    loop.number_iterations();
    return consecutive(loop.finish(body(carries)), start.size);
}

/// `body(values)` if the `bool` node `flag` holds, and else `values`.
template <class Body>
constexpr vector<int> when(tracer& t, int flag, vector<int> values, const Body& body) {
    const int condition = values.push(flag);
    vector<int> results = add_loop(t, {.length = 1, .condition = condition}, values, [&](vector<int> carries) {
        const int going = carries[--carries.size];
        vector<int> next = body(carries);
        next.push(going);
        return next;
    });
    --results.size;
    return results;
}

}  // namespace weft::detail
