#pragma once

#include <weft/expr/tracer.hpp>

// The requirements that a graph delegates to the session of a communicator, since they hold between the ranks.

namespace weft::detail {

/// The `code` of such a requirement.
enum class rank_check : unsigned char {
    agreed,      ///< a is the same on all ranks
    neighbours,  ///< the grid has a axes
    interior,    ///< a, the extent within margins of b, is 0 or at least b
    replicated,  ///< port a holds the same on all ranks. Unless b is 1, the calls themselves keep it so.
    crossed,     ///< this communicator and that of port a are two axes of a grid
};

WEFT_INLINE constexpr rank_check rank_check_of(const requirement& need) { return static_cast<rank_check>(need.code); }

constexpr void require_of_ranks(tracer& t, int communicator, rank_check check, term a, term b = 0) {
    t.g.requirements.push({.kind = requirement_kind::delegated,
                           .a = a,
                           .b = b,
                           .where = t.where,
                           .port = communicator,
                           .code = static_cast<int>(check)});
}

}  // namespace weft::detail
