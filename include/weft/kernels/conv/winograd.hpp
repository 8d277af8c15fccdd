#pragma once

#include <limits>
#include <weft/kernels/conv/panels.hpp>
#include <weft/kernels/window/sliding.hpp>

// Winograd's F(2x2, 3x3). Along one axis, two results of inputs d and taps g are
//
//     m0 + m1 + m2  and  m1 - m2 - m3,  where  m0 = (d0 - d2) g0             m1 = (d1 + d2) (g0 + g1 + g2) / 2
//                                              m3 = (d1 - d3) g2             m2 = (d2 - d1) (g0 - g1 + g2) / 2
//
// Over both axes that makes sixteen points, and at each a product over the channels. Larger squares would save more
// multiplications, but lose digits.

namespace weft::detail::simd::inline WEFT_ISA {

/// For each panel, the sixteen points follow each other.
template <class T>
void pack_winograd(T* to, const scaled_filters<T>& filters, const packed_filters& sizes) {
    const auto spread = [](const double* g, int step, double* points) {
        const double ends = g[0] + g[step + step];
        points[0] = g[0];
        points[4] = (ends + g[step]) / 2;
        points[8] = (ends - g[step]) / 2;
        points[12] = g[step + step];
    };
    for_each_panel<T>({0, sizes.outputs}, [&](panel columns) {
        for (std::int64_t c = 0; c < sizes.inputs; ++c) {
            for (std::int64_t o = 0; o < columns.padded; ++o) {
                double taps[9], half[16], points[16];
                for (int k = 0; k < 9; ++k)
                    taps[k] = filters(columns.first + lesser(o, columns.count - 1), c, k / 3, k % 3);
                for (std::int64_t i = 0; i < 3; ++i) spread(taps + 3 * i, 1, half + i);
                for (std::int64_t j = 0; j < 4; ++j) spread(half + 4 * j, 1, points + j);
                for (std::int64_t k = 0; k < 16; ++k)
                    to[(k * sizes.inputs + c) * columns.padded + o] = static_cast<T>(points[k]);
            }
        }
        to += 16 * sizes.inputs * columns.padded;
    });
}

template <class T>
class winograd_convolution : packed_convolution<T> {
public:
    WEFT_INLINE explicit winograd_convolution(const packed_convolution<T>& layer) : base(layer) {}

    void run(T* scratch, share part) const {
        for_each_block(y.batch.count * down * across, sizes.most_squares(tuning), sizes.outputs, part, tuning,
                       [&](interval squares, interval outputs) { compute(scratch, squares, outputs); });
    }

private:
    using base = packed_convolution<T>;
    using base::y, base::x, base::packed, base::bias, base::sizes, base::geometry, base::filters, base::tuning;

    /// The squares in an image.
    std::int64_t down = pieces_of(y.rows.count, 2);
    std::int64_t across = pieces_of(y.columns.count, 2);

    void compute(T* inputs, interval squares, interval outputs) const {
        const std::int64_t rows = round_up(squares.count, packed_filters::tile_rows), pitch = sizes.padded_inputs();
        const std::int64_t input_plane = rows * pitch + packed_filters::slack;
        T* const sums = inputs + 16 * input_plane;
        for_each_position(squares, down, across, [&](std::int64_t i, image_position at) {
            transform_input(inputs + i * pitch, input_plane, at);
        });
        for_each_panel<T>(outputs, [&](panel columns) {
            const std::int64_t sum_plane = rows * columns.padded + packed_filters::slack;
            const T* weights = packed + 16 * sizes.inputs * columns.first;
            for (std::int64_t point = 0; point < 16; ++point) {
                for_each_interval(sizes.inputs, tuning.kc, [&](interval terms) {
                    multiply_panel(rows_at(sums + point * sum_plane, columns.padded), terms.first > 0,
                                   rows_at(inputs + point * input_plane + terms.first, pitch), squares.count, weights,
                                   columns.padded, terms.count);
                    weights += terms.count * columns.padded;
                });
            }
            for_each_position(squares, down, across, [&](std::int64_t i, image_position at) {
                transform_output(sums + i * columns.padded, sum_plane, at, columns);
            });
        });
    }

    /// Calls `f(first, lanes)` for each vector of some channels.
    template <class Function>
    WEFT_INLINE static void for_each_vector(interval channels, std::int64_t step, const Function& f) {
        std::int64_t c = channels.first;
        const std::int64_t end = c + channels.count;
        for (; step == 1 && c + width<T> <= end; c += width<T>) f(c, all_lanes<T>());
        for (; c < end; c += width<T>) f(c, spaced_lanes<T>(end - c, step));
    }

    __attribute__((noinline, flatten)) void transform_input(T* to, std::int64_t plane, image_position at) const {
        const images<const T> from = x;
        const std::int64_t top = 2 * at.row - geometry.rows.before, left = 2 * at.column - geometry.columns.before;
        const T* source[4][4];
        for (int i = 0; i < 4; ++i)
            for (int j = 0; j < 4; ++j)
                source[i][j] =
                    top + i < 0 || top + i >= from.rows.count || left + j < 0 || left + j >= from.columns.count
                        ? nullptr
                        : from.at(at.image, 0, top + i, left + j);
        for_each_vector({0, sizes.inputs}, from.channels.stride, [&](std::int64_t c, const auto& lanes) {
            vec<T> half[4][4];
            WEFT_UNROLLED for (int j = 0; j < 4; ++j) {
                vec<T> d[4];
                WEFT_UNROLLED for (int i = 0; i < 4; ++i) d[i] =
                    source[i][j] == nullptr ? vec<T>(0) : lanes.load(source[i][j] + c * from.channels.stride);
                half[0][j] = d[0] - d[2];
                half[1][j] = d[1] + d[2];
                half[2][j] = d[2] - d[1];
                half[3][j] = d[1] - d[3];
            }
            T* point = to + c;
            WEFT_UNROLLED for (const auto& d : half) {
                (d[0] - d[2]).store(point);
                (d[1] + d[2]).store(point + plane);
                (d[2] - d[1]).store(point + 2 * plane);
                (d[1] - d[3]).store(point + 3 * plane);
                point += 4 * plane;
            }
        });
    }

    __attribute__((noinline, flatten)) void transform_output(const T* sums, std::int64_t plane, image_position at,
                                                             interval outputs) const {
        const image_sink<T> to = y;
        const std::int64_t top = 2 * at.row, left = 2 * at.column, end = outputs.first + outputs.count;
        T* const corner = to.at(at.image, 0, top, left);
        for_each_vector(outputs, to.channels.stride, [&](std::int64_t o, const auto& lanes) {
            vec<T> half[2][4];
            WEFT_UNROLLED for (int j = 0; j < 4; ++j) {
                const auto m = [&](int i) { return vec<T>::load(sums + (o - outputs.first) + (4 * i + j) * plane); };
                half[0][j] = m(0) + m(1) + m(2);
                half[1][j] = m(1) - m(2) - m(3);
            }
            const vec<T> raise = leading_lanes<T>(end - o).load(bias + o);
            WEFT_UNROLLED for (int k = 0; k < 4; ++k) {
                const int i = k / 2, j = k % 2;
                if (top + i == to.rows.count || left + j == to.columns.count) continue;
                vec<T> sum = j == 0 ? half[i][0] + half[i][1] + half[i][2] : half[i][1] - half[i][2] - half[i][3];
                if (any(!(abs(sum) <= std::numeric_limits<T>::max())))
                    sum = redo(sum, {o, lesser<std::int64_t>(end - o, width<T>)}, at.image, top + i, left + j);
                lanes.store(sum + raise, corner + o * to.channels.stride + i * to.rows.stride + j * to.columns.stride,
                            to.adds);
            }
        });
    }

    /// The differences turn an infinity into NaN, so what is not finite is summed again by the definition. A sum stops
    /// at a NaN, so that a model full of them stays fast.
    __attribute__((noinline, cold)) vec<T> redo(vec<T> sums, interval outputs, std::int64_t image, std::int64_t row,
                                                std::int64_t column) const {
        lane_values<T> values(sums);
        for (std::int64_t o = 0; o < outputs.count; ++o) {
            T& sum = values.at[o];
            if (__builtin_isfinite(sum)) continue;
            sum = 0;
            for (std::int64_t k = 0; k < 9 * sizes.inputs && !__builtin_isnan(sum); ++k) {
                const std::int64_t i = row - geometry.rows.before + k % 9 / 3;
                const std::int64_t j = column - geometry.columns.before + k % 3;
                const bool inside = i >= 0 && i < x.rows.count && j >= 0 && j < x.columns.count;
                sum += filters(outputs.first + o, k / 9, k % 9 / 3, k % 3) * (inside ? *x.at(image, k / 9, i, j) : 0);
            }
        }
        return vec<T>::load(values.at);
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
