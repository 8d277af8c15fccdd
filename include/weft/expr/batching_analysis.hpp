#pragma once

#include <weft/ir/state.hpp>

namespace weft::detail {

/// Finds the nodes of a body that differ between the items of a `vmap`.
class batching_analysis {
public:
    constexpr explicit batching_analysis(const graph& g) : g_(g) {}

    /// Whether a node can trap on moderate numbers, or report an index.
    static constexpr bool needs_mask(const node& n) {
        if (n.kind == family::map)
            return has_fractions(n.type) && n.code != opcode::mark && n.op->cost >= division_cost;
        return is_indexed(n) || (n.kind == family::call && !is_scan(n));
    }

    /// `flags` has an entry for each port, and gets one for each further node.
    constexpr void follow(const node* nodes, int size, vector<bool>& flags, bool is_masked) const {
        while (flags.size < size) {
            const node& n = nodes[flags.size];
            vector<bool> operands;
            // The seeds of a derivative fold away only beside the axis of the items.
            bool any =
                (is_masked && needs_mask(n)) || (n.flags.backward && has_fractions(n.type) && needs_step(n.kind) &&
                                                 n.kind != family::call && n.kind != family::result);
            for (int k = 0; k < n.arity; ++k) any = operands[operands.push(flags[operand_of(g_, n, k)])] || any;
            flags.push(any);
            if (!is_scan(n)) continue;
            const region& body = body_of(g_, n);
            const vector<bool> inside = in_loop(body, operands, is_masked);
            for (int i = 0; i < body.outputs; ++i) flags.push(inside[i < body.carries ? i : output_of(g_, body, i)]);
        }
    }

    /// The flags of the nodes of a loop's body, in any iteration.
    constexpr vector<bool> in_loop(const region& body, vector<bool> ports, bool is_masked) const {
        for (;;) {
            const bool diverges = body.condition != none && ports[body.condition];
            vector<bool> flags = ports;
            follow(nodes_of(g_, body), body.size, flags, diverges ? !detail::is_masked(g_, body) : is_masked);
            bool grows = false;
            for (int k = 0; k < body.carries; ++k)
                if (!ports[k] && (diverges || flags[output_of(g_, body, k)])) ports[k] = grows = true;
            if (!grows) return flags;
        }
    }

private:
    const graph& g_;
};

}  // namespace weft::detail
