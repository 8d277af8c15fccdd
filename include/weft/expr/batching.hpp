#pragma once

#include <weft/expr/batching_analysis.hpp>
#include <weft/expr/loop_builder.hpp>
#include <weft/expr/masking.hpp>
#include <weft/ops/count_check.hpp>
#include <weft/ops/reduction.hpp>

// `vmap` traces its body on one item. This traces those nodes again with a first axis that goes over the items, so the
// planner sees ordinary tensors. A value that all items share keeps its shape.
//
// Where the items differ in a condition, all of them run the body, under a mask. Those that are masked out keep their
// carries, and compute on harmless numbers and indices.

namespace weft::detail {

/// A node, and whether it has the axis of the items.
struct mapped_value {
    int id = none;
    bool is_batched = false;
};

/// The items that run a body.
struct item_mask {
    int id = none;   ///< `none` if all do
    int inputs = 0;  ///< so many of the body's ports may hold numbers that would trap in the other items
};

WEFT_ON_DEMAND
class batcher {
public:
    /// `items` is no static 1.
    constexpr batcher(tracer& t, term items) : t_(t), items_(items) {}

    /// Ends a `loop` over the items, which has only slices. Returns the stacks of `outputs`.
    constexpr vector<int> map(loop_builder& loop, const vector<int>& outputs) {
        const body_copy body = loop.cut_out(outputs);
        vector<mapped_value> ports;
        for (int k = 0; k < body.inputs; ++k) ports.push({.id = loop.operands()[k], .is_batched = body.is_slice(k)});
        const source_line where = t_.where;
        vector<int> stacks;
        if (t_.g.faults.size == 0)
            for (const mapped_value each : replay(body, ports, {})) stacks.push(wide(each));
        t_.where = where;
        if (t_.g.faults.size > 0) return outputs;
        return stacks;
    }

private:
    constexpr node record(int id) const { return t_.g.nodes.data[id]; }
    constexpr int rank_of(int shape_index) const { return t_.g.shapes.data[shape_index].rank; }

    constexpr int wide_shape(int shape_index) {
        if (rank_of(shape_index) == max_rank) t_.fail(reason::rank_too_high);
        return t_.with_first_axis(items_, shape_index);
    }

    /// A value with the axis of the items, which repeats it if they share it.
    constexpr int wide(mapped_value value) {
        if (value.is_batched) return value.id;
        const node n = record(value.id);
        if (n.kind == family::uninitialized && !is_placeholder(n)) return t_.uninitialized(n.type, wide_shape(n.shape));
        return t_.look(value.id, t_.add_spread(wide_shape(n.shape), 1));
    }

    /// The same for the base of a write. The pieces of a join are repeated one by one, since it has gaps.
    constexpr int wide_base(mapped_value base) {
        const node n = record(base.id);
        if (base.is_batched || n.role != node_role::fills_gap) return wide(base);
        const int before = wide_base({.id = n.operand[0]});
        return t_.fill_gap(before, wide_view(n.view, n.shape, true), wide({.id = n.operand[1]}));
    }

    /// The view that shows each item what `view` shows of `source`, or of that item's own source.
    constexpr int wide_view(int view, int source, bool is_source_batched) {
        if (view == entire) return is_source_batched ? entire : t_.add_spread(wide_shape(source), 1);
        const view_map old = t_.g.views[view];
        const int shift = is_source_batched && !old.flat ? 1 : 0;
        view_map map{.shape = wide_shape(old.shape),
                     .source = is_source_batched ? wide_shape(source) : source,
                     .flat = old.flat,
                     .axis = {is_source_batched ? 0 : none}};
        if (is_source_batched) map.step[0] = old.flat ? t_.count_of(t_.g.shapes[source]) : 1;
        for (int j = 0; j + 1 < rank_of(map.shape); ++j) {
            map.axis[j + 1] = old.axis[j] == none ? none : old.axis[j] + shift;
            map.step[j + 1] = old.step[j];
        }
        for (int a = 0; a + shift < max_rank; ++a) map.start[a + shift] = old.start[a];
        return t_.add_view(map);
    }

    /// The mask, repeated along the further axes of node `id`.
    constexpr int mask_for(int mask, int id) {
        return t_.look(mask, t_.add_spread(record(id).shape, (1 << max_rank) - 2));
    }

    constexpr int choose(int mask, int a, int b) {
        return t_.map(operation_of<ops::where>, record(a).type, mask_for(mask, a), a, b);
    }

    constexpr int harmless(int mask, int id) {
        const node n = record(id);
        if (n.kind == family::constant) return id;
        return choose(mask, id, t_.constant(n.type, n.shape, small_number(n.type, 1)));
    }

    /// Traces a body for all items, and returns its outputs.
    constexpr vector<mapped_value> replay(const body_copy& body, vector<mapped_value> made, item_mask mask) {
        vector<bool> flags;
        for (const mapped_value& each : made) flags.push(each.is_batched);
        batching_analysis(t_.g).follow(body.nodes.data, body.size, flags, mask.id != none);
        while (made.size < body.size && t_.g.faults.size == 0) {
            const int id = made.size;
            node n = body.nodes.data[id];
            t_.where = n.where;
            vector<mapped_value> operands;
            for (int k = 0; k < n.arity; ++k) operands.push(made[operand_of(t_.g, n, k)]);
            if (is_scan(n)) {
                made.push({});
                for (const mapped_value each : map_loop(n, operands, mask.id)) made.push(each);
            } else if (!flags[id]) {
                change_operands(t_.g, n, [&](int k, int) { return operands[k].id; });
                made.push({.id = add_clone(t_, n, body.rules[id])});
            } else if (n.kind == family::call) {
                made.push({});
                for (const int stack : map_call(body, id, operands, mask.id))
                    made.push({.id = stack, .is_batched = true});
            } else {
                if (mask.id != none) protect(body, n, operands, mask);
                made.push({.id = map_node(body, n, body.rules[id], operands), .is_batched = true});
            }
        }
        vector<mapped_value> outputs;
        for (const int id : body.output) outputs.push(made[t_.g.faults.size == 0 ? id : 0]);
        return outputs;
    }

    constexpr void protect(const body_copy& body, const node& n, vector<mapped_value>& operands, item_mask mask) {
        for (int k = is_indexed(n) ? first_index(n) : n.arity; k < n.arity; ++k) {
            const index_range range = range_of_index(t_.g, n, k);
            const int index = wide(operands[k]);
            const term choices = t_.add(t_.subtract(range.extent, range.span), 1);
            operands[k] = {.id = masked_index(t_, mask_for(mask.id, index), index, choices), .is_batched = true};
        }
        if (!is_fusible(n.kind) || n.code == opcode::mark || n.code == opcode::where) return;
        for (int k = 0; k < n.arity; ++k) {
            int source = operand_of(t_.g, n, k);
            while (body.nodes[source].kind == family::view) source = body.nodes[source].operand[0];
            if (has_fractions(body.nodes[source].type) &&
                (batching_analysis::needs_mask(n) || (source < mask.inputs && operands[k].is_batched)))
                operands[k] = {.id = harmless(mask.id, wide(operands[k])), .is_batched = true};
        }
    }

    constexpr int map_node(const body_copy& body, const node& old, int rule, const vector<mapped_value>& operands) {
        if (old.kind == family::contract) return map_product(old, operands[0], operands[1]);
        const bool reaches = old.kind == family::view || old.kind == family::gather || is_mutation(old.kind);
        const bool keeps_table = old.kind == family::gather && !operands[0].is_batched;
        node n = old;
        n.shape = wide_shape(old.shape);
        shift_declared_axes(n);
        change_operands(t_.g, n, [&](int k, int) {
            if (k > 0 || !reaches) return wide(operands[k]);
            return keeps_table ? operands[0].id : wide_base(operands[0]);
        });
        if (reaches) n.view = wide_view(old.view, body.nodes[old.operand[0]].shape, !keeps_table);
        if (!keeps_table) shift_axes(n);
        if (rule != none) {
            declared_derivative mapped = t_.derivatives[rule];
            ++mapped.mapped_axes;
            rule = t_.derivatives.push(mapped);
        }
        return add_clone(t_, n, rule);
    }

    /// Beside a shared matrix, the items' vectors are the rows of one product.
    constexpr int map_product(const node& n, mapped_value a, mapped_value b) {
        const unsigned axes = n.matrix_axes();
        const int own = ((axes & has_rows) != 0 ? 1 : 0) + ((axes & has_columns) != 0 ? 1 : 0);
        const bool is_single = rank_of(n.shape) == own;
        const int depth = static_cast<int>(axes & has_depth);
        int id = none;
        if (is_single && a.is_batched && !b.is_batched && (axes & has_rows) == 0) {
            id = t_.contract(a.id, b.id, wide_shape(n.shape), static_cast<int>(axes | has_rows));
        } else if (is_single && !a.is_batched && b.is_batched && (axes & has_columns) == 0) {
            const int matrix =
                own == 1 && depth != 0 ? t_.look(a.id, t_.add_axis_move(record(a.id).shape, 0, 1)) : a.id;
            id = t_.contract(b.id, matrix, wide_shape(n.shape), has_rows | depth | (own == 1 ? has_columns : 0));
        } else {
            const int left = wide(a);
            id = t_.contract(left, wide(b), wide_shape(n.shape), static_cast<int>(axes));
        }
        t_.g.nodes[id].flags = n.flags;
        shift_declared_axes(t_.g.nodes[id]);
        return id;
    }

    /// An opaque operation takes one item after the other. Returns the stacks of its results.
    constexpr vector<int> map_call(const body_copy& body, int call, const vector<mapped_value>& operands, int mask) {
        node n = body.nodes[call];
        if (is_same_operation(n.op, operation_of<ops::count_check>))
            return vector<int>(1, check_least(operands[0], mask));
        if (n.op->kernel.takes_items) return call_on_all(body, call, operands, mask);
        loop_builder loop(t_, {.length = items_});
        change_operands(
            t_.g, n, [&](int k, int) { return operands[k].is_batched ? loop.slice(operands[k].id) : operands[k].id; });
        vector<int> zeros;
        for (int id = call + 1; id < body.size && body.nodes[id].kind == family::result; ++id)
            zeros.push(t_.constant(body.nodes[id].type, body.nodes[id].shape, 0));
        const auto run = [&](vector<int> results) {
            const int made = add_clone(t_, n, body.rules[call]);
            for (int i = 0; i < results.size; ++i) {
                const int id = t_.result(made, i, record(results[i]).type, record(results[i]).shape);
                if (!n.op->kernel.has_scratch || i + 1 < results.size) results[i] = id;
            }
            return results;
        };
        for (const int id : zeros) wide_shape(record(id).shape);
        if (mask == none) return consecutive(loop.finish(run(zeros)), zeros.size);
        return consecutive(loop.finish(when(t_, loop.slice(mask), zeros, run)), zeros.size);
    }

    /// The same for an operation that takes all items at once.
    constexpr vector<int> call_on_all(const body_copy& body, int call, const vector<mapped_value>& operands, int mask) {
        vector<int> ids;
        for (const mapped_value each : operands) ids.push(mask != none ? harmless(mask, wide(each)) : wide(each));
        const int made = t_.call(body.nodes[call].op->kernel.mapped, ids.data, ids.size);
        vector<int> stacks;
        for (int id = call + 1; id < body.size && body.nodes[id].kind == family::result; ++id)
            stacks.push(t_.result(made, stacks.size, body.nodes[id].type, wide_shape(body.nodes[id].shape)));
        return stacks;
    }

    constexpr int check_least(mapped_value counts, int mask) {
        int all = wide(counts);
        if (mask != none) all = harmless(mask, all);
        const int least =
            t_.reduce(operation_of<ops::min>, element_type::i64, (1 << rank_of(record(all).shape)) - 1, all);
        return wide({.id = t_.result(t_.call(operation_of<ops::count_check>, &least, 1), 0, element_type::i64,
                                     record(least).shape)});
    }

    constexpr vector<mapped_value> map_loop(const node& call, vector<mapped_value> operands, int mask) {
        body_copy body(t_, call.region_index());
        vector<bool> given;
        for (const mapped_value& each : operands) given.push(each.is_batched);
        const vector<bool> flags = batching_analysis(t_.g).in_loop(body, given, mask != none);
        for (int k = 0; k < body.carries; ++k)
            if (flags[k]) operands[k] = {.id = wide(operands[k]), .is_batched = true};
        if (body.counted_by != none && flags[body.counted_by]) t_.fail(reason::counter_in_vmap);
        const bool diverges = body.condition != none && flags[body.condition];
        if (diverges) {
            int& going = operands[body.condition].id;
            if (mask != none) going = both(going, mask_for(mask, going));
            if (body.length == 1) return run_masked(body, operands, body.inputs);
            body.remaining = none;
        }
        loop_builder loop(t_, body);
        vector<mapped_value> ports = operands;
        for (int k = 0; k < body.carries + body.sliced; ++k) {
            const int id = operands[k].id;
            ports[k].id = k < body.carries ? loop.carry(id) : loop.slice(flags[k] ? swap_first_axes(id) : id);
        }
        vector<mapped_value> results;
        if (!diverges) results = replay(body, ports, {.id = mask, .inputs = body.inputs});
        else if (is_masked(t_.g, body)) results = replay(body, ports, {});
        else results = run_masked(body, ports, body.carries);
        if (t_.g.faults.size > 0) return results;
        vector<int> outputs;
        for (int i = 0; i < body.outputs; ++i) {
            if (i < body.carries && flags[i]) results[i] = {.id = wide(results[i]), .is_batched = true};
            outputs.push(results[i].id);
        }
        const int first = loop.finish(outputs);
        t_.g.nodes[first - 1].flags.note = call.flags.note;
        for (int i = 0; i < body.outputs; ++i)
            results[i].id = i >= body.carries && results[i].is_batched ? swap_first_axes(first + i) : first + i;
        return results;
    }

    /// One iteration for the items whose condition holds.
    constexpr vector<mapped_value> run_masked(const body_copy& body, const vector<mapped_value>& ports,
                                              int risky_inputs) {
        const int going = ports[body.condition].id;
        vector<mapped_value> next = replay(body, ports, {.id = going, .inputs = risky_inputs});
        for (int k = 0; k < body.carries && t_.g.faults.size == 0; ++k) {
            const int id = wide(next[k]);
            next[k] = {.id = k == body.condition ? both(going, id) : choose(going, id, ports[k].id),
                       .is_batched = true};
        }
        return next;
    }

    constexpr int both(int a, int b) { return t_.map(operation_of<ops::logical_and>, element_type::boolean, a, b); }

    constexpr int swap_first_axes(int id) { return t_.look(id, t_.add_axis_move(record(id).shape, 1, 0)); }

    tracer& t_;
    term items_;
};

}  // namespace weft::detail
