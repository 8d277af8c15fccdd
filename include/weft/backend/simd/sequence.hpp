#pragma once

#include <weft/backend/simd/access.hpp>
#include <weft/ir/workspace.hpp>

// Calls the drivers of a plan's steps in order, and those of a band in turns.

namespace weft::detail::simd::inline WEFT_ISA {

/// The rows that a band takes at a time: what leaves room in the L2 cache, or so many that packing for a wide product
/// pays.
inline std::int64_t band_height(const frame& call, const step* band) {
    const buffer& matrix = call.plan->buffers[band->shared];
    const shape& s = call.plan->shapes[matrix.shape];
    std::int64_t height =
        (std::int64_t{1} << 18) /
        greater_of<std::int64_t>(
            bytes_of(s, matrix.type, call.values) / greater_of<std::int64_t>(call.value(s.extent[0]), 1), 1);
    for (int i = 0; i < band->band; ++i) {
        const shape& result = call.plan->shapes[band[i].shape];
        if (band[i].kind == step_kind::product)
            height = greater_of(height, call.value(result.extent[result.rank - 1]) > 32 ? 2 * block_rows : 48);
    }
    return height >= 16 ? height / 16 * 16 : height;
}

/// `drivers` has an entry for each step.
inline void run_sequence(context& run, const driver* drivers,
                         std::int64_t (*height_of)(const frame&, const step*) = band_height) {
    const schedule& plan = *run.call.plan;
    for (int s = 0; s < plan.steps.size; s += greater_of(plan.steps[s].band, 1)) {
        const step* steps = plan.steps.data + s;
        if (steps->band == 0) {
            drivers[s](run, *steps);
            continue;
        }
        const std::int64_t rows = run.call.value(plan.shapes[steps->shape].extent[0]);
        const std::int64_t height = height_of(run.call, steps);
        for (run.first_row = 0; run.first_row < rows; run.first_row += height) {
            run.row_count = lesser(height, rows - run.first_row);
            for (int i = 0; i < steps->band; ++i) drivers[s + i](run, steps[i]);
        }
        run.first_row = run.row_count = 0;
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
