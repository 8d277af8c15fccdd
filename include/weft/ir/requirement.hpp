#pragma once

#include <weft/ir/term.hpp>
#include <weft/support/text.hpp>

namespace weft::detail {

enum class requirement_kind : unsigned char {
    at_most,    ///< a <= b
    not_empty,  ///< a > 0
    disjoint,   ///< the views a and b share no element
    covered,    ///< the view a lies within the b views that start at `graph::lists[first]`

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

}  // namespace weft::detail
