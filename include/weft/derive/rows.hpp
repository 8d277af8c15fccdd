#pragma once

#include <weft/derive/reverse.hpp>
#include <weft/derive/row_tracker.hpp>

// A Jacobian for each row takes one sweep for each column, over all rows at once. That is right only if no row depends
// on another.
namespace weft::detail {

/// Fails unless each row of the gradient by `source` depends only on that row of the gradient by `result`. The proof is
/// about the nodes of a trial sweep, so it covers whatever a declared derivative does. Nothing reads those nodes.
WEFT_ON_DEMAND
constexpr void require_independent_rows(tracer& t, int result, int source, int row_axes) {
    if (row_axes == 0) return;
    const int seed = t.mark(untyped{&t, result}.like(0).id, node_role::watched);
    reverse_sweep trial(t, vector<int>(1, source));
    trial.add(result, seed);
    trial.run();
    const int gradient = trial.total(source).id;
    row_tracker tracker(t.g, seed, gradient);
    for (int axis = 0; axis < row_axes && t.g.faults.size == 0; ++axis) {
        const node* const mixer = tracker.find_mixer(axis);
        if (mixer == nullptr) continue;
        fault problem =
            fault_at(t.where, reason::rows_are_mixed, mixer->where.line != t.where.line ? mixer->where : source_line{});
        if (mixer->kind == family::call && !is_scan(*mixer))
            problem.words << ", for all that is known of the opaque " << mixer->op->name;
        t.g.fail(problem);
    }
    for (int id = seed; id < t.g.nodes.size; ++id)
        if (has_effect(t.g.nodes.data[id])) cancel_effect(t, id);
}

/// [rows..., m, n], of `result` of the declared shape [rows..., m] by `source` of [rows..., n].
WEFT_ON_DEMAND
constexpr int row_jacobian(tracer& t, int result, int source, const shape& of_result, const shape& whole) {
    const vector<int> sources(1, source);
    const int last = of_result.rank - 1;
    int row_axes = 0;
    for (int a = 0; a < last; ++a) row_axes += of_result.extent[a] != 1 ? 1 : 0;
    require_independent_rows(t, result, source, row_axes);
    const untyped y{&t, result};
    const element_type type = t.g.nodes[source].type;
    int made = of_result.extent[last] > 0 ? t.uninitialized(type, t.add_shape(whole))
                                          : t.constant(type, t.add_shape(whole), 0);
    for (term i = 0; i < of_result.extent[last]; ++i) {
        const int column = t.add_stretch(of_result, last, i, 1);
        const int ones = y.through(column).like(1).id;
        const int unit = column == entire ? ones : t.replace(y.like(0).id, {.view = column}, ones);
        t.g.nodes[unit].flags.backward = true;
        const int row = pull_back(t, result, unit, sources)[0];
        made = t.fill_gap(made, t.add_stretch(whole, last, i, 1), row);
    }
    return made;
}

}  // namespace weft::detail
