#pragma once

#include <weft/ir/geometry.hpp>
#include <weft/ir/graph.hpp>
#include <weft/ir/node_index.hpp>

namespace weft::detail {

/// A part of a tensor: a view, moved along some axes by indices that are held in tensors of the view's shape.
struct selection {
    int view = entire;
    int count = 0;
    int index[max_rank]{};
    std::int64_t axes = 0;
    bool may_repeat = false;  ///< several elements of the part may be one of the tensor

    constexpr void move_by(int id, int axis) {
        axes |= indexing(count, axis);
        index[count++] = id;
    }
};

/// The part of its first operand that a view, a gather or a mutation reaches.
constexpr selection selection_of(const graph& g, const node& n) {
    selection part{.view = n.view};
    for (int k = first_read(n.kind) + 1; k < n.arity; ++k) part.index[part.count++] = operand_of(g, n, k);
    if (part.count > 0) part.axes = n.indexed_axes();
    return part;
}

/// Adds nodes to a graph. An equal node is found instead of added, which is all there is to merging.
class builder : public geometry {
public:
    source_line where{};  ///< of the statement being traced
    int epoch = 0;        ///< of what is computed from here on

    using geometry::geometry;

    /// Makes room for `count` nodes.
    constexpr void expect(int count) {
        g.nodes.reserve(count);
        nodes_.expect(count);
    }

    constexpr int intern(const node& n) {
        if (epoch == 0 || n.epoch != 0 || !is_computed(n.kind)) return nodes_.intern(g, n);
        node dated = n;
        dated.epoch = epoch;
        return nodes_.intern(g, dated);
    }

    constexpr int constant(element_type type, int shape_index, bits value) {
        return nodes_.intern(g, constant_node(type, shape_index, value, where));
    }

    constexpr int iota(int shape_index) { return intern(iota_node(shape_index, where)); }

    constexpr int uninitialized(element_type type, int shape_index) {
        return intern(uninitialized_node(type, shape_index, where));
    }

    /// A term as a rank-0 tensor.
    constexpr int scalar(term value) {
        if (is_constant(value)) return constant(element_type::i64, add_shape({}), value);
        return intern(extent_node(add_shape({}), value, where));
    }

    /// Node `id` through `view`. A derivative can undo a view that `reshapes` with another one.
    constexpr int look(int id, int view, bool reshapes = false) {
        if (view == entire) return id;
        const node& n = g.nodes.data[id];
        if (n.kind == family::constant) return constant(n.type, g.views.data[view].shape, n.literal());
        return nodes_.intern(g, view_node(n.type, g.views.data[view].shape, id, view, where,
                                          reshapes ? node_role::reshape : node_role::plain));
    }

    /// The same, but it joins the view with any that `id` is itself.
    constexpr int seen_through(int id, int view) {
        const node& n = g.nodes.data[id];
        if (n.kind != family::view || !composes(n.view, view)) return look(id, view);
        return look(n.operand[0], compose(n.view, view));
    }

    /// A pointwise operation. Commuted operands are put in one order, so that they merge too.
    constexpr int map(const operation* op, element_type type, int a, int b = none, int c = none) {
        const bool swap = b < a && op->commutative;
        return intern(map_node(op, type, g.nodes.data[a].shape, where, swap ? b : a, swap ? a : b, c));
    }

    /// The same for up to `max_map_operands`.
    constexpr int map(const operation* op, element_type type, const int* operands, int arity) {
        if (arity <= 2) return map(op, type, operands[0], arity > 1 ? operands[1] : none);
        node n = map_node(op, type, g.nodes.data[operands[0]].shape, where, operands[0], operands[1], operands[2]);
        if (arity > 3) add_operands(g, n, operands + 3, arity - 3);
        return intern(n);
    }

    /// The caller goes on to add every `result`.
    constexpr int call(const operation* op, const int* operands, int arity, int region_index = none) {
        const int serial = g.calls.push(op->kernel.has_effect ? 1 : 0);
        node n = call_node(op, add_shape({}), region_index, where);
        if (op->kernel.has_effect) set_effect_serial(n, serial);
        add_operands(g, n, operands, arity);
        return intern(n);
    }

    constexpr int result(int call_id, int position, element_type type, int shape_index) {
        return intern(result_node(g.nodes.data[call_id].op, type, shape_index, call_id, position, where));
    }

    constexpr int reduce(const operation* op, element_type type, std::int64_t axes, int value, int index = none) {
        return intern(reduce_node(op, type, without_axes(g.nodes.data[value].shape, axes), axes, value, index, where));
    }

    constexpr int contract(int a, int b, int shape_index, int axes) {
        return intern(contract_node(g.nodes.data[a].type, shape_index, axes, a, b, where));
    }

    constexpr int cumsum(int id, int axis) {
        return intern(cumsum_node(g.nodes.data[id].type, g.nodes.data[id].shape, axis, id, where));
    }

    /// The selected part of `base`.
    constexpr int select(int base, const selection& part) {
        if (part.count == 0) return look(base, part.view);
        const node& table = g.nodes.data[base];
        const int shape_index = part.view == entire ? table.shape : g.views.data[part.view].shape;
        node n = gather_node(table.type, shape_index, base, part.view, part.axes, where);
        add_operands(g, n, part.index, part.count);
        return intern(n);
    }

    /// `base` with `value` in the selected part. A part with indices can be combined with it instead, as `code` says.
    constexpr int replace(int base, const selection& part, int value, opcode code = opcode::none) {
        const node& before = g.nodes.data[base];
        if (part.count == 0)
            return nodes_.intern(g, insert_slice_node(before.type, before.shape, base, part.view, value, where));
        if (code == opcode::none && part.may_repeat) code = opcode::overwrite;
        node n = scatter_node(before.type, before.shape, base, part.view, part.axes, value, code, where);
        add_operands(g, n, part.index, part.count);
        n.epoch = epoch;
        return nodes_.intern(g, n);
    }

    /// `base` with `value` in a part that nothing has written before.
    constexpr int fill_gap(int base, int view, int value) {
        node n = insert_slice_node(g.nodes.data[base].type, g.nodes.data[base].shape, base, view, value, where);
        n.role = node_role::fills_gap;
        return nodes_.intern(g, n);
    }

    /// The node that equals `id` but for its role.
    constexpr int with_role(int id, node_role role) {
        node n = g.nodes.data[id];
        n.role = role;
        return intern(n);
    }

private:
    node_index nodes_;
};

}  // namespace weft::detail
