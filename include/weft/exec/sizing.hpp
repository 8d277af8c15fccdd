#pragma once

#include <weft/exec/givens.hpp>
#include <weft/schedule/workspace.hpp>

// The size of a workspace, ahead of any call.

namespace weft::detail {

/// Sets `low` and `high` to bounds on each formula while every dim is between 0 and its value in `dims`. Returns false
/// if one overflows.
WEFT_PER_ISA constexpr bool bound_formulas(const graph& g, const std::int64_t* dims, std::int64_t* low,
                                           std::int64_t* high) {
    bool overflow = false;
    for (int i = 0; i < g.formulas.size; ++i) {
        const formula& f = g.formulas[i];
        low[i] = INT64_MAX;
        high[i] = INT64_MIN;
        for (int corner = 0; corner < 4; ++corner) {
            const std::int64_t a = value_of(f.a, corner % 2 == 0 ? low : high);
            const std::int64_t b = value_of(f.b, corner / 2 == 0 ? low : high);
            std::int64_t value = 0;
            if (f.kind == formula_kind::dim) value = corner == 0 ? 0 : dims[a];
            else if (f.kind == formula_kind::modulo) value = corner == 0 ? 0 : greater_of<std::int64_t>(b - 1, 0);
            else overflow |= !apply_formula(f, a, b, value);
            low[i] = lesser(low[i], value);
            high[i] = greater_of(high[i], value);
        }
    }
    return !overflow;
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
