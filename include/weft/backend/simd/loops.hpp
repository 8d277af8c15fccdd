#pragma once

#include <weft/backend/simd/nest.hpp>
#include <weft/backend/simd/vec.hpp>

// The drivers of pointwise loops and reductions.

namespace weft::detail::simd::inline WEFT_ISA {

/// Whether a step is one row in which every stream is uniform or has unit stride, whatever the call passes.
constexpr bool is_single_row(const schedule& plan, const step& each) {
    if (each.kind != step_kind::loop || each.attribute != 0 || plan.shapes[each.shape].rank > 1) return false;
    for (int s = 0; s < plan.phases[each.first_phase].stream_count; ++s) {
        const stream& it = plan.streams[each.first_stream + s];
        if (it.kind != stream_kind::memory || it.view != entire || plan.buffers[it.source].alias) return false;
        if (it.source >= plan.ports.size) continue;
        if (plan.ports[it.source].order == layout::any_stride || plan.ports[it.source].declared.rank > 1) return false;
    }
    return true;
}

inline void run_single_row(const context& run, const step& each) {
    const schedule& plan = *run.call.plan;
    const phase& only = plan.phases[each.first_phase];
    const shape& domain = plan.shapes[each.shape];
    const std::int64_t count = run.row_count > 0  ? run.row_count
                               : domain.rank == 0 ? 1
                                                  : run.call.value(domain.extent[0]);
    for (int s = 0; s < only.stream_count; ++s) {
        const stream& it = plan.streams[only.first_stream + s];
        const strided& memory = run.call.buffers[it.source];
        run.cursors[s] = {memory.origin + run.first_row * memory.stride[0], 0, exceeds_cache(count, it.type)};
    }
    if (count > 0) run.kernels[only.body].run(run.cursors, count, 1);
}

inline void run_pointwise(const context& run, const step& each) {
    const box domain = run.domain_of(each);
    if (domain.empty()) return;
    run.enter(each);
    const std::int64_t corner[max_rank] = {};
    nest loops;
    loops.prepare(run, each, run.call.plan->phases[each.first_phase], domain);
    loops.run(corner);
}

/// Runs all phases on one tile of the kept axes, and then on the next. So a row is still in the cache when a second
/// reduction needs it, and the totals fit on the stack.
class tiled_reduction {
public:
    tiled_reduction(const context& run, const step& each)
        : run_(run),
          step_(each),
          phases_(run.call.plan->phases.data + each.first_phase),
          domain_(run.domain_of(each)),
          tile_(domain_) {}

    void run() {
        if (!choose_tile()) return;
        alignas(64) char slots[slot_bytes];
        place_streams(address_of(slots));
        nest loops[max_phases];
        box size = tile_;
        std::int64_t corner[max_rank] = {};
        bool resized = true;
        do {
            for (int a = 0; a < domain_.rank; ++a) {
                const std::int64_t count = lesser(tile_.count[a], domain_.count[a] - corner[a]);
                resized = resized || count != size.count[a];
                size.count[a] = count;
            }
            for (int s = 0; s < step_.stream_count; ++s)
                if (streams_[s].accumulates)
                    fill(size_of(streams_[s].type), run_.accesses[s].origin, streams_[s].value, results_);
            for (int p = 0; p < step_.phase_count; ++p) {
                if (!phases_[p].per_result && terms_ == 0) continue;
                if (resized) loops[p].prepare(run_, step_, phases_[p], size);
                loops[p].run(corner, p > 0 ? start_of_next_tile() : 0);
            }
            resized = false;
        } while (next_tile(corner));
    }

private:
    static constexpr std::int64_t slot_bytes = 32768;
    // Short tiles let reads and writes overlap, which pays once a vector fills a cache line.
    static constexpr std::int64_t cached_elements = width<float> == 16 ? 4096 : 16384;

    bool is_reduced(int axis) const { return (step_.attribute >> axis & 1) != 0; }
    int axis_at(int level) const { return nested_axis(step_.inner, domain_.rank, level); }

    /// Of the first stream, once the first phase has run. The later ones leave the memory free to deliver it.
    address start_of_next_tile() const {
        if (is_reduced(0) || streams_[0].kind != stream_kind::memory || phases_[0].per_result) return 0;
        return run_.accesses[0].at + tile_.count[0] * run_.accesses[0].stride[0];
    }

    /// Returns whether there is any result.
    bool choose_tile() {
        for (int a = 0; a < domain_.rank; ++a) {
            if (is_reduced(a)) terms_ *= domain_.count[a];
            else if (domain_.count[a] == 0) return false;
        }
        int passes = 0;
        for (int p = 0; p < step_.phase_count; ++p) passes += phases_[p].per_result ? 0 : 1;
        std::int64_t room = slot_bytes / 8 / step_.slots;
        if (passes > 1)
            room = lesser(room, greater_of<std::int64_t>(cached_elements / greater_of<std::int64_t>(terms_, 1),
                                                         is_reduced(axis_at(0)) ? 1 : 256));
        if (room > 16) room = room / 16 * 16;
        for (int level = 0; level < domain_.rank; ++level)
            if (const int a = axis_at(level); !is_reduced(a))
                results_ *= tile_.count[a] = lesser(domain_.count[a], room / results_);
        return true;
    }

    /// Gives every stream strides along the axes of the domain.
    void place_streams(address slots) {
        streams_ = run_.enter(step_);
        for (int s = 0; s < step_.stream_count; ++s) {
            access& where = run_.accesses[s];
            if (streams_[s].kind == stream_kind::slot) {
                where.origin = slots + streams_[s].source * results_ * 8;
                std::int64_t stride = size_of(streams_[s].type);
                for (int level = 0; level < domain_.rank; ++level)
                    if (const int a = axis_at(level); !is_reduced(a))
                        where.stride[a] = stride, stride *= tile_.count[a];
            } else if (streams_[s].per_result) {
                int kept = domain_.rank - __builtin_popcountll(static_cast<std::uint64_t>(step_.attribute));
                for (int a = domain_.rank - 1; a >= 0; --a) where.stride[a] = is_reduced(a) ? 0 : where.stride[--kept];
            }
        }
    }

    bool next_tile(std::int64_t* corner) const {
        for (int level = 0; level < domain_.rank; ++level) {
            const int a = axis_at(level);
            if ((corner[a] += tile_.count[a]) < domain_.count[a]) return true;
            corner[a] = 0;
        }
        return false;
    }

    const context& run_;
    const step& step_;
    const phase* phases_;
    const stream* streams_ = nullptr;
    box domain_;
    box tile_;
    std::int64_t terms_ = 1;    ///< of each result
    std::int64_t results_ = 1;  ///< in a tile
};

inline void run_reduction(const context& run, const step& each) { tiled_reduction(run, each).run(); }

}  // namespace weft::detail::simd::inline WEFT_ISA
