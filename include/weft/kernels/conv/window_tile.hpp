#pragma once

#include <weft/kernels/conv/image_copy.hpp>
#include <weft/kernels/conv/scratch.hpp>
#include <weft/kernels/window/sliding.hpp>

// A padded copy of the input under a tile of window positions. It has a plane for each phase of the stride, so one tap
// of all the windows is a run of consecutive elements, whatever the geometry. Between the rows of positions the run has
// gaps, as wide as the taps reach.

namespace weft::detail::simd::inline WEFT_ISA {

/// The taps of a window fall on the same phase of the stride every `period` taps, and are then `shift` strides on.
struct tap_cycle {
    std::int64_t period = 1;
    std::int64_t shift;

    WEFT_INLINE explicit tap_cycle(const ops::sliding& along) : shift(along.dilation) {
        if (along.stride == 1) return;
        while (period * along.dilation % along.stride != 0) ++period;
        shift = period * along.dilation / along.stride;
    }
};

/// A rectangle of positions, or of taps.
struct patch {
    interval rows;
    interval columns;

    WEFT_INLINE std::int64_t size() const { return rows.count * columns.count; }
};

template <class T>
class window_tile {
public:
    /// `y` tells the positions, and `weights` the channels and taps. `memory` has the capacity of a tile.
    window_tile(T* memory, const ops::convolution_geometry& geometry, const images<const T>& y,
                const images<const T>& weights, const window_tuning& tuning)
        : memory_(memory),
          columns_(geometry.columns, y.columns.count, weights.columns.count, tile_capacity::reach_across,
                   tuning.tile_taps),
          rows_(geometry.rows, y.rows.count, weights.rows.count, tile_capacity::reach_down,
                tuning.tile_taps / columns_.taps) {
        // The last vector of a run may stick out.
        const std::int64_t usable = tuning.tile_bytes / std::int64_t{sizeof(T)} - 2 * width<T>;
        columns_.positions = even_piece(y.columns.count, tuning.tile_positions);
        rows_.positions = even_piece(y.rows.count, pieces_of(tuning.tile_positions - columns_.positions + 1, pitch()));
        // A single position may exceed the target's size, but not the capacity.
        while (channel_size() > usable && rows_.positions * columns_.positions > 1) {
            std::int64_t& halved = rows_.positions > 1 ? rows_.positions : columns_.positions;
            halved = (halved + 1) / 2;
        }
        if (weights.channels.count > 1) {
            const std::int64_t fitting =
                lesser(usable / channel_size(), tuning.tile_taps / (rows_.taps * columns_.taps));
            channels_ = even_piece(weights.channels.count, greater_of<std::int64_t>(fitting, 1));
        }
    }

    WEFT_INLINE const T* data() const { return memory_; }
    WEFT_INLINE std::int64_t channels() const { return channels_; }

    /// The distance between rows of positions in a run.
    WEFT_INLINE std::int64_t pitch() const { return columns_.length(); }

    WEFT_INLINE std::int64_t run_length(const patch& positions) const {
        return (positions.rows.count - 1) * pitch() + positions.columns.count;
    }

    /// Calls `f` with the positions of each tile.
    template <class Function>
    WEFT_INLINE void for_each_tile(const Function& f) const {
        for_each_patch(rows_.all_positions, rows_.positions, columns_.all_positions, columns_.positions, f);
    }

    /// Calls `f` with each part of the window. Only a window that reaches far has several.
    template <class Function>
    WEFT_INLINE void for_each_window_part(const Function& f) const {
        for_each_patch(rows_.all_taps, rows_.taps, columns_.all_taps, columns_.taps, f);
    }

    /// Calls `f(channel, row, column, start)` for each tap in that order, with the start of its run.
    template <class Function>
    WEFT_INLINE void for_each_tap(const patch& taps, const Function& f) const {
        for (std::int64_t c = 0; c < channels_; ++c) {
            rows_.for_each_tap(taps.rows.count, columns_.phases * plane_size(), pitch(), [&](auto i, auto down) {
                columns_.for_each_tap(taps.columns.count, plane_size(), 1,
                                      [&](auto j, auto across) { f(c, i, j, c * channel_size() + down + across); });
            });
        }
    }

    /// Copies what `taps` read at `positions` from some channels of image `n`.
    void fill(const images<const T>& x, std::int64_t n, interval channels, const patch& positions,
              const patch& taps) const {
        const bool unpadded = rows_.is_unpadded(x.rows.count, positions.rows, taps.rows.first) &&
                              columns_.is_unpadded(x.columns.count, positions.columns, taps.columns.first);
        const std::int64_t size = channels.count * channel_size();
        if (unpadded) fill_zeros(memory_ + size, width<T>);
        else fill_zeros(memory_, size + width<T>);
        for (std::int64_t p = 0; p < rows_.phases; ++p) {
            const auto [top, down] = rows_.source(x.rows.count, positions.rows, taps.rows.first + p);
            for (std::int64_t q = 0; q < columns_.phases && down.count > 0; ++q) {
                const auto [left, across] = columns_.source(x.columns.count, positions.columns, taps.columns.first + q);
                if (across.count == 0) continue;
                images<const T> from = x.part(n, channels, {top, down.count}, {left, across.count});
                from.rows.stride *= rows_.stride;
                from.columns.stride *= columns_.stride;
                const images<T> phase{.data = memory_ + (p * columns_.phases + q) * plane_size(),
                                      .channels = {0, channel_size()},
                                      .rows = {0, pitch()},
                                      .columns = {0, 1}};
                copy_image<T>({phase.part(0, {0, channels.count}, down, across), false}, from);
            }
        }
    }

private:
    struct axis : ops::sliding, tap_cycle {
        std::int64_t all_positions;
        std::int64_t all_taps;
        std::int64_t positions = 1;
        std::int64_t taps;
        std::int64_t phases;
        std::int64_t halo;

        WEFT_INLINE axis(const ops::sliding& along, std::int64_t position_count, std::int64_t tap_count,
                         std::int64_t reach, std::int64_t tap_limit)
            : ops::sliding(along),
              tap_cycle(along),
              all_positions(position_count),
              all_taps(tap_count),
              taps(even_piece(tap_count, lesser(tap_limit, pieces_of(reach, dilation)))),
              phases(lesser(taps, period)),
              halo((pieces_of(taps, period) - 1) * shift) {}

        WEFT_INLINE std::int64_t length() const { return positions + halo; }

        struct copied {
            std::int64_t from;
            interval to;
        };

        /// What the phase that starts with `tap` holds of an axis of `extent` elements. The rest is padding.
        WEFT_INLINE copied source(std::int64_t extent, interval at, std::int64_t tap) const {
            const std::int64_t start = at.first * stride + tap * dilation - before;
            const interval inside = within(extent, start, stride, at.count + halo);
            return {start + inside.first * stride, inside};
        }

        /// Whether the input fills every phase, from the one that starts with `tap` on.
        WEFT_INLINE bool is_unpadded(std::int64_t extent, interval at, std::int64_t tap) const {
            const std::int64_t start = at.first * stride + tap * dilation - before;
            return at.count == positions && start >= 0 &&
                   start + (phases - 1) * dilation + (length() - 1) * stride < extent;
        }

        template <class Function>
        WEFT_INLINE void for_each_tap(std::int64_t count, std::int64_t next_phase, std::int64_t next_element,
                                      const Function& f) const {
            for (std::int64_t k = 0, phase = 0, element = 0; k < count; ++k) {
                f(k, phase * next_phase + element * next_element);
                if (++phase < period) continue;
                phase = 0;
                element += shift;
            }
        }
    };

    template <class Function>
    WEFT_INLINE static void for_each_patch(std::int64_t rows, std::int64_t height, std::int64_t columns,
                                           std::int64_t breadth, const Function& f) {
        for_each_interval(rows, height, [&](interval down) {
            for_each_interval(columns, breadth, [&](interval across) { f(patch{down, across}); });
        });
    }

    WEFT_INLINE std::int64_t plane_size() const { return rows_.length() * pitch(); }
    WEFT_INLINE std::int64_t channel_size() const { return rows_.phases * columns_.phases * plane_size(); }

    T* memory_;
    axis columns_;
    axis rows_;
    std::int64_t channels_ = 1;
};

}  // namespace weft::detail::simd::inline WEFT_ISA
