#pragma once

#include <weft/backend/cpu/runtime/context.hpp>
#include <weft/backend/cpu/runtime/staging.hpp>
#include <weft/schedule/inlining.hpp>

// Runs a kernel whose iterations go along the axis of unit stride. Its vectors would go a lane at a time, so blocks of
// such slices are transposed into strips and back.

namespace weft::detail::simd::inline WEFT_ISA {

/// A template, so that a plan without scans does not compile it.
template <class = void>
class transposed_scan {
public:
    /// The cursors have their strides, for rows of so many `columns`.
    transposed_scan(const context& run, const phase& loop, std::int64_t columns)
        : run_(run), loop_(loop), accesses_(run.call.plan->accesses.data + loop.first_access), columns_(columns) {
        const schedule& plan = *run.call.plan;
        const target_record& machine = target_of(plan);
        const body& code = plan.bodies[loop.body];
        // A kernel that ends early leaves its strips unwritten.
        if (columns < machine.loop.short_row || plan.instructions[code.first + code.count - 1].act == action::test)
            return;
        for (int s = 0; s < loop.access_count; ++s) {
            const cursor& it = run.cursors[s];
            const std::int64_t size = size_of(accesses_[s].type);
            const bool is_across = !accesses_[s].uniform && size >= 4 && it.next_column != size &&
                                   (it.next_row == size || it.next_row == -size);
            // Longer work hides the transfers of lanes, unless their lines drive each other out of L1.
            const bool is_slow =
                code.cost <= machine.loop.light_cost || it.next_column % machine.loop.conflicting_pitch == 0;
            run.locations[s].staged = is_across && is_slow ? staged_++ : none;
        }
        strip_ = strip_length(machine, staged_);
        width_ = lesser(columns, std::int64_t{code.loop.unroll} * int{sizeof(vec<float>)} / code.loop.lane_bytes);
        while (width_ > machine.loop.short_row && width_ * machine.loop.strip_rows > strip_) width_ /= 2;
        height_ = strip_ / width_;
        if (height_ > machine.loop.short_row) height_ -= height_ % machine.loop.short_row;
    }

    bool pays() const { return staged_ > 0 && height_ > 1; }

    /// Runs all iterations on one row, which starts at `start_of(s)` in access `s`.
    void run_row(const auto& start_of) const {
        alignas(64) char strips[staging_capacity];
        for (std::int64_t column = 0; column < columns_; column += width_) {
            for (std::int64_t first = 0; first < run_.scan.count; first += height_) {
                const block part{.strips = address_of(strips),
                                 .columns = lesser(width_, columns_ - column),
                                 .rows = lesser(height_, run_.scan.count - first)};
                for (int s = 0; s < loop_.access_count; ++s) {
                    const cursor memory = start_of(s);
                    run_.locations[s].at = memory.at + column * memory.next_column + first * memory.next_row;
                    stage_in(s, memory, part);
                }
                run_.kernels[loop_.body].run(run_.cursors, part.columns, part.rows);
                for (int s = 0; s < loop_.access_count; ++s)
                    if (run_.locations[s].staged != none && accesses_[s].mode != no_mode)
                        copy_plane(size_of(accesses_[s].type), in_memory(s, start_of(s), part), in_strip(s, part),
                                   part.columns, part.rows);
            }
        }
    }

private:
    struct block {
        address strips;
        std::int64_t columns;
        std::int64_t rows;
    };

    /// Both planes go by rising addresses, so a scan that descends takes the rows of its strips from the last.
    plane in_memory(int s, const cursor& memory, const block& part) const {
        const address lowest = run_.locations[s].at + lesser<std::int64_t>((part.rows - 1) * memory.next_row, 0);
        return {.at = lowest, .next_column = memory.next_column, .next_row = size_of(accesses_[s].type)};
    }

    plane in_strip(int s, const block& part) const {
        const std::int64_t size = size_of(accesses_[s].type);
        return {
            .at = part.strips + run_.locations[s].staged * strip_ * 8, .next_column = size, .next_row = size * width_};
    }

    void stage_in(int s, const cursor& memory, const block& part) const {
        cursor& seen = run_.cursors[s] = memory;
        seen.at = run_.locations[s].at;
        if (run_.locations[s].staged == none) return;
        const plane strip = in_strip(s, part);
        if (accesses_[s].mode == no_mode || accesses_[s].mode == add_to_mode)
            copy_plane(size_of(accesses_[s].type), strip, in_memory(s, memory, part), part.columns, part.rows);
        const bool descends = memory.next_row < 0;
        seen = {.at = moved(strip, 0, descends ? part.rows - 1 : 0).at,
                .next_row = descends ? -strip.next_row : strip.next_row,
                .next_column = strip.next_column};
    }

    const context& run_;
    const phase& loop_;
    const access* accesses_;
    std::int64_t columns_;
    int staged_ = 0;
    std::int64_t strip_ = 0;  ///< the elements that each strip has room for
    std::int64_t width_ = 0;
    std::int64_t height_ = 0;
};

}  // namespace weft::detail::simd::inline WEFT_ISA
