#pragma once

#include <weft/kernels/window/images.hpp>
#include <weft/kernels/window/sliding.hpp>

// The windows of a pooling, a vector at a time. Each lane has a window of its own, and they are neighbours in a row.

namespace weft::detail::simd::inline WEFT_ISA {

/// Whether `next` replaces the maximum so far. So the first of equals wins, and the last NaN, as in PyTorch.
template <class T>
WEFT_INLINE mask<T> displaces(vec<T> next, vec<T> best) {
    return either(best < next, next != next);
}

/// The maximum so far, once it has met `next`. A NaN stays.
template <class T>
WEFT_INLINE vec<T> next_maximum(vec<T> next, vec<T> best) {
    return select(next != next, next, larger(next, best));
}

/// Along one axis, the taps of a window that lie on the input.
struct clipped_window {
    std::int64_t start;  ///< of the first of them
    std::int64_t taps;
    std::int64_t counted;  ///< in an average

    WEFT_INLINE clipped_window(const ops::pooling_axis& along, std::int64_t extent, std::int64_t position,
                               bool counts_padding) {
        const std::int64_t origin = position * along.stride - along.before;
        const interval inside = within(extent, origin, along.dilation, along.taps);
        start = origin + inside.first * along.dilation;
        taps = inside.count;
        counted = counts_padding ? lesser(along.taps, extent + along.after - origin) : taps;
    }
};

/// Windows of any geometry, which are all clipped alike. `x` has the shape of the input, and `y` that of the result.
template <class T>
struct window_run {
    const ops::pooling_geometry& geometry;
    std::int64_t image;
    std::int64_t channel;
    std::int64_t row;
    interval columns;
    clipped_window down;
    clipped_window across;

    WEFT_INLINE T divisor() const { return static_cast<T>(down.counted * across.counted); }

    WEFT_INLINE vec<T> load(const images<const T>& y) const {
        return spaced_lanes<T>(columns.count, y.columns.stride).load(y.at(image, channel, row, columns.first));
    }

    WEFT_INLINE void store(const image_sink<T>& y, vec<T> values) const {
        spaced_lanes<T>(columns.count, y.columns.stride)
            .store(values, y.at(image, channel, row, columns.first), y.adds);
    }

    /// Calls `f(i, j, values)` for each tap, in row-major order.
    template <class Function>
    WEFT_INLINE void read_taps(const images<const T>& x, const Function& f) const {
        const spaced_lanes<T> lanes(columns.count, geometry.columns.stride * x.columns.stride);
        for (std::int64_t i = 0; i < down.taps; ++i)
            for (std::int64_t j = 0; j < across.taps; ++j) f(i, j, lanes.load(tap(x, i, j)));
    }

    WEFT_INLINE void send_to_all(const image_sink<T>& x, vec<T> values) const {
        const spaced_lanes<T> lanes(columns.count, geometry.columns.stride * x.columns.stride);
        for (std::int64_t i = 0; i < down.taps; ++i)
            for (std::int64_t j = 0; j < across.taps; ++j) lanes.store(values, tap(x, i, j), true);
    }

    struct chosen_taps {
        vec<T> row = 0;
        vec<T> column = 0;
    };

    WEFT_INLINE chosen_taps find_maxima(const images<const T>& x) const {
        vec<T> best = -__builtin_inf();
        chosen_taps chosen;
        read_taps(x, [&](std::int64_t i, std::int64_t j, vec<T> next) {
            const mask<T> wins = displaces(next, best);
            best = select(wins, next, best);
            chosen = {select(wins, vec<T>(i), chosen.row), select(wins, vec<T>(j), chosen.column)};
        });
        return chosen;
    }

    WEFT_INLINE void send_to_maxima(const image_sink<T>& to, const images<const T>& x, vec<T> values) const {
        if (down.taps == 0 || across.taps == 0) return;
        const chosen_taps chosen = find_maxima(x);
        const lane_values<T> i(chosen.row);
        const lane_values<T> j(chosen.column);
        const lane_values<T> sent(values);
        for (std::int64_t k = 0; k < columns.count; ++k)
            *tap(to, static_cast<std::int64_t>(i.at[k]), static_cast<std::int64_t>(j.at[k]), k) += sent.at[k];
    }

    template <class Element>
    WEFT_INLINE Element* tap(const images<Element>& x, std::int64_t i, std::int64_t j, std::int64_t lane = 0) const {
        return x.at(image, channel, down.start + i * geometry.rows.dilation,
                    across.start + j * geometry.columns.dilation + lane * geometry.columns.stride);
    }
};

/// Calls `f` with runs that make up all windows. A window that hangs over a side is a run alone. The arguments are
/// copies, so that the compiler knows that no store changes them.
template <class T, class Function>
__attribute__((flatten)) void for_each_window_run(const images<const T> x, const images<const T> y,
                                                  const ops::pooling_geometry geometry, const Function f) {
    const ops::pooling_axis& along = geometry.columns;
    const std::int64_t starts = greater_of<std::int64_t>(x.columns.count - (along.taps - 1) * along.dilation, 0);
    const interval whole = within(starts, -along.before, along.stride, y.columns.count);
    for (std::int64_t n = 0; n < y.batch.count; ++n) {
        for (std::int64_t c = 0; c < y.channels.count; ++c) {
            for (std::int64_t i = 0; i < y.rows.count; ++i) {
                const clipped_window down(geometry.rows, x.rows.count, i, geometry.counts_padding);
                for (std::int64_t j = 0, count = 0; j < y.columns.count; j += count) {
                    const std::int64_t alike = j < whole.first ? 1 : whole.first + whole.count - j;
                    count = greater_of<std::int64_t>(lesser<std::int64_t>(alike, width<T>), 1);
                    const clipped_window across(along, x.columns.count, j, geometry.counts_padding);
                    f(window_run<T>{.geometry = geometry,
                                    .image = n,
                                    .channel = c,
                                    .row = i,
                                    .columns = {j, count},
                                    .down = down,
                                    .across = across});
                }
            }
        }
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
