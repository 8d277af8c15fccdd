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
    if (plan.nodes.data[id].kind != family::view)
        return {plan.placements.data[id].buffer, plan.placements.data[id].region};
    const placement& source = plan.placements.data[plan.nodes.data[id].operand[0]];
    const int view = plan.nodes.data[id].view;
    return {source.buffer, source.region == entire ? view : views.compose(source.region, view)};
}

/// Where a stored value or an `insert_slice` writes.
constexpr place destination_of(geometry& views, const schedule& plan, int id) {
    const placement& its = plan.placements.data[id];
    return {its.buffer, plan.nodes.data[id].kind == family::insert_slice
                            ? views.compose(its.region, plan.nodes.data[id].view)
                            : its.region};
}

}  // namespace weft::detail
