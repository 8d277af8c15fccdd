#pragma once

#include <weft/backend/simd/scan.hpp>
#include <weft/ir/workspace.hpp>

// Calls the drivers of a plan's steps in order, those of a band in turns, and those of a scan again and again.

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

/// Runs steps. `drivers` has an entry for each.
class sequence {
public:
    using height_function = std::int64_t (*)(const frame&, const step*);

    sequence(context& run, const driver* drivers, height_function height_of = band_height)
        : run_(run), plan_(*run.call.plan), drivers_(drivers), height_of_(height_of) {}

    /// Without `HasScans`, their code is not compiled.
    template <bool HasScans>
    void run(int first, int end, bool stale) {
        for (int s = first; s < end; s += greater_of(plan_.steps[s].band, 1) + plan_.steps[s].inner_steps) {
            const step& each = plan_.steps[s];
            if (each.once && !stale) continue;
            run_.stale = stale;
            if (each.band > 0) run_band(s);
            else if (each.kind != step_kind::scan) drivers_[s](run_, each);
            else if constexpr (HasScans) run_scan(s);
        }
    }

private:
    void run_band(int first) {
        const step* steps = plan_.steps.data + first;
        const std::int64_t rows = run_.call.value(plan_.shapes[steps->shape].extent[0]);
        const std::int64_t height = greater_of<std::int64_t>(height_of_(run_.call, steps), 1);
        // Even without rows there is one turn, for the kept panels.
        do {
            run_.row_count = lesser(height, rows - run_.first_row);
            for (int i = 0; i < steps->band; ++i) drivers_[first + i](run_, steps[i]);
            run_.stale = false;
        } while ((run_.first_row += height) < rows);
        run_.first_row = run_.row_count = 0;
    }

    void run_scan(int index) {
        const step& each = plan_.steps[index];
        scan_ports ports(run_.call, each);
        for (std::int64_t turn = 0; turn < run_.call.value(each.depth); ++turn, ports.advance())
            run<true>(index + 1, index + 1 + each.inner_steps, turn == 0);
    }

    context& run_;
    const schedule& plan_;
    const driver* drivers_;
    height_function height_of_;
};

}  // namespace weft::detail::simd::inline WEFT_ISA
