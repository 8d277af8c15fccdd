#pragma once

#include <weft/derive/reverse.hpp>

// Forward mode. A pull-back is linear in the gradient that it starts from, so its own pull-back is the push-forward,
// and no longer needs that gradient. A loop instead carries the tangents along, and so keeps none of its iterations.

namespace weft::detail {

/// The changes of `results` along `tangents`, those of `sources`. Nothing passes through a loop.
WEFT_ON_DEMAND
constexpr vector<int> push_between_loops(tracer& t, const vector<int>& results, const vector<int>& sources,
                                         const vector<int>& tangents) {
    vector<int> seeds;
    for (const int id : results) seeds.push(t.mark(untyped{&t, id}.like(0).id, node_role::watched));
    reverse_sweep back(t, sources);
    back.stop_at_loops();
    for (int i = 0; i < results.size; ++i) back.add(results[i], seeds[i]);
    back.run();
    vector<int> pulled;
    for (const int id : sources) pulled.push(back.total(id).id);
    reverse_sweep forth(t, seeds);
    for (int i = 0; i < sources.size; ++i) forth.add(pulled[i], tangents[i]);
    forth.run();
    vector<int> found;
    for (const int id : seeds) found.push(forth.total(id).id);
    return found;
}

/// The loops through which `results` depend on the sources of `reach`, in ascending order.
WEFT_ON_DEMAND
constexpr vector<int> loops_on_the_way(const graph& g, const reverse_sweep<>& reach, const vector<int>& results) {
    vector<bool> is_needed(g.nodes.size, false);
    for (const int id : results) is_needed[id] = true;
    for (int id = g.regions.size > 0 ? g.nodes.size : 0; id-- > 0;) {
        const node& n = g.nodes.data[id];
        is_needed.data[id] = is_needed.data[id] && reach.depends(id);
        for (int k = is_override(n) ? 1 : 0; k < n.arity && is_needed.data[id]; ++k)
            is_needed.data[operand_of(g, n, k)] = true;
    }
    vector<int> loops;
    for (int id = 0; id < g.nodes.size; ++id)
        if (is_needed.data[id] && is_scan(g.nodes.data[id])) loops.push(id);
    return loops;
}

/// The changes of `results` along `tangents`, those of `sources`.
WEFT_ON_DEMAND
constexpr vector<int> push_forward(tracer& t, const vector<int>& results, vector<int> sources, vector<int> tangents);

/// Adds the results of the loop `id` that change to `sources`, and their changes to `tangents`.
WEFT_ON_DEMAND
constexpr void push_through_loop(tracer& t, int id, const vector<bool>& active, vector<int>& sources,
                                 vector<int>& tangents) {
    const node call = t.g.nodes[id];
    const body_copy body(t, call.region_index());
    const vector<int> operands = operands_of(t.g, call);
    vector<int> changing;
    for (int k = 0; k < body.inputs; ++k)
        if (active[k]) changing.push(operands[k]);
    const vector<int> given = push_between_loops(t, changing, sources, tangents);

    t.where = call.where;
    loop_builder loop(t, body);
    const auto port_for = [&](int k, int outer) {
        return k < body.carries ? loop.carry(outer) : body.is_slice(k) ? loop.slice(outer) : outer;
    };
    vector<int> ports;
    for (int k = 0; k < body.inputs; ++k)
        ports.push(active[k] && body.is_capture(k) ? t.mark(operands[k], node_role::watched)
                                                   : port_for(k, operands[k]));
    vector<int> inner_sources;
    vector<int> inner_tangents;
    for (int k = 0; k < body.inputs; ++k)
        if (active[k]) inner_tangents.push(port_for(k, given[inner_sources.push(ports[k])]));
    vector<int> outputs = body.replay(t, ports);
    vector<int> moving;
    for (int i = 0; i < body.outputs; ++i) {
        if (!active[i < body.carries ? i : body.output[i]]) continue;
        moving.push(outputs[i]);
        sources.push(id + 1 + i);
    }
    outputs.size = body.carries;
    for (const int change : push_forward(t, moving, inner_sources, inner_tangents)) outputs.push(change);
    const int first = loop.finish(outputs);
    if (has_effect(call)) t.g.nodes[first - 1].flags.backward = true;
    for (int i = body.carries; i < outputs.size; ++i) tangents.push(first + i);
}

template <class>
constexpr vector<int> push_forward(tracer& t, const vector<int>& results, vector<int> sources, vector<int> tangents) {
    const source_line where = t.where;
    const reverse_sweep reach(t, sources);
    for (const int id : loops_on_the_way(t.g, reach, results)) {
        const node call = t.g.nodes[id];
        require_repeatable(t, call);
        if (t.g.faults.size > 0) return results;
        push_through_loop(t, id, reach.active_in(call), sources, tangents);
    }
    t.where = where;
    return push_between_loops(t, results, sources, tangents);
}

}  // namespace weft::detail
