#pragma once

#include <weft/schedule/schedule.hpp>

// What the passes that make bands have in common: which steps may change places, and which may take turns.

namespace weft::detail {

struct step_span {
    int first = none;
    int last = none;
};

/// For each buffer, the first and the last step that touch it.
constexpr vector<step_span> buffer_spans(const schedule& plan) {
    vector<step_span> spans(plan.buffers.size, {});
    for (int index = 0; index < plan.steps.size; ++index) {
        const step& each = plan.steps.data[index];
        for (int s = 0; s < each.access_count; ++s) {
            const access& it = plan.accesses.data[each.first_access + s];
            if (it.kind != access_kind::memory) continue;
            step_span& span = spans.data[it.source];
            span = {span.first == none ? index : span.first, index};
        }
    }
    return spans;
}

/// Whether one of `others` shares a written buffer with `each`, other than index for index along the first `axes` axes.
/// With no axes, any such buffer counts. So does the gate, if it lies between the two.
constexpr bool depends(const schedule& plan, const step& each, const vector<step>& others, int axes = 0) {
    for (const step& other : others) {
        if (other.before_gate && commits(plan, each)) return true;
        for (int s = 0; s < each.access_count; ++s) {
            const access& a = plan.accesses.data[each.first_access + s];
            for (int t = 0; t < other.access_count && a.kind == access_kind::memory; ++t) {
                const access& b = plan.accesses.data[other.first_access + t];
                if (b.source != a.source || b.kind != access_kind::memory || (a.mode == no_mode && b.mode == no_mode))
                    continue;
                if (axes == 0 || !is_row_for_row(plan, each, s, axes) || !is_row_for_row(plan, other, t, axes))
                    return true;
            }
        }
    }
    return false;
}

constexpr bool touches_columns(const schedule& plan, const step& each) {
    for (int s = 0; s < each.access_count; ++s)
        if (const access& it = plan.accesses.data[each.first_access + s];
            it.kind == access_kind::memory && plan.buffers.data[it.source].col_major)
            return true;
    return false;
}

/// The steps between the two ends of a band. Those that cannot join it move ahead of it or behind it.
struct band_order {
    vector<step> ahead;
    vector<step> band;
    vector<step> behind;

    /// Returns false if the steps `first` and `last` cannot take turns along their first `axes` axes.
    template <class Test>
    constexpr bool sort(const schedule& plan, int first, int last, int axes, const Test& can_be_cut) {
        for (int index = first; index <= last; ++index) {
            const step& each = plan.steps.data[index];
            if (each.kind >= step_kind::call || each.once || each.band > 0 || each.lag != none) return false;
            // A band's temporaries all live at once, which would undo what recomputing saves.
            if (index > first && leading_node(plan, each).epoch != 0) return false;
            const bool waits = depends(plan, each, behind);
            if (!waits && !each.fixed && !skips_interior(each) && can_be_cut(each) && !touches_columns(plan, each) &&
                !depends(plan, each, band, axes))
                band.push(each);
            else if (index == first || index == last) return false;
            else (waits || depends(plan, each, band) ? behind : ahead).push(each);
        }
        return true;
    }

    /// `shared` is the buffer that the band is for.
    constexpr void put_back(schedule& plan, int first, int shared) {
        band[0].band = band.size, band[0].shared = shared;
        plan.steps.own();
        for (const step& each : ahead) plan.steps.data[first++] = each;
        for (const step& each : band) plan.steps.data[first++] = each;
        for (const step& each : behind) plan.steps.data[first++] = each;
    }
};

}  // namespace weft::detail
