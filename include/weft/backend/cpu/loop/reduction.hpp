#pragma once

#include <utility>
#include <weft/backend/cpu/loop/cells.hpp>
#include <weft/schedule/workspace.hpp>

// The driver of reductions. How it cuts the work depends on the extents and the target alone, and totals are joined in
// a fixed order. So the number of threads changes no bit.

namespace weft::detail::simd::inline WEFT_ISA {

/// Runs all phases on one tile of the kept axes, and then on the next. So a row is still in L1 when a second reduction
/// needs it, and the totals fit on the stack. Only the first phase waits for memory: the later ones prefetch for it.
template <bool HasBorder>
class tiled_reduction {
public:
    tiled_reduction(const context& run, const step& each)
        : run_(run),
          step_(each),
          machine_(target_of(*run.call.plan)),
          phases_(run.call.plan->phases.data + each.first_phase),
          domain_(run.domain_of(each)),
          tile_(domain_) {}

    void run() {
        if (!choose_tile()) return;
        std::int64_t tiles = 1;
        for (int a = 0; a < domain_.rank; ++a)
            tiles *= domain_.count[a] > tile_.count[a] ? (domain_.count[a] - 1) / tile_.count[a] + 1 : 1;
        const int threads = run_.fan_out == nullptr || run_.awaited != nullptr ? 1 : threads_for(domain_);
        // Threads share the chunks of each tile instead, if there are more of those than of tiles.
        if (threads == 1 || tiles == 1 ||
            tiles <
                lesser<std::int64_t>(chunks_of(tile_).count, std::int64_t{machine_.threads.least_indices} * threads))
            return run_tiles(0, tiles);
        const auto parts =
            static_cast<int>(lesser<std::int64_t>(tiles, std::int64_t{machine_.threads.parts_per_thread} * threads));
        run_.fan_out(run_, threads, parts, [&](context& own, std::int64_t index) {
            const share part{.index = static_cast<int>(index), .count = parts};
            tiled_reduction copy(own, step_);
            copy.choose_tile();
            copy.run_tiles(part.begin(tiles), part.end(tiles));
        });
    }

private:
    /// Stretches of one reduced axis, each with totals of its own.
    struct chunks {
        int axis;
        std::int64_t length;
        std::int64_t count;
    };

    int threads_for(const box& size) const {
        double work = 0;
        for (int p = 0; p < step_.phase_count; ++p)
            work += phases_[p].per_result ? 0 : work_of(*run_.call.plan, phases_[p], size);
        return run_.call.threads.threads_for(work);
    }

    __attribute__((noinline)) void run_tiles(std::int64_t first, std::int64_t end) {
        alignas(64) char slots[slot_bytes];
        slots_ = address_of(slots);
        place_accesses();
        nest<> loops[max_phases];
        box size = tile_;
        std::int64_t corner[max_rank] = {};
        for (std::int64_t skipped = 0; skipped < first; ++skipped) next_tile(corner);
        const bool in_pieces = HasBorder || terms_ * results_ >= 2 * machine_.loop.grain || run_.awaited != nullptr;
        const std::int64_t pitch = pitch_of_tiles();
        for (std::int64_t index = first; index < end; ++index) {
            bool resized = index == first;
            for (int a = 0; a < domain_.rank; ++a) {
                const std::int64_t count = lesser(tile_.count[a], domain_.count[a] - corner[a]);
                resized = resized || count != size.count[a];
                size.count[a] = count;
            }
            start_totals(run_.locations, 0, step_.access_count);
            int sweeps = 0;
            for (int p = 0; p < step_.phase_count; ++p) {
                if (!phases_[p].per_result && (terms_ == 0 || in_pieces)) {
                    if (terms_ > 0) sweep(phases_[p], corner, size);
                    continue;
                }
                if (resized) loops[p].prepare(run_, step_, phases_[p], size);
                const int ahead = phases_[p].per_result ? 0 : sweeps++;
                loops[p].run(corner, ahead * pitch != 0 ? run_.locations[0].at + ahead * pitch : 0);
            }
            next_tile(corner);
        }
    }

    void start_totals(const location* locations, int first, int end) const {
        for (int s = first; s < end; ++s)
            if (accesses_[s].accumulates)
                fill(size_of(accesses_[s].type), locations[s].origin, accesses_[s].value, results_);
    }

    /// One phase over the elements of a tile.
    __attribute__((noinline)) void sweep(const phase& loop, const std::int64_t* corner, const box& size) {
        const auto within = [&](const window& part) {
            box piece = size;
            std::int64_t start[max_rank];
            for (int a = 0; a < max_rank; ++a) {
                start[a] = corner[a] + part.start(a);
                if (part.cuts(a)) piece.count[a] = part.count[a];
            }
            sweep_chunks(loop, start, piece);
        };
        if (run_.awaited == nullptr || run_.awaited->finish == nullptr) return within({});
        within(*run_.early);
        std::exchange(run_.awaited->finish, nullptr)(run_.awaited->owner);
        for_each_boundary(size, *run_.early, within);
    }

    /// Along the outermost reduced axis that is long enough, or else the longest.
    chunks chunks_of(const box& size) const {
        const loop_tuning& limits = machine_.loop;
        const std::int64_t wanted =
            lesser(size.elements() / greater_of(limits.grain, limits.chunk_terms * results_), limits.most_chunks);
        int axis = none;
        for (int level = domain_.rank - 1; level >= 0; --level)
            if (const int a = axis_at(level);
                is_reduced(step_, a) &&
                (axis == none || (size.count[axis] < wanted && size.count[a] > size.count[axis])))
                axis = a;
        if (wanted < 2) return {.axis = axis, .length = size.count[axis], .count = 1};
        const std::int64_t unit = axis == axis_at(0) ? limits.shortest_piece : 1;
        const std::int64_t length = round_up((size.count[axis] - 1) / wanted + 1, unit);
        return {.axis = axis, .length = length, .count = (size.count[axis] - 1) / length + 1};
    }

    void sweep_chunks(const phase& loop, const std::int64_t* corner, const box& size) {
        const chunks cut = chunks_of(size);
        const std::int64_t bytes = round_up(step_.slots * results_ * 8, 64);
        const team& all = run_.call.threads;
        const int threads =
            run_.fan_out == nullptr || cut.count == 1 ? 1 : all.threads_for(work_of(*run_.call.plan, loop, size));
        alignas(64) char own_totals[slot_bytes];
        const address totals = threads > 1 ? address_of(all.scratch) : address_of(own_totals);
        const std::int64_t round = threads > 1 ? all.size * all.scratch_bytes / bytes : 1;
        for (std::int64_t first = 0; first < cut.count; first += round) {
            const std::int64_t count = lesser(round, cut.count - first);
            const auto one = [&](const context& own, std::int64_t i) {
                box piece = size;
                std::int64_t start[max_rank];
                for (int a = 0; a < max_rank; ++a) start[a] = corner[a];
                start[cut.axis] += (first + i) * cut.length;
                piece.count[cut.axis] = lesser(cut.length, size.count[cut.axis] - (first + i) * cut.length);
                sweep_into(totals + i * bytes, own, loop, start, piece);
            };
            if (threads > 1) run_.fan_out(run_, threads, count, one);
            else one(run_, 0);
            for (std::int64_t i = 0; i < count; ++i) merge(loop, totals + i * bytes);
        }
    }

    /// `totals` stands in for the slots that the phase adds to.
    void sweep_into(address totals, const context& own, const phase& loop, const std::int64_t* corner,
                    const box& size) const {
        const int first = loop.first_access - step_.first_access;
        const auto move_totals = [&](address by) {
            for (int s = first; s < first + loop.access_count; ++s)
                own.locations[s].origin += accesses_[s].accumulates ? by : 0;
        };
        for (int s = first; s < first + loop.access_count && &own != &run_; ++s) own.locations[s] = run_.locations[s];
        if (step_.gathers) own.hold_bounds(step_, first, first + loop.access_count);
        move_totals(totals - slots_);
        start_totals(own.locations, first, first + loop.access_count);
        if constexpr (HasBorder) {
            cell_walker<>(own, step_, loop, corner, size).run();
        } else {
            nest<> loops;
            loops.prepare(own, step_, loop, size);
            loops.run(corner);
        }
        move_totals(slots_ - totals);
    }

    void merge(const phase& loop, address totals) const {
        const kernel_function join = run_.kernels[loop.body].merge;
        const int first = loop.first_access - step_.first_access;
        for (int s = first; s < first + loop.access_count; ++s)
            run_.cursors[s] = {.at = run_.locations[s].origin, .next_row = totals - slots_};
        if (join != nullptr) join(run_.cursors + first, results_, 2);
    }

    int axis_at(int level) const { return nested_axis(step_.inner, domain_.rank, level); }

    /// The bytes from one tile of the first access to the next, or 0 if there is nothing to prefetch.
    std::int64_t pitch_of_tiles() const {
        if (is_reduced(step_, 0) || accesses_[0].kind != access_kind::memory || phases_[0].per_result) return 0;
        return tile_.count[0] * run_.locations[0].stride[0];
    }

    /// Returns whether there is any result.
    bool choose_tile() {
        for (int a = 0; a < domain_.rank; ++a) {
            if (is_reduced(step_, a)) terms_ *= domain_.count[a];
            else if (domain_.count[a] == 0) return false;
        }
        const std::int64_t room = most_results();
        for (int level = 0; level < domain_.rank; ++level) {
            const int a = axis_at(level);
            if (is_reduced(step_, a)) continue;
            tile_.count[a] = lesser(domain_.count[a], room / results_);
            results_ *= tile_.count[a];
        }
        return true;
    }

    /// Of one tile. Their totals have to stay in L1, and what several phases read in L1 or L2.
    std::int64_t most_results() const {
        const loop_tuning& limits = machine_.loop;
        const bool along_rows = is_reduced(step_, axis_at(0));
        const std::int64_t terms = greater_of<std::int64_t>(terms_, 1);
        std::int64_t room = lesser(slot_bytes, limits.totals_bytes) / 8 / step_.slots;
        if (along_rows) room = lesser(room, limits.grain / terms);
        int sweeps = 0;
        for (int p = 0; p < step_.phase_count; ++p) sweeps += phases_[p].per_result ? 0 : 1;
        if (sweeps > 1) {
            const std::int64_t bytes = along_rows ? limits.row_tile_bytes : limits.column_tile_bytes;
            const element_type type = run_.call.plan->accesses[step_.first_access].type;
            const std::int64_t cached = bytes / size_of(type) / terms;
            room = lesser(room, along_rows ? cached : greater_of(cached, limits.shortest_piece));
        }
        constexpr std::int64_t most_lanes = 16;  // so that the phases over results end in no partial vector
        return room > most_lanes ? room / most_lanes * most_lanes : greater_of<std::int64_t>(room, 1);
    }

    /// Gives every access strides along the axes of the domain.
    void place_accesses() {
        accesses_ = run_.enter(step_);
        for (int s = 0; s < step_.access_count; ++s) {
            location& where = run_.locations[s];
            if (accesses_[s].kind == access_kind::slot) {
                where.origin = slots_ + accesses_[s].source * results_ * 8;
                std::int64_t stride = size_of(accesses_[s].type);
                for (int level = 0; level < domain_.rank; ++level) {
                    const int a = axis_at(level);
                    if (is_reduced(step_, a)) continue;
                    where.stride[a] = stride;
                    stride *= tile_.count[a];
                }
            } else if (accesses_[s].per_result) {
                int kept = domain_.rank - __builtin_popcount(step_.reduced_axes);
                for (int a = domain_.rank - 1; a >= 0; --a)
                    where.stride[a] = is_reduced(step_, a) ? 0 : where.stride[--kept];
            }
        }
    }

    void next_tile(std::int64_t* corner) const {
        for (int level = 0; level < domain_.rank; ++level) {
            const int a = axis_at(level);
            if ((corner[a] += tile_.count[a]) < domain_.count[a]) return;
            corner[a] = 0;
        }
    }

    const context& run_;
    const step& step_;
    const target_record& machine_;
    const phase* phases_;
    const access* accesses_ = nullptr;
    address slots_ = 0;
    box domain_;
    box tile_;
    std::int64_t terms_ = 1;    ///< of each result
    std::int64_t results_ = 1;  ///< in a tile
};

template <bool HasBorder = false>
void run_reduction(const context& run, const step& each) {
    tiled_reduction<HasBorder>(run, each).run();
}

}  // namespace weft::detail::simd::inline WEFT_ISA
