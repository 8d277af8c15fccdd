#pragma once

#include <utility>
#include <weft/passes/graph/item_bodies.hpp>
#include <weft/passes/graph/pointwise_scans.hpp>
#include <weft/passes/graph/rounding.hpp>
#include <weft/passes/graph/simplify.hpp>
#include <weft/passes/graph/unroll.hpp>
#include <weft/schedule/schedule.hpp>

// An item loop is one that each item runs on its own: it has no slices and no stacks, and its body is pointwise once
// its small axes are unrolled. This pass gives such a loop a carry for each component, and only operands of the shape
// of the items. To `fuse` it is then a pointwise operation with several results.

namespace weft::detail {

/// Whether a loop could be an item loop, as far as the kinds and the shapes of its nodes tell.
constexpr bool may_be_item_loop(const graph& g, const region& body, const fusion_tuning& limits) {
    if (body.carries == 0 || body.sliced > 0 || body.counter != 0 || (body.length == 1 && body.condition != none))
        return false;
    const node* const nodes = nodes_of(g, body);
    int rank = 0;
    for (int k = 0; k < body.carries; ++k) rank = greater_of(rank, g.shapes[nodes[k].shape].rank);
    const auto is_long = [&](term extent) {
        return !is_constant(extent) || extent > greater_of(limits.small_axis, limits.indexed_axis);
    };
    const auto long_axes_of = [&](int id) {
        const shape& s = g.shapes.data[nodes[id].shape];
        shape kept;
        for (int a = 0; a < s.rank; ++a)
            if (is_long(s.extent[a])) kept.extent[kept.rank++] = s.extent[a];
        return kept;
    };
    for (int id = body.inputs; id < body.size && rank > 0; ++id) {
        const node& n = nodes[id];
        if (n.kind == family::call || is_indexed(n) || n.epoch != 0) return false;
        if (n.kind == family::insert_slice && long_axes_of(id) != long_axes_of(n.operand[1])) return false;
        if ((n.kind == family::reduce || n.kind == family::contract) &&
            long_axes_of(id).rank < long_axes_of(n.operand[0]).rank)
            return false;
    }
    return rank > 0;
}

/// Whether a body only maps values of the shape of its carries, and captures under any view.
constexpr bool has_one_shape(const graph& g, region body, const fusion_tuning& limits) {
    body.outputs = body.carries;
    return item_shape_of(g, body, limits) != none;
}

/// Makes the body that one loop has as an item loop.
class item_loop_finder : public geometry {
public:
    /// A port of the old body, or a value that it generates, under a view.
    struct operand {
        node source;
        int view;
    };

    int region_index = none;  ///< of the new body, if there is one
    int item_shape = none;
    int operations = 0;     ///< of the old body, as `count_operations` counts
    int handled_nodes = 0;  ///< the most that the body has had
    vector<operand> operands;
    vector<small_axes> axes;  ///< of each old carry: those along which it is split
    vector<int> positions;    ///< among the new results, of each component of the old ones that are read

    /// `readers` counts those of each result. Unless it `splits` them, small axes count among those of the items.
    constexpr item_loop_finder(graph& target, const tuning& how, const region& body, const int* readers, bool splits)
        : geometry(target), how_(how), body_(body), readers_(readers), splits_(splits) {}

    /// The body may have so many nodes at any time.
    constexpr void run(int most_nodes) {
        most_nodes_ = most_nodes;
        if (body_.size > most_nodes || !choose_items()) return;
        vector<node> nodes = std::move(g.nodes);
        vector<int> roots = std::move(g.roots);
        vector<port> ports = std::move(g.ports);
        split_body split;
        handled_nodes = body_.size;
        if (split_carries(split)) build(split);
        g.nodes = std::move(nodes);
        g.roots = std::move(roots);
        g.ports = std::move(ports);
    }

    /// The view of component `c` of carry `k`.
    constexpr int view_of_component(int k, int c) {
        return add_view(with_fixed_axes(*this, spelled_out(g, entire, shape_of_carry(k)), axes[k].mask, c));
    }

private:
    constexpr int shape_of_carry(int k) const { return nodes_of(g, body_)[k].shape; }

    /// The axes of a condition are those of the items, however small they are.
    constexpr bool choose_items() {
        const fusion_tuning limits = limits_for(g, how_.machine.fusion);
        const int item_rank = body_.condition != none ? g.shapes[shape_of_carry(body_.condition)].rank : 0;
        for (int k = 0; k < body_.carries; ++k) {
            const shape s = g.shapes[shape_of_carry(k)];
            const small_axes small = small_axes_of(s, limits);
            small_axes own;
            for (int a = item_rank; a < s.rank && splits_; ++a) {
                if (!small.has(a)) continue;
                own.mask |= 1U << a;
                own.components *= static_cast<int>(s.extent[a]);
            }
            axes.push(own);
        }
        for (int i = 0; i < body_.outputs; ++i) {
            if (readers_[i] == 0) continue;
            if (i >= body_.carries) return false;
            const int own = without_axes(shape_of_carry(i), axes[i].mask);
            if (item_shape != none && own != item_shape) return false;
            item_shape = own;
        }
        return item_shape != none && g.shapes[item_shape].rank > 0;
    }

    /// Runs the passes that a body needs on a graph of its own, whose roots are the components of the next carries.
    constexpr bool split_carries(split_body& split) {
        for (int id = 0; id < body_.size; ++id) g.nodes.push(nodes_of(g, body_)[id]);
        for (int k = 0; k < body_.inputs; ++k)
            g.ports.push({.type = g.nodes[k].type, .order = any_stride, .declared = g.shapes[g.nodes[k].shape]});
        for (int k = 0; k < body_.carries; ++k) g.roots.push(add_copy(output_of(g, body_, k)));
        simplify(g);
        operations = count_operations(g) - count_copies();
        const vector<int> wholes = std::move(g.roots);
        builder views(g);
        for (int k = 0; k < body_.carries; ++k) {
            split.first.push(g.roots.size);
            const int next = g.nodes[wholes[k]].code == opcode::copy ? g.nodes[wholes[k]].operand[0] : wholes[k];
            for (int c = 0; c < axes[k].components; ++c)
                g.roots.push(add_copy(views.seen_through(next, view_of_component(k, c))));
        }
        const int components = g.roots.size;
        if (splits_) unroll();
        if (g.roots.size != components) return false;
        pin_rounding(g);
        split.nodes = std::move(g.nodes);
        split.next = std::move(g.roots);
        split.axes = axes;
        return true;
    }

    /// Passes drop a root that is a port.
    constexpr int add_copy(int id) {
        return g.nodes.push(copy_node(g.nodes[id], id, node_role::plain, g.nodes[id].where));
    }

    constexpr int count_copies() const {
        int count = 0;
        for (const node& n : g.nodes) count += n.code == opcode::copy ? 1 : 0;
        return count;
    }

    /// The vectors run along the items, so what those share is unrolled too, though it has no long axis.
    constexpr void unroll() {
        tuning wider = how_;
        wider.machine.fusion.unrolled_operations =
            lesser(wider.machine.fusion.unrolled_operations, most_nodes_ - g.nodes.size);
        if (small_axes_of(g.shapes[item_shape], limits_for(g, how_.machine.fusion)).mask == 0)
            wider.machine.fusion.long_axis = 0;
        if (!unroller(g, wider).run()) return;
        handled_nodes = greater_of(handled_nodes, g.nodes.size);
        simplify(g);
    }

    constexpr void build(const split_body& split) {
        item_body_builder made(g, body_, split, item_shape, most_nodes_);
        for (int k = 0; k < body_.carries; ++k)
            for (int c = 0; c < axes[k].components && readers_[k] > 0; ++c)
                positions.push(made.keep_carry(k, view_of_component(k, c)));
        region_index = made.finish();
        handled_nodes = greater_of(handled_nodes, g.nodes.size);
        for (const viewed_node& each : made.carries) operands.push({.source = split.nodes[each.id], .view = each.view});
        for (const viewed_node& each : made.captures)
            operands.push({.source = split.nodes[each.id], .view = each.view});
    }

    const tuning& how_;
    const region body_;
    const int* readers_;
    const bool splits_;
    int most_nodes_ = 0;
};

class item_loop_splitter : public rebuilder {
public:
    constexpr item_loop_splitter(schedule& plan, const tuning& how)
        : rebuilder(plan),
          plan_(plan),
          how_(how),
          readers_(plan.nodes.size, 0),
          spare_nodes_(how.machine.fusion.item_loop_nodes - plan.nodes.size) {}

    /// Returns whether it has found any item loop.
    constexpr bool run() {
        for (const node& n : g.nodes)
            for (int k = 0; k < n.arity; ++k) ++readers_.data[operand_of(g, n, k)];
        start_rebuilding();
        bool any = false;
        for (int id = 0; id < old.size; ++id) {
            where = old.data[id].where;
            if (is_scan(old.data[id]) && emit_loop(id)) {
                any = true;
                id = end_of_old_results(id) - 1;
            } else {
                keep(id);
            }
        }
        finish_rebuilding();
        return any;
    }

private:
    /// Whether a loop or its graph takes tensors like its carries apart. Otherwise whole ones have full vectors as they
    /// are.
    constexpr bool mixes_components(const region& body) const {
        const fusion_tuning& limits = how_.machine.fusion;
        if (!has_one_shape(g, body, limits)) return true;
        const int shape_index = nodes_of(g, body)[0].shape;
        if (!small_axes_of(g.shapes[shape_index], limits).can_unroll()) return false;
        for (const node& n : old) {
            if (is_scan(n) && !has_one_shape(g, body_of(g, n), limits)) return true;
            if (n.arity == 0 || (n.shape != shape_index && old[n.operand[0]].shape != shape_index)) continue;
            const bool is_whole = n.kind == family::map || n.kind == family::call || n.kind == family::result ||
                                  (n.kind == family::insert_slice && n.view == entire) ||
                                  (n.kind == family::view && g.shapes[old[n.operand[0]].shape].rank == 0);
            if (!is_whole) return true;
        }
        return false;
    }

    /// Whether a loop without a condition is all of its graph, and each carry can live in the port that it ends in. It
    /// then needs no temporary as a scan, and is faster without slots.
    constexpr bool stands_alone(int call, const region& body) const {
        if (body.condition != none || g.roots.size != body.carries || !has_one_shape(g, body, how_.machine.fusion))
            return false;
        for (int k = 0; k < body.inputs; ++k) {
            const int from = operand_of(g, old[call], k);
            const int source = old[from].kind == family::view ? old[from].operand[0] : from;
            const int target = k < body.carries ? only_port_of(call + 1 + k) : none;
            const bool is_fixed = old[source].kind == family::constant ||
                                  (source < g.ports.size && g.ports[source].kind == port_kind::in);
            if ((k < body.carries && target == none) || (!is_fixed && from != target)) return false;
        }
        return true;
    }

    /// The port that a value replaces, if nothing else reads the value. Else `none`.
    constexpr int only_port_of(int id) const {
        for (const int root : g.roots)
            if (const node& n = old[root]; n.kind == family::insert_slice && n.view == entire && n.operand[1] == id &&
                                           n.operand[0] < g.ports.size && readers_[id] == 1 && readers_[root] == 0)
                return n.operand[0];
        return none;
    }

    constexpr bool emit_loop(int call) {
        const region body = body_of(g, old[call]);
        if (!may_be_item_loop(g, body, how_.machine.fusion) || stands_alone(call, body)) return false;
        item_loop_finder found(g, how_, body, readers_.data + call + 1,
                               how_.has(gain::unrolling) && mixes_components(body));
        found.run(spare_nodes_);
        spare_nodes_ -= found.handled_nodes;
        if (found.region_index == none) return false;
        vector<int> operands;
        for (const auto& [source, view] : found.operands) {
            const bool is_port = source.kind == family::port;
            const int whole = is_port ? made[operand_of(g, old[call], source.port_index())] : intern(source);
            operands.push(seen_through(whole, view));
        }
        node loop = call_node(old[call].op, old[call].shape, found.region_index, where);
        loop.epoch = old[call].epoch;
        loop.flags = old[call].flags;
        add_operands(g, loop, operands.data, operands.size);
        const int first = g.nodes.push(loop) + 1;
        for (int k = 0; k < g.regions[found.region_index].carries; ++k) {
            node last = result_node(loop.op, g.nodes[operands[k]].type, found.item_shape, first - 1, k, where);
            last.epoch = loop.epoch;
            last.flags = loop.flags;
            g.nodes.push(last);
        }
        for (int k = 0, next = 0; k < body.carries; ++k) {
            const int id = call + 1 + k;
            if (readers_[id] == 0) continue;
            const bool is_split = found.axes[k].mask != 0;
            made[id] = is_split ? uninitialized(old[id].type, old[id].shape) : first + found.positions[next++];
            for (int c = 0; is_split && c < found.axes[k].components; ++c)
                made[id] = replace(made[id], {.view = found.view_of_component(k, c)}, first + found.positions[next++]);
        }
        plan_.operations.own();
        plan_.operations[0] += found.operations;
        return true;
    }

    schedule& plan_;
    const tuning& how_;
    vector<int> readers_;  ///< of each old node
    int spare_nodes_;
};

/// The nodes in the bodies that this pass works on, or has made. What `must` demands speaks of loops as they are
/// written.
constexpr int nodes_in_item_loops(const graph& g, const tuning& how) {
    if (g.regions.size == 0 || g.demand_lines.size > 0 || !how.fusing || !how.has(gain::inner_scans) ||
        g.nodes.size >= how.machine.fusion.item_loop_nodes)
        return 0;
    int count = 0;
    for (const node& n : g.nodes)
        if (is_scan(n) && may_be_item_loop(g, body_of(g, n), how.machine.fusion)) count += body_of(g, n).size;
    return count;
}

constexpr void split_item_loops(schedule& plan, const tuning& how) {
    if (nodes_in_item_loops(plan, how) > 0 && item_loop_splitter(plan, how).run()) simplify(plan);
}

}  // namespace weft::detail
