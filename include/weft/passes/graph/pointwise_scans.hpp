#pragma once

#include <weft/ir/rebuilder.hpp>
#include <weft/ir/region.hpp>
#include <weft/target/tuning.hpp>

// The tracer moves the axis of every scan to the front. This pass moves it back where the body is pointwise, as in a
// sweep along the last axis. The scan then has the rows of its neighbours, and can share their tile loop.

namespace weft::detail {

/// The shape of the carries if the body of a scan only maps values of that shape, and else `none`. It may read its
/// slices and captures through views.
constexpr int item_shape_of(const graph& g, const region& body, const fusion_tuning& limits) {
    const node* const nodes = nodes_of(g, body);
    if (body.carries == 0 || !may_run_in_kernel(body) || body.size > limits.kernel_weight) return none;
    const int item = nodes[0].shape;
    for (int id = body.inputs; id < body.size; ++id) {
        const node& n = nodes[id];
        const bool is_view_of_input = n.kind == family::view && !g.views[n.view].flat && n.operand[0] >= body.carries &&
                                      n.operand[0] < body.inputs;
        if (n.kind != family::constant && !((n.kind == family::map || is_view_of_input) && n.shape == item))
            return none;
    }
    for (int i = 0; i < body.outputs; ++i)
        if (nodes[output_of(g, body, i)].shape != item) return none;
    return item;
}

class scan_orienter : public rebuilder {
public:
    constexpr scan_orienter(graph& target, const fusion_tuning& limits) : rebuilder(target), limits_(limits) {}

    constexpr void run() {
        start_rebuilding();
        for (int id = 0; id < old.size; ++id) {
            const node& n = old.data[id];
            where = n.where;
            if (is_scan(n) && !calls_item_loop(g, n)) id = emit_scan(id);
            else if (n.kind == family::view && !n.flags.invariant)
                made.data[id] = seen_through(made.data[n.operand[0]], n.view);
            else keep(id);
        }
        finish_rebuilding();
    }

private:
    /// Where the scanned axis lies in the first slices that have all the axes of the carries. Without slices or stacks
    /// it counts as the last.
    constexpr int axis_in_memory(const node& scan, const region& body, int item) const {
        if (item != none && body.outputs == body.carries && body.sliced == 0) return g.shapes[item].rank;
        for (int k = body.carries; k < body.carries + body.sliced && item != none; ++k) {
            const node& slices = g.nodes[operand_of(g, scan, k)];
            if (nodes_of(g, body)[k].shape != item || slices.kind != family::view) continue;
            const view_map& map = g.views[slices.view];
            int axis = 0;
            for (int j = 1; j < g.shapes[map.shape].rank; ++j)
                if (map.axis[j] != none && map.axis[j] < map.axis[0]) ++axis;
            if (axis > 0) return axis;
        }
        return 0;
    }

    /// Returns the last result of the old scan.
    constexpr int emit_scan(int call) {
        node scan = translated(call);
        region body = body_of(g, scan);
        body.item_shape = scan.flags.invariant ? none : item_shape_of(g, body, limits_);
        body.axis = axis_in_memory(scan, body, body.item_shape);
        if (body.axis > 0) {
            change_operands(g, scan, [&](int k, int from) {
                if (k < body.carries || k >= body.carries + body.sliced) return from;
                const int shape_index = g.nodes[from].shape;
                return seen_through(from, add_axis_move(shape_index, 0, scanned_axis(g, body, shape_index)));
            });
            set_region(scan, g.regions.push(body));
        }
        made.data[call] = g.nodes.push(scan);
        const int end = end_of_old_results(call);
        for (int id = call + 1; id < end; ++id) keep(id);
        for (int id = call + 1 + body.carries; id < end && body.axis > 0; ++id) {
            const int moved = g.views[add_axis_move(old[id].shape, 0, body.axis)].shape;
            g.nodes[made[id]].shape = moved;
            made[id] = look(made[id], add_axis_move(moved, body.axis, 0));
        }
        return end - 1;
    }

    const fusion_tuning& limits_;
};

/// What `must` demands speaks of the results as they are written.
constexpr void orient_pointwise_scans(graph& g, const tuning& how) {
    if (!how.has(gain::inner_scans) || g.demand_lines.size > 0 || g.regions.size == 0) return;
    for (const node& n : g.nodes)
        if (is_scan(n) && !calls_item_loop(g, n) && item_shape_of(g, body_of(g, n), how.machine.fusion) != none)
            return scan_orienter(g, how.machine.fusion).run();
}

}  // namespace weft::detail
