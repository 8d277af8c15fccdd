#pragma once

#include <weft/ir/graph.hpp>

// A loop is a call whose region is its body, and the passes call every loop a scan. Its operands are the first values
// of the carries, the tensors that it slices along their first axis, and what the body captures. Its results are the
// last values of the carries, and the stacks. The body has a port for each operand, and an output for each result.
//
// `repeat` slices nothing. `while_loop` has a condition among its carries. Each arm of a `cond` is a loop with a
// condition and a length of 1.

namespace weft::detail {

/// The region that a call runs.
WEFT_INLINE constexpr const region& body_of(const graph& g, const node& call) {
    return g.regions.data[call.region_index()];
}

/// The pointer lasts until the graph gets another region.
WEFT_INLINE constexpr const node* nodes_of(const graph& g, const region& body) { return g.enclosed.data + body.first; }

/// The node within a region that is its output `i`.
WEFT_INLINE constexpr int output_of(const graph& g, const region& body, int i) {
    return g.lists.data[body.first_output + i];
}

/// The axis along which a scan slices or stacks a tensor.
WEFT_INLINE constexpr int scanned_axis(const graph& g, const region& body, int shape_index) {
    return g.shapes.data[shape_index].rank > body.axis ? body.axis : 0;
}

/// Whether a loop's condition has an element for each item of a `vmap`. Its body then leaves finished items as they
/// are.
WEFT_PER_ISA constexpr bool is_masked(const graph& g, const region& body) {
    return body.condition != none && g.shapes.data[nodes_of(g, body)[body.condition].shape].rank > 0;
}

/// Whether a derivative may compute `n` again. Of the effects, that holds only for the messages between ranks.
constexpr bool is_repeatable(const graph& g, const node& n) {
    if (!has_effect(n)) return true;
    if (!is_scan(n)) return n.op->kernel.is_repeatable;
    const region& body = body_of(g, n);
    for (int id = body.inputs; id < body.size; ++id)
        if (!is_repeatable(g, nodes_of(g, body)[id])) return false;
    return true;
}

/// Whether `n` has an effect whose `kernel_traits` pass a test, or is a loop with one in its body.
constexpr bool has_effect(const graph& g, const node& n, const auto& test) {
    if (!has_effect(n)) return false;
    if (!is_scan(n)) return test(n.op->kernel);
    const region& body = body_of(g, n);
    for (int id = body.inputs; id < body.size; ++id)
        if (has_effect(g, nodes_of(g, body)[id], test)) return true;
    return false;
}

constexpr bool prints(const graph& g, const node& n) {
    return has_effect(g, n, [](const kernel_traits& kernel) { return kernel.prints; });
}

/// The carry that counts down in the loop with which a derivative goes back through another loop from checkpoints.
inline constexpr int iterations_left_in_reversal = 1;

/// Whether a loop stacks the carries of all its iterations, for a derivative.
constexpr bool has_tape(const region& body) {
    return body.condition == none && body.checkpoints == 0 && body.length != 1;
}

/// Whether a result is the memory in which a scan carries a value.
constexpr bool is_carry(const graph& g, const node& result) {
    const node& call = g.nodes.data[result.operand[0]];
    return is_scan(call) && result.result_position() < body_of(g, call).carries;
}

/// Whether operand `k` of a node is the first value of a carry. The carry can then take over its memory.
WEFT_INLINE constexpr bool starts_carry(const graph& g, const node& n, int k) {
    return is_scan(n) && k < body_of(g, n).carries;
}

/// Whether a graph is the body of a scan that has a carry.
constexpr bool has_carries(const graph& g) { return g.ports.size > 0 && g.ports.data[0].carried; }

/// A scan that runs inside a kernel has at most so many operands and results together.
inline constexpr int max_inner_ports = 96;

/// Whether the iterations of a loop can be the rows of a kernel, as far as its region tells.
constexpr bool may_run_in_kernel(const region& body) {
    return body.counter == 0 && body.inputs + body.outputs <= max_inner_ports;
}

/// The item loops of one kernel have at most so many operands together.
inline constexpr int max_item_operands = 384;

/// Whether a node is the call of a loop that each item runs on its own, in the kernel of its neighbours.
constexpr bool calls_item_loop(const graph& g, const node& n) { return is_scan(n) && body_of(g, n).is_item_loop; }

/// Whether it is the body of a scan in a tile loop. The planner then has to make one kernel of it.
constexpr bool is_tiled_body(const graph& g) { return has_carries(g) && g.ports.data[0].tiled; }

constexpr bool is_same_region(const graph& g, const region& a, const region& b) {
    if (a.size != b.size || a.inputs != b.inputs || a.outputs != b.outputs || a.carries != b.carries ||
        a.sliced != b.sliced || a.descends != b.descends || a.axis != b.axis || a.length != b.length ||
        a.condition != b.condition || a.remaining != b.remaining || a.counter != b.counter ||
        a.counted_by != b.counted_by || a.checkpoints != b.checkpoints)
        return false;
    for (int i = 0; i < a.outputs; ++i)
        if (output_of(g, a, i) != output_of(g, b, i)) return false;
    for (int id = 0; id < a.size; ++id)
        if (!is_same_node(g, g.enclosed.data[a.first + id], g.enclosed.data[b.first + id])) return false;
    return true;
}

/// Starts a region, whose nodes the caller goes on to append to `enclosed`. Returns its index.
constexpr int open_region(graph& g) { return g.regions.push({.first = g.enclosed.size}); }

/// Ends the latest region.
constexpr void close_region(graph& g, int inputs, const vector<int>& outputs) {
    region& latest = g.regions[g.regions.size - 1];
    latest.size = g.enclosed.size - latest.first;
    latest.inputs = inputs;
    latest.first_output = g.lists.size;
    latest.outputs = outputs.size;
    for (const int id : outputs) g.lists.push(id);
}

constexpr void drop_latest_region(graph& g) { g.enclosed.size = g.regions[--g.regions.size].first; }

/// Drops the latest region if an earlier one equals it, so that the two share their code. Returns the one that stays.
constexpr int merge_latest_region(graph& g) {
    const int latest = g.regions.size - 1;
    for (int index = 0; index < latest; ++index) {
        if (!is_same_region(g, g.regions.data[index], g.regions.data[latest])) continue;
        drop_latest_region(g);
        return index;
    }
    return latest;
}

}  // namespace weft::detail
