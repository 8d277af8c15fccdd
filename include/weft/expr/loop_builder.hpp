#pragma once

#include <weft/expr/tracer.hpp>
#include <weft/ir/region.hpp>

namespace weft::detail {

/// Turns a call with an effect into one that is dropped, since nothing reads it.
constexpr void cancel_effect(tracer& t, int call) {
    node& n = t.g.nodes[call];
    t.g.calls[n.effect_serial()] = 0;
    n.op = operation_of<ops::scan<false>>;
    n.epoch = t.new_epoch();
}

/// Makes a scan. Its body is traced like any other statements, on placeholders, and then cut out of the graph. What
/// does not depend on a placeholder stays outside, and so is computed once.
class loop_builder {
public:
    constexpr loop_builder(tracer& t, term length, bool descends)
        : t_(t), length_(length), descends_(descends), first_(t.g.nodes.size), where_(t.where), writes_(t.writes) {}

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

    /// `outputs` are the carries' next values, and then what is stacked. Returns the first result, which the others
    /// follow.
    ///
    /// A derivative needs the carries of each iteration, so these are stacked as well. Unless it is taken, that is
    /// skipped.
    constexpr int finish(vector<int> outputs) {
        t_.where = where_;
        for (const input& each : carries_)
            if (t_.g.shapes[t_.g.nodes[each.inner].shape].rank < max_rank) outputs.push(each.inner);
        if (t_.writes != writes_) t_.fail(reason::body_leaks);
        find_varying_nodes();
        find_needed_nodes(outputs);
        const int body = enclose(outputs);
        if (operands_.size > max_operands || outputs.size > 2 * max_operands) {
            t_.fail(reason::loop_too_wide);
            operands_.size = 0;
        }
        const int call = t_.call(operation(), operands_.data, operands_.size, body);
        for (int i = 0; i < outputs.size; ++i) {
            const node made = t_.g.nodes[outputs[i]];
            t_.result(call, i, made.type, i < carries_.size ? made.shape : stacked(made.shape));
            if (i < carries_.size) link(carries_[i].inner, outputs[i]);
            link(call + 1 + i, i < carries_.size ? carries_[i].inner : outputs[i]);
        }
        return call + 1;
    }

private:
    constexpr void link(int id, int from) {
        if (t_.extension) t_.extension->link(t_, id, from, length_);
    }

    struct input {
        int outer;
        int inner;
    };

    /// In place of a position in the body: the node will get one.
    static constexpr int needed = none - 1;

    constexpr const detail::operation* operation() const {
        return effects_.size > 0 ? operation_of<ops::scan<true>> : operation_of<ops::scan<false>>;
    }

    constexpr int stacked(int row) {
        const shape from = t_.g.shapes[row];
        shape to{.rank = lesser(from.rank + 1, max_rank), .extent = {length_}};
        for (int a = 1; a < to.rank; ++a) to.extent[a] = from.extent[a - 1];
        return t_.add_shape(to);
    }

    /// What costs nothing is repeated in the body, where the planner can see through it. So are the seeds of a
    /// derivative that the body takes, and the simple work on them, most of which folds away there.
    constexpr bool is_inside(int id) const {
        const node& n = t_.g.nodes.data[id];
        if (id >= first_ && n.flags.backward &&
            (n.kind == family::insert_slice || (n.kind == family::map && n.op->cost == 1)))
            return true;
        return (id >= first_ && varies_.data[id - first_]) || n.kind == family::constant || n.kind == family::extent ||
               (n.kind == family::uninitialized && !is_placeholder(n)) ||
               (n.kind == family::view && !t_.g.views.data[n.view].flat);
    }

    constexpr void find_varying_nodes() {
        const graph& g = t_.g;
        varies_ = vector<bool>(g.nodes.size - first_, false);
        for (const input& each : carries_) varies_[each.inner - first_] = true;
        for (const input& each : slices_) varies_[each.inner - first_] = true;
        for (int id = first_; id < g.nodes.size; ++id) {
            const node& n = g.nodes.data[id];
            bool varies = n.kind == family::call && has_effect(n);
            if (varies) effects_.push(id);
            for (int k = n.arity; !varies && k-- > 0;) {
                const int from = k < inline_operands ? n.operand[k] : operand_of(g, n, k);
                varies = from >= first_ && varies_.data[from - first_];
            }
            if (varies) varies_.data[id - first_] = true;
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

    /// Returns the index of the body's region.
    constexpr int enclose(const vector<int>& outputs) {
        graph& g = t_.g;
        const int index = open_region(g);
        start_ = g.enclosed.size;

        while (t_.enclosed_rules.size < start_) t_.enclosed_rules.push(none);
        for (const input& each : carries_) add_port(each.outer, each.inner);
        for (const input& each : slices_)
            if (positions_[each.inner] == needed) add_port(each.outer, each.inner);
        // Some slice has to tell the length. Of a derivative's, the last is the likeliest to be in memory anyway.
        if (operands_.size == carries_.size && slices_.size > 0)
            add_port(slices_[slices_.size - 1].outer, slices_[slices_.size - 1].inner);
        g.regions[index].carries = carries_.size;
        g.regions[index].sliced = operands_.size - carries_.size;
        g.regions[index].descends = descends_;
        for (const int id : needed_)
            if (!is_inside(id)) add_port(id, id);
        for (const int id : needed_) {
            if (positions_[id] != needed) continue;
            node n = g.nodes.data[id];
            renumber_operands(g, n, positions_);
            add_member(id, n, t_.rule_of(id));
        }
        for (const int id : effects_) cancel_effect(t_, id);  // they have moved into the body
        vector<int> local_outputs;
        for (const int id : outputs) local_outputs.push(positions_[id]);
        for (const int id : needed_) positions_[id] = none;
        for (const input& each : carries_) positions_[each.inner] = none;
        for (const input& each : slices_) positions_[each.inner] = none;
        close_region(g, operands_.size, local_outputs);
        keep_shared_products(local_outputs);
        const int merged = merge_latest_region(g);
        t_.enclosed_rules.size = g.enclosed.size;
        return merged;
    }

    /// A derivative repeats the body without some of its readers, and has to round each product as the body does.
    constexpr void keep_shared_products(const vector<int>& outputs) {
        graph& g = t_.g;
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
        for (const int id : outputs) note_read(id, false);
    }

    tracer& t_;
    term length_;
    bool descends_;
    int first_;
    source_line where_;
    int writes_;
    vector<int> effects_;
    vector<input> carries_;
    vector<input> slices_;
    vector<bool> varies_;  ///< for each node from `first_` on: whether it differs between iterations
    vector<int> needed_;   ///< in ascending order
    vector<int> operands_;
    int* positions_ = nullptr;  ///< for each node, its position in the body
    int start_ = 0;             ///< of the body in `enclosed`
};

}  // namespace weft::detail
