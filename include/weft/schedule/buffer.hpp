#pragma once

#include <weft/ir/graph.hpp>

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

/// A scatter of `float` adds in `double` if more terms than this can meet in one element.
inline constexpr std::int64_t few_scattered_terms = 256;

}  // namespace weft::detail
