#pragma once

#include <weft/backend/cpu/loop/nest.hpp>
#include <weft/schedule/cost.hpp>

// The driver of a pointwise loop whose views have borders. It cuts the domain into cells, within each of which every
// access has plain strides, and runs the one body on each.

namespace weft::detail::simd::inline WEFT_ISA {

/// Where some consecutive indices along an axis of a view with a border lie in its hull.
struct stretch_of_hull {
    std::int64_t first;
    std::int64_t count;
    bool is_inside;  ///< else they lie beyond an edge, and `first` is that edge

    /// From index `position` of the view on. A hull that wraps or clamps is not empty.
    static stretch_of_hull at(const frame& call, const border& edges, int axis, std::int64_t position) {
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
class bordered_loop {
public:
    bordered_loop(const context& run, const step& each)
        : run_(run),
          plan_(*run.call.plan),
          step_(each),
          accesses_(plan_.accesses.data + each.first_access),
          domain_(run.domain_of(each)),
          cell_(domain_) {}

    /// The narrow cells at the ends of the rows should find their lines in the cache. So it takes a block of the
    /// outermost axis through all its cells before the next.
    void run() {
        if (domain_.empty()) return;
        const int outermost = axis_at(domain_.rank - 1);
        if (domain_.rank > 1) {
            const tiling_tuning& sizes = target_of(plan_).tiling;
            const std::int64_t slab = domain_.elements() / domain_.count[outermost];
            const std::int64_t rows = slab / domain_.count[step_.inner];
            block_ = 1 + greater_of(sizes.tile_bytes / 2 / size_of(accesses_[0].type) / slab,
                                    (sizes.bordered_rows - 1) / rows);
        }
        cut(domain_.rank - 1);
    }

private:
    int axis_at(int level) const { return nested_axis(step_.inner, domain_.rank, level); }

    const border* border_of(int s) const {
        const int view = accesses_[s].view;
        return has_border(plan_, view) ? &plan_.borders[plan_.views[view].border] : nullptr;
    }

    void cut(int level) {
        if (level < 0) return run_cell();
        const int axis = axis_at(level);
        for (corner_[axis] = 0; corner_[axis] < domain_.count[axis]; corner_[axis] += cell_.count[axis]) {
            std::int64_t count =
                lesser(domain_.count[axis] - corner_[axis], level == domain_.rank - 1 ? block_ : INT64_MAX);
            for (int s = 0; s < step_.access_count; ++s)
                if (const border* edges = border_of(s); edges != nullptr && edges->rule[axis] != border_rule::inside)
                    count = lesser(count, stretch_of_hull::at(run_.call, *edges, axis, position_along(axis)).count);
            cell_.count[axis] = count;
            cut(level - 1);
        }
    }

    std::int64_t position_along(int axis) const { return run_.part.start(axis) + corner_[axis]; }

    void run_cell() {
        run_.enter(step_);
        for (int s = 0; s < step_.access_count; ++s) {
            location& where = run_.locations[s];
            where.origin = domain_.place(where, corner_);
            if (const border* edges = border_of(s)) move_into_hull(*edges, where);
        }
        constexpr std::int64_t first[max_rank] = {};
        loops_.prepare(run_, step_, plan_.phases[step_.first_phase], cell_, domain_.elements() / cell_.elements());
        loops_.run(first);
    }

    /// `where` is located as if the view had no border.
    void move_into_hull(const border& edges, location& where) const {
        for (int axis = 0; axis < domain_.rank; ++axis) {
            if (edges.rule[axis] == border_rule::inside) continue;
            const stretch_of_hull part = stretch_of_hull::at(run_.call, edges, axis, position_along(axis));
            if (!part.is_inside && edges.rule[axis] == border_rule::fill) return locate_value(edges.fill, where);
            where.origin += (part.first - position_along(axis)) * where.stride[axis];
            if (!part.is_inside) where.stride[axis] = 0;
        }
    }

    const context& run_;
    const schedule& plan_;
    const step& step_;
    const access* accesses_;
    box domain_;
    box cell_;
    std::int64_t corner_[max_rank] = {};  ///< of the cell, within the domain
    std::int64_t block_ = INT64_MAX;
    nest<> loops_;
};

template <class = void>
void run_bordered(const context& run, const step& each) {
    bordered_loop<>(run, each).run();
}

}  // namespace weft::detail::simd::inline WEFT_ISA
