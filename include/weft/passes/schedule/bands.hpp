#pragma once

#include <weft/passes/schedule/step_order.hpp>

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
            if (plan_.steps.data[first].band > 0) first += plan_.steps.data[first].band - 1;
            else if (last != none && try_band(first, last)) first = last;
        }
    }

private:
    static constexpr int reach = 8;  // bounds the search, and the temporaries that a band keeps alive at once

    struct partner {
        int step;
        int buffer;
    };

    constexpr void find_next_readers() {
        partner_ = vector<partner>(plan_.steps.size, {none, none});
        vector<int> reader(plan_.buffers.size, none);
        for (int index = 0; index < plan_.steps.size; ++index) {
            const step& each = plan_.steps.data[index];
            for (int s = 0; s < each.access_count; ++s) {
                const access& it = plan_.accesses.data[each.first_access + s];
                if (it.kind != access_kind::memory) continue;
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
        return each.kind < step_kind::gather || (each.view != entire && plan_.views.data[each.view].axis[0] == none);
    }

    constexpr bool try_band(int first, int last) {
        const term rows = plan_.shapes.data[plan_.steps.data[first].shape].extent[0];
        if (is_constant(rows) && rows <= 2 * block_rows) return false;
        band_order order;
        if (!order.sort(plan_, first, last, 1, [&](const step& each) { return can_be_cut(each, rows); })) return false;
        return order.put_back(plan_, first, partner_[first].buffer), true;
    }

    schedule& plan_;
    vector<partner> partner_;  ///< for each step, a later one that reads the same matrix
};

constexpr void find_bands(schedule& plan) { band_finder(plan).run(); }

}  // namespace weft::detail
