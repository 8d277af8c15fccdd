#pragma once

#include <weft/ir/geometry.hpp>

// A component of a tensor has one index along each of the static axes in a mask, and all of the other axes. The
// components are counted in row-major order.

namespace weft::detail {

/// `map` with the indices of component `position` along the axes in `mask`.
constexpr view_map with_fixed_axes(geometry& views, const view_map& map, unsigned mask, int position) {
    const shape from = views.g.shapes.data[map.shape];
    view_map rest{.shape = views.without_axes(map.shape, mask), .source = map.source, .flat = map.flat};
    for (int a = 0; a < max_rank; ++a) rest.start[a] = map.start[a];
    for (int j = from.rank - 1, kept = views.g.shapes.data[rest.shape].rank; j >= 0; --j) {
        const int along = map.axis[j];
        if ((mask >> j & 1) == 0) {
            rest.axis[--kept] = along;
            rest.step[kept] = map.step[j];
            continue;
        }
        const term index = position % from.extent[j];
        position /= static_cast<int>(from.extent[j]);
        if (along != none && index > 0)
            rest.start[along] = views.add(rest.start[along], views.multiply(map.step[j], index));
    }
    return rest;
}

/// A view of one component of a tensor.
struct component_view {
    int component;
    int view;
};

/// `map` moves along none of the axes of its source that are in `mask`.
constexpr component_view locate_component(geometry& views, const view_map& map, unsigned mask) {
    view_map rest{.shape = map.shape, .source = views.without_axes(map.source, mask)};
    const shape& source = views.g.shapes.data[map.source];
    int position[max_rank]{};
    term component = 0;
    for (int a = 0, kept = 0; a < source.rank; ++a) {
        if ((mask >> a & 1) != 0) component = component * source.extent[a] + map.start[a];
        else rest.start[position[a] = kept++] = map.start[a];
    }
    for (int j = 0; j < views.g.shapes.data[map.shape].rank; ++j) {
        rest.axis[j] = map.axis[j] == none ? none : position[map.axis[j]];
        rest.step[j] = map.step[j];
    }
    return {.component = static_cast<int>(component), .view = views.add_view(rest)};
}

}  // namespace weft::detail
