#pragma once

#include <weft/ir/rebuilder.hpp>
#include <weft/ir/region.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/target/tuning.hpp>

// Turns `matmul(alpha * a, x)` into `alpha * matmul(a, x)`, where `a` is a matrix and `x` a vector. Storing the scaled
// matrix would take longer than the product.

namespace weft::detail {

/// Which operand of the product `n` is a matrix times a scalar, and which of that is the scalar.
struct scaled_matrix {
    int side = none;
    int factor = none;
};

constexpr scaled_matrix find_scaled_matrix(const graph& g, const node* nodes, const vector<int>& uses, const node& n) {
    for (int side = 0; side < 2 && n.kind == family::contract && n.epoch == 0; ++side) {
        const node& scaled = nodes[n.operand[side]];
        if (scaled.kind != family::map || scaled.code != opcode::multiply || uses.data[n.operand[side]] > 1 ||
            scaled.flags.invariant || n.matrix_axes() != (has_depth | (side == 0 ? has_rows : has_columns)))
            continue;
        for (int k = 0; k < 2; ++k) {
            const node& factor = nodes[scaled.operand[k]];
            const bool is_scalar = factor.kind == family::view && g.shapes[nodes[factor.operand[0]].shape].rank == 0;
            if (is_scalar || factor.kind == family::constant) return {.side = side, .factor = k};
        }
    }
    return {};
}

/// The copies of a recomputed value have to be rounded alike, as does a scan's body in its derivative. And `must`
/// speaks of the operations as they are written.
constexpr void move_scalar_factors(graph& g, const tuning& how) {
    if (!how.has(gain::own_rank) || g.demand_lines.size > 0 || !has_node(g, family::contract)) return;
    if (has_carries(g)) return;
    const vector<int> uses = count_uses(g);
    bool any = false;
    for (int id = 0; id < g.nodes.size; ++id) {
        const node& n = g.nodes.data[id];
        if (n.kind != family::contract || uses.data[id] == 0) continue;
        if (n.epoch != 0) return;
        any = any || find_scaled_matrix(g, g.nodes.data, uses, n).side != none;
    }
    if (!any) return;
    rebuilder next(g);
    next.start_rebuilding();
    for (int id = 0; id < next.old.size; ++id) {
        const node& n = next.old.data[id];
        const scaled_matrix found = find_scaled_matrix(g, next.old.data, uses, n);
        const int product = next.keep(id);
        if (found.side == none) continue;
        const node& scaled = next.old[n.operand[found.side]];
        const node factor = g.nodes[next.made[scaled.operand[found.factor]]];
        g.nodes[product].operand[found.side] = next.made[scaled.operand[1 - found.factor]];
        next.where = n.where;
        const int spread = factor.kind == family::constant
                               ? next.constant(n.type, n.shape, factor.literal())
                               : next.look(factor.operand[0], next.add_spread(n.shape, (1 << max_rank) - 1));
        next.made[id] = next.map(operation_of<ops::multiply>, n.type, product, spread);
    }
    next.finish_rebuilding();
}

}  // namespace weft::detail
