#pragma once

#include <weft/ir/shape.hpp>
#include <weft/support/text.hpp>

namespace weft::detail {

enum class requirement_kind : unsigned char {
    at_most,       ///< a <= b
    is_count,      ///< a >= 0
    not_empty,     ///< a > 0
    disjoint,      ///< the views a and b share no element
    covered,       ///< the view a lies within the b views that start at `graph::lists[first]`
    fits_library,  ///< a <= b, which is the greatest extent that a library takes
    delegated,     ///< the session of `port` checks a and b, as `code` tells it to
};

/// A condition on the dims that could not be decided at compile time. A call checks it before it writes.
struct requirement {
    requirement_kind kind = requirement_kind::at_most;
    term a = 0;
    term b = 0;
    int first = 0;
    source_line where{};
    int port = none;
    int code = 0;  ///< only that port's session knows its meaning
};

/// Whether a requirement of this kind compares views. Those are checked last, since they need valid extents.
WEFT_INLINE constexpr bool is_about_views(requirement_kind kind) {
    return kind == requirement_kind::disjoint || kind == requirement_kind::covered;
}

}  // namespace weft::detail
