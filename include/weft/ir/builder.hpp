#pragma once

#include <weft/ir/geometry.hpp>
#include <weft/ir/graph.hpp>

namespace weft::detail {

/// Adds nodes to a graph. An equal node is found instead of added, which is all there is to merging.
class builder : public geometry {
public:
    source_line where{};  ///< of the statement being traced
    int epoch = 0;        ///< of what is computed from here on

    using geometry::geometry;

    constexpr void expect(int count) {
        g.nodes.reserve(count);
        nodes_.reserve(count);
    }

    constexpr int intern(node n) {
        if (epoch != 0 && n.epoch == 0 && is_computed(n.kind)) n.epoch = epoch;
        n.hash = static_cast<std::uint64_t>(n.attribute) * hash_factor +
                 static_cast<std::uint64_t>(((n.view + 1) * 1021 + n.shape) * std::int64_t{1024} +
                                            static_cast<int>(n.kind) * 64 + static_cast<int>(n.code) +
                                            (std::int64_t{n.epoch} << 40));
        for (int k = 0; k < n.arity; ++k)
            n.hash = ((n.hash >> 29 ^ n.hash) + static_cast<std::uint64_t>(n.operand[k])) * hash_factor;
        return n.hash = (n.hash >> 32 ^ n.hash) * hash_factor, nodes_.intern(g.nodes, n);
    }

    /// A node without operands.
    constexpr int source(family kind, element_type type, int shape_index, std::int64_t attribute = 0) {
        return intern({kind, type, shape_index, 0, {}, entire, attribute, opcode::none, nullptr, 0, where, {}, 0});
    }

    constexpr int constant(element_type type, int shape_index, bits value) {
        return source(family::constant, type, shape_index, value);
    }

    /// A term as a rank-0 tensor.
    constexpr int scalar(term value) {
        return source(is_constant(value) ? family::constant : family::extent, element_type::i64, add_shape({}), value);
    }

    /// A derivative can undo a view that `reshapes` with another one.
    constexpr int look(int id, int view, bool reshapes = false) {
        if (view == entire) return id;
        const node& n = g.nodes.data[id];
        if (n.kind == family::constant) return constant(n.type, g.views.data[view].shape, n.attribute);
        return intern({family::view,
                       n.type,
                       g.views.data[view].shape,
                       1,
                       {id},
                       view,
                       reshapes ? 1 : 0,
                       opcode::none,
                       nullptr,
                       0,
                       where,
                       {},
                       0});
    }

    /// A pointwise operation. Commuted operands are put in one order, so that they merge too.
    constexpr int map(const operation* op, element_type type, int a, int b = none, int c = none) {
        const bool swap = op->commutative && b < a;
        return intern({family::map,
                       type,
                       g.nodes.data[a].shape,
                       b == none   ? 1
                       : c == none ? 2
                                   : 3,
                       {swap ? b : a, swap ? a : b, c},
                       entire,
                       0,
                       op->code,
                       op,
                       0,
                       where,
                       {},
                       0});
    }

    /// The same for up to `max_map_operands`.
    constexpr int map(const operation* op, element_type type, const int* operands, int arity) {
        if (arity <= 2) return map(op, type, operands[0], arity > 1 ? operands[1] : none);
        node n{family::map, type, g.nodes.data[operands[0]].shape, arity, {}, entire, 0, op->code, op, 0, where, {}, 0};
        for (int k = 0; k < arity; ++k) n.operand[k] = operands[k];
        return intern(n);
    }

    /// The caller goes on to add every `result`.
    constexpr int call(const operation* op, const int* operands, int arity, int enclosed = none) {
        const int serial = g.calls.push(op->kernel.has_effect ? 1 : 0);
        node n{family::call, {}, add_shape({}), arity, {}, enclosed, op->kernel.has_effect ? serial : 0, op->code,
               op,           0,  where,         {},    0};
        for (int k = 0; k < arity; ++k) n.operand[k] = operands[k];
        return intern(n);
    }

    constexpr int result(int call_id, int position, element_type type, int shape_index) {
        return intern({family::result,
                       type,
                       shape_index,
                       1,
                       {call_id},
                       entire,
                       position,
                       opcode::none,
                       g.nodes.data[call_id].op,
                       0,
                       where,
                       {},
                       0});
    }

    constexpr int reduce(const operation* op, element_type type, std::int64_t axes, int value, int index = none) {
        return intern({family::reduce,
                       type,
                       without_axes(g.nodes.data[value].shape, axes),
                       index == none ? 1 : 2,
                       {value, index},
                       entire,
                       axes,
                       op->code,
                       op,
                       0,
                       where,
                       {},
                       0});
    }

    constexpr int contract(int a, int b, int shape_index, int axes) {
        return intern({family::contract,
                       g.nodes.data[a].type,
                       shape_index,
                       2,
                       {a, b},
                       entire,
                       axes,
                       opcode::none,
                       nullptr,
                       0,
                       where,
                       {},
                       0});
    }

    constexpr int cumsum(int id, int axis) {
        const node& n = g.nodes.data[id];
        return intern({family::cumsum, n.type, n.shape, 1, {id}, entire, axis, opcode::none, nullptr, 0, where, {}, 0});
    }

    /// A part of a tensor: a view, moved along some axes by indices that are held in tensors of the view's shape.
    struct selection {
        int view = entire;
        int count = 0;
        int index[max_rank]{};
        std::int64_t axes = 0;

        constexpr void move_by(int id, int axis) {
            axes |= indexing(count, axis);
            index[count++] = id;
        }
    };

    constexpr int shape_of(int base, const selection& part) const {
        return part.view == entire ? g.nodes.data[base].shape : g.views.data[part.view].shape;
    }

    constexpr int select(int base, const selection& part) {
        if (part.count == 0) return look(base, part.view);
        node n{family::gather,
               g.nodes.data[base].type,
               shape_of(base, part),
               1,
               {base},
               part.view,
               part.axes,
               opcode::none,
               nullptr,
               0,
               where,
               {},
               0};
        for (int k = 0; k < part.count; ++k) n.operand[n.arity++] = part.index[k];
        return intern(n);
    }

    /// `base` with `value` in the selected part. A part with indices can be added to instead, with `opcode::add`.
    constexpr int replace(int base, const selection& part, int value, opcode code = opcode::none) {
        node n{part.count == 0 ? family::insert_slice : family::scatter,
               g.nodes.data[base].type,
               g.nodes.data[base].shape,
               2,
               {base, value},
               part.view,
               part.axes,
               code,
               nullptr,
               0,
               where,
               {},
               0};
        for (int k = 0; k < part.count; ++k) n.operand[n.arity++] = part.index[k];
        return intern(n);
    }

    /// The part of its first operand that a view, a gather or a mutation reaches.
    static constexpr selection selection_of(const node& n) {
        selection part{n.view, 0, {}, n.kind == family::view ? 0 : n.attribute};
        for (int k = is_mutation(n.kind) ? 2 : 1; k < n.arity; ++k) part.index[part.count++] = n.operand[k];
        return part;
    }

private:
    intern_index nodes_;
};

}  // namespace weft::detail
