#pragma once

#include <weft/mpi/conditions.hpp>

// Which calls of a trace send messages. All ranks trace one graph, and effects keep their order, so the messages that a
// derivative adds, repeats or drops are the same on all of them.

namespace weft::detail {

/// Whether `n` sends messages over a communicator, or is a loop that does. In a body, the communicator is a port.
constexpr bool communicates_over(const graph& g, const node& n, int communicator) {
    if (!has_effect(n)) return false;
    if (!is_scan(n)) return n.op->kernel.is_repeatable && n.operand[0] == communicator;
    const region& body = body_of(g, n);
    for (int k = 0; k < body.inputs; ++k)
        for (int id = body.inputs; id < body.size && operand_of(g, n, k) == communicator; ++id)
            if (communicates_over(g, nodes_of(g, body)[id], k)) return true;
    return false;
}

/// The calls from node `first` on that only a derivative has asked for, and whose results neither `outputs`, nor a
/// root, nor another effect needs. Among them are the transposes through which `jvp` finds its tangents.
constexpr vector<int> unread_messages(const graph& g, int first, const vector<int>& outputs) {
    vector<bool> is_needed(g.nodes.size - first, false);
    const auto need = [&](int id) {
        if (id >= first) is_needed.data[id - first] = true;
    };
    for (const int id : outputs) need(id);
    for (const int id : g.roots) need(id);
    vector<int> unread;
    for (int id = g.nodes.size - 1; id >= first; --id) {
        const node& n = g.nodes.data[id];
        if (!is_needed.data[id - first] && has_effect(n)) {
            if ((n.flags.backward || is_agreement(n)) && is_repeatable(g, n)) unread.push(id);
            else need(id);
        }
        for (int k = 0; is_needed.data[id - first] && k < n.arity; ++k) need(operand_of(g, n, k));
    }
    return unread;
}

}  // namespace weft::detail
