#pragma once

#include <weft/backend/cuda/indexed.hpp>
#include <weft/schedule/workspace.hpp>

// Which values of a scatter can meet in one element of its table.

namespace weft::detail::gpu::inline WEFT_ISA {

/// The axes along which two values can have one target, as a mask: because the view repeats or overlaps, or an index
/// changes.
constexpr unsigned meeting_axes(const schedule& plan, const step& each) {
    const int rank = each.table_view == entire ? 0 : plan.shapes[each.shape].rank;
    unsigned axes = 0;
    for (int j = 0; j < rank; ++j) {
        const view_map& map = plan.views[each.table_view];
        bool meets = map.axis[j] == none;
        for (int other = 0; other < rank; ++other) meets = meets || (other != j && map.axis[other] == map.axis[j]);
        for (int k = 0; k < each.access_count - 2; ++k)
            meets = meets || (indexed_axis(each.indexed_axes, k) == map.axis[j] && varying_axes(plan, each, k) != 0);
        if (meets) axes |= 1U << j;
    }
    return axes;
}

/// Those along which no index changes and no values meet.
constexpr unsigned column_axes(const schedule& plan, const step& each) {
    unsigned others = meeting_axes(plan, each);
    for (int k = 0; k < each.access_count - 2; ++k) others |= varying_axes(plan, each, k);
    return all_axes_of(plan, each) & ~others;
}

/// The elements of a step's domain along some `axes`.
inline std::int64_t elements_along(const frame& call, const step& each, unsigned axes) {
    shape part = call.plan->shapes[each.shape];
    for (int j = 0; j < part.rank; ++j)
        if ((axes >> j & 1) == 0) part.extent[j] = 1;
    return bytes_of(part, element_type::u8, call.values);
}

/// Whether more values can meet than one thread should go through.
inline bool is_crowded(const frame& call, const step& each) {
    return elements_along(call, each, meeting_axes(*call.plan, each)) >
           target_of(*call.plan).device.most_unsorted_terms;
}

/// Whether that can be so at some extents.
constexpr bool may_be_crowded(const schedule& plan, const step& each) {
    const shape& domain = plan.shapes[each.shape];
    const unsigned axes = meeting_axes(plan, each);
    std::int64_t terms = 1;
    for (int j = 0; j < domain.rank; ++j) {
        if ((axes >> j & 1) == 0) continue;
        if (!is_constant(domain.extent[j])) return true;
        terms = saturated_product(terms, domain.extent[j]);
    }
    return terms > target_of(plan).device.most_unsorted_terms;
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
