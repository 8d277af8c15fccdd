#pragma once

#include <utility>
#include <weft/ir/region.hpp>
#include <weft/passes/memory/stack_buffers.hpp>
#include <weft/passes/schedule/double_buffering.hpp>
#include <weft/schedule/strides.hpp>
#include <weft/schedule/tree.hpp>

// A scan's body is planned as a graph of its own, once the plan around it is done, and its tree then goes under a
// loop statement. Its carries are variables, so they are updated in place like any others.

namespace weft::detail {

/// The scans of a plan that have no body yet. Those that run one region and skip the same results and have the
/// same layouts share one plan.
struct scan_list {
    vector<int> steps;
    vector<int> bodies;  ///< for each of `steps`, its position in `firsts`
    vector<int> firsts;  ///< for each distinct body, the first step that runs it

    using tables = table_list<&scan_list::steps, &scan_list::bodies, &scan_list::firsts>;
};

/// What the plan around a scan promises for the port of its body that lies in access `s`. A carry lies in its result.
constexpr layout layout_of_port(const schedule& plan, const step& scan, int s) {
    const region& body = plan.regions[scan.region];
    const access& it = plan.accesses[scan.first_access + s];
    const int k = s - body.outputs;
    if (k >= 0 && k < body.carries) return layout_of_port(plan, scan, k);
    const int scanned = s >= body.carries && k < body.carries + body.sliced ? scanned_axis(plan, body, it.shape) : none;
    const int rank = plan.shapes[it.shape].rank;
    const int first = scanned == 0 ? 1 : 0;
    const int last = scanned == rank - 1 ? rank - 2 : rank - 1;
    if (first > last) return any_stride;
    return has_unit_stride(plan, it, last) ? row_major : has_unit_stride(plan, it, first) ? col_major : any_stride;
}

constexpr bool have_one_body(const schedule& plan, const step& a, const step& b) {
    if (a.region != b.region || (tile_loop_of(plan, a) == none) != (tile_loop_of(plan, b) == none)) return false;
    for (int s = 0; s < a.access_count; ++s)
        if ((plan.accesses[a.first_access + s].mode == skip_mode) !=
                (plan.accesses[b.first_access + s].mode == skip_mode) ||
            layout_of_port(plan, a, s) != layout_of_port(plan, b, s))
            return false;
    return true;
}

constexpr scan_list find_scans(const schedule& plan) {
    scan_list scans;
    for (int index = plan.regions.size > 0 && plan.faults.size == 0 ? 0 : plan.steps.size; index < plan.steps.size;
         ++index) {
        const step& each = plan.steps.data[index];
        if (each.kind != step_kind::call || each.op->code != opcode::scan) continue;
        int body = 0;
        while (body < scans.firsts.size && !have_one_body(plan, plan.steps.data[scans.firsts.data[body]], each)) ++body;
        if (body == scans.firsts.size) scans.firsts.push(index);
        scans.steps.push(index);
        scans.bodies.push(body);
    }
    return scans;
}

/// The tables whose indices mean the same in a plan and in its bodies. Planning only appends to them.
constexpr void share_geometry(graph& to, const graph& from) {
    to.shapes = from.shapes;
    to.views = from.views;
    to.borders = from.borders;
    to.formulas = from.formulas;
    to.dims = from.dims;
    to.requirements = from.requirements;
    to.regions = from.regions;
    to.enclosed = from.enclosed;
    to.lists = from.lists;
    to.demand_lines = from.demand_lines;
}

/// A carry that takes the last value of `carry`, and is laid out like it. Else `none`.
constexpr int older_carry(const schedule& plan, const step& scan, int carry) {
    const region& body = plan.regions[scan.region];
    for (int k = 0; k < body.carries && output_of(plan, body, carry) >= body.inputs; ++k)
        if (output_of(plan, body, k) == carry && layout_of_port(plan, scan, k) == layout_of_port(plan, scan, carry))
            return k;
    return none;
}

/// The graph of the body of a scan. Its ports are the scan's operands, then the stacks that are not skipped, and
/// then the second buffers of the carries that alternate. `previous` is the plan of the body before it, or else
/// `outer`.
constexpr schedule open_body(const schedule& outer, int step_index, const graph& previous) {
    const step& scan = outer.steps[step_index];
    const region& body = outer.regions[scan.region];
    const node* const nodes = nodes_of(outer, body);
    const access* results = outer.accesses.data + scan.first_access;
    schedule g;
    share_geometry(g, previous);
    const auto add_port = [&](port_kind kind, const node& like, int s, bool invariant) {
        const int index = g.ports.push({.kind = kind,
                                        .type = like.type,
                                        .order = layout_of_port(outer, scan, s),
                                        .declared = g.shapes[like.shape],
                                        .invariant = invariant,
                                        .carried = g.ports.size < body.carries,
                                        .tiled = tile_loop_of(outer, scan) != none,
                                        .may_iterate = may_run_in_kernel(body),
                                        .is_condition = g.ports.size == body.condition});
        return g.nodes.push(port_node(like.type, like.shape, index, {}));
    };
    for (int k = 0; k < body.inputs; ++k)
        add_port(k < body.carries ? port_kind::var : port_kind::in, nodes[k], body.outputs + k,
                 k >= body.carries + body.sliced);
    vector<int> targets(body.outputs, none);  // the port of each output
    for (int i = body.carries; i < body.outputs; ++i)
        if (results[i].mode != skip_mode)
            targets[i] = add_port(port_kind::out, nodes[output_of(outer, body, i)], i, false);
    for (int k = 0; k < body.carries; ++k) targets[k] = k;
    for (int k = 0; k < body.carries; ++k) {
        const int older = older_carry(outer, scan, k);
        if (!alternates(outer, scan, k, older)) continue;
        const int second = add_port(port_kind::out, nodes[k], k, false);
        g.ports[k].kind = port_kind::in;
        g.ports[second].alternates_with = k;
        g.ports[second].older_carry = older;
        targets[k] = older != none ? older : second;
        if (older != none) targets[older] = none;
    }
    const int shift = g.ports.size - body.inputs;
    vector<int> moved(body.size, none);
    for (int id = 0; id < body.size; ++id) moved.data[id] = id < body.inputs ? id : id + shift;
    g.nodes.reserve(body.size + 2 * body.outputs);
    for (int id = body.inputs; id < body.size; ++id) {
        node n = nodes[id];
        renumber_operands(g, n, moved.data);
        if (n.kind == family::call) {
            const int serial = g.calls.push(has_effect(n) ? 1 : 0);
            if (has_effect(n)) set_effect_serial(n, serial);
        }
        g.nodes.push(n);
    }
    for (int i = 0; i < body.outputs; ++i) {
        const int target = targets[i];
        if (target == none) continue;
        const node store = insert_slice_node(g.nodes[target].type, g.nodes[target].shape, target, entire,
                                             moved[output_of(outer, body, i)], scan.where);
        g.roots.push(g.nodes.push(store));
    }
    return g;
}

/// Puts the finished plans of all bodies into the plan around them, in one sweep.
class body_joiner {
public:
    /// `bodies` has a plan for each of `scans.firsts`.
    constexpr body_joiner(schedule& outer, const scan_list& scans, const schedule* bodies)
        : to_(outer), scans_(scans), bodies_(bodies), first_kernel_(scans.firsts.size, none) {}

    constexpr void run() {
        for (int i = 0; i < scans_.firsts.size; ++i)
            if (bodies_[i].faults.size > 0) return to_.fail(bodies_[i].faults[0]);
        share_geometry(to_, bodies_[scans_.firsts.size - 1]);
        make_room_for_steps();
        const vector<step> old = std::move(to_.steps);
        for (int index = 0, next = 0; index < old.size; ++index) {
            to_.steps.push(old.data[index]);
            if (next < scans_.steps.size && scans_.steps.data[next] == index) add_body(scans_.bodies.data[next++]);
        }
        stack_buffers(to_);
    }

private:
    /// Where a body's entries start in the tables of the outer plan.
    struct offsets {
        int step;
        int loop;  ///< the statement of its scan
        int statement;
        int node;
        int group;
        int buffer;
    };

    static constexpr int moved(int index, int by) { return index == none ? none : index + by; }

    /// Renumbers the steps in the statements and buffers of the outer plan.
    constexpr void make_room_for_steps() {
        vector<int> positions;  // of each step, and of the end
        for (int index = 0, next = 0, added = 0; index <= to_.steps.size; ++index) {
            positions.push(index + added);
            if (next < scans_.steps.size && scans_.steps.data[next] == index)
                added += bodies_[scans_.bodies.data[next++]].steps.size;
        }
        to_.statements.own();
        for (statement& each : to_.statements) {
            each.first_step = positions[each.first_step];
            each.end_step = positions[each.end_step];
        }
        to_.buffers.own();
        for (int b = to_.ports.size; b < to_.buffers.size; ++b) {
            buffer& each = to_.buffers.data[b];
            if (each.owner != none) each.owner = positions[each.owner];
            if (each.first_step > each.last_step) continue;
            each.first_step = positions[each.first_step];
            each.last_step = positions[each.last_step + 1] - 1;
        }
    }

    /// The latest step is the scan.
    constexpr void add_body(int index) {
        const schedule& body = bodies_[index];
        step& scan = to_.steps[to_.steps.size - 1];
        scan.kind = step_kind::scan;
        const offsets at{.step = to_.steps.size,
                         .loop = scan.statement,
                         .statement = to_.statements.size,
                         .node = to_.nodes.size,
                         .group = to_.groups.size,
                         .buffer = to_.buffers.size};
        statement& loop = to_.statements[at.loop];
        loop.kind = statement_kind::loop;
        loop.first_child = at.statement;
        loop.iterations = {.count = to_.regions[scan.region].length,
                           .first_port = at.buffer,
                           .end_buffer = at.buffer + body.buffers.size};
        to_.operations.own();
        to_.operations[0] += body.operations[0];
        if (first_kernel_[index] == none) first_kernel_[index] = add_kernels(body);
        add_statements(body, at);
        add_steps(body, at, first_kernel_[index]);
        add_buffers(body, at);
        add_nodes(body, at);
    }

    /// Returns where they start in `bodies`.
    constexpr int add_kernels(const schedule& from) {
        const int first = to_.bodies.size;
        for (body each : from.bodies) {
            each.first += to_.instructions.size;
            to_.bodies.push(each);
        }
        for (int i = 0; i < from.instructions.size; ++i) to_.instructions.push(from.instructions.data[i]);
        return first;
    }

    constexpr void add_statements(const schedule& body, const offsets& at) {
        for (statement each : body.statements) {
            each.first_step += at.step;
            each.end_step += at.step;
            each.parent = each.parent == none ? at.loop : each.parent + at.statement;
            each.first_child = moved(each.first_child, at.statement);
            each.next = moved(each.next, at.statement);
            each.iterations.first_port = moved(each.iterations.first_port, at.buffer);
            each.iterations.end_buffer = moved(each.iterations.end_buffer, at.buffer);
            to_.statements.push(each);
        }
    }

    constexpr void add_steps(const schedule& body, const offsets& at, int first_kernel) {
        for (step each : body.steps) {
            each.first_phase += to_.phases.size;
            each.first_access += to_.accesses.size;
            each.group += at.group;
            each.statement += at.statement;
            each.working_memory = moved(each.working_memory, at.buffer);
            to_.steps.push(each);
        }
        for (phase each : body.phases) {
            each.body += first_kernel;
            each.first_access += to_.accesses.size;
            to_.phases.push(each);
        }
        for (int i = 0; i < body.accesses.size; ++i) {
            access it = body.accesses.data[i];
            if (has_buffer(it.kind)) it.source += at.buffer;
            if (it.kind == access_kind::bounds) it.value += to_.lookups.size;
            if (it.node != none) it.node += at.node;
            to_.accesses.push(it);
        }
        for (const lookup& each : body.lookups) to_.lookups.push(each);
    }

    /// The body's ports, and what it caches, last for one run of the loop. Its other buffers last for one iteration.
    constexpr void add_buffers(const schedule& body, const offsets& at) {
        for (int b = 0; b < body.buffers.size; ++b) {
            buffer each = body.buffers.data[b];
            if (b < body.ports.size) each.kind = buffer_kind::alias;
            each.level = b < body.ports.size || is_cached(each) ? at.loop : each.level + at.statement;
            each.value += at.node;
            each.owner = moved(each.owner, at.step);
            const bool has_lifetime = !is_alias(each) && each.first_step <= each.last_step;
            each.first_step = has_lifetime ? each.first_step + at.step : INT32_MAX;
            each.last_step = has_lifetime ? each.last_step + at.step : none;
            if (b < body.ports.size && body.ports.data[b].alternates_with != none) {
                each.kind = buffer_kind::second_buffer;
                each.carry = body.ports.data[b].alternates_with;
                each.older_carry = body.ports.data[b].older_carry;
                each.first_step = at.step - 1;
                each.last_step = at.step + body.steps.size - 1;
            }
            to_.buffers.push(each);
        }
    }

    /// Only listings and pictures need these.
    constexpr void add_nodes(const schedule& body, const offsets& at) {
        for (int id = 0; id < body.nodes.size; ++id) {
            node n = body.nodes.data[id];
            change_operands(to_, n, [&](int, int from) { return from + at.node; });
            to_.nodes.push(n);
            placement its = body.placements.data[id];
            its.origin += at.node;
            its.floor += 2 * at.group;
            if (its.group != none) its.group += at.group;
            if (its.buffer != none) its.buffer += at.buffer;
            if (its.sum != none) its.sum += at.node;
            to_.placements.push(its);
        }
        for (group each : body.groups) {
            each.first_member += to_.members.size;
            to_.groups.push(each);
        }
        for (int m = 0; m < body.members.size; ++m) to_.members.push(body.members.data[m] + at.node);
    }

    schedule& to_;
    const scan_list& scans_;
    const schedule* bodies_;
    vector<int> first_kernel_;  ///< for each body, where its kernels start in the outer plan
};

}  // namespace weft::detail
