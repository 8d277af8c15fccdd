#pragma once

#include <weft/backend/cpu/runtime/context.hpp>
#include <weft/backend/cpu/runtime/staging.hpp>
#include <weft/backend/folds.hpp>

// A pointwise kernel whose tiles are too short to repay a driver. Its accesses are located once, and its body is then
// called on them directly. Its domain is rows, of one or more lines, of columns.

namespace weft::detail::simd::inline WEFT_ISA {

/// A template, so that only a program with such a kernel compiles it.
template <class = void>
class bound_loop {
public:
    struct bound_access {
        address origin;
        std::int64_t row_stride, line_stride, column_stride;
        address at;             ///< the first row that is being computed
        std::int64_t next_row;  ///< from there
    };

    /// `room` has an entry for each access of the step, whose domain is not empty. Its result `is_final` if nothing
    /// else in the tile loop touches it.
    void bind(const context& run, const step& each, bound_access* room, bool is_final) {
        const schedule& plan = *run.call.plan;
        const phase& loop = plan.phases[each.first_phase];
        const box domain(run.call, each.shape);
        const int row_axis = row_axis_of(plan, each, 1);
        const int line_axis = domain.rank == 3 ? 1 : no_axis;
        body_ = run.kernels[loop.body].run;
        accesses_ = room;
        access_count_ = loop.access_count;
        element_bytes_ = size_of(plan.accesses[loop.first_access].type);
        lines_ = domain.count[line_axis];
        columns_ = domain.count[each.inner];
        work_of_row_ = skips_interior(each) ? 0 : static_cast<double>(work_per_element(plan, loop) * lines_ * columns_);
        interior_rows_ = interior_along(run.call, each, row_axis);
        interior_lines_ = interior_along(run.call, each, line_axis);
        interior_columns_ = interior_along(run.call, each, each.inner);
        run.enter(each);
        joins_lines_ = lines_ > 1 && !skips_interior(each);
        for (int s = 0; s < access_count_; ++s) {
            const location& where = run.locations[s];
            joins_lines_ = joins_lines_ && where.stride[line_axis] == columns_ * where.stride[each.inner];
            room[s] = {.origin = where.origin,
                       .row_stride = where.stride[row_axis],
                       .line_stride = where.stride[line_axis],
                       .column_stride = where.stride[each.inner],
                       .at = 0,
                       .next_row = 0};
        }
        const loop_tuning& limits = target_of(plan).loop;
        const body& code = plan.bodies[loop.body];
        streams_ = is_final && code.loop.may_stream && could_stream(plan, each, loop) &&
                   columns_ * (joins_lines_ ? lines_ : 1) >= limits.aligned_row &&
                   domain.elements() * code.loop.lane_bytes >= limits.streaming_bytes;
    }

    /// Computes at most `count` rows from `first` on, as far as every access keeps one pitch. Returns how many.
    WEFT_INLINE std::int64_t run_rows(const context& run, const fold_path* paths, std::int64_t first,
                                      std::int64_t count) {
        for (int s = 0; s < access_count_; ++s) {
            bound_access& it = accesses_[s];
            const fold_path::stretch ahead = paths[s].from(first, 0);
            it.at = it.origin + first * it.row_stride + ahead.shift;
            // Two rows have a pitch even if the buffer comes round between them, so a stencil keeps its pairs of rows.
            it.next_row = ahead.rows == 1 ? (1 - paths[s].period) * it.row_stride : it.row_stride;
            count = lesser(count, greater_of<std::int64_t>(ahead.rows & -2, 2));
        }
        const std::int64_t lines = count * lines_;
        const int threads =
            run.fan_out == nullptr ? 1 : run.call.threads.threads_for(work_of_row_ * static_cast<double>(count));
        if (threads == 1) run_lines(run.cursors, first, 0, lines);
        else
            run.fan_out(run, threads, threads, [&](context& own, std::int64_t index) {
                const share part{.index = static_cast<int>(index), .count = threads};
                run_lines(own.cursors, first, part.begin(lines), part.end(lines));
            });
        return count;
    }

private:
    struct interval {
        std::int64_t first;
        std::int64_t end;

        WEFT_INLINE bool holds(std::int64_t index) const { return index >= first && index < end; }
    };

    static interval interior_along(const frame& call, const step& each, int axis) {
        if (!skips_interior(each)) return {.first = 0, .end = 0};
        if (axis == no_axis) return {.first = 0, .end = 1};
        const view_map& map = call.plan->views[each.interior];
        const std::int64_t first = call.value(map.start[axis]);
        return {.first = first, .end = first + box(call, map.shape).count[axis]};
    }

    WEFT_INLINE static plane plane_of(const cursor& it) {
        return {.at = it.at, .next_column = it.next_column, .next_row = it.next_row};
    }

    /// `line` and `end` count from the start of row `first`.
    WEFT_INLINE void run_lines(cursor* cursors, std::int64_t first, std::int64_t line, std::int64_t end) const {
        const bool is_plane = lines_ == 1;
        const bool has_interior = interior_columns_.first < interior_columns_.end;
        while (line < end) {
            const std::int64_t row = is_plane ? line : line / lines_;
            const std::int64_t within = line - row * lines_;
            std::int64_t count = is_plane ? end - line : lesser(end - line, lines_ - within);
            const auto start_at = [&](std::int64_t left) WEFT_INLINE_LAMBDA {
                for (int s = 0; s < access_count_; ++s) {
                    const bound_access& it = accesses_[s];
                    cursors[s] = {.at = it.at + row * it.next_row + within * it.line_stride + left * it.column_stride,
                                  .next_row = is_plane ? it.next_row : it.line_stride,
                                  .next_column = it.column_stride,
                                  .streams = streams_};
                }
            };
            // Only a copy has an interior, and its sides are too narrow for the body.
            const auto copy_side = [&](std::int64_t left, std::int64_t right) {
                start_at(left);
                copy_plane(element_bytes_, plane_of(cursors[1]), plane_of(cursors[0]), right - left, count);
            };
            if (has_interior && interior_rows_.holds(first + row) && interior_lines_.holds(within)) {
                count = lesser(count, is_plane ? interior_rows_.end - first - row : interior_lines_.end - within);
                copy_side(0, interior_columns_.first);
                copy_side(interior_columns_.end, columns_);
            } else {
                if (has_interior) count = 1;
                start_at(0);
                body_(cursors, joins_lines_ ? columns_ * count : columns_, joins_lines_ ? 1 : count);
            }
            line += count;
        }
        if (streams_) fence_non_temporal();
    }

    kernel_function body_;
    bound_access* accesses_;
    int access_count_;
    int element_bytes_;  ///< of its first access
    std::int64_t lines_;
    std::int64_t columns_;
    bool joins_lines_;  ///< they lie end to end in every access
    bool streams_;
    double work_of_row_;
    interval interior_rows_, interior_lines_, interior_columns_;  ///< what it need not fill
};

}  // namespace weft::detail::simd::inline WEFT_ISA
