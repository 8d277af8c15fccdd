#pragma once

#include <weft/ir/graph.hpp>
#include <weft/support/intern.hpp>

namespace weft::detail {

/// A hash table of the nodes that were added through it. A node that is pushed past it merges with nothing.
class node_index {
public:
    /// Makes room for `count` nodes. Requires that there are none yet.
    constexpr void expect(int count) {
        while ((1 << (64 - shift_)) < 2 * count) --shift_;
    }

    /// The node of `g` that equals `n`, which is appended if there is none.
    constexpr int intern(graph& g, const node& n) {
        if (--room_ < 0) grow(g);
        for (int slot = home_of(n);; slot = (slot + 1) & (slots_.size - 1)) {
            int& entry = slots_.data[slot];
            if (entry < 0) return entry = g.nodes.push(n);
            if (!is_same_node(g, g.nodes.data[entry], n)) continue;
            ++room_;
            return entry;
        }
    }

private:
    /// The slot at which the search for `n` starts. Each large integer costs g++ memory, so there are only two
    /// products.
    constexpr int home_of(const node& n) const {
        const std::int64_t first = n.arity > 0 ? n.operand[0] : n.shape;
        const std::int64_t last = n.arity > 2 ? n.operand[2] : n.arity > 1 ? n.operand[1] : n.view;
        auto key = static_cast<std::uint64_t>((first << 20) + last + n.epoch + (n.arity > 2 ? n.operand[1] * 31 : 0));
        if (n.payload != 0) key += mix(static_cast<std::uint64_t>(n.payload), 0) >> 20;
        return static_cast<int>(key * hash_factor >> shift_);
    }

    constexpr void grow(const graph& g) {
        const vector<int> old = static_cast<vector<int>&&>(slots_);
        if (old.size > 0) shift_ -= 2;
        slots_ = vector<int>(1 << (64 - shift_), none);
        room_ = slots_.size / 2 - 1;
        for (int i = 0; i < old.size; ++i) {
            if (old.data[i] == none) continue;
            int slot = home_of(g.nodes.data[old.data[i]]);
            while (slots_.data[slot] != none) slot = (slot + 1) & (slots_.size - 1);
            slots_.data[slot] = old.data[i];
            --room_;
        }
    }

    vector<int> slots_;
    int shift_ = 58;  ///< 64 less the logarithm of the number of slots
    int room_ = 0;    ///< for more nodes, until the table is half full
};

}  // namespace weft::detail
