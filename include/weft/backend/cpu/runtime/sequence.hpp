#pragma once

#include <weft/backend/cpu/loop/staging.hpp>
#include <weft/backend/cpu/runtime/overlap.hpp>
#include <weft/backend/scan_ports.hpp>
#include <weft/schedule/workspace.hpp>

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

/// How steps run on the calling thread.
struct serially {
    WEFT_INLINE static void prepare(context&) {}
    WEFT_INLINE static void run_step(context& run, driver drive, const step& each) { drive(run, each); }

    /// Returns whether it has run the turns of a band itself.
    WEFT_INLINE static bool share_band(context&, const step*, std::int64_t, const auto&) { return false; }
};

/// Runs steps. `drivers` has an entry for each. The code of scans and of late calls is compiled only where a plan has
/// them.
template <class Strategy, bool HasScans, bool HasLateCalls>
class sequence {
public:
    /// Tests bring their own, so that small tensors take several turns.
    using height_function = std::int64_t (*)(const frame&, const step*);

    sequence(context& run, const driver* drivers, height_function height_of = band_height)
        : run_(run), plan_(*run.call.plan), drivers_(drivers), height_of_(height_of) {
        Strategy::prepare(run);
    }

    void run(int first, int end, bool stale) {
        [[maybe_unused]] std::conditional_t<HasLateCalls, overlapper<Strategy>, context&> late(run_);
        for (int s = first; s < end; s += greater_of(plan_.steps[s].band, 1) + plan_.steps[s].inner_steps) {
            const step& each = plan_.steps[s];
            if (each.is_gate && !run_.call.passes_gate()) return;
            if (each.once && !stale) continue;
            run_.stale = stale;
            if constexpr (HasLateCalls)
                if (late.takes(s, drivers_[s])) continue;
            if (each.lag != none) drivers_[s](run_, each);
            else if (each.band > 0) run_band(s);
            else if (each.kind != step_kind::scan) Strategy::run_step(run_, drivers_[s], each);
            else if constexpr (HasScans) run_scan(s);
        }
    }

private:
    void run_band(int first) {
        const step* steps = plan_.steps.data + first;
        const box domain(run_.call, steps->shape);
        const int sliced = plan_.buffers[steps->shared].sliced;
        const std::int64_t height = sliced > 0 ? 1 : greater_of<std::int64_t>(height_of_(run_.call, steps), 1);
        std::int64_t rows = domain.count[0];
        for (int a = 1; a < sliced; ++a) rows *= domain.count[a];
        const auto take_turn = [&](context& own, std::int64_t turn) {
            for (int a = sliced - 1; a > 0 && rows > 0; turn /= domain.count[a--])
                own.part.narrow(a, turn % domain.count[a], 1);
            own.part.narrow(0, turn * height, lesser(height, domain.count[0] - turn * height));
            own.slice = own.call.thread;
            for (int i = 0; i < steps->band; ++i) Strategy::run_step(own, drivers_[first + i], steps[i]);
            own.part.axes = 0;
        };
        // Even without rows there is a first turn, which fills the kept panels.
        take_turn(run_, 0);
        run_.stale = false;
        const std::int64_t further = greater_of<std::int64_t>(rows - 1, 0) / height;
        if (!Strategy::share_band(run_, steps, further, [&](context& own, std::int64_t i) { take_turn(own, i + 1); }))
            for (std::int64_t turn = 1; turn <= further; ++turn) take_turn(run_, turn);
    }

    static void copy_box(const box& size, element_type type, const location& to, const location& from) {
        const int inner = size.rank > 0 ? size.rank - 1 : no_axis;
        const int outer = size.rank > 1 ? size.rank - 2 : no_axis;
        std::int64_t index[max_rank] = {};
        for (bool more = !size.empty(); more; more = size.advance(index, 1U << inner | 1U << outer))
            copy_plane(size_of(type), {size.place(to, index), to.stride[inner], to.stride[outer]},
                       {size.place(from, index), from.stride[inner], from.stride[outer]}, size.count[inner],
                       size.count[outer]);
    }

    void run_scan(int index) {
        const step& each = plan_.steps[index];
        scan_ports ports(
            run_.call, each, [&](const access& it, location& where) { locate(run_.call, it, where); }, copy_box);
        for (std::int64_t turn = 0; turn < run_.call.value(each.depth); ++turn, ports.advance())
            run(index + 1, index + 1 + each.inner_steps, turn == 0);
    }

    context& run_;
    const schedule& plan_;
    const driver* drivers_;
    height_function height_of_;
};

}  // namespace weft::detail::simd::inline WEFT_ISA
