#pragma once

#include <weft/ir/rebuilder.hpp>

namespace weft::detail {

/// Drops the nodes that nothing needs, and changes nothing else.
constexpr void compact(graph& g) {
    const vector<int> uses = count_uses(g);
    int first_dead = g.ports.size;
    while (first_dead < g.nodes.size && uses.data[first_dead] > 0) ++first_dead;
    if (first_dead == g.nodes.size) return;
    vector<int> live;
    live.reserve(g.nodes.size);
    for (int id = 0; id < g.nodes.size; ++id)
        if (uses.data[id] > 0 || id < g.ports.size) live.data[live.size++] = id;
    renumber(g, live);
}

}  // namespace weft::detail
