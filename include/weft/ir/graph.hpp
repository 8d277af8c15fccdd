#pragma once

#include <string_view>
#include <weft/ir/node.hpp>
#include <weft/ir/port.hpp>
#include <weft/ir/requirement.hpp>
#include <weft/support/diagnostic.hpp>
#include <weft/support/frozen.hpp>
#include <weft/support/sort.hpp>
#include <weft/support/vector.hpp>

// The flat graph. Everything refers to everything else by index, and a node refers only to earlier nodes.

namespace weft::detail {

struct named_dim_record {
    spelling name;
};

template <>
inline constexpr int most_entries<named_dim_record> = max_dims;

template <>
inline constexpr int most_entries<fault> = 1;

/// The length of a loop that only its condition ends.
inline constexpr term unbounded = INT64_MAX;

/// A graph within a graph: a loop's body, or the nodes that a back end has taken. Its nodes lie in `graph::enclosed`,
/// and refer to each other by their positions within the region. The first of them are its ports.
struct region {
    int first = 0;
    int size = 0;
    int inputs = 0;
    int first_output = 0;  ///< in `graph::lists`
    int outputs = 0;

    // The inputs of a loop's body are the carries, then the slices, then what it captures.
    int carries = 0;
    int sliced = 0;
    term length = 0;        ///< the number of iterations, or a bound on it if the loop has a `condition`
    bool descends = false;  ///< the loop runs from the last slice to the first
    int condition = none;   ///< a `bool` carry. The loop ends before an iteration in which no element of it is true.
    int remaining = none;   ///< a carry that starts as the number of iterations, if the condition only counts
    term counter = 0;       ///< the formula that numbers the iterations, or 0
    int counted_by = none;  ///< a carry that holds the counter's value, in the place of the iteration's index
    int checkpoints = 0;    ///< the most carries that a derivative keeps. With 0 it keeps those of all iterations.
    std::uint64_t outer_counters = 0;  ///< those of the loops around it that it depends on
    bool is_item_loop = false;  ///< all its nodes have one shape, and are ports, constants or pointwise operations
    // `orient_pointwise_scans` sets these.
    int axis = 0;           ///< for `scanned_axis`
    int item_shape = none;  ///< that of the carries, each element of which goes through the loop on its own
};

struct graph {
    vector<node> nodes;
    vector<int> roots;  ///< the mutations whose results the caller gets. The base of each leads to a port.
    vector<port> ports;
    vector<shape> shapes;
    vector<view_map> views;
    vector<border> borders;
    vector<formula> formulas;
    vector<named_dim_record> dims;
    vector<requirement> requirements;
    vector<int>
        lists;  ///< of indices, end to end: further operands, regions' outputs, sets of views. None ever changes.
    vector<int> calls;  ///< for each call that was ever added, 1 if it has an effect
    vector<region> regions;
    vector<node> enclosed;             ///< the nodes of the regions
    vector<source_line> demand_lines;  ///< of the `must`s
    vector<char> letters;
    vector<fault> faults;  ///< the first fault, if any

    using tables =
        table_list<&graph::nodes, &graph::roots, &graph::ports, &graph::shapes, &graph::views, &graph::borders,
                   &graph::formulas, &graph::dims, &graph::requirements, &graph::lists, &graph::calls, &graph::regions,
                   &graph::enclosed, &graph::demand_lines, &graph::letters, &graph::faults>;

    WEFT_INLINE constexpr std::string_view spelled(name_span name) const {
        return name.size == 0 ? "" : std::string_view(letters.data + name.first, static_cast<std::size_t>(name.size));
    }

    constexpr void fail(const fault& problem) {
        if (faults.size == 0) faults.push(problem);
    }
};

/// Appends what a port is called: its name, or else its position.
WEFT_PER_ISA constexpr message& spell_port(message& out, const graph& g, int p) {
    const name_span name = g.ports.data[p].name;
    for (int i = 0; i < name.size; ++i) out << g.letters.data[name.first + i];
    return name.size > 0 ? out : out << "port " << p;
}

/// Operand `k` of a node that belongs to `g`, or to one of its regions.
WEFT_INLINE constexpr int operand_of(const graph& g, const node& n, int k) {
    return k < inline_operands ? n.operand[k] : g.lists.data[n.further + k - inline_operands];
}

/// All operands of `n`.
constexpr vector<int> operands_of(const graph& g, const node& n) {
    vector<int> ids;
    for (int k = 0; k < n.arity; ++k) ids.push(operand_of(g, n, k));
    return ids;
}

/// Appends `count` operands to those of `n`. `ids` does not point into the graph.
constexpr void add_operands(graph& g, node& n, const int* ids, int count) {
    const int further = g.lists.size;
    for (int k = inline_operands; k < n.arity; ++k) g.lists.push(operand_of(g, n, k));
    for (int i = 0; i < count; ++i) {
        if (n.arity < inline_operands) n.operand[n.arity] = ids[i];
        else g.lists.push(ids[i]);
        ++n.arity;
    }
    n.further = further;
}

/// Replaces operand `k` of `n` by `change(k, operand)`, from the first to the last.
template <class Change>
constexpr void change_operands(graph& g, node& n, const Change& change) {
    const int arity = n.arity;
    for (int k = 0; k < arity && k < inline_operands; ++k) n.operand[k] = change(k, n.operand[k]);
    if (arity <= inline_operands) return;
    vector<int> further;
    for (int k = inline_operands; k < arity; ++k) further.push(change(k, operand_of(g, n, k)));

    n.further = g.lists.size;
    for (const int id : further) g.lists.push(id);
}

/// Replaces each operand `id` of `n` by `numbers[id]`.
constexpr void renumber_operands(graph& g, node& n, const int* numbers) {
    const int arity = n.arity;
    if (arity > inline_operands) return change_operands(g, n, [&](int, int id) { return numbers[id]; });
    for (int k = 0; k < arity; ++k) n.operand[k] = numbers[n.operand[k]];
}

/// Whether two nodes have the same value by construction. Their lines and their flags do not count.
constexpr bool is_same_node(const graph& g, const node& a, const node& b) {
    const int arity = a.arity;
    if (arity != b.arity) return false;
    for (int k = 0; k < arity; ++k)
        if (k < inline_operands ? a.operand[k] != b.operand[k] : operand_of(g, a, k) != operand_of(g, b, k))
            return false;
    return a.payload == b.payload && a.view == b.view && a.code == b.code && a.kind == b.kind && a.type == b.type &&
           a.shape == b.shape && a.role == b.role && a.epoch == b.epoch && is_same_operation(a.op, b.op);
}

/// For each node, how many operands and roots refer to it. Nodes that no root or effect needs have 0, and count for
/// nothing. A call that is needed keeps all its results.
constexpr vector<int> count_uses(const graph& g) {
    vector<int> counts(g.nodes.size, 0);
    int* const uses = counts.data;
    const node* const nodes = g.nodes.data;
    for (const int root : g.roots) ++uses[root];
    const int searched = g.calls.size > 0 ? g.nodes.size : 0;
    for (int id = 0; id < searched; ++id)
        if (nodes[id].kind == family::call && has_effect(nodes[id])) ++uses[id];
    for (int id = g.nodes.size - 1; id >= 0; --id) {
        if (uses[id] == 0) continue;
        const node& n = nodes[id];
        for (int k = n.arity; k-- > 0;) ++uses[k < inline_operands ? n.operand[k] : operand_of(g, n, k)];
    }
    for (int id = 0; id < searched; ++id)
        if (nodes[id].kind == family::result && uses[id] == 0 && uses[nodes[id].operand[0]] > 0) uses[id] = 1;
    return counts;
}

/// The line of the `must` that demands something of `n`.
constexpr source_line line_of_demand(const graph& g, const node& n) {
    return n.flags.demanded_at != none ? g.demand_lines[n.flags.demanded_at] : n.where;
}

/// Whatever `must` demands of `from`, it demands of `to` as well.
constexpr void inherit_demands(node& to, const node& from) {
    if (from.flags.demands == 0) return;
    to.flags.demands |= from.flags.demands;
    to.flags.demanded_at = from.flags.demanded_at;
}

/// The terms of each sum of a product. `nodes` are those among which it stands.
constexpr term depth_of(const graph& g, const node* nodes, const node& product) {
    const shape& left = g.shapes.data[nodes[product.operand[0]].shape];
    return (product.matrix_axes() & has_depth) != 0 ? left.extent[left.rank - 1] : 1;
}

/// The index after the last result of a call.
constexpr int end_of_results(const graph& g, int call) {
    int id = call + 1;
    while (id < g.nodes.size && g.nodes.data[id].kind == family::result) ++id;
    return id;
}

/// Whether a result is its call's working memory.
constexpr bool is_scratch(const graph& g, int result) {
    return g.nodes.data[result].op->kernel.has_scratch && end_of_results(g, result) == result + 1;
}

/// Whether node `id` is a call whose results may replace its operand `k`. A kernel with several results is apt to read
/// an element again after storing the first, so it works in place only where `must` says so.
constexpr bool reads_in_step(const graph& g, int id, int k) {
    const node& call = g.nodes.data[id];
    if (call.kind != family::call || call.op->kernel.in_step == 0 || (call.op->kernel.in_step >> k & 1) == 0)
        return false;
    const int end = end_of_results(g, id) - (call.op->kernel.has_scratch ? 1 : 0);
    for (int result = id + 1; result < end; ++result)
        if ((g.nodes.data[result].flags.demands & in_place_mode) != 0) return true;
    return end == id + 2;
}

/// The node that `id` shows, if it is a view, or else itself.
constexpr int beneath(const graph& g, int id) {
    return g.nodes.data[id].kind == family::view ? g.nodes.data[id].operand[0] : id;
}

/// The view through which `id` shows `beneath(g, id)`.
constexpr int view_in_node(const graph& g, int id) {
    return g.nodes.data[id].kind == family::view ? g.nodes.data[id].view : entire;
}

/// The call of `id`, if it is a result, or else itself.
constexpr int maker_of(const graph& g, int id) {
    return g.nodes.data[id].kind == family::result ? g.nodes.data[id].operand[0] : id;
}

/// The node at the start of a chain of mutations. It walks that chain.
WEFT_PER_ISA constexpr int origin_of(const graph& g, int id) {
    while (is_mutation(g.nodes.data[id].kind)) id = g.nodes.data[id].operand[0];
    return id;
}

/// `origin_of` for each node, in linear time.
constexpr vector<int> origins_of(const graph& g) {
    vector<int> origins(g.nodes.size, none);
    for (int id = 0; id < g.nodes.size; ++id)
        origins.data[id] = is_mutation(g.nodes.data[id].kind) ? origins.data[g.nodes.data[id].operand[0]] : id;
    return origins;
}

constexpr bool has_node(const graph& g, family kind) {
    const node* const nodes = g.nodes.data;
    for (int id = g.nodes.size; id-- > 0;)
        if (nodes[id].kind == kind) return true;
    return false;
}

/// Whether `n` casts from a type that is only for storage to one that has arithmetic.
constexpr bool is_widening(const graph& g, const node& n) {
    return n.code == opcode::cast && is_storage_only(g.nodes.data[n.operand[0]].type) && !is_storage_only(n.type);
}

constexpr bool has_view_of_map(const graph& g) {
    const node* const nodes = g.nodes.data;
    for (int id = g.nodes.size; id-- > 0;)
        if (nodes[id].kind == family::view && nodes[nodes[id].operand[0]].kind == family::map) return true;
    return false;
}

WEFT_INLINE constexpr bool has_border(const graph& g, int view) {
    return view != entire && g.views.data[view].border != none;
}

/// The shape of the indices that the affine map of a view takes.
WEFT_INLINE constexpr const shape& hull_of(const graph& g, const view_map& map) {
    return g.shapes.data[map.border == none ? map.shape : g.borders.data[map.border].hull];
}

/// Whether the starts and the steps of a view depend on no dim.
constexpr bool is_static_view(const graph& g, int view) {
    if (has_border(g, view)) return false;
    for (int a = 0; a < max_rank && view != entire; ++a)
        if (!is_constant(g.views.data[view].start[a]) || !is_constant(g.views.data[view].step[a])) return false;
    return true;
}

/// Whether a view repeats its source along each of its first `axes` axes.
constexpr bool repeats_along(const graph& g, int view, int axes) {
    for (int a = 0; a < axes; ++a)
        if (view == entire || g.views.data[view].axis[a] != none) return false;
    return true;
}

/// Whether most ports that have a layout are column-major.
WEFT_PER_ISA constexpr bool prefers_columns(const graph& g) {
    int votes = 0;
    for (const port& each : g.ports) {
        int axes = 0;
        for (int a = 0; a < each.declared.rank; ++a) axes += each.declared.extent[a] != 1 ? 1 : 0;
        if (axes > 1) votes += each.order == layout::col_major ? 1 : each.order == layout::row_major ? -1 : 0;
    }
    return votes > 0;
}

/// The operations that the roots need. Sources and the final stores do not count.
constexpr int count_operations(const graph& g) {
    const vector<int> uses = count_uses(g);
    int count = 0;
    for (int id = 0; id < g.nodes.size; ++id) {
        const family kind = g.nodes.data[id].kind;
        if (uses.data[id] == 0 || is_source(kind) || kind == family::uninitialized || kind == family::result) continue;
        if (kind != family::insert_slice || g.nodes.data[id].view != entire) ++count;
    }
    return count;
}

}  // namespace weft::detail
