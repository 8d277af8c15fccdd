#pragma once

#include <weft/ir/graph.hpp>

namespace weft::detail {

enum class access_kind : unsigned char {
    memory,    ///< `view` of buffer `source`
    constant,  ///< the bits `value`
    extent,    ///< the term `value`
    iota,      ///< `view` of 0, 1, 2, ...
    slot,      ///< strip `source` on the stack, with one element for each result of the step's reductions, or each item
    product,   ///< the tile of a product that was just computed
    table,     ///< `view` of buffer `source`, which a loop moves by an index. The next access is its bounds.
    bounds,    ///< of entry `value` of the plan's lookups, for the whole table, which is `view` of buffer `source`
};

/// Whether an access names a buffer.
WEFT_INLINE constexpr bool has_buffer(access_kind kind) {
    return kind == access_kind::memory || kind == access_kind::table || kind == access_kind::bounds;
}

/// The index of a gather or a scatter in a loop.
struct lookup {
    int axis = none;   ///< of the table
    term choices = 0;  ///< the valid indices are 0 to `choices - 1`
    source_line where{};
};

/// Whether the driver owns the memory of an access, which then starts anew in each tile.
WEFT_INLINE constexpr bool is_on_stack(access_kind kind) {
    return kind == access_kind::slot || kind == access_kind::product;
}

/// The elements that a kernel reads or writes along one pointer.
struct access {
    access_kind kind;
    element_type type;
    store_mode mode;   ///< `no_mode` for a read, and `skip_mode` for a copy whose source already lies in its place
    bool accumulates;  ///< it belongs to a reduction, and starts as the bits `value`
    bool uniform;      ///< it stays on one element along the innermost loop
    bool per_result;   ///< its axes are those that the step's reductions keep
    int source;
    int view;
    std::int64_t value;
    int node;                ///< the value that it reads or writes, for the verifier
    int shape = none;        ///< of an argument of a call
    bool strided = false;    ///< its kernel takes it a lane at a time, with any stride
    bool paired = false;     ///< and together with a neighbouring field, so it cannot go through a strip
    bool at_random = false;  ///< any element of its step's domain may reach any of its elements
};

}  // namespace weft::detail
