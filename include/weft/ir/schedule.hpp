#pragma once

#include <weft/core/gain.hpp>
#include <weft/ir/graph.hpp>
#include <weft/ir/state.hpp>

// The plan record: what the passes decide, and all that a back end needs.

namespace weft::detail {

/// Memory that holds values. Buffer `i` is port `i`, and the temporaries follow.
struct buffer {
    element_type type;
    int shape;
    bool col_major;
    int first_step;  ///< with `last_step`, a temporary's lifetime
    int last_step;
    int value;  ///< a node that it holds

    bool kept = false;    ///< it holds work on steady ports from one run to the next
    bool panels = false;  ///< it holds the packed right operand of a product
    bool alias = false;   ///< it is a port of a scan's body, which lies in the scan's arguments
    int terms = none;     ///< it holds a scatter's sums in `double`, and this is the shape of what that adds
    int sliced = 0;       ///< along so many first axes, it holds only the index that a band's turn is at
    int ring = 0;  ///< above 0, it holds only the rows that a wavefront needs at once: so many, and those of a turn
};

enum class stream_kind : unsigned char {
    memory,    ///< `view` of buffer `source`
    constant,  ///< the bits `value`
    extent,    ///< the term `value`
    iota,      ///< `view` of 0, 1, 2, ...
    slot,      ///< strip `source` on the stack, with one element for each result of the step's reductions
    product,   ///< the tile of a product that was just computed
};

/// The elements that a kernel reads or writes along one pointer.
struct stream {
    stream_kind kind;
    element_type type;
    store_mode mode;   ///< `no_mode` for a read, and `skip_mode` for a copy whose source already lies in its place
    bool accumulates;  ///< it belongs to a reduction, and starts as the bits `value`
    bool uniform;      ///< it stays on one element along the innermost loop
    bool per_result;   ///< its axes are those that the step's reductions keep
    int source;
    int view;
    std::int64_t value;
    int node;          ///< the value that it reads or writes, for the verifier
    int shape = none;  ///< of an argument of a call
};

enum class action : unsigned char { load, literal, apply, store, reduce };

/// One line of a loop's body. Operands are positions within the body, and streams count from the phase's first.
struct instruction {
    action act;
    element_type type;
    element_type carrier;  ///< a bool that comes from comparing floats stays a mask of their width
    bool uniform;          ///< computed once, ahead of the innermost loop. A uniform reduction folds across lanes.
    store_mode mode;
    opcode code;
    const operation* op;
    int a;
    int b;
    int c;  ///< of a sum: its terms before they were widened, if it may add those pairwise
    int stream;
    bits literal;  ///< of an `apply`: its further operands, as `further_operand` packs them
};

/// Operand `k` of a line, from the fourth on. Each takes twelve bits, and 0 stands for `none`.
constexpr bits further_operand(int k, int position) { return bits{position + 1} << (12 * (k - 3)); }

constexpr int operand_of(const instruction& line, int k) {
    return k == 0   ? line.a
           : k == 1 ? line.b
           : k == 2 ? line.c
                    : static_cast<int>(line.literal >> (12 * (k - 3)) & 4095) - 1;
}

constexpr int arity_of(const instruction& line) {
    int arity = 1;
    while (arity < max_map_operands && operand_of(line, arity) != none) ++arity;
    return arity;
}

/// A loop body. Equal bodies exist once, so equal layers share their code.
struct body {
    int first;
    int count;
    unsigned gains_off = 0;
};

/// One loop over a step's indices, or over those that its reductions keep.
struct phase {
    int body;
    int first_stream;
    int stream_count;
    int inner;        ///< the axis that runs along the vectors, or `none`
    bool per_result;  ///< runs over the kept axes only
};

enum class step_kind : unsigned char {
    loop,     ///< phases, run tile by tile over the kept axes
    product,  ///< streams a and b, then one phase that is the tail
    cumsum,   ///< streams source and result
    gather,   ///< streams table, result, indices...
    scatter,  ///< streams base, value, indices...
    call,     ///< streams results..., operands...
    scan,     ///< the same, and the steps of its body follow it
};

/// A step has a phase for each reduction in a chain of them, and one for what lies between two.
inline constexpr int max_phases = 12;

/// One kernel.
struct step {
    step_kind kind;
    int shape;
    std::int64_t attribute;  ///< that of the node it is built around: for a loop, the mask of reduced axes
    int view;                ///< of a gather or a scatter. Of a loop: a hole that it need not fill.
    term depth;              ///< of a product; of a scan, the number of turns
    int first_phase;
    int phase_count;
    int first_stream;
    int stream_count;
    int slots;
    int inner;  ///< with `nested_axis`, the order in which a loop cuts its kept axes into tiles
    source_line where;
    int band = 0;                   ///< how many steps, from this one on, take turns on stretches of their first axis
    int shared = none;              ///< the buffer that those steps read more than once
    const operation* op = nullptr;  ///< of a call
    int group = none;
    bool once = false;  ///< it runs only when the kept buffers are stale
    int buffer =
        none;  ///< of a product: its kept panels. Of a scatter: its sums. Of a scan: the first port of its body.
    int inner_steps = 0;       ///< of a scan
    int lag = none;            ///< in a band that is a wavefront: the rows that it stays behind the front
    bool fixed = false;        ///< it has code of its own, and is never cut
    bool before_gate = false;  ///< it checks indices, or makes or undoes a write that an index depends on
    bool is_gate = false;      ///< a call that has met a bad index stops ahead of it
    unsigned gains_off = 0;

    WEFT_INLINE constexpr bool has(gain wanted) const { return (gains_off & static_cast<unsigned>(wanted)) == 0; }
};

/// The limits of one wavefront.
inline constexpr int most_wave_steps = 40;
inline constexpr int most_wave_streams = 256;

/// A loop whose stores have all become unnecessary is no kernel, and nor is a scan, which only runs others.
constexpr bool does_work(const step& each) {
    return each.phase_count > 0 || (each.kind > step_kind::product && each.kind != step_kind::scan);
}

WEFT_INLINE constexpr bool is_reduced(const step& each, int axis) {
    return each.kind == step_kind::loop && axis != none && (each.attribute >> axis & 1) != 0;
}

WEFT_INLINE constexpr bool has_hole(const step& each) { return each.kind == step_kind::loop && each.view != entire; }

/// What the passes have decided about one node.
struct placement {
    int group;   ///< the step that computes it, or `none`
    int origin;  ///< the node at the start of its chain of mutations, or itself
    int floor;   ///< of a splice: when its region is free. 2g is the start of step g, and 2g + 1 is after its loads.
    int buffer;  ///< where it is stored, or `none`
    int region;  ///< the view of that buffer which it fills
    bool own_store;  ///< false if a splice of it puts it there
    int sum = none;  ///< of a result that its call adds to an accumulator: the node that this completes
};

/// The nodes that share a kernel.
struct group {
    step_kind kind;
    int shape;
    std::int64_t reduced;
    int kept_shape;  ///< with `spread`, `none` unless it reduces
    int spread;      ///< the view that repeats a reduction's result along the reduced axes
    int weight;
    int first_member;
    int member_count;
    int hole = entire;  ///< a view of its result that it need not fill, if any
};

struct schedule : graph {
    vector<int> operations;  ///< one entry: their number after simplification, before the passes add copies
    vector<placement> placements;
    vector<group> groups;
    vector<int> members;  ///< the nodes of each group, in ascending order
    vector<buffer> buffers;
    vector<int> stacking;  ///< the temporaries, from the bottom of the workspace up
    vector<step> steps;
    vector<phase> phases;
    vector<stream> streams;
    vector<body> bodies;
    vector<instruction> instructions;

    using tables =
        table_list<&graph::nodes, &graph::roots, &graph::ports, &graph::shapes, &graph::views, &graph::formulas,
                   &graph::dims, &graph::requirements, &graph::regions, &graph::calls, &graph::enclosed,
                   &graph::letters, &graph::faults, &schedule::operations, &schedule::placements, &schedule::groups,
                   &schedule::members, &schedule::buffers, &schedule::stacking, &schedule::steps, &schedule::phases,
                   &schedule::streams, &schedule::bodies, &schedule::instructions>;
};

/// Whether a buffer is a CPU kernel's working memory, and holds no value of the graph.
WEFT_INLINE constexpr bool is_working_memory(const buffer& memory) { return memory.panels || memory.terms != none; }

/// Working memory does not count.
constexpr int count_temporaries(const schedule& plan) {
    int count = 0;
    for (int i = 0; i < plan.stacking.size; ++i)
        count += is_working_memory(plan.buffers.data[plan.stacking.data[i]]) ? 0 : 1;
    return count;
}

/// The first of the nodes that a step computes.
constexpr const node& leading_node(const schedule& plan, const step& each) {
    return plan.nodes.data[plan.members.data[plan.groups.data[each.group].first_member]];
}

/// Whether a step is a product of two matrices, or of batches of them.
constexpr bool is_matrix_product(const step& each) {
    return each.kind == step_kind::product && each.attribute == (has_rows | has_depth | has_columns);
}

/// The axes of a product's result that are no batch.
WEFT_INLINE constexpr int count_matrix_axes(const step& each) {
    return ((each.attribute & has_rows) != 0 ? 1 : 0) + ((each.attribute & has_columns) != 0 ? 1 : 0);
}

/// Whether the first axis of stream `s` is the first axis of its step. A table's is not, nor is a product's depth.
WEFT_PER_ISA constexpr bool follows_rows(const schedule& plan, const step& each, int s) {
    if (each.kind != step_kind::product || s > 1) return each.kind < step_kind::gather || s > 0;
    return plan.shapes.data[each.shape].rank > count_matrix_axes(each) || (s == 0 && (each.attribute & has_rows) != 0);
}

/// Whether index i of each of the step's first `axes` axes touches only index i of that axis in the buffer of stream
/// `s`.
constexpr bool is_row_for_row(const schedule& plan, const step& each, int s, int axes = 1) {
    const int view = plan.streams.data[each.first_stream + s].view;
    if (!follows_rows(plan, each, s) || view == entire) return follows_rows(plan, each, s);
    const view_map& map = plan.views.data[view];
    for (int j = 0; j < plan.shapes.data[map.shape].rank; ++j)
        if (j < axes ? map.axis[j] != j || map.step[j] != 1 || map.start[j] != 0
                     : map.axis[j] != none && map.axis[j] < axes)
            return false;
    return !map.flat && plan.shapes.data[map.shape].rank >= axes;
}

/// Whether two indices of a scatter along `axis` never reach the same element.
WEFT_PER_ISA constexpr bool is_apart(const schedule& plan, const step& each, int axis) {
    if (each.view == entire) return true;
    const view_map& map = plan.views[each.view];
    bool apart = map.axis[axis] != none && !map.flat;
    for (int j = 0; j < plan.shapes[each.shape].rank; ++j)
        apart = apart && (j == axis || map.axis[j] != map.axis[axis]);
    for (int k = 0; k < each.stream_count - 2; ++k) apart = apart && indexed_axis(each.attribute, k) != map.axis[axis];
    return apart;
}

/// The axis at `depth` in a loop nest, counted from the inside. A nest that starts with axis 0 runs in column-major
/// order, and any other in row-major order.
WEFT_INLINE constexpr int nested_axis(int inner, int rank, int depth) {
    if (inner <= 0) return depth;
    return depth == 0 ? inner : rank - depth > inner ? rank - depth : rank - depth - 1;
}

/// A product works in blocks of at most this many rows and columns, and this many bytes of depth.
inline constexpr std::int64_t block_rows = 240;
inline constexpr std::int64_t block_columns = 256;
inline constexpr std::int64_t block_depth_bytes = 1024;

/// A row of a product with a depth of more than one block has at most this many columns at a time.
inline constexpr std::int64_t widest_row = 2048;

/// A product of `float` adds up so many terms in its blocks, and then those sums in `double`.
inline constexpr std::int64_t segment_depth = 4096;

/// A scatter of `float` adds in `double` if more terms than this can meet in one element.
inline constexpr std::int64_t few_scattered_terms = 256;

/// No instruction set pads the columns of a panel beyond a multiple of this.
inline constexpr std::int64_t panel_unit = 64;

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

/// Whether a kernel reads indices, which may turn out to be bad.
constexpr bool reads_indices(const schedule& plan) {
    for (const step& each : plan.steps)
        if (each.kind == step_kind::gather || each.kind == step_kind::scatter) return true;
    for (const node& n : plan.nodes)  // `reference` keeps these instead
        if (reads_indices(plan, n)) return true;
    return false;
}

constexpr bool writes_state(const schedule& plan, const stream& it) {
    return it.kind == stream_kind::memory && it.mode != no_mode && it.mode != skip_mode && is_state(plan, it.source);
}

/// Whether a step stores into a `var`, an `acc` or a weight. The steps of a scan's body do so only through their scan.
constexpr bool writes_state(const schedule& plan, const step& each) {
    for (int s = 0; s < each.stream_count; ++s)
        if (writes_state(plan, plan.streams.data[each.first_stream + s])) return true;
    return false;
}

/// Whether a step is a gather that only checks its indices. Its table and its result are both the constant 0.
constexpr bool is_index_check(const schedule& plan, const step& each) {
    return each.kind == step_kind::gather && plan.streams.data[each.first_stream + 1].kind == stream_kind::constant;
}

/// The figures of a plan count the steps that compute something.
constexpr bool is_kernel(const schedule& plan, const step& each) {
    return does_work(each) && !is_index_check(plan, each);
}

/// Whether a step changes state for good.
constexpr bool commits(const schedule& plan, const step& each) { return !each.before_gate && writes_state(plan, each); }

/// The step ahead of which every bad index has been found and all state is as it was. It is `none` in a plan without
/// state, or without indices.
constexpr int gate_of(const schedule& plan) {
    for (int index = 0; index < plan.steps.size; ++index)
        if (plan.steps.data[index].is_gate) return index;
    return none;
}

}  // namespace weft::detail
