#pragma once

#include <cstdint>
#include <weft/core/element.hpp>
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
    int rank = 0;
    term extent[max_rank]{};
    std::uint64_t hash = 0;

    constexpr bool operator==(const shape&) const = default;
};

/// What a view shows beyond the ends of an axis.
enum class border_rule : unsigned char {
    inside,  ///< it does not go beyond them
    wrap,    ///< the other end
    clamp,   ///< the nearest element
    fill,    ///< a literal
};

/// How a view continues its hull, which is the part of the source that its affine map covers. Index `i` along an axis
/// of the view is index `start + i` of the hull. Only a loop can take such a view.
struct border {
    int hull = 0;  ///< its shape
    border_rule rule[max_rank]{};
    term start[max_rank]{};
    bits fill = 0;
    std::uint64_t hash = 0;

    constexpr bool operator==(const border&) const = default;
};

/// An affine map from the indices of a result to those of a source: source index `a` is `start[a]` plus
/// `step[j] * index[j]` for every result axis `j` with `axis[j] == a`.
struct view_map {
    int shape = 0;         ///< of the result
    int source = 0;        ///< the source's shape
    bool flat = false;     ///< the source counts as one axis, in row-major order
    int axis[max_rank]{};  ///< `none` where the result repeats the source
    term step[max_rank]{};
    term start[max_rank]{};
    int border = none;  ///< if it has one, all the above maps the indices of its hull
    std::uint64_t hash = 0;

    constexpr bool operator==(const view_map&) const = default;
};

constexpr shape vector_shape(term length) { return {.rank = 1, .extent = {length}}; }

/// The map that leaves each index as it is, for the caller to change.
constexpr view_map identity_map() { return {.axis = {0, 1, 2, 3, 4, 5}, .step = {1, 1, 1, 1, 1, 1}}; }

}  // namespace weft::detail
