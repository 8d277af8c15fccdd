#pragma once

#include <utility>
#include <weft/ir/graph.hpp>
#include <weft/ir/rebuilder.hpp>
#include <weft/ops/arithmetic.hpp>

// The two liberties that weft takes with rounding: it reassociates sums of products, and it fuses multiply-adds.

namespace weft::detail {

/// Whether the kernel of `n` can add it to an accumulator, where a loop would need it in memory first.
constexpr bool can_be_added(const node& n) {
    return n.kind == family::contract || (n.kind == family::result && (n.op->kernel.modes & add_to_mode) != 0);
}

/// Turns `y + (a@b - c@d)` into `(y + a@b) - c@d`, so that each product can be added straight into `y`.
class sum_flattener : public rebuilder {
public:
    constexpr explicit sum_flattener(graph& target)
        : rebuilder(target), uses_(count_uses(target)), products_(target.nodes.size, 0) {}

    constexpr void run() {
        if (!count_products()) return;
        start_rebuilding();
        for (int id = 0; id < old.size; ++id) {
            const node& n = old.data[id];
            const int side = uses_.data[id] > 0 ? side_to_open(old, n) : none;
            if (side == none) keep(id);
            else made.data[id] = add_leaves(n, made.data[n.operand[1 - side]], n.operand[side]);
        }
        finish_rebuilding();
    }

private:
    static constexpr bool is_sum(const node& n) {
        return n.kind == family::map &&
               (n.code == opcode::add || n.code == opcode::subtract || n.code == opcode::negate);
    }

    constexpr bool opens(const vector<node>& nodes, int id) const {
        return is_sum(nodes.data[id]) && uses_.data[id] == 1 && !nodes.data[id].flags.invariant &&
               !nodes.data[id].flags.as_written && (nodes.data[id].flags.demands & ~unsigned{add_to_mode}) == 0;
    }

    /// Returns whether there is a sum to flatten.
    constexpr bool count_products() {
        bool any = false;
        for (int id = 0; id < g.nodes.size; ++id) {
            const node& n = g.nodes.data[id];
            if (can_be_added(n)) products_.data[id] = 1;
            if (n.kind != family::map || uses_.data[id] == 0) continue;
            for (int k = 0; k < n.arity; ++k)
                products_.data[id] += uses_.data[operand_of(g, n, k)] == 1 ? products_.data[operand_of(g, n, k)] : 0;
            if (products_.data[id] < 2) continue;
            if (!is_sum(n)) products_.data[id] = 1;
            else any = any || side_to_open(g.nodes, n) != none;
        }
        return any;
    }

    /// The operand that is a sum of several products, if the other one already has memory to add them to.
    constexpr int side_to_open(const vector<node>& nodes, const node& n) const {
        if (!is_sum(n) || n.arity != 2 || n.flags.as_written) return none;
        for (int side = 1; side >= (n.code == opcode::add ? 0 : 1); --side) {
            const int sum = n.operand[side];
            const int other = n.operand[1 - side];
            if (products_.data[sum] < 2 || !opens(nodes, sum)) continue;
            const node& beneath =
                nodes.data[nodes.data[other].kind == family::view ? nodes.data[other].operand[0] : other];
            const bool accumulates = beneath.kind == family::port
                                         ? g.ports.data[beneath.port_index()].kind != port_kind::in
                                         : is_mutation(beneath.kind) || products_.data[other] > 0;
            if (accumulates && (nodes.data[other].flags.demands & add_to_mode) == 0 &&
                (products_.data[other] != 1 || (nodes.data[sum].flags.demands & add_to_mode) != 0))
                return side;
        }
        return none;
    }

    constexpr int add_leaves(const node& top, int total, int sum) {
        struct pending {
            int id;
            bool negative;
        };
        vector<pending> stack;
        stack.push({sum, top.code == opcode::subtract});
        while (stack.size > 0) {
            const pending next = stack[--stack.size];
            const node& n = old[next.id];
            if (opens(old, next.id) && products_[next.id] > 0) {
                for (int k = n.arity - 1; k >= 0; --k)
                    stack.push({operand_of(g, n, k), next.negative != (n.code != opcode::add && k == n.arity - 1)});
                continue;
            }
            node link = top;
            link.op = next.negative ? operation_of<ops::subtract> : operation_of<ops::add>;
            link.code = link.op->code;
            link.operand[0] = total;
            link.operand[1] = made[next.id];
            link.flags.demands = stack.size == 0 ? top.flags.demands : 0;
            if (node& leaf = g.nodes[link.operand[1]]; can_be_added(leaf) && old[sum].flags.demands != 0)
                leaf.flags.demands |= add_to_mode, leaf.flags.demanded_at = old[sum].flags.demanded_at;
            total = g.nodes.push(link);
        }
        return total;
    }

    vector<int> uses_;
    vector<int> products_;  ///< how many products a sum adds up
};

constexpr void flatten_sums(graph& g) { sum_flattener(g).run(); }

constexpr bool is_product(const node& n) { return n.kind == family::map && n.code == opcode::multiply; }

/// Fuses each floating product that only a sum reads into that sum. Nothing else does: the kernels keep the compiler
/// from it. A difference of two products stays, so that it is 0 where they are equal.
constexpr void fuse_multiply_adds(graph& g) {
    const vector<int> uses = count_uses(g);
    for (int id = 0; id < g.nodes.size; ++id) {
        const node& sum = g.nodes.data[id];
        if ((sum.code != opcode::add && sum.code != opcode::subtract) || sum.kind != family::map ||
            !is_floating(sum.type) || uses.data[id] == 0 || sum.role == node_role::accumulates ||
            (sum.flags.demands | g.nodes.data[sum.operand[0]].flags.demands |
             g.nodes.data[sum.operand[1]].flags.demands) != 0)
            continue;
        if (sum.code == opcode::subtract && is_product(g.nodes.data[sum.operand[0]]) &&
            is_product(g.nodes.data[sum.operand[1]]))
            continue;
        for (int side = 1; side >= 0; --side) {
            const node& product = g.nodes.data[sum.operand[side]];
            if (!is_product(product) || product.flags.as_written || uses.data[sum.operand[side]] != 1 ||
                product.flags.invariant != sum.flags.invariant ||
                (g.nodes.data[product.operand[0]].flags.demands | g.nodes.data[product.operand[1]].flags.demands) ==
                    add_to_mode)
                continue;
            node fused = sum;
            fused.op = sum.code == opcode::add ? operation_of<ops::multiply_add>
                       : side == 0             ? operation_of<ops::multiply_subtract>
                                               : operation_of<ops::subtract_product>;
            fused.code = fused.op->code, fused.arity = 3, fused.operand[2] = sum.operand[1 - side];
            fused.operand[0] = product.operand[0], fused.operand[1] = product.operand[1];
            g.nodes.own();
            g.nodes.data[id] = fused;
            break;
        }
    }
}

}  // namespace weft::detail
