#pragma once

#include <utility>
#include <weft/ir/region.hpp>
#include <weft/passes/memory/stack_buffers.hpp>

// A scan's body is planned as a graph of its own, once the plan around it is done, and its tree then goes under a
// loop statement. Its carries are variables, so they are updated in place like any others.

namespace weft::detail {

/// The first step that is a scan without its body yet, or `none`.
constexpr int next_scan(const schedule& plan) {
    for (int index = 0; index < plan.steps.size && plan.faults.size == 0; ++index)
        if (plan.steps.data[index].kind == step_kind::call && plan.steps.data[index].op->code == opcode::scan)
            return index;
    return none;
}

/// The tables whose indices mean the same in a plan and in its bodies. Planning only appends to them.
constexpr void share_geometry(graph& to, const graph& from) {
    to.shapes = from.shapes;
    to.views = from.views;
    to.formulas = from.formulas;
    to.dims = from.dims;
    to.requirements = from.requirements;
    to.regions = from.regions;
    to.enclosed = from.enclosed;
    to.lists = from.lists;
    to.demand_lines = from.demand_lines;
}

/// The graph of the body of `next_scan(outer)`. Its ports are the scan's operands, and then the stacks that are not
/// skipped.
constexpr schedule open_body(const schedule& outer) {
    const step& scan = outer.steps[next_scan(outer)];
    const region& body = outer.regions[scan.region];
    const node* const nodes = nodes_of(outer, body);
    const access* results = outer.accesses.data + scan.first_access;
    schedule g;
    share_geometry(g, outer);
    const auto add_port = [&](port_kind kind, const node& like, bool steady) {
        const int index = g.ports.push({.kind = kind,
                                        .type = like.type,
                                        .order = any_stride,
                                        .declared = g.shapes[like.shape],
                                        .steady = steady,
                                        .carried = kind == port_kind::var});
        g.nodes.push(port_node(like.type, like.shape, index, {}));
    };
    for (int k = 0; k < body.inputs; ++k)
        add_port(k < body.carries ? port_kind::var : port_kind::in, nodes[k], k >= body.carries + body.sliced);
    for (int i = body.carries; i < body.outputs; ++i)
        if (results[i].mode != skip_mode) add_port(port_kind::out, nodes[output_of(outer, body, i)], false);
    const int shift = g.ports.size - body.inputs;
    const auto moved = [&](int id) { return id < body.inputs ? id : id + shift; };
    for (int id = body.inputs; id < body.size; ++id) {
        node n = nodes[id];
        change_operands(g, n, [&](int, int from) { return moved(from); });
        if (has_effect(n)) set_effect_serial(n, g.calls.size);
        if (n.kind == family::call) g.calls.push(has_effect(n) ? 1 : 0);
        g.nodes.push(n);
    }
    for (int i = 0, stack = body.inputs; i < body.outputs; ++i) {
        if (results[i].mode == skip_mode) continue;
        const int target = i < body.carries ? i : stack++;
        const node store = insert_slice_node(g.nodes[target].type, g.nodes[target].shape, target, entire,
                                             moved(output_of(outer, body, i)), scan.where);
        g.roots.push(g.nodes.push(store));
    }
    return g;
}

class body_joiner {
public:
    constexpr body_joiner(schedule& outer, const schedule& body)
        : to_(outer),
          from_(body),
          index_(next_scan(outer)),
          loop_(outer.steps[index_].statement),
          statement_(outer.statements.size),
          node_(outer.nodes.size),
          group_(outer.groups.size),
          buffer_(outer.buffers.size) {}

    constexpr void run() {
        if (from_.faults.size > 0) return to_.fail(from_.faults[0]);
        share_geometry(to_, from_);
        to_.operations.own();
        to_.operations[0] += from_.operations[0];
        add_statements();
        add_steps();
        add_kernels();
        add_buffers();
        add_nodes();
        stack_buffers(to_);
    }

private:
    static constexpr int moved(int index, int by) { return index == none ? none : index + by; }

    /// Where a step of the outer plan, or the end of a range of them, is once the body's steps are in.
    constexpr int behind_body(int step_index) const {
        return step_index + (step_index > index_ ? from_.steps.size : 0);
    }

    /// The scan's own statement becomes a loop, and the root of the body's tree becomes its child.
    constexpr void add_statements() {
        to_.statements.own();
        for (statement& each : to_.statements) {
            each.first_step = behind_body(each.first_step);
            each.end_step = behind_body(each.end_step);
        }
        statement& loop = to_.statements[loop_];
        loop.kind = statement_kind::loop;
        loop.first_child = statement_;
        loop.iterations = {.count = length_of(to_, to_.nodes.data, leading_node(to_, to_.steps[index_])),
                           .first_port = buffer_};
        for (statement each : from_.statements) {
            each.first_step += index_ + 1;
            each.end_step += index_ + 1;
            each.parent = each.parent == none ? loop_ : each.parent + statement_;
            each.first_child = moved(each.first_child, statement_);
            each.next = moved(each.next, statement_);
            if (each.kind == statement_kind::loop) each.iterations.first_port += buffer_;
            to_.statements.push(each);
        }
    }

    constexpr void add_steps() {
        const vector<step> old = std::move(to_.steps);
        for (int i = 0; i <= index_; ++i) to_.steps.push(old[i]);
        to_.steps[index_].kind = step_kind::scan;
        for (step each : from_.steps) {
            each.first_phase += to_.phases.size;
            each.first_access += to_.accesses.size;
            each.group += group_;
            each.statement += statement_;
            each.working_memory = moved(each.working_memory, buffer_);
            to_.steps.push(each);
        }
        for (int i = index_ + 1; i < old.size; ++i) to_.steps.push(old[i]);
    }

    constexpr void add_kernels() {
        for (phase each : from_.phases) {
            each.body += to_.bodies.size;
            each.first_access += to_.accesses.size;
            to_.phases.push(each);
        }
        for (body each : from_.bodies) {
            each.first += to_.instructions.size;
            to_.bodies.push(each);
        }
        for (const instruction& line : from_.instructions) to_.instructions.push(line);
        for (access it : from_.accesses) {
            if (it.kind == access_kind::memory) it.source += buffer_;
            it.node = moved(it.node, node_);
            to_.accesses.push(it);
        }
    }

    /// The body's ports, and what it caches, last for one run of the loop. Its other buffers last for one iteration.
    constexpr void add_buffers() {
        to_.buffers.own();
        for (int b = to_.ports.size; b < buffer_; ++b) {
            buffer& each = to_.buffers.data[b];
            if (is_alias(each)) continue;
            each.first_step = behind_body(each.first_step);
            each.last_step = behind_body(each.last_step + 1) - 1;
            each.owner = behind_body(each.owner);
        }
        for (int b = 0; b < from_.buffers.size; ++b) {
            buffer each = from_.buffers[b];
            if (b < from_.ports.size) each.kind = buffer_kind::alias;
            each.level = b < from_.ports.size || is_cached(each) ? loop_ : each.level + statement_;
            each.value += node_;
            each.owner = moved(each.owner, index_ + 1);
            each.first_step = is_alias(each) ? INT32_MAX : each.first_step + index_ + 1;
            each.last_step = is_alias(each) ? none : each.last_step + index_ + 1;
            to_.buffers.push(each);
        }
    }

    /// Only listings and pictures need these.
    constexpr void add_nodes() {
        for (node n : from_.nodes) {
            change_operands(to_, n, [&](int, int from) { return from + node_; });
            to_.nodes.push(n);
        }
        for (placement each : from_.placements) {
            each.group = moved(each.group, group_);
            each.origin += node_;
            each.floor += 2 * group_;
            each.buffer = moved(each.buffer, buffer_);
            each.sum = moved(each.sum, node_);
            to_.placements.push(each);
        }
        for (group each : from_.groups) {
            each.first_member += to_.members.size;
            to_.groups.push(each);
        }
        for (const int id : from_.members) to_.members.push(id + node_);
    }

    schedule& to_;
    const schedule& from_;
    int index_;  ///< of the scan's step
    int loop_;   ///< its statement

    // Where the body's entries start in the tables of the outer plan.
    int statement_;
    int node_;
    int group_;
    int buffer_;
};

/// Puts the finished plan of `open_body(outer)` into `outer`.
constexpr void join_body(schedule& outer, const schedule& body) { body_joiner(outer, body).run(); }

}  // namespace weft::detail
