#pragma once

#include <utility>
#include <weft/ir/graph.hpp>
#include <weft/ir/rebuilder.hpp>
#include <weft/ops/arithmetic.hpp>

// Reassociates sums of matrix products. docs/numerics.md lists such liberties with rounding.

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
            const family kind = n.kind;
            if (kind == family::contract || (kind == family::result && can_be_added(n))) products_.data[id] = 1;
            if (kind != family::map || uses_.data[id] == 0) continue;
            for (int k = n.arity; k-- > 0;) {
                const int from = k < inline_operands ? n.operand[k] : operand_of(g, n, k);
                if (products_.data[from] > 0 && uses_.data[from] == 1) products_.data[id] += products_.data[from];
            }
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
            if (node& leaf = g.nodes[link.operand[1]]; can_be_added(leaf) && old[sum].flags.demands != 0) {
                leaf.flags.demands |= add_to_mode;
                leaf.flags.demanded_at = old[sum].flags.demanded_at;
            }
            total = g.nodes.push(link);
        }
        return total;
    }

    vector<int> uses_;
    vector<int> products_;  ///< how many products a sum adds up
};

constexpr void flatten_sums(graph& g) {
    if (g.calls.size > 0 || has_node(g, family::contract)) sum_flattener(g).run();
}

}  // namespace weft::detail
