#pragma once

#include <weft/ir/graph.hpp>
#include <weft/ops/arithmetic.hpp>

// Fuses each floating product that only a sum reads into that sum. Nothing else does: the kernels keep the compiler
// from it. docs/numerics.md lists such liberties with rounding.

namespace weft::detail {

/// The multiply-add that takes the place of `sum`, whose operand `side` is `product`.
constexpr node multiply_add_node(node sum, int side, const node& product) {
    sum.op = sum.code == opcode::add ? operation_of<ops::multiply_add>
             : side == 0             ? operation_of<ops::multiply_subtract>
                                     : operation_of<ops::subtract_product>;
    sum.code = sum.op->code;
    sum.arity = 3;
    sum.operand[2] = sum.operand[1 - side];
    sum.operand[0] = product.operand[0];
    sum.operand[1] = product.operand[1];
    return sum;
}

constexpr bool is_product(const node& n) { return n.code == opcode::multiply && n.kind == family::map; }

/// The operand of a sum or a difference that can be fused into it, or `none`. A difference of two products stays, so
/// that it is 0 where they are equal.
constexpr int fusible_side(const graph& g, const vector<int>& uses, const node& sum) {
    const node* const nodes = g.nodes.data;
    const int left = sum.operand[0];
    const int right = sum.operand[1];
    for (int side = 1; side >= 0; --side) {
        const int id = side == 1 ? right : left;
        if (uses.data[id] != 1 || nodes[id].code != opcode::multiply) continue;
        const node& product = nodes[id];
        if (product.kind != family::map || product.flags.as_written || product.flags.invariant != sum.flags.invariant)
            continue;
        if (!is_floating(sum.type) || sum.role == node_role::accumulates) return none;
        if (sum.code == opcode::subtract && is_product(nodes[side == 1 ? left : right])) return none;
        if (g.demand_lines.size == 0) return side;
        if ((sum.flags.demands | nodes[left].flags.demands | nodes[right].flags.demands) != 0) return none;
        if ((nodes[product.operand[0]].flags.demands | nodes[product.operand[1]].flags.demands) != add_to_mode)
            return side;
    }
    return none;
}

constexpr void fuse_multiply_adds(graph& g) {
    const vector<int> uses = count_uses(g);
    for (int id = 0; id < g.nodes.size; ++id) {
        const opcode code = g.nodes.data[id].code;
        if ((code != opcode::add && code != opcode::subtract) || g.nodes.data[id].kind != family::map ||
            uses.data[id] == 0)
            continue;
        const int side = fusible_side(g, uses, g.nodes.data[id]);
        if (side == none) continue;
        g.nodes.own();
        node& sum = g.nodes.data[id];
        sum = multiply_add_node(sum, side, g.nodes.data[sum.operand[side]]);
    }
}

}  // namespace weft::detail
