#pragma once

#include <weft/ir/graph.hpp>

namespace weft::detail {

enum class buffer_kind : unsigned char {
    values,          ///< of the graph
    alias,           ///< a port of a loop's body, which lies in the loop's arguments
    second_buffer,   ///< of a carry: a port of a loop's body, which changes places with the carry
    working_memory,  ///< of one kernel: a product's packed right operand, or sums in `double`
};

/// In place of a buffer's level: it holds work on weights from one call to the next.
inline constexpr int across_calls = -1;

/// How a buffer that lives in a tile loop shrinks (storage folding). It holds one index of each of its outermost
/// `axes - 1` axes. Of the next it holds the rows of a tile and `overlap` more, and reuses their places in turn. So it
/// is contracted to the tile if there is no overlap, and else it is a circular buffer.
struct folding {
    int axes = 0;  ///< 0 if the buffer is whole
    int overlap = 0;
};

/// Buffer `i` is port `i`, and the temporaries follow.
struct buffer {
    element_type type{};
    int shape = none;
    bool col_major = false;
    int first_step = 0;  ///< with `last_step`, the time for which a temporary has its place in the workspace
    int last_step = 0;
    int value = none;              ///< a node that it holds
    bool has_unit_stride = false;  ///< of a port or an alias: along its innermost axis
    buffer_kind kind = buffer_kind::values;
    int owner = none;        ///< the step whose working memory it is
    int carry = none;        ///< of a second buffer: the position of its carry
    int older_carry = none;  ///< and that of a carry which alternates with that one in its stead
    int level = 0;           ///< the statement that holds all its uses, and beyond one run of which it keeps nothing
    folding fold{};
};

WEFT_INLINE constexpr bool is_cached(const buffer& memory) { return memory.level == across_calls; }
WEFT_INLINE constexpr bool is_folded(const buffer& memory) { return memory.fold.axes > 0; }
WEFT_INLINE constexpr bool is_alias(const buffer& memory) { return memory.kind == buffer_kind::alias; }
WEFT_INLINE constexpr bool is_second_buffer(const buffer& memory) { return memory.kind == buffer_kind::second_buffer; }
WEFT_INLINE constexpr bool is_working_memory(const buffer& memory) {
    return memory.kind == buffer_kind::working_memory;
}

/// A scatter of `float` adds in `double` if more terms than this can meet in one element. It bounds the error, so it is
/// no matter of the target.
inline constexpr std::int64_t few_scattered_terms = 256;

}  // namespace weft::detail
