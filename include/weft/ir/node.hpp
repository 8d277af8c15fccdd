#pragma once

#include <cstdint>
#include <weft/core/element.hpp>
#include <weft/core/mode.hpp>
#include <weft/ir/family.hpp>
#include <weft/ir/operation.hpp>
#include <weft/ir/shape.hpp>
#include <weft/support/text.hpp>

// One value of a graph, and a factory for each kind. A node refers to earlier nodes and to the tables of its graph by
// index.

namespace weft::detail {

/// So many operands lie in the node itself. Loops over all of them use `operand_of`.
inline constexpr int inline_operands = 3;
/// Of a call that is no loop.
inline constexpr int max_operands = 32;
/// Of a loop: its operands and its results together.
inline constexpr int max_loop_ports = 4096;
inline constexpr int max_map_operands = 8;

/// What a node is for, where its family and its operation do not say. Nodes with different roles do not merge.
enum class node_role : unsigned char {
    plain,

    // Only derivatives read these.
    placeholder,      ///< uninitialized: it stands for a port of a scan's body, until that is cut out of the graph
    reshape,          ///< a view that keeps the row-major order, so that another view undoes it
    fills_gap,        ///< an insert_slice into a part that nothing has written before
    first_wins_tie,   ///< a minimum or a maximum whose first operand gets the whole gradient on a tie
    second_wins_tie,  ///< likewise its second
    masks_gradient,  ///< a `where` that only keeps NaN out of a gradient, and so has the derivative of its last operand
    watched,         ///< a mark by which a derivative can be taken
    stopped,         ///< a mark that derivatives take to be constant
    overridden,      ///< a mark with a declared derivative by its further operands

    /// The cast to `double` under a mean. A kernel may add a few of its operands pairwise before it converts them,
    /// which is cheaper, and still exact for equal numbers.
    widens_terms,
    /// A sum (accumulator, result), where the result's call may add straight into the accumulator.
    accumulates,

    /// A gather that is a load in a loop, or a scatter that adds in one. Only its table is in memory.
    in_loop,

    // From `fuse` on, the call of an item loop and its results count as pointwise operations, with their payloads.
    item_loop,
    last_carry,

    /// A pointwise value that is computed again for each view of it.
    repeated,

    // Why the planner has made a copy.
    needs_packing,      ///< a flat view needs contiguous elements
    needs_memory,       ///< a kernel cannot generate a constant or an index
    still_needed,       ///< a part of the original is overwritten, and the old value is read later
    being_overwritten,  ///< the elements move within the memory that they come from
    moved,              ///< the value lies in other memory than it is assigned to
};

/// What stays with a value through every rewrite. It is no part of a node's identity.
struct node_flags {
    unsigned demands = 0;     ///< the modes that `must` asked for
    int demanded_at = none;   ///< the line of that `must`, in `graph::demand_lines`
    int note = none;          ///< for `note_of`
    bool backward = false;    ///< it is a part of a derivative
    bool as_written = false;  ///< it is neither fused nor reassociated, since its value is also computed elsewhere
    bool invariant = false;   ///< it depends on call-invariant ports alone, so it is cached until they change
    /// A bit for each axis of its tensor that has the static extent 1, and one above the last axis. 0 if not noted.
    unsigned char declared_axes = 0;
};

/// The axes of a product whose extent is not a static 1, a bit for each.
enum contract_axes : unsigned char { has_rows = 1, has_depth = 2, has_columns = 4 };

/// Records that index operand `position` of a gather or a scatter moves along `axis`, or `none` for an axis of
/// extent 1.
constexpr std::int64_t indexing(int position, int axis) { return std::int64_t{axis + 1} << (4 * position); }

WEFT_INLINE constexpr int indexed_axis(std::int64_t indexed_axes, int position) {
    return static_cast<int>(indexed_axes >> (4 * position) & 15) - 1;
}

struct node {
    family kind = family::port;
    element_type type{};
    opcode code = opcode::none;
    node_role role = node_role::plain;
    int shape = 0;
    int arity = 0;
    int operand[inline_operands]{};
    int further = 0;  ///< where the operands go on, in `graph::lists`
    int view = entire;
    std::int64_t payload = 0;  ///< only the factories below set it, and only the accessors read it
    const operation* op = nullptr;
    int epoch = 0;  ///< equal nodes of different epochs do not merge
    source_line where{};
    node_flags flags{};

    /// Of a port: its index in its graph or its region.
    WEFT_INLINE constexpr int port_index() const { return static_cast<int>(payload & INT32_MAX); }
    /// Of a port of a back end's region: what `port_node` was given.
    WEFT_INLINE constexpr int stride_forecast() const { return static_cast<int>(payload >> 32); }
    /// Of a constant.
    WEFT_INLINE constexpr bits literal() const { return payload; }
    /// Of an extent.
    WEFT_INLINE constexpr term extent_term() const { return payload; }
    /// Of a reduction: a bit for each axis of its operand.
    WEFT_INLINE constexpr unsigned reduced_axes() const { return static_cast<unsigned>(payload); }
    /// Of a product: its `contract_axes`.
    WEFT_INLINE constexpr unsigned matrix_axes() const { return static_cast<unsigned>(payload); }
    /// Of a cumsum.
    WEFT_INLINE constexpr int summed_axis() const { return static_cast<int>(payload); }
    /// Of a call: the region that it runs, or `none`.
    WEFT_INLINE constexpr int region_index() const { return static_cast<int>(payload & INT32_MAX) - 1; }
    /// Of a call with an effect: its entry in `graph::calls`.
    WEFT_INLINE constexpr int effect_serial() const { return static_cast<int>(payload >> 32); }
    /// Of a result: which one of its call it is.
    WEFT_INLINE constexpr int result_position() const { return static_cast<int>(payload); }
    /// Of a gather or a scatter: the argument of `indexed_axis`.
    WEFT_INLINE constexpr std::int64_t indexed_axes() const { return payload; }
};

/// `stride_forecast` has an octal digit for each axis: 0 if nothing is known, or else 1 plus an `ir::stride`.
constexpr node port_node(element_type type, int shape_index, int index, source_line where, int stride_forecast = 0) {
    return {
        .type = type, .shape = shape_index, .payload = index + (std::int64_t{stride_forecast} << 32), .where = where};
}

constexpr node constant_node(element_type type, int shape_index, bits literal, source_line where) {
    return {.kind = family::constant, .type = type, .shape = shape_index, .payload = literal, .where = where};
}

constexpr node extent_node(int scalar_shape, term value, source_line where) {
    return {.kind = family::extent, .type = element_type::i64, .shape = scalar_shape, .payload = value, .where = where};
}

constexpr node iota_node(int shape_index, source_line where) {
    return {.kind = family::iota, .type = element_type::i64, .shape = shape_index, .where = where};
}

constexpr node uninitialized_node(element_type type, int shape_index, source_line where) {
    return {.kind = family::uninitialized, .type = type, .shape = shape_index, .where = where};
}

constexpr node view_node(element_type type, int shape_index, int source, int view, source_line where,
                         node_role role = node_role::plain) {
    return {.kind = family::view,
            .type = type,
            .role = role,
            .shape = shape_index,
            .arity = 1,
            .operand = {source},
            .view = view,
            .where = where};
}

/// An operation on up to three operands. `add_operands` gives it more.
constexpr node map_node(const operation* op, element_type type, int shape_index, source_line where, int a, int b = none,
                        int c = none) {
    return {.kind = family::map,
            .type = type,
            .code = op->code,
            .shape = shape_index,
            .arity = b == none   ? 1
                     : c == none ? 2
                                 : 3,
            .operand = {a, b, c},
            .op = op,
            .where = where};
}

/// `index` holds the positions for argmax and argmin, and is `none` otherwise.
constexpr node reduce_node(const operation* op, element_type type, int shape_index, std::int64_t axes, int value,
                           int index, source_line where) {
    return {.kind = family::reduce,
            .type = type,
            .code = op->code,
            .shape = shape_index,
            .arity = index == none ? 1 : 2,
            .operand = {value, index},
            .payload = axes,
            .op = op,
            .where = where};
}

constexpr node contract_node(element_type type, int shape_index, int axes, int a, int b, source_line where) {
    return {.kind = family::contract,
            .type = type,
            .shape = shape_index,
            .arity = 2,
            .operand = {a, b},
            .payload = axes,
            .where = where};
}

constexpr node cumsum_node(element_type type, int shape_index, int axis, int value, source_line where) {
    return {.kind = family::cumsum,
            .type = type,
            .shape = shape_index,
            .arity = 1,
            .operand = {value},
            .payload = axis,
            .where = where};
}

/// Gives a call with an effect another entry of `graph::calls`.
constexpr void set_effect_serial(node& call, int serial) {
    call.payload = (call.payload & INT32_MAX) + (std::int64_t{serial} << 32);
}

/// Gives a call another region.
constexpr void set_region(node& call, int region_index) { call.payload += region_index - call.region_index(); }

/// `add_operands` gives it its operands. `region_index` may be `none`.
constexpr node call_node(const operation* op, int scalar_shape, int region_index, source_line where) {
    return {.kind = family::call,
            .code = op->code,
            .shape = scalar_shape,
            .payload = region_index + 1,
            .op = op,
            .where = where};
}

/// `op` is that of the call.
constexpr node result_node(const operation* op, element_type type, int shape_index, int call, int position,
                           source_line where) {
    return {.kind = family::result,
            .type = type,
            .shape = shape_index,
            .arity = 1,
            .operand = {call},
            .payload = position,
            .op = op,
            .where = where};
}

/// `add_operands` gives it its indices.
constexpr node gather_node(element_type type, int shape_index, int table, int view, std::int64_t indexed_axes,
                           source_line where) {
    return {.kind = family::gather,
            .type = type,
            .shape = shape_index,
            .arity = 1,
            .operand = {table},
            .view = view,
            .payload = indexed_axes,
            .where = where};
}

constexpr node insert_slice_node(element_type type, int shape_index, int base, int view, int value, source_line where) {
    return {.kind = family::insert_slice,
            .type = type,
            .shape = shape_index,
            .arity = 2,
            .operand = {base, value},
            .view = view,
            .where = where};
}

/// `add_operands` gives it its indices. `code` is `add`, `minimum`, `maximum` or `overwrite`, or else `none` to replace
/// elements that all differ.
constexpr node scatter_node(element_type type, int shape_index, int base, int view, std::int64_t indexed_axes,
                            int value, opcode code, source_line where) {
    return {.kind = family::scatter,
            .type = type,
            .code = code,
            .shape = shape_index,
            .arity = 2,
            .operand = {base, value},
            .view = view,
            .payload = indexed_axes,
            .where = where};
}

/// Tells the notes of a node that it has got a further axis at the front.
constexpr void shift_declared_axes(node& n) {
    n.flags.declared_axes = static_cast<unsigned char>(n.flags.declared_axes << 1);
}

/// Renumbers the axes that a node names, after its first operand has got a further one at the front.
constexpr void shift_axes(node& n) {
    if (n.kind == family::reduce) n.payload <<= 1;
    if (n.kind == family::cumsum) ++n.payload;
    for (int k = 0; k < max_rank && (n.kind == family::gather || n.kind == family::scatter); ++k)
        if (indexed_axis(n.payload, k) != none) n.payload += std::int64_t{1} << (4 * k);
}

/// Whether a node can share a kernel with its readers.
WEFT_INLINE constexpr bool is_fusible(const node& n) {
    return is_fusible(n.kind) || (n.role == node_role::in_loop && n.kind == family::gather);
}

/// Whether a node needs its operand `k` in memory.
WEFT_INLINE constexpr bool reads_memory(const node& n, int k) {
    return reads_memory(n.kind) && (k == 0 || n.role != node_role::in_loop);
}

constexpr bool is_placeholder(const node& n) { return n.role == node_role::placeholder; }

/// Whether a node was traced in a body that may not run.
constexpr bool is_guarded(const node& n) { return n.epoch < 0; }

constexpr bool has_effect(const node& n) { return n.kind == family::call && n.op->kernel.has_effect; }

WEFT_INLINE constexpr bool is_scan(const node& n) { return n.kind == family::call && n.code == opcode::scan; }

/// The region of a scan or of a back end's call. `none` for any other node.
WEFT_INLINE constexpr int region_of(const node& n) { return n.kind == family::call ? n.region_index() : none; }

/// The modes in which a node can be stored.
constexpr unsigned supported_modes(const node& n) {
    switch (n.kind) {
    case family::map: return write_mode | add_to_mode | in_place_mode;
    case family::reduce:
    case family::contract: return write_mode | add_to_mode;
    case family::result: return write_mode | n.op->kernel.modes;
    case family::insert_slice:
    case family::scatter: return write_mode | in_place_mode;
    case family::port:
    case family::constant:
    case family::iota:
    case family::extent:
    case family::uninitialized:
    case family::view:
    case family::cumsum:
    case family::call:
    case family::gather: break;
    }
    return write_mode;
}

}  // namespace weft::detail
