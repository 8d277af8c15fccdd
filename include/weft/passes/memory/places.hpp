#pragma once

#include <weft/ir/geometry.hpp>
#include <weft/schedule/schedule.hpp>

// Where a node reads and writes, once `assign_storage` has filled in the placements.

namespace weft::detail {

/// Where the elements of an operand are.
struct place {
    int buffer;
    int view;

    constexpr bool operator==(const place&) const = default;
};

/// The buffer is `none` for an operand that is not stored.
constexpr place place_of(geometry& views, const schedule& plan, int id) {
    const node& n = plan.nodes.data[id];
    const placement& source = plan.placements.data[n.kind == family::view ? n.operand[0] : id];
    if (n.kind != family::view) return {source.buffer, source.region};
    return {source.buffer, source.region == entire ? n.view : views.compose(source.region, n.view)};
}

/// Where a stored value or a splice writes.
constexpr place destination_of(geometry& views, const schedule& plan, int id) {
    const placement& its = plan.placements.data[id];
    return {its.buffer, plan.nodes.data[id].kind == family::insert_slice
                            ? views.compose(its.region, plan.nodes.data[id].view)
                            : its.region};
}

}  // namespace weft::detail
