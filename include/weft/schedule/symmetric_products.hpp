#pragma once

#include <weft/schedule/strides.hpp>

// Finds the products of a matrix with its own transpose.

namespace weft::detail {

/// Whether two accesses of `rank` axes reach the same elements, with the last two axes exchanged.
WEFT_PER_ISA constexpr bool are_transposes(const schedule& plan, const access& a, const access& b, int rank) {
    if (a.kind != access_kind::memory || b.kind != access_kind::memory || a.source != b.source || a.view == b.view)
        return false;
    view_map all{};
    for (int j = 0; j < rank; ++j) {
        all.axis[j] = j;
        all.step[j] = 1;
    }
    const view_map& one = a.view == entire ? all : plan.views.data[a.view];
    const view_map& other = b.view == entire ? all : plan.views.data[b.view];
    bool same = one.flat == other.flat && one.border == none && other.border == none;
    for (int j = 0; j < max_rank; ++j) same = same && one.start[j] == other.start[j];
    for (int j = 0; j < rank; ++j) {
        const int twin = j < rank - 2 ? j : 2 * rank - 3 - j;
        same = same && one.axis[j] == other.axis[twin] && one.step[j] == other.step[twin];
    }
    return same;
}

/// Whether a step multiplies floating matrices by their own transposes, so that half of its sums equal the others.
WEFT_PER_ISA constexpr bool is_symmetric_product(const schedule& plan, const step& product) {
    if (!is_matrix_product(product) || has_cached_panels(product)) return false;
    const access* operands = plan.accesses.data + product.first_access;
    const shape& result = plan.shapes.data[product.shape];
    return (operands[0].type == element_type::f32 || operands[0].type == element_type::f64) &&
           result.extent[result.rank - 2] == result.extent[result.rank - 1] &&
           are_transposes(plan, operands[0], operands[1], result.rank);
}

}  // namespace weft::detail
