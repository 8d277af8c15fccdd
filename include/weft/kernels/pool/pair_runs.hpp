#pragma once

#include <weft/kernels/pool/window_runs.hpp>

// The commonest windows of a pooling: two neighbours in one or two rows, which neither overlap nor leave the input. Two
// vectors hold a row of their taps, so shuffles do the work of gathering and scattering.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T>
bool pools_pairs(const images<const T>& x, const images<const T>& y, const ops::pooling_geometry& geometry) {
    const auto abut = [](const ops::pooling_axis& along, const strided_axis& from, const strided_axis& to) {
        return along.taps == along.stride && along.dilation == 1 && along.before == 0 &&
               to.count * along.stride <= from.count;
    };
    return geometry.rows.taps <= 2 && geometry.columns.taps == 2 && x.columns.stride == 1 && y.columns.stride == 1 &&
           abut(geometry.rows, x.rows, y.rows) && abut(geometry.columns, x.columns, y.columns);
}

/// As `window_run`, but it sends to each tap once, and so in the sink's mode.
template <class T, int Rows, class Lanes>
struct pair_run {
    std::int64_t image;
    std::int64_t channel;
    std::int64_t row;
    std::int64_t column;
    Lanes results{};
    Lanes low{};
    Lanes high{};

    WEFT_INLINE T divisor() const { return 2 * Rows; }
    WEFT_INLINE vec<T> load(const images<const T>& y) const { return results.load(y.at(image, channel, row) + column); }

    WEFT_INLINE void store(const image_sink<T>& y, vec<T> values) const {
        results.store(values, y.at(image, channel, row) + column, y.adds);
    }

    template <class Function>
    WEFT_INLINE void read_taps(const images<const T>& x, const Function& f) const {
        WEFT_UNROLLED for (int i = 0; i < Rows; ++i) {
            const pairs taps = read_row(x, i);
            f(i, 0, taps.left);
            f(i, 1, taps.right);
        }
    }

    WEFT_INLINE void send_to_all(const image_sink<T>& x, vec<T> values) const {
        WEFT_UNROLLED for (int i = 0; i < Rows; ++i) send_row(x, i, {values, values});
    }

    WEFT_INLINE void send_to_maxima(const image_sink<T>& to, const images<const T>& x, vec<T> values) const {
        const pairs upper = read_row(x, 0);
        if constexpr (Rows == 1) {
            send_row(to, 0, upper.award(values));
        } else {
            const pairs lower = read_row(x, 1);
            const pairs shares = pairs{upper.maxima(), lower.maxima()}.award(values);
            send_row(to, 0, upper.award(shares.left));
            send_row(to, 1, lower.award(shares.right));
        }
    }

    struct pairs {
        vec<T> left;
        vec<T> right;

        WEFT_INLINE vec<T> maxima() const { return select(displaces(right, left), right, left); }

        /// `values` on the side of each maximum, and 0 on the other.
        WEFT_INLINE pairs award(vec<T> values) const {
            const mask<T> wins = displaces(right, left);
            return {select(wins, vec<T>(0), values), select(wins, values, vec<T>(0))};
        }
    };

    WEFT_INLINE pairs read_row(const images<const T>& x, int i) const {
        const T* from = x.at(image, channel, Rows * row + i) + 2 * column;
        const vec<T> a = low.load(from);
        const vec<T> b = high.load(from + width<T>);
        return {shuffled<every_other<0>>(a, b), shuffled<every_other<1>>(a, b)};
    }

    WEFT_INLINE void send_row(const image_sink<T>& x, int i, const pairs& values) const {
        T* to = x.at(image, channel, Rows * row + i) + 2 * column;
        low.store(shuffled<zipped<0>>(values.left, values.right), to, x.adds);
        high.store(shuffled<zipped<1>>(values.left, values.right), to + width<T>, x.adds);
    }
};

/// As `for_each_window_run`, where `pools_pairs` holds.
template <int Rows, class T, class Function>
__attribute__((flatten)) void for_each_pair_run(const images<const T> y, const Function f) {
    const std::int64_t last = (y.columns.count - 1) / width<T> * width<T>;
    const std::int64_t rest = y.columns.count - last;
    const leading_lanes<T> results(rest);
    const leading_lanes<T> low(2 * rest);
    const leading_lanes<T> high(2 * rest - width<T>);
    for (std::int64_t n = 0; n < y.batch.count; ++n) {
        for (std::int64_t c = 0; c < y.channels.count; ++c) {
            for (std::int64_t i = 0; i < y.rows.count; ++i) {
                for (std::int64_t j = 0; j < last; j += width<T>)
                    f(pair_run<T, Rows, all_lanes<T>>{.image = n, .channel = c, .row = i, .column = j});
                f(pair_run<T, Rows, leading_lanes<T>>{
                    .image = n, .channel = c, .row = i, .column = last, .results = results, .low = low, .high = high});
            }
        }
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
