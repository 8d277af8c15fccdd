#pragma once

#include <weft/ir/graph.hpp>

namespace weft::detail {

enum class action : unsigned char {
    load,
    count,    ///< the numbers of an `iota`, which its access has in the place of addresses
    gather,   ///< its operand is an index, to which it adds its `literal`
    scatter,  ///< likewise. It adds its second operand to that element.
    literal,
    apply,
    store,
    reduce,
    test,  ///< its operand is a mask of the lanes that need further iterations of a scan
};

WEFT_INLINE constexpr bool has_table(action act) { return act == action::gather || act == action::scatter; }

/// How a load or a store reaches the elements of a vector.
enum class addressing : unsigned char {
    contiguous,
    strided,      ///< a lane at a time
    first_field,  ///< likewise, but whole vectors move together with their `second_field`
    second_field,
    either,  ///< as the call finds the stride to be
    held,    ///< they stay in a register while the kernel runs the iterations of a scan, and are `strided` around those
};

/// The place of a strided load or store among those that move the structs of one array.
struct struct_field {
    int first;  ///< the instruction of the lowest field
    int index;  ///< counted from that
    int count;  ///< the elements of a struct, or 0 if it is part of none

    constexpr bool operator==(const struct_field&) const = default;
};

/// One instruction of a loop body. Operands are positions within the body, and accesses count from the phase's first.
/// It has no default member initialisers, which constant evaluation would run on the spare room of every table.
struct instruction {
    action act;
    element_type type;
    element_type carrier;  ///< a bool that comes from comparing wide numbers stays a mask of their width
    bool uniform;          ///< computed once, ahead of the innermost loop. A uniform reduction folds across lanes.
    store_mode mode;       ///< a store in place counts as a write, so that both share a body
    addressing reach;
    opcode code;
    const operation* op;
    int arity;
    int operand[max_map_operands];
    int access;        ///< unless it is a literal or applies. `argmax` and a table take the next one too.
    int narrow_terms;  ///< of a sum: its terms before they were widened, if it may add some of those in a narrower type
    int stride_from;   ///< of one that is not contiguous: the first access that has the same stride in every call
    int home;  ///< of one that is `held`: the first instruction with the same elements, whose register they share. With
               ///< a table: the access that holds its indices side by side, if any.
    int partner;  ///< of either field of a pair: the access of the first. With a table: that of its bounds. Of a test:
                  ///< the store of the loop's condition, if it has one.
    int guard;    ///< of a slow operation: a mask that tells which lanes need it, or `none`
    bool is_due_if_set;  ///< of a guard or a test: those are the lanes in which the mask is set, and else the others
    bool is_packed;      ///< a table's index moves by one element
    struct_field field;
    bits literal;

    /// One without operands, access or operation.
    static constexpr instruction of(action act, element_type type) {
        return {.act = act,
                .type = type,
                .carrier = type,
                .uniform = act == action::literal,
                .mode = no_mode,
                .reach = addressing::contiguous,
                .code = opcode::none,
                .op = nullptr,
                .arity = 0,
                .operand = {},
                .access = none,
                .narrow_terms = none,
                .stride_from = none,
                .home = none,
                .partner = none,
                .guard = none,
                .is_due_if_set = false,
                .is_packed = false,
                .field = {},
                .literal = 0};
    }
};

/// How a loop ends a row that its unrolled iterations do not fill.
enum class tail_strategy : unsigned char {
    masked,             ///< a second copy of the body takes the remaining vectors under a mask
    whole_then_masked,  ///< a third copy first takes those of them that are whole
    whole_then_scalar,  ///< and the rest goes one element at a time, unless the processor has mask registers
    scalar,             ///< there are no vectors, since the kernel has one element
    padded,             ///< the only copy of the body takes the last vector on padded copies of its operands
};

/// Why an iteration goes down several rows before the loop moves on along them (unroll and jam).
enum class row_blocking : unsigned char {
    single,         ///< it does not
    column_totals,  ///< a register carries the total of each column down the rows
    stencil,        ///< the lower of two rows finds most of its operands in L1
    transposed,     ///< one operand is loaded as a square of vectors, which is transposed in registers
    iterations,     ///< the rows are the iterations of a scan, and registers hold its carries
};

/// All that differs between the loops of two bodies. `shape_loops` chooses the first two, and `choose_loops` the rest.
struct loop_choices {
    int lane_bytes = 8;     ///< a vector has as many lanes as a register holds of this size
    int transposed = none;  ///< the access that has unit stride from row to row, and is read in place
    int unroll = 1;         ///< the vectors of one iteration
    int interleave = 1;     ///< of those, so many go through each instruction together, which hides its latency
    tail_strategy tail = tail_strategy::padded;
    row_blocking rows = row_blocking::single;
    bool shifts_inwards = false;  ///< it ends a long row with an iteration that overlaps the one before, and no tail
    bool has_short_row_loop = false;  ///< a further copy of the body takes rows of a few vectors
    bool has_column_loop = false;     ///< and another the rows of one element at a border
    bool has_many_streams = false;    ///< it prefetches all its accesses, if they exceed the cache
    int aligned = none;               ///< the stored access to whose cache lines long rows are aligned
    bool may_stream = false;          ///< it can prefetch, and store that access with non-temporal stores
    bool vector_math = true;          ///< its functions are weft's own, and not the C library's
    bool uses_literals = true;        ///< a literal divisor or exponent takes cheaper code
    bool calls_functions = false;     ///< they are not inlined
};

/// A loop body. Equal bodies exist once, so equal layers share their code.
struct body {
    int first;
    int count;
    int cost = 0;  ///< in simple instructions for one vector
    loop_choices loop{};
};

/// One loop over a step's indices, or over those that its reductions keep.
struct phase {
    int body;
    int first_access;
    int access_count;
    int inner;        ///< the axis that runs along the vectors, or `none`
    bool per_result;  ///< runs over the kept axes only
    /// It runs without its driver in the calls whose extents are small. If that is all calls, `step::inlined` says so.
    bool inlined_if_small = false;
    int region = none;  ///< the item loop whose iterations it runs, if any
};

}  // namespace weft::detail
