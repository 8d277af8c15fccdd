#pragma once

#include <weft/ir/builder.hpp>

// The epilogue of a prepacked convolution. Operations that scale and shift each channel by call-invariant values are
// folded into its weights and its bias. That is all that a batch norm does outside training.

namespace weft::detail {

/// Whether a value changes only with the weights.
constexpr bool is_call_invariant(const graph& g, const vector<node>& nodes, int id) {
    return nodes.data[id].flags.invariant || nodes.data[id].kind == family::constant ||
           (id < g.ports.size && g.ports.data[id].invariant);
}

/// Whether `n` scales or shifts its operand `value` along the axis `channels` alone.
constexpr bool is_foldable(const graph& g, const vector<node>& nodes, const node& n, int value, int channels) {
    const bool commutes = n.code == opcode::add || n.code == opcode::multiply;
    if (n.kind != family::map || (!commutes && n.code != opcode::subtract && n.code != opcode::divide) ||
        (!commutes && n.operand[0] != value))
        return false;
    const int other = n.operand[n.operand[0] == value ? 1 : 0];
    if (!is_call_invariant(g, nodes, other)) return false;
    const node& by = nodes.data[other];
    for (int j = 0; j < g.shapes.data[n.shape].rank && by.kind != family::constant; ++j)
        if (j != channels && (by.kind != family::view || g.views.data[by.view].axis[j] != none)) return false;
    return true;
}

/// A factor and a bias for each channel.
struct channel_affine {
    int scale;
    int bias;

    /// Goes on with the foldable `n`, whose other operand is `by`.
    constexpr void then(builder& to, const node& n, int by, int channels) {
        const node from = to.g.nodes.data[by];
        const int row = to.g.nodes.data[scale].shape;
        if (from.kind == family::constant) {
            by = to.constant(from.type, row, from.literal());
        } else if (from.shape != row) {
            view_map map = to.g.views.data[from.view];
            const int axis = map.axis[channels];
            const term step = map.step[channels];
            for (int j = 0; j < max_rank; ++j) {
                map.axis[j] = j == 0 ? axis : 0;
                map.step[j] = j == 0 ? step : 0;
            }
            map.shape = row;
            by = to.look(from.operand[0], to.add_view(map));
        }
        if (n.code == opcode::multiply || n.code == opcode::divide) scale = to.map(n.op, n.type, scale, by);
        bias = to.map(n.op, n.type, bias, by);
    }
};

}  // namespace weft::detail
