#pragma once

#include <weft/backend/cpu/loop/staging.hpp>
#include <weft/backend/cpu/runtime/context.hpp>

// Runs one phase over a box of indices. Axes that are contiguous in every access become one. An access without unit
// stride goes through a strip on the stack, and short rows are laid end to end, so a kernel always has full vectors.

namespace weft::detail::simd::inline WEFT_ISA {

template <class = void>
class nest {
public:
    /// Lays the loops out for boxes of `size`, which is not empty. The accesses have been located.
    void prepare(const context& run, const step& owner, const phase& loop, const box& size) {
        const int first = loop.first_access - owner.first_access;
        accesses_ = run.call.plan->accesses.data + loop.first_access, locations_ = run.locations + first;
        cursors_ = run.cursors, kernel_ = run.kernels + loop.body, access_count_ = loop.access_count, rank_ = size.rank;
        depth_ = 1, axis_[0] = loop.inner == none ? no_axis : loop.inner, count_[0] = size.count[axis_[0]];
        for (int level = 0; level < size.rank; ++level) {
            const int axis = nested_axis(loop.inner, size.rank, level);
            const bool reduced = loop.per_result && is_reduced(owner, axis);
            if (axis != loop.inner && size.count[axis] != 1 && !reduced) add_axis(axis, size.count[axis]);
        }
        if (depth_ == 1) axis_[1] = no_axis, count_[1] = 1, depth_ = 2;
        choose_staging();
        bypasses_cache_ =
            owner.kind == step_kind::loop && count_[0] >= 256 && !loop.per_result && !reads_result() &&
            exceeds_cache((owner.reduced_axes == 0 ? size : run.domain_of(owner)).elements() * run.siblings,
                          accesses_[access_count_ - 1].type);
    }

    /// Runs over the box that starts at `corner`. Slots and products start at their origin in every box.
    void run(const std::int64_t* corner, address wanted_next = 0) {
        wanted_next_ = wanted_next;
        for (int s = 0; s < access_count_; ++s) {
            location& where = locations_[s];
            address at = where.origin;
            if (accesses_[s].kind < access_kind::slot) {
                at += corner[0] * where.stride[0] + corner[1] * where.stride[1];
                for (int a = 2; a < rank_; ++a) at += corner[a] * where.stride[a];
            }
            where.at = at;
        }
        if (depth_ == 2) return run_plane();
        std::int64_t index[max_rank + 1] = {};
        for (int level = 2;; level = 2) {
            run_plane();
            for (; level < depth_ && ++index[level] == count_[level]; ++level)
                index[level] = 0, move(level, 1 - count_[level]);
            if (level == depth_) return;
            move(level, 1);
        }
    }

private:
    static constexpr std::int64_t strip_bytes = 32768;
    static constexpr std::int64_t longest_strip = 1024;
    static constexpr std::int64_t short_row = 8;

    void move(int level, std::int64_t steps) {
        for (int s = 0; s < access_count_; ++s) locations_[s].at += steps * locations_[s].stride[axis_[level]];
    }

    /// Whether the last access is also read, as where softmax keeps its exponentials. Then it is in the cache already.
    bool reads_result() const {
        for (int s = 0; s + 1 < access_count_; ++s)
            if (locations_[s].origin == locations_[access_count_ - 1].origin) return true;
        return false;
    }

    /// Whether the kernel's idea of what is uniform also holds along `axis`.
    bool keeps_uniform(int axis) const {
        for (int s = 0; s < access_count_; ++s)
            if (accesses_[s].uniform && locations_[s].stride[axis] != 0) return false;
        return true;
    }

    void add_axis(int axis, std::int64_t count) {
        const int last = depth_ - 1;
        bool continues = true;
        for (int s = 0; s < access_count_; ++s)
            continues = continues && locations_[s].stride[axis] == locations_[s].stride[axis_[last]] * count_[last];
        if (continues) count_[last] *= count;
        else axis_[depth_] = axis, count_[depth_++] = count;
    }

    bool needs_strip(int s) const {
        const std::int64_t size = size_of(accesses_[s].type);
        if (accesses_[s].kind == access_kind::iota) return true;
        if (accesses_[s].uniform) return false;
        if (count_[0] > 1 && locations_[s].stride[axis_[0]] != size) return true;
        return joined_ && locations_[s].stride[axis_[1]] != size * count_[0];
    }

    /// Whether joining the rows would only copy what all of them read, and that once.
    bool joins_freely() const {
        for (int s = 0; s < access_count_; ++s) {
            const std::int64_t size = size_of(accesses_[s].type), *stride = locations_[s].stride;
            if (accesses_[s].accumulates) return false;
            if (same_in_all_rows(s) ? accesses_[s].mode != no_mode
                                    : stride[axis_[0]] != size || stride[axis_[1]] != size * count_[0])
                return false;
        }
        return true;
    }

    void choose_staging() {
        const bool is_ragged = count_[0] < 32 && count_[0] % 8 != 0 && count_[1] >= 256;
        joined_ = (count_[0] <= short_row ? count_[1] > 4 : is_ragged && joins_freely()) && keeps_uniform(axis_[1]) &&
                  access_count_ * count_[0] * 8 * 2 <= strip_bytes;
        staged_ = 0;
        for (int s = 0; s < access_count_; ++s) staged_ += needs_strip(s) ? 1 : 0;
        const std::int64_t room = lesser(longest_strip, strip_bytes / 8 / greater_of(staged_, 1));
        // A block of a transposed access uses whole cache lines if it has 16 rows.
        const std::int64_t tall = lesser(count_[1], lesser<std::int64_t>(16, greater_of<std::int64_t>(room / 16, 1)));
        const std::int64_t wide = room / tall;
        width_ = joined_ ? count_[0] : lesser(count_[0], wide >= 16 ? wide / 16 * 16 : wide);
        height_ = room / width_;
        height_ = lesser(count_[1], height_ >= 16 ? height_ / 16 * 16 : height_);
        for (int s = 0, next = 0; s < access_count_; ++s)
            locations_[s].staged = needs_strip(s) ? room * 8 * next++ : none;
    }

    void run_plane() {
        if (staged_ > 0) return run_in_blocks();
        for (int s = 0; s < access_count_; ++s)
            cursors_[s] = {locations_[s].at, locations_[s].stride[axis_[1]], bypasses_cache_};
        cursors_[0].wanted_next = wanted_next_;
        kernel_->run(cursors_, joined_ ? count_[0] * count_[1] : count_[0], joined_ ? 1 : count_[1]);
    }

    __attribute__((noinline)) void run_in_blocks() {
        alignas(64) char strips[strip_bytes];
        for (std::int64_t row = 0; row < count_[1]; row += height_) {
            for (std::int64_t column = 0; column < count_[0]; column += width_) {
                const block part{address_of(strips), column, row, lesser(width_, count_[0] - column),
                                 lesser(height_, count_[1] - row)};
                for (int s = 0; s < access_count_; ++s) stage_in(s, part);
                kernel_->run(cursors_, joined_ ? part.columns * part.rows : part.columns, joined_ ? 1 : part.rows);
                const bool last = row + height_ >= count_[1];
                if (last && has_spread_totals()) kernel_->merge(cursors_, width_, height_);
                for (int s = 0; s < access_count_; ++s) stage_out(s, part, last);
            }
        }
    }

    struct block {
        address strips;
        std::int64_t column;
        std::int64_t row;
        std::int64_t columns;
        std::int64_t rows;
    };

    plane in_memory(int s, const block& part) const {
        const std::int64_t* stride = locations_[s].stride;
        return {locations_[s].at + part.column * stride[axis_[0]] + part.row * stride[axis_[1]], stride[axis_[0]],
                stride[axis_[1]]};
    }

    plane in_strip(int s, const block& part) const {
        const std::int64_t size = size_of(accesses_[s].type);
        return {part.strips + locations_[s].staged, size, same_in_all_rows(s) && !joined_ ? 0 : size * width_};
    }

    bool same_in_all_rows(int s) const { return locations_[s].stride[axis_[1]] == 0; }

    /// Joined rows that add to one row of totals each get totals of their own, which are merged at the end.
    bool has_spread_totals() const {
        for (int s = 0; s < access_count_ && joined_; ++s)
            if (accesses_[s].accumulates && !accesses_[s].uniform && same_in_all_rows(s)) return true;
        return false;
    }

    void stage_in(int s, const block& part) {
        const access& it = accesses_[s];
        const plane memory = in_memory(s, part);
        if (locations_[s].staged == none) return void(cursors_[s] = {memory.at, memory.next_row});
        const plane strip = in_strip(s, part);
        cursors_[s] = {strip.at, strip.next_row};
        const bool still_there = same_in_all_rows(s) && width_ == count_[0] && part.row > 0;
        if (still_there || (it.mode != no_mode && it.mode != add_to_mode)) return;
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

    // The loops, from the inside. There are at least two, and they make a plane.
    int depth_;
    int axis_[max_rank + 1];
    std::int64_t count_[max_rank + 1];

    bool bypasses_cache_;
    address wanted_next_;
    bool joined_;
    int staged_;  ///< how many accesses go through strips, in blocks of `width_` by `height_`
    std::int64_t width_;
    std::int64_t height_;
};

}  // namespace weft::detail::simd::inline WEFT_ISA
