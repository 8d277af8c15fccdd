#pragma once

#include <weft/ir/geometry.hpp>
#include <weft/ir/overlap.hpp>
#include <weft/ir/samples.hpp>

// The rules on ports that only a whole graph can break: updates that meet, and reads of an unassigned out.

namespace weft::detail {

/// Tries a requirement on sample values of the dims. One that fails on every sample that could be called is a compile
/// error. Any other is left to the call.
constexpr bool can_hold(graph& g, const requirement& need) {
    const bool of_two_views = need.kind == requirement_kind::disjoint;
    vector<std::int64_t> values;
    bool refuted = false;
    for (int sample = 0; sample < lesser(sample_count(g), of_two_views ? 16 : 2); ++sample) {
        if (!sample_values(g, sample, values)) continue;
        // Two updates that are apart only while one of them is empty do meet.
        if (sample >= 2 && (lattice_of(g, static_cast<int>(need.a), values.data).empty ||
                            lattice_of(g, static_cast<int>(need.b), values.data).empty))
            continue;
        refuted = !is_met(g, need, values.data);
        if (!refuted) break;
    }
    if (!refuted && g.dims.size > 0) g.requirements.push(need);
    return !refuted;
}

/// A view, never `entire`, of all that a gather or a mutation may touch, whatever its indices hold.
constexpr int reach_of(geometry& views, int shape_index, int view, const node* indexed = nullptr, int indices = 0) {
    const shape from = views.g.shapes.data[shape_index];
    view_map map{shape_index, shape_index, false, {}, {}, {}, 0};
    shape to{};
    if (view != entire) map = views.g.views.data[view], to = views.g.shapes.data[map.shape];
    if (view != entire && indices == 0) return view;
    bool spans[max_rank]{};
    for (int k = 0; k < indices; ++k)
        if (indexed_axis(indexed->indexed_axes(), k) != none) spans[indexed_axis(indexed->indexed_axes(), k)] = true;
    view_map wide{0, shape_index, false, {}, {}, {}, 0};
    shape reach{};
    const auto push = [&](term count, int axis, term step) {
        wide.axis[reach.rank] = axis, wide.step[reach.rank] = step, reach.extent[reach.rank++] = count;
    };
    for (int a = 0; a < from.rank; ++a) {
        if (view == entire || spans[a]) push(from.extent[a], a, 1);
        else wide.start[a] = map.start[a];
        for (int j = 0; j < to.rank && !spans[a]; ++j)
            if (map.axis[j] == a) push(to.extent[j], a, map.step[j]);
    }
    wide.shape = views.add_shape(reach);
    const int index = views.add_view(wide);
    return index != entire ? index : views.g.views.push(wide);
}

/// Requires that no two of the first `lines.size` roots, which are the updates, share an element.
constexpr void check_updates(geometry& views, const vector<source_line>& lines) {
    graph& g = views.g;
    vector<int> latest(g.ports.size, none);
    vector<int> previous(lines.size, none);
    const auto reach = [&](const node& n) { return reach_of(views, n.shape, n.view, &n, n.arity - 2); };
    for (int i = 0; i < lines.size && g.faults.size == 0; ++i) {
        const node second = g.nodes[g.roots[i]];
        previous[i] = latest[second.operand[0]];
        latest[second.operand[0]] = i;
        for (int j = previous[i]; j != none && g.faults.size == 0; j = previous[j]) {
            const node first = g.nodes[g.roots[j]];
            const int a = reach(first);
            const int b = reach(second);
            if (provably_disjoint(g, a, b) || can_hold(g, {requirement_kind::disjoint, a, b, 0, lines[i]})) continue;
            const bool moves = first.kind == family::scatter || second.kind == family::scatter;
            fault problem = fault_at(lines[i], moves ? reason::updates_may_overlap : reason::updates_overlap, lines[j]);
            if (g.ports[second.operand[0]].store != none) problem.words << ": ";
            for (const char letter : g.spelled(g.ports[second.operand[0]].name)) problem.words << letter;
            g.fail(problem);
        }
    }
}

/// Requires that whatever is read of an out has been written.
constexpr void check_assigned(geometry& views) {
    graph& g = views.g;
    const vector<int> uses = count_uses(g);
    // For a node that shows a partly written out: the version that it shows, and the view that it shows it through.
    vector<int> version(g.nodes.size, none);
    vector<int> through(g.nodes.size, entire);
    for (int id = 0; id < g.nodes.size && g.faults.size == 0; ++id) {
        const node& n = g.nodes.data[id];
        if (n.kind == family::port && g.ports.data[id].kind == port_kind::out) version.data[id] = id;
        for (int k = 0; k < n.arity; ++k) {
            const int from = operand_of(g, n, k);
            if (version.data[from] == none || uses.data[id] == 0) continue;
            if (n.kind == family::view && views.composes(through[from], n.view)) {
                version[id] = version[from], through[id] = views.compose(through[from], n.view);
                continue;
            }
            if (k == 0 && is_mutation(n.kind) && n.code == opcode::none && version[from] == from) {
                if (n.view != entire || n.kind == family::scatter) version[id] = id;
                continue;
            }
            const bool indexes = k == 0 && (n.kind == family::gather || is_mutation(n.kind)) && version[from] == from;
            const int indices = !indexes ? 0 : n.arity - (n.kind == family::gather ? 1 : 2);
            const int read =
                reach_of(views, g.nodes[version[from]].shape, indexes ? n.view : through[from], &n, indices);
            const int first = g.lists.size;
            for (int write = version[from]; is_mutation(g.nodes[write].kind); write = g.nodes[write].operand[0])
                if (g.nodes[write].kind == family::insert_slice) g.lists.push(g.nodes[write].view);
            if (!can_hold(g, {requirement_kind::covered, read, g.lists.size - first, first, n.where}))
                g.fail(fault_at(n.where, reason::read_of_unassigned));
            if (k == 0 && n.kind == family::scatter && version[from] == from) version[id] = id;
        }
    }
}

}  // namespace weft::detail
