#pragma once

#include <weft/backend/cpu/loop/loops.hpp>
#include <weft/schedule/strides.hpp>

// The driver of a wavefront. Its turns are short, so each access is located once and then only moved on.

namespace weft::detail::simd::inline WEFT_ISA {

/// A template, so that only a program with a wavefront compiles it.
template <class>
class wavefront {
public:
    static void drive(const context& run, const step& first) { wavefront(run, &first).sweep(); }

private:
    struct moving_access {
        address at;
        std::int64_t outer, middle, inner;  ///< strides
        std::int64_t ring;                  ///< the rows after which it comes round
        std::int64_t rows_ahead;            ///< until it does

        /// Two rows have a pitch even if the ring comes round between them, so pairs stay whole.
        WEFT_INLINE std::int64_t pitch() const { return rows_ahead == 1 ? (1 - ring) * outer : outer; }
        WEFT_INLINE std::int64_t rows_at_one_pitch() const { return greater_of<std::int64_t>(rows_ahead & -2, 2); }
    };

    struct moving_step {
        kernel_function kernel;
        moving_access* accesses;
        int access_count;
        std::int64_t rows, middle, columns;
        std::int64_t done;
        double work_of_row;
        std::int64_t hole_first[3]{}, hole_end[3]{};  ///< along the rows, the middle and the columns
    };

    wavefront(const context& run, const step* steps) : run_(run), plan_(*run.call.plan), steps_(steps) {
        moving_access* next = accesses_;
        for (int i = 0; i < steps->band; ++i) {
            const step& each = steps[i];
            const phase& loop = plan_.phases[each.first_phase];
            const box domain(run.call, each.shape);
            const int outer = outer_axis_of(plan_, each), middle = domain.rank == 3 ? 1 : no_axis;
            const std::int64_t rows = domain.empty() ? 0 : domain.count[outer];
            moving_[i] = {run.kernels[loop.body].run,
                          next,
                          loop.access_count,
                          rows,
                          domain.count[middle],
                          domain.count[each.inner],
                          0,
                          rows > 0 ? work_of(plan_, loop, domain) / static_cast<double>(rows) : 0};
            if (rows == 0) continue;
            if (skips_interior(each)) {
                const window hole = hole_of(run.call, each);
                for (int k = 0; const int a : {outer, middle, each.inner}) {
                    moving_[i].hole_first[k] = hole.start(a);
                    moving_[i].hole_end[k++] = hole.cuts(a) ? hole.first[a] + hole.count[a] : 1;
                }
                moving_[i].work_of_row = 0;
            }
            const access* accesses = run.enter(each);
            const std::int64_t row_bytes = domain.elements() / rows * size_of(accesses[loop.access_count - 1].type);
            height_ = lesser(height_, turn() / row_bytes + 1);
            end_ = greater_of(end_, rows + each.lag);
            for (int s = 0; s < loop.access_count; ++s, ++next) {
                const location& where = run.locations[s];
                *next = {where.origin, where.stride[outer], where.stride[middle], where.stride[each.inner], INT64_MAX,
                         INT64_MAX};
                if (plan_.buffers[accesses[s].source].ring > 0) wind(*next, each, accesses[s]);
            }
        }
    }

    void wind(moving_access& it, const step& each, const access& described) {
        const buffer& memory = plan_.buffers[described.source];
        std::int64_t bytes = bytes_of(plan_, memory, run_.call.values, run_.call.threads.size);
        if (bytes / it.outer == run_.call.value(plan_.shapes[memory.shape].extent[outer_axis_of(plan_, each)])) return;
        bytes = lesser(bytes, memory.ring * it.outer + turn());
        const std::int64_t pitch = bytes / padded(it.outer) > memory.ring ? padded(it.outer) : it.outer;
        const std::int64_t held = bytes / pitch, first = first_row_of(plan_, each, described);
        it.at += first % held * pitch - first * it.outer, it.outer = pitch;
        it.ring = held, it.rows_ahead = held - first % held;
        height_ = lesser(height_, held - memory.ring + 1);
    }

    /// Long rows of a ring start alike in a cache line, and apart in a page, so as not to compete for sets of the
    /// cache.
    static std::int64_t padded(std::int64_t bytes) {
        const std::int64_t lines = round_up(bytes, 64);
        return bytes < 4096 ? bytes : lines % 4096 < 320 ? lines + 320 : lines;
    }

    /// In bytes, and at most the `turn_bytes` that the workspace has room for. Processors with AVX-512 have an L2 that
    /// holds all rings, if they are short.
    std::int64_t turn() const {
        return width<float> == 16 && run_.call.threads.size == 1 ? 8192 : turn_bytes(run_.call.threads.size);
    }

    void sweep() {
        if (height_ > 2) height_ &= -2;  // for the kernels that take rows in pairs
        for (std::int64_t front = 0; front < end_;) {
            front += height_;
            for (int i = 0; i < steps_->band; ++i) advance(moving_[i], lesser(front - steps_[i].lag, moving_[i].rows));
        }
    }

    WEFT_INLINE void advance(moving_step& each, std::int64_t goal) {
        for (std::int64_t count = 0; each.done < goal; each.done += count) {
            count = goal - each.done;
            for (int s = 0; s < each.access_count; ++s) count = lesser(count, each.accesses[s].rows_at_one_pitch());
            const std::int64_t lines = count * each.middle;
            const int threads = run_.fan_out == nullptr
                                    ? 1
                                    : run_.call.threads.threads_for(each.work_of_row * static_cast<double>(count));
            if (threads == 1) compute(run_.cursors, each, 0, lines);
            else
                run_.fan_out(run_, threads, threads, [&](context& own, std::int64_t index) {
                    const share part{static_cast<int>(index), threads};
                    compute(own.cursors, each, part.begin(lines), part.end(lines));
                });
            for (int s = 0; s < each.access_count; ++s) {
                moving_access& it = each.accesses[s];
                it.at += count * it.outer;
                if ((it.rows_ahead -= count) <= 0) it.at -= it.ring * it.outer, it.rows_ahead += it.ring;
            }
        }
    }

    /// Lines run along the innermost axis, and count from the step's current row.
    WEFT_INLINE static void compute(cursor* cursors, const moving_step& each, std::int64_t line, std::int64_t end) {
        const bool is_plane = each.middle == 1;
        for (std::int64_t count = 0; line < end; line += count) {
            const std::int64_t row = is_plane ? line : line / each.middle, within = line - row * each.middle;
            const auto run_between = [&](std::int64_t first, std::int64_t last) {
                for (int s = 0; s < each.access_count; ++s) {
                    const moving_access& it = each.accesses[s];
                    cursors[s] = {it.at + row * it.pitch() + within * it.middle + first * it.inner,
                                  is_plane ? it.pitch() : it.middle};
                }
                if (first < last) each.kernel(cursors, last - first, count);
            };
            const bool skips_interior = each.hole_first[2] < each.hole_end[2];
            count = is_plane ? end - line : lesser(end - line, each.middle - within);
            if (skips_interior && each.done + row >= each.hole_first[0] && each.done + row < each.hole_end[0] &&
                within >= each.hole_first[1] && within < each.hole_end[1]) {
                count = lesser(count, is_plane ? each.hole_end[0] - each.done - row : each.hole_end[1] - within);
                run_between(0, each.hole_first[2]), run_between(each.hole_end[2], each.columns);
            } else {
                count = skips_interior ? 1 : count;
                run_between(0, each.columns);
            }
        }
    }

    const context& run_;
    const schedule& plan_;
    const step* steps_;
    std::int64_t height_ = INT64_MAX;  ///< of a turn, in rows
    std::int64_t end_ = 0;             ///< where the front is when the last step has finished
    moving_step moving_[most_wave_steps];
    moving_access accesses_[most_wave_accesses];
};

}  // namespace weft::detail::simd::inline WEFT_ISA
