#pragma once

#include <weft/backend/cuda/vectors.hpp>

// What gathers and scatters share: where their tensors lie, and how indices move through a table.

namespace weft::detail::gpu::inline WEFT_ISA {

/// The axes along which index `k` of a step changes, as a mask.
constexpr unsigned varying_axes(const schedule& plan, const step& each, int k) {
    const access& index = plan.accesses[each.first_access + 2 + k];
    unsigned axes = 0;
    for (int j = 0; j < plan.shapes[each.shape].rank && index.kind == access_kind::memory; ++j)
        if (index.view == entire || plan.views[index.view].axis[j] != none) axes |= 1U << j;
    return axes;
}

constexpr unsigned all_axes_of(const schedule& plan, const step& each) {
    return (1U << plan.shapes[each.shape].rank) - 1;
}

/// Some axes of a step, the fastest first. The rest are `none`.
struct axis_order {
    int of[max_rank];

    /// The last of `axes` runs fastest, unless `first` is one of them.
    explicit axis_order(unsigned axes, int first = none) {
        int listed = 0;
        if (first != none && (axes >> first & 1) != 0) of[listed++] = first;
        for (int j = max_rank - 1; j >= 0; --j)
            if ((axes >> j & 1) != 0 && j != first) of[listed++] = j;
        while (listed < max_rank) of[listed++] = none;
    }
};

/// The axis along which the result of a gather, or the values of a scatter, are consecutive, or `none`.
inline int dense_axis_of(const queue& q, const step& each) {
    const access& dense = q.call->plan->accesses[each.first_access + 1];
    const box domain(*q.call, each.shape);
    location where;
    q.locate(dense, where);
    for (int j = domain.rank - 1; j >= 0; --j)
        if (domain.count[j] > 1 && where.stride[j] == size_of(dense.type)) return j;
    return none;
}

/// The tensors of a gather or a scatter of `T`, along some of its axes.
template <class T, int Rank, int Indices>
struct indexing_routes {
    route<Rank> table;
    route<Rank> dense;
    route<Rank> indices[unsigned{Indices}];
    int index_sizes[unsigned{Indices}];
    bits index_masks[unsigned{Indices}];    ///< drops the sign that an unsigned index has been read with
    std::int64_t moves[unsigned{Indices}];  ///< the bytes by which an index of 1 moves in the table
    std::int64_t choices[unsigned{Indices}];
    std::int64_t count[unsigned{Rank}];
    std::int64_t elements = 1;
    stray_reporter stray;
    source_line where;

    indexing_routes(const queue& q, const step& each, const axis_order& order) : stray(q.stray), where(each.where) {
        const box domain(*q.call, each.shape);
        for (int a = 0; a < Rank; ++a) {
            count[a] = order.of[a] == none ? 1 : domain.count[order.of[a]];
            elements *= count[a];
        }
        const access* const accesses = &q.call->plan->accesses[each.first_access];
        location found[unsigned{Indices} + 2];
        for (int s = 0; s < Indices + 2; ++s) q.locate(accesses[s], found[s]);
        for (int k = 0; k < Indices; ++k) {
            const int axis = indexed_axis(each.indexed_axes, k);
            moves[k] = axis == none ? 0 : found[0].stride[axis];
            choices[k] = choices_of(*q.call, each, k);
            indices[k] = route_of<Rank>(found[2 + k], order.of);
            const element_type type = accesses[2 + k].type;
            index_sizes[k] = size_of(type);
            index_masks[k] = is_unsigned(type) ? greatest_of(type) : -1;
        }
        look_through(*q.call, each.table_view, found[0]);
        table = route_of<Rank>(found[0], order.of, vector_width<T>, sizeof(T));
        dense = route_of<Rank>(found[1], order.of, vector_width<T>, sizeof(T));
        for (const std::int64_t move : moves) allow_steps<T>(table, move);
    }

    /// The elements in vectors where those can be loaded at once and share their indices, and else one by one.
    vector_space<Rank> in_vectors() {
        bool is_packed = table.is_packed && dense.is_packed && count[0] % vector_width<T> == 0;
        for (const route<Rank>& index : indices) is_packed = is_packed && index.stride[0] == 0;
        table.is_packed = dense.is_packed = is_packed;
        return vector_space<Rank>::of(count, is_packed ? vector_width<T> : 1);
    }

    /// Adds to `offset` what the indices of one element say. Returns false if one is out of range, which it reports.
    WEFT_DEVICE bool move(const std::int64_t* index, std::int64_t& offset) const {
        WEFT_DEVICE_UNROLL(8)
        for (int k = 0; k < Indices; ++k) {
            const std::int64_t value = value_of_index(k, index);
            if (value < 0 || value >= choices[k]) {
                if (!is_idle(value, choices[k]))
                    stray.report({.seen = true,
                                  .what = index_fault::out_of_range,
                                  .index = value,
                                  .choices = choices[k],
                                  .where = where});
                return false;
            }
            offset += value * moves[k];
        }
        return true;
    }

private:
    WEFT_DEVICE std::int64_t value_of_index(int k, const std::int64_t* index) const {
        const std::int64_t offset = indices[k].offset(index);
        if (index_sizes[k] == 8) return indices[k].template at<std::int64_t>(offset);
        if (index_sizes[k] == 4) return indices[k].template at<std::int32_t>(offset) & index_masks[k];
        if (index_sizes[k] == 2) return indices[k].template at<std::int16_t>(offset) & index_masks[k];
        return indices[k].template at<std::int8_t>(offset) & index_masks[k];
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
