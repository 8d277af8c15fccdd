#pragma once

#include <weft/backend/cpu/runtime/context.hpp>
#include <weft/backend/cpu/runtime/staging.hpp>
#include <weft/schedule/cost.hpp>
#include <weft/schedule/inlining.hpp>

// Runs the kernel of one phase over a box of indices. Axes that are contiguous in every access become one. An access
// without unit stride goes through a strip on the stack, and short rows are laid end to end, so a kernel always has
// full vectors.

namespace weft::detail::simd::inline WEFT_ISA {

/// Without `MayStage`, the plan has proved that no access needs a strip, and the copies are not compiled.
template <bool MayStage = true>
class nest {
public:
    nest() {}  // NOLINT(modernize-use-equals-default): a reduction has a dozen, and clears none
    nest(const nest&) = delete;
    nest& operator=(const nest&) = delete;

    /// A fence is slow, so all non-temporal stores share one.
    ~nest() {
        if (has_streamed_) fence_non_temporal();
    }

    /// Lays the loops out for boxes of `size`, which is not empty. The accesses have been located, and so many
    /// `boxes` make up the part of the step that the driver was given.
    void prepare(const context& run, const step& owner, const phase& loop, const box& size, std::int64_t boxes = 1) {
        const schedule& plan = *run.call.plan;
        const target_record& machine = target_of(plan);
        accesses_ = plan.accesses.data + loop.first_access;
        locations_ = run.locations + (loop.first_access - owner.first_access);
        cursors_ = run.cursors + (loop.first_access - owner.first_access);
        access_count_ = loop.access_count;
        kernel_ = run.kernels + loop.body;
        transposed_ = plan.bodies[loop.body].loop.transposed;
        only_copies_ = is_plain_copy(plan, loop);
        order_axes(owner, loop, size);
        if constexpr (MayStage)
            choose_staging(machine, owner.has_border && plan.bodies[loop.body].loop.has_column_loop);
        const bool streams =
            staged_ == 0 && plan.bodies[loop.body].loop.may_stream && could_stream(plan, owner, loop) &&
            count_[0] >= machine.loop.aligned_row && !reads_result() &&
            exceeds_cache(machine,
                          (is_reduction(owner) ? run.domain_of(owner) : size).elements() * boxes * run.siblings);
        has_streamed_ = has_streamed_ || streams;
        for (int s = 0; s < access_count_; ++s)
            cursors_[s] = {.at = 0,
                           .next_row = stride(s, 1),
                           .next_column = joined_ ? size_of(accesses_[s].type) : stride(s, 0),
                           .streams = streams};
        if (transposed_ != none)
            cursors_[transposed_].next_column =
                transposes_in_place_ ? stride(transposed_, 0) : size_of(accesses_[transposed_].type);
    }

    /// Runs over the box that starts at `corner`. Slots and products start at their origin in every box.
    WEFT_INLINE void run(const std::int64_t* corner, address upcoming = 0) {
        for (int s = 0; s < access_count_; ++s) {
            location& where = locations_[s];
            address at = where.origin;
            if (!is_on_stack(accesses_[s].kind)) {
                at += corner[0] * where.stride[0] + corner[1] * where.stride[1];
                for (int a = 2; a < rank_; ++a) at += corner[a] * where.stride[a];
            }
            where.at = cursors_[s].at = at;
        }
        cursors_[0].upcoming = upcoming;
        if (depth_ == 2) run_plane();
        else run_planes();
    }

private:
    void run_planes() {
        std::int64_t index[max_rank + 1] = {};
        const bool copies_planes = MayStage && staged_ > 0 && only_copies_;
        for (;;) {
            if (copies_planes) copy_planes(count_[2]);
            else run_plane();
            int level = copies_planes ? 3 : 2;
            for (; level < depth_ && ++index[level] == count_[level]; ++level) {
                index[level] = 0;
                move(level, 1 - count_[level]);
            }
            if (level == depth_) return;
            move(level, 1);
        }
    }

    void order_axes(const step& owner, const phase& loop, const box& size) {
        rank_ = size.rank;
        depth_ = 0;
        push_axis(loop.inner == none ? no_axis : loop.inner, size);
        for (int level = 0; level < size.rank; ++level) {
            const int axis = nested_axis(loop.inner, size.rank, level);
            if (axis == loop.inner || size.count[axis] == 1 || (loop.per_result && is_reduced(owner, axis))) continue;
            if (continues_last(axis)) count_[depth_ - 1] *= size.count[axis];
            else push_axis(axis, size);
        }
        if (depth_ == 1) push_axis(no_axis, size);
    }

    void push_axis(int axis, const box& size) {
        axis_[depth_] = axis;
        count_[depth_++] = size.count[axis];
    }

    bool continues_last(int axis) const {
        for (int s = 0; s < access_count_; ++s)
            if (locations_[s].stride[axis] != stride(s, depth_ - 1) * count_[depth_ - 1]) return false;
        return true;
    }

    WEFT_INLINE std::int64_t stride(int s, int level) const { return locations_[s].stride[axis_[level]]; }
    WEFT_INLINE bool same_in_all_rows(int s) const { return stride(s, 1) == 0; }

    void move(int level, std::int64_t steps) {
        for (int s = 0; s < access_count_; ++s) cursors_[s].at = locations_[s].at += steps * stride(s, level);
    }

    /// Whether the last access is also read, as where softmax keeps its exponentials. Then it is in the cache already.
    bool reads_result() const {
        for (int s = 0; s + 1 < access_count_; ++s)
            if (locations_[s].origin == locations_[access_count_ - 1].origin) return true;
        return false;
    }

    bool exceeds_cache(const target_record& machine, std::int64_t results) const {
        return results * size_of(accesses_[access_count_ - 1].type) >= machine.loop.streaming_bytes;
    }

    WEFT_INLINE void run_plane() {
        if constexpr (MayStage)
            if (staged_ > 0) return run_in_blocks();
        run_kernel(count_[0], count_[1]);
    }

    WEFT_INLINE void run_kernel(std::int64_t columns, std::int64_t rows) const {
        kernel_->run(cursors_, joined_ ? columns * rows : columns, joined_ ? 1 : rows);
    }

    // All that follows is staging.

    /// At the ends of a stencil's rows all accesses share a few lines, which strips would fetch once for each.
    void choose_staging(const target_record& machine, bool has_scalar_ends) {
        joined_ = pays_to_join(machine.loop) && !(has_scalar_ends && count_[0] == 1) && keeps_uniform() &&
                  2 * count_[0] <= strip_length(machine, access_count_);
        transposes_in_place_ = transposed_ != none && !joined_ && suits_squares(machine);
        staged_ = 0;
        for (int s = 0; s < access_count_; ++s) locations_[s].staged = needs_strip(s) ? staged_++ : none;
        if (staged_ == 0) return;
        strip_ = strip_length(machine, staged_);
        only_copies_ = only_copies_ && count_[0] * count_[1] <= strip_;
        if (!joined_ && stages_one_row()) {
            width_ = lesser(count_[0], strip_);
            height_ = count_[1];
            return;
        }
        const std::int64_t unit = machine.loop.strip_rows;
        const auto in_whole_units = [&](std::int64_t count) { return count >= unit ? count / unit * unit : count; };
        const std::int64_t tall = lesser(count_[1], lesser(unit, greater_of<std::int64_t>(strip_ / unit, 1)));
        width_ = joined_ ? count_[0] : lesser(count_[0], in_whole_units(strip_ / tall));
        height_ = lesser(count_[1], in_whole_units(strip_ / width_));
    }

    /// Whether all strips are read, and are the same in all rows.
    bool stages_one_row() const {
        for (int s = 0; s < access_count_; ++s)
            if (locations_[s].staged != none && (!same_in_all_rows(s) || accesses_[s].mode != no_mode)) return false;
        return true;
    }

    bool pays_to_join(const loop_tuning& limits) const {
        if (count_[0] <= limits.short_row) return count_[1] >= limits.joined_rows;
        return count_[0] <= limits.ragged_row && count_[0] % limits.short_row != 0 &&
               count_[1] >= limits.joined_ragged_rows && joins_freely();
    }

    /// Whether joining the rows would only copy what all of them read, and that once.
    bool joins_freely() const {
        for (int s = 0; s < access_count_; ++s) {
            const std::int64_t size = size_of(accesses_[s].type);
            if (accesses_[s].accumulates) return false;
            if (same_in_all_rows(s) ? accesses_[s].mode != no_mode
                                    : stride(s, 0) != size || stride(s, 1) != size * count_[0])
                return false;
        }
        return true;
    }

    /// Whether the kernel's idea of what is uniform also holds from row to row. Tables, pairs of fields, and what the
    /// kernel counts itself cannot go through strips.
    bool keeps_uniform() const {
        for (int s = 0; s < access_count_; ++s)
            if (accesses_[s].uniform ? !same_in_all_rows(s)
                                     : accesses_[s].kind == access_kind::table || accesses_[s].paired ||
                                           (accesses_[s].kind == access_kind::iota && accesses_[s].strided))
                return false;
        return true;
    }

    /// Whether the kernel should transpose its operand itself. It reads half a cache line of each column at a time, so
    /// the other half has to stay in the cache.
    bool suits_squares(const target_record& machine) const {
        const std::int64_t size = size_of(accesses_[transposed_].type);
        if (stride(transposed_, 1) != size || lesser(count_[0], count_[1]) * size < int{sizeof(vec<float>)})
            return false;
        return count_[0] * count_[1] * size <= machine.caches.l1 ||
               stride(transposed_, 0) % machine.loop.conflicting_pitch != 0;
    }

    bool needs_strip(int s) const {
        const std::int64_t size = size_of(accesses_[s].type);
        if (accesses_[s].kind == access_kind::iota) return !accesses_[s].strided;
        if (accesses_[s].uniform || (accesses_[s].strided && !joined_) || (s == transposed_ && transposes_in_place_))
            return false;
        if (count_[0] > 1 && stride(s, 0) != size) return true;
        return joined_ && stride(s, 1) != size * count_[0];
    }

    struct block {
        address strips;
        std::int64_t column;
        std::int64_t row;
        std::int64_t columns;
        std::int64_t rows;
    };

    /// Copies so many planes along the third loop, as many at a time as would fit a strip.
    void copy_planes([[maybe_unused]] std::int64_t count) const {
        if constexpr (MayStage) {
            plane to = in_memory(1, {});
            plane from = in_memory(0, {});
            plane_batch batch;
            if (count > 1)
                batch = {.count = strip_ / (count_[0] * count_[1]), .next_to = stride(1, 2), .next_from = stride(0, 2)};
            for (; count > 0; count -= batch.count) {
                batch.count = lesser(batch.count, count);
                copy_plane(size_of(accesses_[0].type), to, from, count_[0], count_[1], batch);
                to.at += batch.count * batch.next_to;
                from.at += batch.count * batch.next_from;
            }
        }
    }

    __attribute__((noinline)) void run_in_blocks() {
        if (only_copies_) return copy_planes(1);
        alignas(64) char strips[staging_capacity];
        for (std::int64_t row = 0; row < count_[1]; row += height_) {
            for (std::int64_t column = 0; column < count_[0]; column += width_) {
                const block part{.strips = address_of(strips),
                                 .column = column,
                                 .row = row,
                                 .columns = lesser(width_, count_[0] - column),
                                 .rows = lesser(height_, count_[1] - row)};
                for (int s = 0; s < access_count_; ++s) stage_in(s, part);
                run_kernel(part.columns, part.rows);
                const bool last = row + height_ >= count_[1];
                if (last && has_spread_totals()) kernel_->merge(cursors_, width_, height_);
                for (int s = 0; s < access_count_; ++s) stage_out(s, part, last);
            }
        }
    }

    plane in_memory(int s, const block& part) const {
        return moved({.at = locations_[s].at, .next_column = stride(s, 0), .next_row = stride(s, 1)}, part.column,
                     part.row);
    }

    plane in_strip(int s, const block& part) const {
        const std::int64_t size = size_of(accesses_[s].type);
        return {.at = part.strips + locations_[s].staged * strip_ * 8,
                .next_column = size,
                .next_row = same_in_all_rows(s) && !joined_ ? 0 : size * width_};
    }

    /// Joined rows that add to one row of totals each get totals of their own, which are merged at the end.
    bool has_spread_totals() const {
        for (int s = 0; s < access_count_ && joined_; ++s)
            if (accesses_[s].accumulates && !accesses_[s].uniform && same_in_all_rows(s)) return true;
        return false;
    }

    void stage_in(int s, const block& part) {
        const access& it = accesses_[s];
        const plane memory = in_memory(s, part);
        const plane strip = locations_[s].staged == none ? memory : in_strip(s, part);
        cursors_[s].at = strip.at;
        cursors_[s].next_row = strip.next_row;
        const bool still_there = same_in_all_rows(s) && width_ == count_[0] && part.row > 0;
        if (locations_[s].staged == none || still_there || (it.mode != no_mode && it.mode != add_to_mode)) return;
        const std::int64_t rows = same_in_all_rows(s) && (!joined_ || it.accumulates) ? 1 : part.rows;
        if (it.kind == access_kind::iota) return count_into(strip, memory, it.uniform ? 1 : part.columns, rows);
        if (joined_ && it.accumulates && same_in_all_rows(s))
            fill(size_of(it.type), strip.at, it.value, width_ * height_);
        copy_plane(size_of(it.type), strip, memory, part.columns, rows);
    }

    void stage_out(int s, const block& part, bool last) const {
        if (locations_[s].staged == none || accesses_[s].mode == no_mode) return;
        if (same_in_all_rows(s) && width_ == count_[0] && !last) return;
        copy_plane(size_of(accesses_[s].type), in_memory(s, part), in_strip(s, part), part.columns,
                   same_in_all_rows(s) ? 1 : part.rows);
    }

    const access* accesses_;
    location* locations_;
    cursor* cursors_;
    const kernel* kernel_;
    int access_count_;
    int rank_;
    int transposed_;

    // The loops, from the inside. There are at least two, and they make a plane.
    int depth_;
    int axis_[max_rank + 1];
    std::int64_t count_[max_rank + 1];

    bool has_streamed_ = false;
    bool only_copies_ = false;  ///< so a plane that would fit a strip needs none
    bool joined_ = false;
    bool transposes_in_place_ = false;
    int staged_ = 0;      ///< how many accesses go through strips, in blocks of `width_` by `height_`
    std::int64_t strip_;  ///< the elements that each strip has room for
    std::int64_t width_;
    std::int64_t height_;
};

}  // namespace weft::detail::simd::inline WEFT_ISA
