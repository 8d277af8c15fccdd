#pragma once

#include <weft/ir/region.hpp>

// The two sides of one promise: a call that meets a bad index leaves its state as it was.

namespace weft::detail {

/// Whether node or buffer `id` is a port whose content outlives the call: a `var`, an `acc` or an updated weight.
constexpr bool is_state(const graph& g, int id) {
    if (id == none || id >= g.ports.size) return false;
    const port& it = g.ports.data[id];
    return (it.kind == port_kind::var || it.kind == port_kind::acc) && !it.carried;
}

constexpr bool has_state(const graph& g) {
    for (int p = 0; p < g.ports.size; ++p)
        if (is_state(g, p)) return true;
    return false;
}

WEFT_PER_ISA constexpr bool is_state_write(const graph& g, int id) {
    return is_mutation(g.nodes.data[id].kind) && is_state(g, origin_of(g, id));
}

constexpr bool is_indexed(const node& n) { return n.kind == family::gather || n.kind == family::scatter; }

/// Whether the CPU's kernels read indices of a type as they are.
constexpr bool is_index_type(element_type type) { return is_integer(type) && type != element_type::boolean; }

/// The operand of a gather or a scatter that is its first index.
constexpr int first_index(const node& n) { return n.kind == family::gather ? 1 : 2; }

/// Whether a scatter adds by one index, in the type of its table. Sums of `float` need memory in `double`.
constexpr bool adds_without_memory(const node& scatter) {
    return scatter.code == opcode::add && scatter.arity == 3 && scatter.type != element_type::f32 &&
           scatter.type != element_type::boolean;
}

/// Whether a node may report a bad index: a gather, a scatter, a call that checks, or a scan with one in its body.
constexpr bool reads_indices(const graph& g, const node& n) {
    if (!is_scan(n)) return is_indexed(n) || (n.kind == family::call && n.op->kernel.checks_indices);
    const region& body = body_of(g, n);
    for (int id = body.inputs; id < body.size; ++id)
        if (reads_indices(g, nodes_of(g, body)[id])) return true;
    return false;
}

/// An index is valid if `span` elements from it on lie within `extent`.
struct index_range {
    term extent = 1;
    term span = 1;

    constexpr bool operator==(const index_range&) const = default;
};

/// The range of operand `k` of a gather or a scatter.
constexpr index_range range_of_index(const graph& g, const node& n, int k) {
    const int axis = indexed_axis(n.indexed_axes(), k - first_index(n));
    if (axis == none || n.view == entire) return {};
    const view_map& map = g.views.data[n.view];
    const shape& part = g.shapes.data[map.shape];
    index_range range{.extent = g.shapes.data[map.source].extent[axis]};
    for (int j = 0; j < part.rank; ++j)
        if (map.axis[j] == axis) range.span = part.extent[j];
    return range;
}

}  // namespace weft::detail
