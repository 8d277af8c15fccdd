#pragma once

#include <weft/passes/schedule/step_order.hpp>

// Finds a batched product whose results only serve a later one, such as the scores of attention. The two and the loops
// between them become a band that takes one matrix of the batch at a time, so their temporaries hold just that one.

namespace weft::detail {

class slice_finder {
public:
    constexpr explicit slice_finder(schedule& plan) : plan_(plan) {}

    constexpr void run() {
        for (int first = 0; first < plan_.steps.size; ++first) {
            if (!is_worth_slicing(plan_.steps.data[first])) continue;
            if (spans_.size == 0) spans_ = buffer_spans(plan_);
            for (int last = first + 2; last < lesser(first + reach, plan_.steps.size); ++last)
                if (try_band(first, last)) first = last, last = plan_.steps.size, spans_ = buffer_spans(plan_);
        }
    }

private:
    static constexpr int reach = 8;
    static constexpr std::int64_t least_elements = 1024;  // of a matrix: below that, a turn costs more than it saves

    /// A product by weights is not, since all its matrices share the packing.
    constexpr bool is_worth_slicing(const step& each) const {
        const shape& s = plan_.shapes.data[each.shape];
        if (!is_matrix_product(each) || s.rank < 3 || each.buffer != none ||
            repeats_along(plan_, plan_.accesses.data[each.first_access + 1].view, s.rank - 2))
            return false;
        const term rows = s.extent[s.rank - 2], columns = s.extent[s.rank - 1];
        return !is_constant(rows) || !is_constant(columns) || rows >= least_elements / greater_of<term>(columns, 1);
    }

    constexpr bool has_batch_of(const step& each, const shape& model) const {
        const shape& domain = plan_.shapes.data[each.shape];
        const int axes = model.rank - 2;
        for (int a = 0; a < axes; ++a)
            if (a >= domain.rank || domain.extent[a] != model.extent[a]) return false;
        return each.kind == step_kind::loop ? each.attribute % (1 << axes) == 0
                                            : is_matrix_product(each) && domain.rank == model.rank;
    }

    /// Whether only the band uses a buffer, and each turn only its own part.
    constexpr bool is_local(int b, const band_order& order, int first, int last, int axes) const {
        if (b < plan_.ports.size || plan_.buffers.data[b].kept || spans_.data[b].first < first ||
            spans_.data[b].last > last)
            return false;
        for (const vector<step>* steps : {&order.ahead, &order.band, &order.behind})
            for (const step& each : *steps)
                for (int s = 0; s < each.access_count; ++s)
                    if (const access& it = plan_.accesses.data[each.first_access + s];
                        it.kind == access_kind::memory && it.source == b &&
                        (steps != &order.band || !is_row_for_row(plan_, each, s, axes)))
                        return false;
        return true;
    }

    constexpr bool try_band(int first, int last) {
        if (!is_matrix_product(plan_.steps.data[last])) return false;
        const shape model = plan_.shapes.data[plan_.steps.data[first].shape];
        const int axes = model.rank - 2;
        const access& left = plan_.accesses.data[plan_.steps.data[last].first_access];
        band_order order;
        if (left.kind != access_kind::memory ||
            !order.sort(plan_, first, last, axes, [&](const step& each) { return has_batch_of(each, model); }) ||
            !is_local(left.source, order, first, last, axes))
            return false;
        plan_.buffers.own();
        for (const step& each : order.band)
            for (int s = 0; s < each.access_count; ++s)
                if (const access& it = plan_.accesses.data[each.first_access + s];
                    it.kind == access_kind::memory && is_local(it.source, order, first, last, axes))
                    plan_.buffers.data[it.source].sliced = axes;
        order.put_back(plan_, first, left.source);
        return true;
    }

    schedule& plan_;
    vector<step_span> spans_;
};

constexpr void find_slices(schedule& plan) { slice_finder(plan).run(); }

}  // namespace weft::detail
