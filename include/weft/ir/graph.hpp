#pragma once

#include <cstdint>
#include <string_view>
#include <weft/core/element.hpp>
#include <weft/core/extent.hpp>
#include <weft/core/init.hpp>
#include <weft/core/mode.hpp>
#include <weft/core/view.hpp>
#include <weft/ir/operation.hpp>
#include <weft/ir/term.hpp>
#include <weft/support/diagnostic.hpp>
#include <weft/support/frozen.hpp>
#include <weft/support/vector.hpp>

// The flat graph. Everything refers to everything else by index, and a node refers only to earlier nodes.

namespace weft::detail {

/// The index of nothing.
inline constexpr int none = -1;
/// In place of a view's index: all of the source, as it is.
inline constexpr int entire = -1;

inline constexpr int max_operands = 32;
inline constexpr int max_map_operands = 8;
inline constexpr int max_dims = 64;

/// A node's shape has no axis of static extent 1. So `keep_dims` and `expand_dims` leave no trace, and [n] and [n, 1]
/// are one loop.
struct shape {
    int rank;
    term extent[max_rank];
    std::uint64_t hash;

    constexpr bool operator==(const shape&) const = default;
};

/// An affine map from the indices of a result to those of a source: source index `a` is `start[a]` plus
/// `step[j] * index[j]` for every result axis `j` with `axis[j] == a`.
struct view_map {
    int shape;           ///< of the result
    int source;          ///< the source's shape
    bool flat;           ///< the source counts as one axis, in row-major order
    int axis[max_rank];  ///< `none` where the result repeats the source
    term step[max_rank];
    term start[max_rank];
    std::uint64_t hash;

    constexpr bool operator==(const view_map&) const = default;
};

/// What a node does with its operands. Passes and back ends have obligations to families, not to single operations.
enum class family : unsigned char {
    port,           ///< what port `attribute` holds when the call starts
    constant,       ///< the bits `attribute`, everywhere
    iota,           ///< 0, 1, 2, ...
    extent,         ///< the term `attribute`
    uninitialized,  ///< memory that splices fill. While tracing, a nonzero `attribute` marks a scan's placeholder.
    view,           ///< the operand through `view`
    map,            ///< `op` on each element. All operands have the node's shape.
    reduce,         ///< `op` along the axes in the mask `attribute`. A second operand holds the indices for argmax.
    contract,       ///< [batch..., m, k] times [batch..., k, n]. `attribute` tells which of m, k and n exist.
    cumsum,         ///< along axis `attribute`
    call,    ///< the kernel `op`. All its results follow it at once. A scan or a back end's kernel runs the graph at
             ///< `enclosed[view]`. One with an effect has a serial number in `attribute`.
    result,  ///< result `attribute` of the call that is its operand
    gather,  ///< (table, indices...): through `view`, moved by each index along an axis of `attribute`
    insert_slice,  ///< (base, value): the base, with `value` in the region `view`
    scatter,       ///< (base, value, indices...): the reverse of gather. It adds if `code` is `add`.
};

/// The `attribute` of a product has a bit for each of these axes whose extent is not a static 1.
enum contract_axes : unsigned char { has_rows = 1, has_depth = 2, has_columns = 4 };

/// Records that index operand `position` of a gather or a scatter moves along `axis`, or `none` for an axis of
/// extent 1.
constexpr std::int64_t indexing(int position, int axis) { return std::int64_t{axis + 1} << (4 * position); }

WEFT_INLINE constexpr int indexed_axis(std::int64_t attribute, int position) {
    return static_cast<int>(attribute >> (4 * position) & 15) - 1;
}

struct node {
    family kind;
    element_type type;
    int shape;
    int arity;
    int operand[max_operands];
    int view;
    std::int64_t attribute;
    opcode code;
    const operation* op;
    // Of the rest, only `epoch` is a part of the node's identity.
    unsigned demands;  ///< the modes that `must` asked for
    source_line where;
    source_line demanded_at;
    std::uint64_t hash;
    bool may_overwrite = false;  ///< of a call: the planner may put its results over operands
    bool backward = false;       ///< it is a part of a derivative
    bool once = false;           ///< it depends on steady ports alone, so its value is kept until they change
    bool as_written = false;     ///< it is neither fused nor reassociated, since its value is also used elsewhere
    bool before_gate = false;    ///< it has to be done before a call may change its state
    int rule = none;             ///< while tracing: the derivative that a user has declared for it
    int epoch = 0;               ///< equal nodes of different epochs do not merge

    constexpr bool operator==(const node& other) const {
        for (int k = 0; k < arity; ++k)
            if (operand[k] != other.operand[k]) return false;
        return kind == other.kind && type == other.type && shape == other.shape && arity == other.arity &&
               view == other.view && attribute == other.attribute && code == other.code && epoch == other.epoch &&
               (code != opcode::user || is_same_operation(op, other.op));
    }
};

/// A node without operands.
constexpr node source_node(family kind, element_type type, int shape_index, std::int64_t attribute, source_line where) {
    return {kind, type, shape_index, 0, {}, entire, attribute, opcode::none, nullptr, 0, where, {}, 0};
}

constexpr bool is_placeholder(const node& n) { return n.kind == family::uninitialized && n.attribute != 0; }

constexpr bool has_effect(const node& n) { return n.kind == family::call && n.op->kernel.has_effect; }

/// Whether a result of `n` may replace its operand `k`.
constexpr bool reads_in_step(const node& n, int k) { return n.may_overwrite && (n.op->kernel.in_step >> k & 1) != 0; }

/// The modes in which a node can be stored.
constexpr unsigned supported_modes(const node& n) {
    switch (n.kind) {
    case family::map: return write_mode | add_to_mode | in_place_mode;
    case family::reduce:
    case family::contract: return write_mode | add_to_mode;
    case family::result: return write_mode | n.op->kernel.modes;
    default: return write_mode | (n.kind >= family::insert_slice ? in_place_mode : no_mode);
    }
}

/// The `attribute` of a copy.
enum copy_cause : unsigned char { asked_for, needs_packing, needs_memory, still_needed, being_overwritten, moved };

/// The `attribute` of the cast to `double` under a mean. A kernel may add a few of its operands pairwise before it
/// converts them, which is cheaper, and still exact for equal numbers.
inline constexpr std::int64_t widens_terms = 1;

/// Whether a node of this family yields a new version of its first operand.
constexpr bool is_mutation(family kind) { return kind >= family::insert_slice; }

/// Whether a node of this family computes fresh elements.
constexpr bool is_computed(family kind) { return kind >= family::map && kind <= family::gather; }

/// A `params` port has no elements. Each weight that is named through it is a port of its own.
enum class port_kind : unsigned char { in, scratch, out, acc, var, params };

WEFT_PER_ISA constexpr const char* name_of(port_kind kind) {
    constexpr const char* names[] = {"in", "scratch", "out", "acc", "var", "params"};
    return names[static_cast<int>(kind)];
}

/// A stretch of a graph's `letters`.
struct name_span {
    int first;
    int size;
};

/// Port `i` is node `i`. The weights come last.
struct port {
    port_kind kind;
    element_type type;
    layout order;
    shape declared;       ///< with its axes of extent 1
    bool steady = false;  ///< it is only read, and seldom changes between runs

    // Of a weight.
    bool trained = false;
    int store = none;  ///< its `params` port
    name_span name{};
    init::rule start{};

    bool carried = false;  ///< it is a carry in a scan's body, and so no state of the call
};

struct named_dim_record {
    static constexpr int most = max_dims;

    spelling name;
};

enum class requirement_kind : unsigned char {
    at_most,    ///< a <= b
    not_empty,  ///< a > 0
    disjoint,   ///< the views a and b share no element
    covered,    ///< the view a lies within the b views that start at `regions[first]`

    // These are between processes, so the session of port `first` checks them.
    agreed,      ///< a is the same everywhere
    neighbours,  ///< the grid has a axes
    interior,    ///< a, the extent within margins of b, is 0 or at least b
    replicated,  ///< port a holds the same everywhere. Unless b is 1, calls keep that so once it is.
    crossed,     ///< the communicators of ports `first` and a are two axes of a grid
};

/// A condition on the dims that could not be decided at compile time. A call checks it before it writes.
struct requirement {
    requirement_kind kind;
    term a;
    term b;
    int first;
    source_line where;
};

struct graph {
    vector<node> nodes;
    vector<int> roots;  ///< the mutations whose results the caller gets. The base of each leads to a port.
    vector<port> ports;
    vector<shape> shapes;
    vector<view_map> views;
    vector<formula> formulas;
    vector<named_dim_record> dims;
    vector<requirement> requirements;
    vector<int> regions;
    vector<int> calls;      ///< for each call that was ever added, 1 if it has an effect
    vector<node> enclosed;  ///< scans' bodies and back ends' regions, each a graph from ports to results
    vector<char> letters;
    vector<fault> faults;  ///< the first fault, if any

    using tables = table_list<&graph::nodes, &graph::roots, &graph::ports, &graph::shapes, &graph::views,
                              &graph::formulas, &graph::dims, &graph::requirements, &graph::regions, &graph::calls,
                              &graph::enclosed, &graph::letters, &graph::faults>;

    WEFT_INLINE constexpr std::string_view spelled(name_span name) const {
        return name.size == 0 ? "" : std::string_view(letters.data + name.first, static_cast<std::size_t>(name.size));
    }

    constexpr void fail(const fault& problem) {
        if (faults.size == 0) faults.push(problem);
    }
};

/// For each node, how many operands and roots refer to it. Nodes that no root or effect needs have 0, and count for
/// nothing. A call that is needed keeps all its results.
constexpr vector<int> count_uses(const graph& g) {
    vector<int> uses(g.nodes.size, 0);
    for (const int root : g.roots) ++uses.data[root];
    const int searched = g.calls.size > 0 ? g.nodes.size : 0;
    for (int id = 0; id < searched; ++id)
        if (g.nodes.data[id].kind == family::call && has_effect(g.nodes.data[id])) ++uses.data[id];
    for (int id = g.nodes.size - 1; id >= 0; --id)
        for (int k = uses.data[id] > 0 ? g.nodes.data[id].arity : 0; k-- > 0;) ++uses.data[g.nodes.data[id].operand[k]];
    for (int id = 0; id < searched; ++id)
        if (g.nodes.data[id].kind == family::result && uses.data[id] == 0 && uses.data[g.nodes.data[id].operand[0]] > 0)
            uses.data[id] = 1;
    return uses;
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

/// The node at the start of a chain of mutations.
constexpr int origin_of(const graph& g, int id) {
    while (g.nodes.data[id].kind >= family::insert_slice) id = g.nodes.data[id].operand[0];
    return id;
}

/// Whether the starts and the steps of a view depend on no dim.
constexpr bool is_static_view(const graph& g, int view) {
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

/// The operations that the roots need. Sources and the final stores do not count.
constexpr int count_operations(const graph& g) {
    const vector<int> uses = count_uses(g);
    int count = 0;
    for (int id = 0; id < g.nodes.size; ++id) {
        const node& n = g.nodes.data[id];
        count += uses.data[id] > 0 && n.kind >= family::view && n.kind != family::result &&
                         (n.kind != family::insert_slice || n.view != entire)
                     ? 1
                     : 0;
    }
    return count;
}

}  // namespace weft::detail
