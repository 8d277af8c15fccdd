#pragma once

#include <weft/schedule/strides.hpp>
#include <weft/target/fixed.hpp>

// Finds the strided loads, and the strided stores, that are fields of one struct if their buffer is packed. A kernel
// that finds it so moves whole vectors, and sorts the fields in registers.

namespace weft::detail {

/// Where an access would lie in a packed buffer, in elements. Starts that are no constants count as 0.
struct packed_place {
    std::int64_t stride = 0;  ///< from lane to lane
    std::int64_t offset = 0;  ///< along the axes that have at most that stride
};

constexpr packed_place packed_place_of(const schedule& plan, const access& it, int inner) {
    const buffer& memory = plan.buffers.data[it.source];
    const shape& whole = plan.shapes.data[memory.shape];
    const view_map& map = plan.views.data[it.view];
    packed_place place;
    for (std::int64_t level = 0, pitch = 1; place.stride == 0; ++level) {
        const auto axis = memory.col_major ? level : whole.rank - 1 - level;
        if (is_constant(map.start[axis])) place.offset += map.start[axis] * pitch;
        if (axis == map.axis[inner]) place.stride = map.step[inner] * pitch;
        else pitch *= whole.extent[axis];
    }
    return place;
}

/// Whether two views differ only in constant starts, along the axis of the lanes or those within it.
constexpr bool share_rows(const view_map& x, const view_map& y, int inner, bool col_major) {
    for (int a = 0; a < max_rank; ++a) {
        const bool is_within = col_major ? a <= x.axis[inner] : a >= x.axis[inner];
        const bool may_differ = is_within && is_constant(x.start[a]) && is_constant(y.start[a]);
        if (x.axis[a] != y.axis[a] || x.step[a] != y.step[a] || (x.start[a] != y.start[a] && !may_differ)) return false;
    }
    return true;
}

/// Sets the `field` of a body's instructions. A store would overwrite the fields that it lacks, so it needs all.
constexpr void find_structs(const schedule& plan, const phase& loop, instruction* lines, int count, int lane_bytes) {
    struct candidate {
        instruction* line;
        const access* it;
        packed_place place;
    };
    vector<candidate> candidates;
    for (instruction* line = lines; line != lines + count; ++line) {
        if (line->reach != addressing::strided || (line->act != action::load && line->act != action::store) ||
            line->mode == add_to_mode || line->type == element_type::boolean || size_of(line->type) > lane_bytes)
            continue;
        const access& it = plan.accesses.data[loop.first_access + line->access];
        const packed_place place = packed_place_of(plan, it, loop.inner);
        if (plan.views.data[it.view].border == none && place.stride > 1 && place.stride <= most_fields)
            candidates.push({.line = line, .it = &it, .place = place});
    }
    for (const candidate& first : candidates) {
        if (first.line->field.count != 0) continue;
        const auto size = static_cast<int>(first.place.stride);
        instruction* fields[most_fields]{};
        int found = 0;
        for (const candidate& other : candidates) {
            if (other.line->act != first.line->act || other.it->source != first.it->source ||
                other.line->field.count != 0 || other.place.offset / size != first.place.offset / size ||
                fields[other.place.offset % size] != nullptr ||
                !share_rows(plan.views.data[first.it->view], plan.views.data[other.it->view], loop.inner,
                            plan.buffers.data[first.it->source].col_major))
                continue;
            fields[other.place.offset % size] = other.line;
            ++found;
        }
        if (first.line->act == action::store && found < size) continue;
        for (int f = 0, lowest = none; f < size; ++f) {
            if (fields[f] == nullptr) continue;
            if (lowest == none) lowest = f;
            fields[f]->field = {.first = static_cast<int>(fields[lowest] - lines), .index = f - lowest, .count = size};
        }
    }
}

}  // namespace weft::detail
