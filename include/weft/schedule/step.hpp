#pragma once

#include <weft/core/gain.hpp>
#include <weft/ir/graph.hpp>

namespace weft::detail {

enum class step_kind : unsigned char {
    loop,     ///< phases, run tile by tile over the kept axes
    product,  ///< accesses a and b, then one phase that is the epilogue
    cumsum,   ///< accesses source and result
    gather,   ///< accesses table, result, indices...
    scatter,  ///< accesses base, value, indices...
    call,     ///< accesses results..., operands...
    scan,     ///< the same. It heads a loop statement, and gives the carries their first values.
};

/// A step has a phase for each reduction in a chain of them, or for each item loop, and one for what lies between two.
inline constexpr int max_phases = 12;

/// Of a step with item loops: their operands, and the other values that pass from one phase to a later one.
inline constexpr int max_item_slots = 512;

/// One kernel. When and how often it runs is said by the statements around it.
struct step {
    step_kind kind = step_kind::loop;
    int shape = none;  ///< of its domain
    source_line where{};
    int group = none;      ///< the nodes that it computes
    int statement = none;  ///< its place in the schedule's tree
    int first_phase = 0;
    int phase_count = 0;
    int first_access = 0;
    int access_count = 0;
    int slots = 0;
    int inner = none;           ///< with `nested_axis`, the order in which a loop cuts its kept axes into tiles
    int working_memory = none;  ///< a buffer of its own, for packed panels or for sums in `double`
    bool inlined = false;       ///< it has code of its own, and is never cut
    unsigned gains_off = 0;

    // Of a loop.
    unsigned reduced_axes = 0;    ///< a bit for each
    bool iterates = false;        ///< it is the whole body of a scan, and runs the iterations itself
    bool has_item_loops = false;  ///< it is pointwise, and its phases run those loops and what lies around them
    bool has_border = false;      ///< the view of some access has one
    bool gathers = false;         ///< some access is a table
    bool scatters = false;        ///< it adds to some of those, so it takes its elements once each, on one thread
    int interior = entire;        ///< a view of its result that it need not fill, if any
    bool is_overwritten = false;  ///< nor need it fill the rest, unless that interior is empty

    // Of a product.
    unsigned matrix_axes = 0;  ///< which of `has_rows`, `has_depth` and `has_columns` hold
    term depth = 1;
    bool is_small_batch = false;  ///< it has code of its own for one matrix of its batch
    bool sums_tiles = false;      ///< its terms come a tile at a time, and its sums wait in its working memory

    // Of a cumsum.
    int summed_axis = none;

    // Of a gather or a scatter.
    int table_view = entire;         ///< the part of the table that the indices move
    std::int64_t indexed_axes = 0;   ///< for `indexed_axis`
    opcode combines = opcode::none;  ///< the `code` of a scatter

    // Of a call or a scan.
    const operation* op = nullptr;
    int region = none;  ///< the graph that it runs, if any
    int effect = none;  ///< its place in the order of effects, if it has one

    WEFT_INLINE constexpr bool has(gain wanted) const { return (gains_off & static_cast<unsigned>(wanted)) == 0; }
};

WEFT_PER_ISA constexpr const char* name_of(step_kind kind) {
    switch (kind) {
    case step_kind::loop: return "loop";
    case step_kind::product: return "product";
    case step_kind::cumsum: return "cumsum";
    case step_kind::gather: return "gather";
    case step_kind::scatter: return "scatter";
    case step_kind::call: return "call";
    case step_kind::scan: return "scan";
    }
    return "";
}

/// Whether a kernel of this kind has phases, into which pointwise operations can be fused.
WEFT_INLINE constexpr bool has_loops(step_kind kind) { return kind == step_kind::loop || kind == step_kind::product; }

WEFT_INLINE constexpr bool is_pointwise(const step& each) {
    return each.kind == step_kind::loop && each.reduced_axes == 0;
}

WEFT_INLINE constexpr bool is_reduction(const step& each) { return each.reduced_axes != 0; }

WEFT_INLINE constexpr bool is_indexed(const step& each) {
    return each.kind == step_kind::gather || each.kind == step_kind::scatter;
}

/// Whether a step is a scatter that does not add, and whose indices may repeat.
WEFT_INLINE constexpr bool is_ordered_scatter(const step& each) {
    return each.combines != opcode::none && each.combines != opcode::add;
}

WEFT_INLINE constexpr bool is_reduced(const step& each, int axis) {
    return axis != none && (each.reduced_axes >> axis & 1) != 0;
}

WEFT_INLINE constexpr bool skips_interior(const step& each) { return each.interior != entire; }

/// Whether a step is a product of two matrices, or of batches of them.
WEFT_INLINE constexpr bool is_matrix_product(const step& each) {
    return each.matrix_axes == (has_rows | has_depth | has_columns);
}

/// The axes of a product's result that are no batch.
WEFT_INLINE constexpr int count_matrix_axes(const step& each) {
    return ((each.matrix_axes & has_rows) != 0 ? 1 : 0) + ((each.matrix_axes & has_columns) != 0 ? 1 : 0);
}

WEFT_INLINE constexpr bool has_cached_panels(const step& each) {
    return each.kind == step_kind::product && each.working_memory != none && !each.sums_tiles;
}

WEFT_INLINE constexpr bool is_vector_product(const step& each) {
    return (each.matrix_axes & has_depth) != 0 && count_matrix_axes(each) == 1;
}

/// The leading axes of a call along which a tile loop may cut it.
WEFT_INLINE constexpr int tiled_axes_of_call(const step& each) {
    const bool takes_tiles = each.kind == step_kind::call && each.op->kernel.batch.takes_tiles;
    return takes_tiles ? each.op->kernel.batch.axes : 0;
}

/// Whether a step may return before the margins of its result have arrived.
WEFT_INLINE constexpr bool is_asynchronous(const step& each) {
    return each.kind == step_kind::call && each.op->kernel.is_asynchronous;
}

/// A loop whose stores have all become unnecessary is no kernel, and nor is a scan, which only runs others.
WEFT_INLINE constexpr bool does_work(const step& each) {
    return has_loops(each.kind) ? each.phase_count > 0 : each.kind != step_kind::scan;
}

}  // namespace weft::detail
