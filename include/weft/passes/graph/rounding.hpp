#pragma once

#include <utility>
#include <weft/ir/builder.hpp>
#include <weft/passes/graph/compact.hpp>
#include <weft/passes/graph/multiply_adds.hpp>

// One value has one set of bits. A value can be computed more than once: `recompute` asks for that, and `sink_views`
// repeats small scalars in each loop. The passes that change rounding look at one node's readers, and so might treat
// two copies differently. This pass runs ahead of them, and marks what they have to leave `as_written`.

namespace weft::detail {

/// For each node, the first one that has the same value, whatever their epochs.
constexpr vector<int> first_copies(const graph& g) {
    graph values;
    values.lists = g.lists;
    builder numbering(values);
    vector<int> number(g.nodes.size, none);
    vector<int> first_of_number;
    vector<int> first(g.nodes.size, none);
    for (int id = 0; id < g.nodes.size; ++id) {
        node n = g.nodes.data[id];
        if (n.kind != family::uninitialized && !has_effect(n)) n.epoch = 0;
        renumber_operands(values, n, number.data);
        if (n.kind == family::map && n.op->commutative && n.operand[1] < n.operand[0])
            std::swap(n.operand[0], n.operand[1]);
        number.data[id] = numbering.intern(n);
        if (number.data[id] == first_of_number.size) first_of_number.push(id);
        first.data[id] = first_of_number.data[number.data[id]];
    }
    return first;
}

/// The order of a reduction's terms depends on the kernel that it ends up in.
constexpr bool rounds_by_kernel(const node& n) {
    return n.kind == family::reduce && is_floating(n.type) && (n.code == opcode::add || n.code == opcode::multiply);
}

/// Marks all copies of a recomputed value. A sum or a product along axes is not recomputed, but read from the first.
constexpr void pin_recomputed_values(graph& g) {
    const vector<int> first = first_copies(g);
    for (int id = 0; id < g.nodes.size; ++id) {
        node& n = g.nodes.data[id];
        if (first.data[id] != id) n.flags.as_written = g.nodes.data[first.data[id]].flags.as_written = true;
        change_operands(g, n, [&](int, int from) {
            return rounds_by_kernel(g.nodes.data[from]) && g.nodes.data[from].flags.demands == 0 ? first.data[from]
                                                                                                 : from;
        });
    }
    compact(g);
}

/// A product that is read twice or through a view may be repeated, so it is marked too.
constexpr void pin_rounding(graph& g) {
    g.nodes.own();
    bool recomputes = false;
    for (int id = g.nodes.size; !recomputes && id-- > 0;)
        recomputes = g.nodes.data[id].epoch != 0 && is_computed(g.nodes.data[id].kind);
    if (recomputes) {
        compact(g);
        pin_recomputed_values(g);
    }
    const vector<int> uses = count_uses(g);
    node* const nodes = g.nodes.data;
    for (int id = g.nodes.size; id-- > 0;) {
        const int readers = uses.data[id];
        const int shared = readers > 0 && nodes[id].kind == family::view ? nodes[id].operand[0]
                           : readers > 1                                 ? id
                                                                         : none;
        if (shared != none && nodes[shared].code == opcode::multiply && nodes[shared].kind == family::map)
            nodes[shared].flags.as_written = true;
    }
}

}  // namespace weft::detail
