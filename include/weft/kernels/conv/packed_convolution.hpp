#pragma once

#include <weft/kernels/conv/image_copy.hpp>
#include <weft/kernels/conv/panels.hpp>
#include <weft/kernels/window/sliding.hpp>

// A convolution with packed weights, as a product. The windows of a block of positions are copied into rows, a block
// of K at a time, and vectors run along the output channels. K counts the taps' rows, their columns, then the channels.

namespace weft::detail::simd::inline WEFT_ISA {

WEFT_INLINE std::int64_t kc_for(const packed_filters& sizes, const window_tuning& tuning) {
    return even_piece(sizes.inputs * sizes.taps, tuning.kc);
}

/// The padding of a panel repeats its last column, so that it cannot trap.
template <class T>
void pack_directly(T* to, const scaled_filters<T>& filters, const packed_filters& sizes, const window_tuning& tuning) {
    for (std::int64_t group = 0; group < sizes.groups; ++group) {
        for_each_interval(sizes.inputs * sizes.taps, kc_for(sizes, tuning), [&](interval terms) {
            for_each_panel<T>({0, sizes.outputs}, [&](panel columns) {
                T* next = to + columns.first * terms.count;
                for (std::int64_t k = terms.first; k < terms.first + terms.count; ++k) {
                    // Its "image", "row" and "column" are the row of the tap, its column, and the input channel.
                    const image_position tap(k, filters.columns.count, sizes.inputs);
                    for (std::int64_t o = 0; o < columns.padded; ++o)
                        *next++ = filters(group * sizes.outputs + columns.first + lesser(o, columns.count - 1),
                                          tap.column, tap.image, tap.row);
                }
            });
            to += terms.count * sizes.padded_outputs();
        });
    }
}

template <class T>
class direct_convolution : packed_convolution<T> {
public:
    WEFT_INLINE explicit direct_convolution(const packed_convolution<T>& layer) : base(layer) {}

    void run(T* scratch, share part) const {
        const std::int64_t positions = y.batch.count * y.rows.count * y.columns.count;
        for (std::int64_t group = 0; group < sizes.groups; ++group)
            for_each_block(positions, tuning.mc, sizes.outputs, part, tuning,
                           [&](interval places, interval outputs) { compute(scratch, group, places, outputs); });
    }

private:
    using base = packed_convolution<T>;
    using base::y, base::x, base::packed, base::bias, base::sizes, base::geometry, base::filters, base::tuning;

    WEFT_INLINE std::int64_t row_pitch() const { return tuning.kc + packed_filters::slack; }

    void compute(T* windows, std::int64_t group, interval places, interval outputs) const {
        const std::int64_t pitch = sizes.padded_outputs(), all_terms = sizes.inputs * sizes.taps;
        T* const sums = windows + round_up(places.count, packed_filters::tile_rows) * row_pitch();
        for_each_interval(all_terms, kc_for(sizes, tuning), [&](interval terms) {
            gather(windows, group, places, terms);
            const T* weights = packed + (group * all_terms + terms.first) * pitch;
            for_each_panel<T>(outputs, [&](panel columns) {
                multiply_panel(rows_at(sums + columns.first, pitch), terms.first > 0, rows_at(windows, row_pitch()),
                               places.count, weights + columns.first * terms.count, columns.padded, terms.count);
            });
        });
        for_each_position(places, y.rows.count, y.columns.count,
                          [&](std::int64_t i, image_position at) WEFT_INLINE_LAMBDA {
                              store(y.at(at.image, group * sizes.outputs, at.row, at.column), sums + i * pitch,
                                    bias + group * sizes.outputs, outputs);
                          });
    }

    WEFT_INLINE void store(T* to, const T* sums, const T* raise, interval outputs) const {
        const std::int64_t step = y.channels.stride, end = outputs.first + outputs.count;
        const bool adds = y.adds;
        std::int64_t o = outputs.first;
        for (; step == 1 && o + width<T> <= end; o += width<T>)
            all_lanes<T>().store(vec<T>::load(sums + o) + vec<T>::load(raise + o), to + o, adds);
        for (; o < end; o += width<T>)
            spaced_lanes<T>(end - o, step)
                .store(vec<T>::load(sums + o) + leading_lanes<T>(end - o).load(raise + o), to + o * step, adds);
    }

    /// Like `fill_zeros`, it may write up to a vector more.
    WEFT_INLINE static void copy_run(T* to, const T* from, std::int64_t count, std::int64_t step) {
        std::int64_t i = 0;
        for (; step == 1 && i + width<T> <= count; i += width<T>) vec<T>::load(from + i).store(to + i);
        if (step == 1 && i < count) leading_lanes<T>(count - i).load(from + i).store(to + i);
        for (; step != 1 && i < count; ++i) to[i] = from[i * step];
    }

    __attribute__((noinline)) void gather(T* windows, std::int64_t group, interval places, interval terms) const {
        const ops::sliding down = geometry.rows;
        const ops::sliding across = geometry.columns;
        const images<const T> from = x;
        const std::int64_t tap_columns = filters.columns.count;
        const std::int64_t span = tap_columns * sizes.inputs;
        // Where the taps of a row follow each other in memory, they count as one of that many channels.
        const bool joined = across.dilation == 1 && from.columns.stride == sizes.inputs * from.channels.stride;
        const std::int64_t first_row = terms.first / span, first_tap = terms.first % span / sizes.inputs;
        const std::int64_t pitch = row_pitch();
        for_each_position(
            places, y.rows.count, y.columns.count, [&](std::int64_t p, image_position at) WEFT_INLINE_LAMBDA {
                const std::int64_t left = at.column * across.stride - across.before;
                const bool whole = joined && left >= 0 && left + tap_columns <= from.columns.count;
                const std::int64_t taps = whole ? 1 : tap_columns, run = whole ? span : sizes.inputs;
                std::int64_t i = first_row, j = whole ? 0 : first_tap, skipped = terms.first - i * span - j * run;
                for (T *to = windows + p * pitch, *end = to + terms.count; to < end; skipped = 0) {
                    const std::int64_t count = lesser<std::int64_t>(run - skipped, end - to);
                    const std::int64_t row = at.row * down.stride - down.before + i * down.dilation;
                    const std::int64_t column = left + j * across.dilation;
                    if (row < 0 || row >= from.rows.count || column < 0 || column >= from.columns.count)
                        fill_zeros(to, count);
                    else
                        copy_run(to, from.at(at.image, group * sizes.inputs + skipped, row, column), count,
                                 from.channels.stride);
                    to += count;
                    if (++j < taps) continue;
                    j = 0;
                    ++i;
                }
            });
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
