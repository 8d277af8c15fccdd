#pragma once

#include <weft/ir/overlap.hpp>

// Sample values of the dims, for the questions about regions and sizes that have no simple answer in symbols.

namespace weft::detail {

/// How many samples `sample_values` has for a graph. The first two are large, and make the dims rise and fall.
constexpr int sample_count(const graph& g) {
    return g.dims.size == 0 ? 1 : g.dims.size == 1 ? 2 : 2 << lesser(g.dims.size, 3);
}

/// Sets `values` to those of all formulas in one sample. Returns whether every slice fits then.
constexpr bool sample_values(const graph& g, int sample, vector<std::int64_t>& values) {
    std::int64_t dims[max_dims]{};
    for (int d = 0; d < g.dims.size; ++d)
        dims[d] = d < 3 && (sample >> (d + 1) & 1) != 0 ? 3 : 1009 * (sample % 2 == 0 ? d + 1 : g.dims.size - d);
    values = vector<std::int64_t>(g.formulas.size, 0);
    if (!evaluate(g.formulas.data, g.formulas.size, dims, values.data)) return false;
    for (const requirement& need : g.requirements)
        if (need.kind == requirement_kind::at_most && !is_met(g, need, values.data)) return false;
    return true;
}

}  // namespace weft::detail
