#pragma once

#include <weft/ir/graph.hpp>

// Which elements two views of one tensor have in common: by proof for the planner, and by numbers for a call.

namespace weft::detail {

/// The indices that a view visits along one source axis, for the planner. Not `known` where the step is not static.
struct symbolic_run {
    bool known = false;
    linear_term low{};
    linear_term high{};
    std::int64_t step = 0;  ///< 0 for a single index
};

constexpr symbolic_run symbolic_run_of(const graph& g, const view_map& map, int axis) {
    const linear_term start = as_linear(g.formulas.data, map.start[axis]);
    symbolic_run run{.known = true, .low = start, .high = start};
    const shape& s = hull_of(g, map);
    for (int j = 0; j < s.rank; ++j) {
        if (map.axis[j] != axis) continue;
        if (!is_constant(map.step[j])) return {};
        const linear_term count = as_linear(g.formulas.data, s.extent[j]);
        linear_term& end = map.step[j] > 0 ? run.high : run.low;
        if (count.scale != 0 && end.scale != 0 && count.base != end.base)
            end = {.base = least_constant, .scale = map.step[j]};
        else
            end = {.base = end.scale != 0 ? end.base : count.base,
                   .scale = end.scale + count.scale * map.step[j],
                   .offset = end.offset + (count.offset - 1) * map.step[j]};
        run.step = common_divisor(run.step, map.step[j]);
    }
    return run;
}

/// Whether two views of one tensor share no element, whatever the dims are. False where that is not plain to see.
constexpr bool provably_disjoint(const graph& g, int a, int b) {
    if (a == entire || b == entire || a == b || g.views.data[a].flat || g.views.data[b].flat) return false;
    const auto comparable = [](const linear_term& x, const linear_term& y) {
        return x.scale == y.scale && (x.scale == 0 || (x.base == y.base && x.base != least_constant));
    };
    for (int axis = 0; axis < g.shapes.data[g.views.data[a].source].rank; ++axis) {
        if (g.views.data[a].start[axis] == g.views.data[b].start[axis]) continue;
        const symbolic_run x = symbolic_run_of(g, g.views.data[a], axis);
        const symbolic_run y = symbolic_run_of(g, g.views.data[b], axis);
        if (!x.known || !y.known) continue;
        if (comparable(x.high, y.low) && x.high.offset < y.low.offset) return true;
        if (comparable(y.high, x.low) && y.high.offset < x.low.offset) return true;
        const std::int64_t period = common_divisor(x.step, y.step);
        if (period > 1 && comparable(x.low, y.low) && (x.low.offset - y.low.offset) % period != 0) return true;
    }
    return false;
}

/// Whether two views are tiles of one grid: they differ only in their starts, by whole multiples of their lengths. Such
/// views are equal or disjoint, and the relation is an equivalence.
constexpr bool are_on_one_grid(const graph& g, int a, int b) {
    if (a == entire || b == entire) return a == b;
    const view_map& x = g.views.data[a];
    const view_map& y = g.views.data[b];
    if (x.shape != y.shape || x.source != y.source || x.flat || y.flat || x.border != none || y.border != none)
        return false;
    for (int j = g.shapes.data[x.shape].rank; j-- > 0;)
        if (x.axis[j] != y.axis[j] || x.step[j] != y.step[j]) return false;
    for (int axis = g.shapes.data[x.source].rank; axis-- > 0;) {
        if (x.start[axis] == y.start[axis]) continue;
        const symbolic_run run = symbolic_run_of(g, x, axis);
        const std::int64_t length = run.high.offset - run.low.offset + 1;
        if (!run.known || run.low.scale != 0 || run.high.scale != 0 || length < 1 || !is_constant(y.start[axis]) ||
            (x.start[axis] - y.start[axis]) % length != 0)
            return false;
    }
    return true;
}

/// The indices that a view visits along each source axis: from `low` to `high` in steps of `step`.
struct lattice {
    bool empty = false;
    int rank = 0;
    std::int64_t low[max_rank]{};
    std::int64_t high[max_rank]{};
    std::int64_t step[max_rank]{};

    WEFT_INLINE constexpr bool holds(int axis, std::int64_t index) const {
        return !empty && index >= low[axis] && index <= high[axis] && (index - low[axis]) % step[axis] == 0;
    }
};

/// Exact for a slice. For a reshaped view it may hold more than the view visits.
WEFT_PER_ISA WEFT_ONCE constexpr lattice lattice_of(const graph& g, int view, const std::int64_t* values) {
    const view_map& map = g.views.data[view];
    const shape& from = g.shapes.data[map.source];
    const shape& to = hull_of(g, map);
    lattice box{.rank = from.rank};
    for (int a = 0; a < from.rank; ++a) {
        box.low[a] = map.flat ? 0 : value_of(map.start[a], values);
        box.high[a] = map.flat ? value_of(from.extent[a], values) - 1 : box.low[a];
    }
    for (int j = 0; j < to.rank; ++j) {
        const std::int64_t count = value_of(to.extent[j], values);
        box.empty = box.empty || count <= 0;
        if (map.axis[j] == none || map.flat) continue;
        const std::int64_t step = value_of(map.step[j], values);
        (step > 0 ? box.high : box.low)[map.axis[j]] += step * (count - 1);
        box.step[map.axis[j]] = common_divisor(box.step[map.axis[j]], step);
    }
    for (int a = 0; a < from.rank; ++a) box.step[a] = greater_of<std::int64_t>(box.step[a], 1);
    return box;
}

WEFT_PER_ISA WEFT_ONCE constexpr bool meet(const lattice& x, const lattice& y) {
    if (x.empty || y.empty) return false;
    for (int a = 0; a < x.rank; ++a) {
        const std::int64_t from = greater_of(x.low[a], y.low[a]);
        std::int64_t index = x.low[a] + (from - x.low[a] + x.step[a] - 1) / x.step[a] * x.step[a];
        std::int64_t tries = y.step[a];
        for (; tries > 0 && index <= x.high[a] && !y.holds(a, index); --tries) index += x.step[a];
        if (tries == 0 || index > x.high[a]) return false;
    }
    return true;
}

/// Decides whether the views `writes` together hold every element of `read`.
struct coverage {
    const graph& g;
    const std::int64_t* values;
    const int* writes;
    int count;
    lattice read;
    std::int64_t point[max_rank]{};

    /// Between two ends of writes the picture repeats with the steps' common period, so one period stands for all.
    WEFT_PER_ISA WEFT_ONCE constexpr bool holds(int axis = 0) {
        if (read.empty) return true;
        for (std::int64_t from = axis < read.rank ? read.low[axis] : 0;;) {
            std::int64_t to = axis < read.rank ? read.high[axis] + 1 : 0;
            std::int64_t period = axis < read.rank ? read.step[axis] : 1;
            bool any = false;
            for (int w = 0; w < count; ++w) {
                const lattice write = lattice_of(g, writes[w], values);
                bool active = !write.empty;
                for (int a = 0; active && a < axis; ++a) active = write.holds(a, point[a]);
                any = any || active;
                if (!active || axis == read.rank || write.high[axis] < from) continue;
                to = lesser(to, write.low[axis] > from ? write.low[axis] : write.high[axis] + 1);
                period *= write.step[axis] / common_divisor(period, write.step[axis]);
            }
            if (!any || axis == read.rank) return any;
            for (point[axis] = from; point[axis] < lesser(to, from + period); point[axis] += read.step[axis])
                if (!holds(axis + 1)) return false;
            from += (to - from + read.step[axis] - 1) / read.step[axis] * read.step[axis];
            if (from > read.high[axis]) return true;
        }
    }
};

/// Whether a requirement is met, given the values of all formulas.
WEFT_PER_ISA constexpr bool is_met(const graph& g, const requirement& need, const std::int64_t* values) {
    const int a = static_cast<int>(need.a);
    const int b = static_cast<int>(need.b);
    switch (need.kind) {
    case requirement_kind::fits_library:
    case requirement_kind::at_most: return value_of(need.a, values) <= value_of(need.b, values);
    case requirement_kind::is_count: return value_of(need.a, values) >= 0;
    case requirement_kind::not_empty: return value_of(need.a, values) > 0;
    case requirement_kind::disjoint: return !meet(lattice_of(g, a, values), lattice_of(g, b, values));
    case requirement_kind::delegated: return true;
    case requirement_kind::covered: break;
    }
    const int* const writes = b > 0 ? g.lists.data + need.first : nullptr;
    return coverage{.g = g, .values = values, .writes = writes, .count = b, .read = lattice_of(g, a, values)}.holds();
}

}  // namespace weft::detail
