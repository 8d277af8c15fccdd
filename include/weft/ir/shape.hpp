#pragma once

#include <cstdint>
#include <weft/core/extent.hpp>
#include <weft/core/view.hpp>
#include <weft/ir/term.hpp>

namespace weft::detail {

/// The index of nothing.
inline constexpr int none = -1;
/// In place of a view's index: all of the source, as it is.
inline constexpr int entire = -1;

inline constexpr int max_dims = 64;

/// A node's shape has no axis of static extent 1. So `keep_dims` and `expand_dims` leave no trace, and [n] and [n, 1]
/// are one loop.
struct shape {
    int rank;
    term extent[max_rank];
    std::uint64_t hash;

    constexpr bool operator==(const shape&) const = default;
};

/// An affine map from the indices of a result to those of a source: source index `a` is `start[a]` plus
/// `step[j] * index[j]` for every result axis `j` with `axis[j] == a`.
struct view_map {
    int shape;           ///< of the result
    int source;          ///< the source's shape
    bool flat;           ///< the source counts as one axis, in row-major order
    int axis[max_rank];  ///< `none` where the result repeats the source
    term step[max_rank];
    term start[max_rank];
    std::uint64_t hash;

    constexpr bool operator==(const view_map&) const = default;
};

}  // namespace weft::detail
