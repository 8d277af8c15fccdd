#pragma once

#include <weft/backend/cpu/loop/nest.hpp>

// Runs a phase whose views have borders. It cuts a box of indices into cells, within each of which every access has
// plain strides, and runs the one body on each.

namespace weft::detail::simd::inline WEFT_ISA {

/// Where some consecutive indices along an axis of a view with a border lie in its hull.
struct stretch_of_hull {
    std::int64_t first;
    std::int64_t count;
    bool is_inside;  ///< else they lie beyond an edge, and `first` is that edge

    /// From index `position` of the view on. A hull that wraps or clamps is not empty.
    WEFT_INLINE static stretch_of_hull at(const frame& call, const border& edges, int axis, std::int64_t position) {
        const std::int64_t extent = call.value(call.plan->shapes[edges.hull].extent[axis]);
        std::int64_t index = position + call.value(edges.start[axis]);
        if (edges.rule[axis] == border_rule::wrap && (index < 0 || index >= extent))
            index = floor_remainder(index, extent);
        if (index < 0) return {.first = 0, .count = -index, .is_inside = false};
        if (index >= extent) return {.first = extent - 1, .count = INT64_MAX, .is_inside = false};
        return {.first = index, .count = extent - index, .is_inside = true};
    }
};

/// A template, so that a plan without borders does not compile it.
template <class = void>
class cell_walker {
public:
    /// The accesses are located as if their views had no border, and are left so. The box is not empty.
    cell_walker(const context& run, const step& each, const phase& loop, const std::int64_t* corner, const box& size)
        : run_(run),
          plan_(*run.call.plan),
          step_(each),
          phase_(loop),
          accesses_(plan_.accesses.data + loop.first_access),
          locations_(run.locations + (loop.first_access - each.first_access)),
          start_(corner),
          size_(size),
          cell_(size) {}

    /// The narrow cells at the ends of the rows should find their lines in the cache. So it takes a block of the
    /// outermost axis through all its cells before the next.
    void run() {
        if (size_.rank > 1) {
            const tiling_tuning& sizes = target_of(plan_).tiling;
            const std::int64_t slab = size_.elements() / size_.count[axis_at(size_.rank - 1)];
            const std::int64_t rows = slab / size_.count[axis_at(0)];
            block_ = 1 + greater_of(sizes.tile_bytes / 2 / size_of(accesses_[0].type) / slab,
                                    (sizes.bordered_rows - 1) / rows);
        }
        for (int s = 0; s < phase_.access_count; ++s) locations_[s].home = locations_[s].origin;
        cut(size_.rank - 1);
    }

private:
    int axis_at(int level) const { return nested_axis(phase_.inner, size_.rank, level); }

    const border* border_of(int s) const {
        const int view = accesses_[s].view;
        return has_border(plan_, view) ? &plan_.borders[plan_.views[view].border] : nullptr;
    }

    /// The first cell along an axis is usually narrow. It goes last, when the wide one has streamed its lines in.
    void cut(int level) {
        if (level < 0) return run_cell();
        const int axis = axis_at(level);
        const std::int64_t first_count = count_from(level, start_[axis]);
        const bool defers = level < size_.rank - 1;
        for (std::int64_t first = start_[axis] + (defers ? first_count : 0); first < start_[axis] + size_.count[axis];
             first += cell_.count[axis]) {
            cell_.count[axis] = count_from(level, corner_[axis] = first);
            cut(level - 1);
        }
        if (!defers) return;
        corner_[axis] = start_[axis];
        cell_.count[axis] = first_count;
        cut(level - 1);
    }

    /// How far the cell reaches that starts at `first`.
    std::int64_t count_from(int level, std::int64_t first) const {
        const int axis = axis_at(level);
        std::int64_t count =
            lesser(start_[axis] + size_.count[axis] - first, level == size_.rank - 1 ? block_ : INT64_MAX);
        for (int s = 0; s < phase_.access_count; ++s)
            if (const border* edges = border_of(s); edges != nullptr && edges->rule[axis] != border_rule::inside)
                count =
                    lesser(count, stretch_of_hull::at(run_.call, *edges, axis, run_.part.start(axis) + first).count);
        return count;
    }

    std::int64_t position_along(int axis) const { return run_.part.start(axis) + corner_[axis]; }

    void run_cell() {
        bool leaves_a_hull = false;
        for (int s = 0; s < phase_.access_count; ++s) {
            location& where = locations_[s];
            if (const border* edges = border_of(s)) leaves_a_hull = !move_into_hull(*edges, where) || leaves_a_hull;
            for (int a = 0; a < size_.rank && is_on_stack(accesses_[s].kind); ++a)
                where.origin += (corner_[a] - start_[a]) * where.stride[a];
        }
        loops_.prepare(run_, step_, phase_, cell_, size_.elements() / cell_.elements());
        loops_.run(corner_);
        for (int s = 0; s < phase_.access_count; ++s) {
            if (leaves_a_hull && border_of(s) != nullptr) locate(run_.call, accesses_[s], locations_[s]);
            locations_[s].origin = locations_[s].home;
        }
    }

    /// Returns whether the cell lies within the hull, so that the strides stay as they are.
    bool move_into_hull(const border& edges, location& where) const {
        bool is_inside = true;
        for (int axis = 0; axis < size_.rank; ++axis) {
            if (edges.rule[axis] == border_rule::inside) continue;
            const stretch_of_hull part = stretch_of_hull::at(run_.call, edges, axis, position_along(axis));
            if (part.is_inside) {
                where.origin += (part.first - position_along(axis)) * where.stride[axis];
            } else if (edges.rule[axis] == border_rule::fill) {
                locate_value(edges.fill, where);
                return false;
            } else {
                where.origin += (part.first - run_.part.start(axis)) * std::exchange(where.stride[axis], 0);
                is_inside = false;
            }
        }
        return is_inside;
    }

    const context& run_;
    const schedule& plan_;
    const step& step_;
    const phase& phase_;
    const access* accesses_;
    location* locations_;
    const std::int64_t* start_;
    box size_;
    box cell_;
    std::int64_t corner_[max_rank] = {};  ///< of the cell, within the part of the step that the driver was given
    std::int64_t block_ = INT64_MAX;
    nest<> loops_;
};

/// The driver of a pointwise loop with borders.
template <class = void>
void run_bordered(const context& run, const step& each) {
    const box domain = run.domain_of(each);
    if (domain.empty()) return;
    run.enter(each);
    constexpr std::int64_t corner[max_rank] = {};
    cell_walker<>(run, each, run.call.plan->phases[each.first_phase], corner, domain).run();
}

}  // namespace weft::detail::simd::inline WEFT_ISA
