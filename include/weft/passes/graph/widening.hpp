#pragma once

#include <weft/ir/region.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/passes/graph/compact.hpp>

// These passes spare a cast from `float16` or `bfloat16` a wide copy in memory. A loop fuses it like any other
// operation. A product, a gather and a scan read memory, so they are given the narrow elements instead.

namespace weft::detail {

class widening_sinker : public rebuilder {
public:
    using rebuilder::rebuilder;

    constexpr void run() {
        start_rebuilding();
        for (int id = 0; id < old.size; ++id) {
            node n = translated(id);
            where = n.where;
            if (n.kind == family::map || n.kind == family::reduce)
                change_operands(g, n, [&](int, int from) { return cast_last(from); });
            if (n.kind == family::contract) narrow_factor(n);
            if (is_scan(n) && reads_tables(body_of(g, n))) narrow_inputs(n);
            made.data[id] = n.kind == family::gather ? gather_then_widen(n) : g.nodes.push(n);
        }
        finish_rebuilding();
        compact(g);
    }

private:
    /// The widening cast that node `id` shows through any views, or `none`.
    constexpr int cast_beneath(int id) const {
        while (g.nodes[id].kind == family::view && g.nodes[id].flags.demands == 0) id = g.nodes[id].operand[0];
        return is_widening(g, g.nodes[id]) && g.nodes[id].flags.demands == 0 ? id : none;
    }

    /// The same views of the operand of that cast.
    constexpr int before_cast(int id) {
        const node n = g.nodes[id];
        return n.kind == family::view ? seen_through(before_cast(n.operand[0]), n.view) : n.operand[0];
    }

    /// Node `id`, with any views of a widening cast moved before that. A view would need all of the cast in memory.
    constexpr int cast_last(int id) {
        const int found = cast_beneath(id);
        if (found == none || found == id) return id;
        node cast = g.nodes[found];
        cast.shape = g.nodes[id].shape;
        cast.operand[0] = before_cast(id);
        return intern(cast);
    }

    /// A product takes one narrow operand, along whose rows or columns its vectors then run.
    constexpr void narrow_factor(node& n) {
        if (n.type != element_type::f32) return;
        const bool rows = (n.matrix_axes() & has_rows) != 0;
        const bool columns = (n.matrix_axes() & has_columns) != 0;
        if (!rows && !columns && cast_beneath(n.operand[0]) != none) std::swap(n.operand[0], n.operand[1]);
        if ((columns || !rows) && cast_beneath(n.operand[1]) != none) n.operand[1] = before_cast(n.operand[1]);
        else if (rows && cast_beneath(n.operand[0]) != none) n.operand[0] = before_cast(n.operand[0]);
    }

    constexpr int gather_then_widen(node n) {
        const int found = cast_beneath(n.operand[0]);
        if (found == none || n.flags.demands != 0) return g.nodes.push(n);
        node cast = g.nodes[found];
        n.operand[0] = before_cast(n.operand[0]);
        n.type = g.nodes[n.operand[0]].type;
        cast.shape = n.shape;
        cast.operand[0] = g.nodes.push(n);
        return g.nodes.push(cast);
    }

    constexpr bool reads_tables(const region& body) const {
        for (int id = body.inputs; id < body.size && !body.is_item_loop; ++id)
            if (const node& n = nodes_of(g, body)[id];
                n.kind == family::contract || n.kind == family::gather || is_scan(n))
                return true;
        return false;
    }

    /// Moves the casts of what a scan slices and captures into a copy of its body, which is planned by these passes
    /// too.
    constexpr void narrow_inputs(node& scan) {
        const region body = body_of(g, scan);
        vector<element_type> types;
        bool any = false;
        change_operands(g, scan, [&](int k, int from) {
            if (k < body.carries || cast_beneath(from) == none) return from;
            any = true;
            return before_cast(from);
        });
        if (!any) return;
        for (int k = 0; k < scan.arity; ++k) types.push(g.nodes[operand_of(g, scan, k)].type);
        set_region(scan, g.regions.push(body));
        change_region(g, scan.region_index(), [&] { retype_ports(types); });
    }

    constexpr void retype_ports(const vector<element_type>& types) {
        rebuilder body(g);
        body.start_rebuilding();
        for (int k = 0; k < types.size; ++k) g.nodes[body.keep(k)].type = types[k];
        for (int k = 0; k < types.size; ++k)
            if (const node& port = body.old[k]; port.type != types[k])
                body.made[k] = g.nodes.push(map_node(operation_of<ops::cast>, port.type, port.shape, where, k));
        for (int id = types.size; id < body.old.size; ++id) body.keep(id);
        body.finish_rebuilding();
    }
};

constexpr bool has_widening_cast(const graph& g) {
    const node* const nodes = g.nodes.data;
    for (int id = g.nodes.size; id-- > 0;)
        if (nodes[id].code == opcode::cast && is_widening(g, nodes[id])) return true;
    return false;
}

constexpr void sink_widening_casts(graph& g) {
    if (has_widening_cast(g)) widening_sinker(g).run();
}

/// Gives each reader a cast of its own, since readers in several kernels would store a shared one.
constexpr void repeat_widening_casts(graph& g) {
    if (!has_widening_cast(g)) return;
    rebuilder next(g);
    next.start_rebuilding();
    for (int id = 0; id < next.old.size; ++id) {
        node n = next.translated(id);
        if (n.kind == family::map || n.kind == family::reduce)
            change_operands(g, n, [&](int, int from) {
                const node cast = g.nodes[from];
                return is_widening(g, cast) && cast.flags.demands == 0 ? g.nodes.push(cast) : from;
            });
        next.made.data[id] = g.nodes.push(n);
    }
    next.finish_rebuilding();
    compact(g);
}

}  // namespace weft::detail
