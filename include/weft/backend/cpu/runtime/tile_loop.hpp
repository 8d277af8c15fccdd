#pragma once

#include <weft/backend/cpu/runtime/bound_loop.hpp>
#include <weft/backend/cpu/runtime/observer.hpp>
#include <weft/backend/cpu/runtime/parallel.hpp>
#include <weft/schedule/tree.hpp>

// One run of a tile loop. The tile that starts at row f has the rows from f - lag on of each kernel. A slab is the
// tiles at one index of the outer tiled axes.

namespace weft::detail::simd::inline WEFT_ISA {

using scan_function = void (*)(context&, const statement&, const driver*);

/// `MayBind` says whether the plan has bound kernels, whose code is otherwise left out.
template <bool MayBind, class Observer = unobserved>
class tile_loop {
public:
    /// `run_scan` may be null in a plan without scans.
    tile_loop(context& run, const statement& loop, const driver* drivers, scan_function run_scan, Observer observer)
        : observer_(observer),
          run_(run),
          plan_(*run.call.plan),
          loop_(tiled_for_call(plan_, loop, run.call.values)),
          drivers_(drivers),
          run_scan_(run_scan),
          outer_(run.call, plan_.steps[loop.first_step].shape),
          height_(tile_height(plan_, loop_, run.call.values, run.call.threads.size, native_vectors.bytes)) {
        for (int a = 0; a < loop_.tiles.axes - 1; ++a) slabs_ *= outer_.count[a];
        for (int child = loop.first_child, first_access = 0; child != none; child = plan_.statements[child].next) {
            const int index = plan_.statements[child].first_step;
            prepare(members_[member_count_++], index, first_access);
            first_access += plan_.steps[index].access_count;
        }
    }

    /// There is a first tile even without rows, since that fills the panels if they are `stale`.
    void run(bool stale) {
        const std::int64_t tiles = greater_of<std::int64_t>(slabs_ * tiles_per_slab_, 1);
        const int threads = run_.call.threads.size;
        const bool shares_tiles = loop_.tiles.independent && run_.fan_out != nullptr &&
                                  tiles >= std::int64_t{target_of(plan_).threads.least_tiles} * threads;
        const std::int64_t alone = !shares_tiles ? tiles : stale && has_panels_ ? 1 : 0;
        for (std::int64_t tile = 0; tile < alone; ++tile) run_tile(run_, tile, stale);
        if (alone == tiles) return;
        run_.fan_out(run_, threads, tiles - alone,
                     [&](context& own, std::int64_t index) { run_tile(own, alone + index, false); });
    }

private:
    struct member {
        int step_index;
        const fold_path* paths;  ///< for each of its accesses
        int row_axis;
        int lag;
        std::int64_t rows;
        bool is_bound;
        bound_loop<> bound;
    };

    void prepare(member& it, int index, int first_access) {
        const step& each = plan_.steps[index];
        fold_path* const paths = paths_ + first_access;
        for (int s = 0; s < each.access_count; ++s) {
            const access& use = plan_.accesses[each.first_access + s];
            paths[s] = use.kind == access_kind::memory && is_folded(plan_.buffers[use.source])
                           ? fold_buffer(run_.call, use.source, loop_.tiles.axes, height_,
                                         row_offset_of(plan_, each, s, loop_.tiles.axes))
                           : fold_path{};
        }
        const box domain(run_.call, each.shape);
        it.step_index = index;
        it.paths = paths;
        it.row_axis = row_axis_of(plan_, each, loop_.tiles.axes);
        it.lag = statement_of(plan_, each).lag;
        it.rows = each.sums_tiles ? run_.call.value(each.depth) : slabs_ > 0 ? domain.count[it.row_axis] : 0;
        it.is_bound = MayBind && statement_of(plan_, each).bound && !domain.empty() &&
                      first_access + each.access_count <= max_bound_accesses;
        if constexpr (MayBind)
            if (it.is_bound) it.bound.bind(run_, each, bound_accesses_ + first_access, has_final_result(each));
        has_panels_ = has_panels_ || has_cached_panels(each);
        tiles_per_slab_ = greater_of(tiles_per_slab_, (it.rows + it.lag + height_ - 1) / height_);
    }

    bool has_final_result(const step& each) const {
        const phase& loop = plan_.phases[each.first_phase];
        const int result = plan_.accesses[loop.first_access + loop.access_count - 1].source;
        int uses = 0;
        for (int index = loop_.first_step; index < loop_.end_step; ++index)
            for (int s = 0; s < plan_.steps[index].access_count; ++s) {
                const access& it = plan_.accesses[plan_.steps[index].first_access + s];
                uses += it.kind == access_kind::memory && it.source == result ? 1 : 0;
            }
        return uses == 1 && !is_folded(plan_.buffers[result]);
    }

    void run_tile(context& own, std::int64_t tile, bool stale) {
        const std::int64_t slab = tile / tiles_per_slab_;
        const std::int64_t top = tile % tiles_per_slab_ * height_;
        for (int m = 0; m < member_count_; ++m) {
            member& it = members_[m];
            const auto started = observer_.start_tile();
            const std::int64_t end = lesser(top + height_ - it.lag, it.rows);
            if (tile == 0 && it.rows == 0) drive_rows(own, it, slab, 0, 0, stale);
            for (std::int64_t row = greater_of<std::int64_t>(top - it.lag, 0); row < end;) {
                if constexpr (MayBind) {
                    if (it.is_bound) {
                        row += it.bound.run_rows(own, it.paths, row, end - row);
                        continue;
                    }
                }
                row += drive_rows(own, it, slab, row, end - row, stale && slab == 0 && row == 0);
            }
            observer_.finish_tile(it.step_index, started);
        }
    }

    /// Has a step's driver compute at most `count` rows from `first` on, until a buffer comes round. Returns how many.
    std::int64_t drive_rows(context& own, const member& it, std::int64_t slab, std::int64_t first, std::int64_t count,
                            bool stale) const {
        const step& each = plan_.steps[it.step_index];
        address shifts[max_tile_accesses];
        for (int s = 0; s < each.access_count; ++s) {
            const fold_path::stretch ahead = it.paths[s].from(first, own.call.thread);
            shifts[s] = ahead.shift;
            count = lesser(count, ahead.rows);
        }
        for (int a = loop_.tiles.axes - 2; a >= 0 && slabs_ > 0; --a) {
            own.part.narrow(a, slab % outer_.count[a], 1);
            slab /= outer_.count[a];
        }
        own.part.narrow(it.row_axis, first, count);
        own.shifts = shifts;
        own.stale = stale;
        if (each.kind == step_kind::scan) run_scan_(own, statement_of(plan_, each), drivers_);
        else run_step(own, drivers_[it.step_index], each);
        own.shifts = nullptr;
        own.part.axes = 0;
        return count;
    }

    [[no_unique_address]] Observer observer_;
    context& run_;
    const schedule& plan_;
    const statement loop_;
    const driver* drivers_;
    scan_function run_scan_;
    box outer_;  ///< has the extents of the outer tiled axes
    std::int64_t height_;
    std::int64_t slabs_ = 1;
    std::int64_t tiles_per_slab_ = 1;
    bool has_panels_ = false;
    int member_count_ = 0;
    member members_[max_tile_kernels];
    fold_path paths_[max_tile_accesses];
    bound_loop<>::bound_access bound_accesses_[MayBind ? max_bound_accesses : 1];
};

}  // namespace weft::detail::simd::inline WEFT_ISA
