#pragma once

#include <weft/exec/givens.hpp>
#include <weft/schedule/workspace.hpp>

// The size of a workspace, ahead of any call.

namespace weft::detail {

/// Sets `low` and `high` to bounds on each formula while every dim is between 0 and its value in `dims`. Returns false
/// if one overflows.
WEFT_PER_ISA constexpr bool bound_formulas(const graph& g, const std::int64_t* dims, std::int64_t* low,
                                           std::int64_t* high) {
    bool fits = true;
    const auto known = [&](term t) { return value_range{.low = value_of(t, low), .high = value_of(t, high)}; };
    for (int i = 0; i < g.formulas.size; ++i) {
        const formula& f = g.formulas[i];
        const value_range found = f.kind == formula_kind::dim ? value_range{.low = 0, .high = dims[f.a]}
                                                              : bound_formula(f, known(f.a), known(f.b), fits);
        low[i] = found.low;
        high[i] = found.high;
    }
    return fits;
}

/// The bytes that a call with the given dims needs, or with `UpTo` any call whose dims are no greater. The caller
/// reports a wrong set of givens.
template <const schedule& Plan, bool UpTo, class... Dims>
WEFT_PER_ISA constexpr std::int64_t workspace_for(int threads, given_extent<Dims>... givens) {
    if constexpr (!givens_check<Plan, Dims...>::problem) {
        std::int64_t dims[room_for(Plan.dims.size)] = {};
        ((dims[dim_index<Plan, Dims>] = greater_of<std::int64_t>(givens.value, 0)), ...);
        std::int64_t low[room_for(Plan.formulas.size)] = {};
        std::int64_t values[room_for(Plan.formulas.size)] = {};
        std::int64_t offsets[room_for(Plan.buffers.size)] = {};
        std::int64_t heights[room_for(skyline_size(Plan))] = {};
        const bool fits = UpTo ? bound_formulas(Plan, dims, low, values)
                               : evaluate(Plan.formulas.data, Plan.formulas.size, dims, values);
        return fits ? lesser(too_many_bytes, lay_out(Plan, values, offsets, heights, threads).bytes) : too_many_bytes;
    } else {
        return 0;
    }
}

}  // namespace weft::detail
