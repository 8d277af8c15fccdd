#pragma once

#include <weft/ir/schedule.hpp>

// Finds kernels that read the same matrix row by row, and makes a band of them and of those that lie between. A band
// runs on a few rows at a time, so the matrix comes from memory once. Kernels that cannot be cut into rows move ahead
// of the band or behind it, where their buffers allow.

namespace weft::detail {

class band_finder {
public:
    constexpr explicit band_finder(schedule& plan) : plan_(plan) {}

    constexpr void run() {
        find_next_readers();
        for (int first = 0; first < plan_.steps.size; ++first) {
            const int last = partner_.data[first].step;
            if (last != none && try_band(first, last)) first = last;
        }
    }

private:
    static constexpr int reach = 8;  // bounds the search, and the temporaries that a band keeps alive at once

    struct partner {
        int step;
        int buffer;
    };

    constexpr const stream& stream_of(const step& each, int s) const {
        return plan_.streams.data[each.first_stream + s];
    }

    constexpr void find_next_readers() {
        partner_ = vector<partner>(plan_.steps.size, {none, none});
        vector<int> reader(plan_.buffers.size, none);
        for (int index = 0; index < plan_.steps.size; ++index) {
            const step& each = plan_.steps.data[index];
            for (int s = 0; s < each.stream_count; ++s) {
                const stream& it = plan_.streams.data[each.first_stream + s];
                if (it.kind != stream_kind::memory) continue;
                const int earlier = reader.data[it.source];
                if (it.mode != no_mode) reader.data[it.source] = none;
                if (it.mode != no_mode || earlier == index ||
                    plan_.shapes.data[plan_.buffers.data[it.source].shape].rank < 2 || !is_row_for_row(plan_, each, s))
                    continue;
                if (earlier != none && index - earlier <= reach) partner_.data[earlier] = {index, it.source};
                reader.data[it.source] = index;
            }
        }
    }

    constexpr bool can_be_cut(const step& each, term rows) const {
        const shape& domain = plan_.shapes.data[each.shape];
        if (domain.rank == 0 || domain.extent[0] != rows || each.kind == step_kind::cumsum) return false;
        if (each.kind == step_kind::loop && (each.attribute & 1) != 0) return false;
        if (each.kind == step_kind::product && domain.rank == 1 && (each.attribute & has_columns) != 0) return false;
        if (each.kind >= step_kind::gather && (each.view == entire || plan_.views.data[each.view].axis[0] != none))
            return false;
        for (int s = 0; s < each.stream_count; ++s)
            if (stream_of(each, s).kind == stream_kind::memory &&
                plan_.buffers.data[stream_of(each, s).source].col_major)
                return false;
        return true;
    }

    /// Whether one of `others` shares a written buffer with `each`. With `by_rows`, other than row for row.
    constexpr bool depends(const step& each, const vector<step>& others, bool by_rows) const {
        for (const step& other : others) {
            for (int s = 0; s < each.stream_count; ++s) {
                const stream& a = stream_of(each, s);
                for (int t = 0; t < other.stream_count && a.kind == stream_kind::memory; ++t) {
                    const stream& b = plan_.streams.data[other.first_stream + t];
                    if (b.source != a.source || b.kind != stream_kind::memory ||
                        (a.mode == no_mode && b.mode == no_mode))
                        continue;
                    if (!by_rows || !is_row_for_row(plan_, each, s) || !is_row_for_row(plan_, other, t)) return true;
                }
            }
        }
        return false;
    }

    constexpr bool try_band(int first, int last) {
        const term rows = plan_.shapes.data[plan_.steps.data[first].shape].extent[0];
        if (is_constant(rows) && rows <= 2 * block_rows) return false;
        vector<step> ahead;
        vector<step> band;
        vector<step> behind;
        for (int index = first; index <= last; ++index) {
            const step& each = plan_.steps.data[index];
            if (each.kind == step_kind::call || each.once) return false;
            // A band's temporaries all live at once, which would undo what recomputing saves.
            if (index > first && plan_.nodes[plan_.members[plan_.groups[each.group].first_member]].epoch != 0)
                return false;
            const bool waits = depends(each, behind, false);
            if (!waits && can_be_cut(each, rows) && !depends(each, band, true)) band.push(each);
            else if (index == first || index == last) return false;
            else (waits || depends(each, band, false) ? behind : ahead).push(each);
        }
        band[0].band = band.size, band[0].shared = partner_[first].buffer;
        plan_.steps.own();
        for (const step& each : ahead) plan_.steps.data[first++] = each;
        for (const step& each : band) plan_.steps.data[first++] = each;
        for (const step& each : behind) plan_.steps.data[first++] = each;
        return true;
    }

    schedule& plan_;
    vector<partner> partner_;  ///< for each step, a later one that reads the same matrix
};

constexpr void find_bands(schedule& plan) { band_finder(plan).run(); }

}  // namespace weft::detail
