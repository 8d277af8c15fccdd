#pragma once

#include <weft/backend/cpu/simd/long_sum.hpp>
#include <weft/kernels/pool/pair_runs.hpp>

// Pooling and its gradients. Throughout, `x` has the shape of the input, and `y` that of the result.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T, class Function>
WEFT_INLINE void for_each_run(bool in_pairs, const images<const T>& x, const images<const T>& y,
                              const ops::pooling_geometry& geometry, const Function& f) {
    if (y.empty()) return;
    if (!in_pairs) for_each_window_run(x, y, geometry, f);
    else if (geometry.rows.taps == 1) for_each_pair_run<1>(y, f);
    else for_each_pair_run<2>(y, f);
}

/// In write mode, stores zeros wherever the runs will only add, or not send at all.
template <class T>
void prepare_to_send(const image_sink<T>& x, const images<const T>& y, const ops::pooling_geometry& geometry,
                     bool in_pairs) {
    const std::int64_t rows = in_pairs ? y.rows.count * geometry.rows.taps : 0;
    const std::int64_t columns = in_pairs ? y.columns.count * 2 : 0;
    if (x.adds || (rows == x.rows.count && columns == x.columns.count)) return;
    for (std::int64_t n = 0; n < x.batch.count; ++n)
        for (std::int64_t c = 0; c < x.channels.count; ++c)
            for (std::int64_t i = 0; i < x.rows.count; ++i)
                for (std::int64_t j = i < rows ? columns : 0; j < x.columns.count; j += width<T>)
                    spaced_lanes<T>(x.columns.count - j, x.columns.stride).store(0, x.at(n, c, i, j), false);
}

template <class T>
void pool_maxima(const image_sink<T>& y, const images<const T>& x, const ops::pooling_geometry& geometry) {
    for_each_run(pools_pairs(x, y.read_only(), geometry), x, y.read_only(), geometry, [x, y](const auto& run) {
        vec<T> best = -__builtin_inf();
        run.read_taps(x, [&](auto, auto, vec<T> next) { best = next_maximum(next, best); });
        run.store(y, best);
    });
}

/// Sends each of `y` to the place of its window's maximum in `x`.
template <class T>
void scatter_to_maxima(const image_sink<T>& result, const images<const T>& x, const images<const T>& y,
                       const ops::pooling_geometry& geometry) {
    const bool in_pairs = pools_pairs(x, y, geometry) && result.columns.stride == 1;
    prepare_to_send(result, y, geometry, in_pairs);
    for_each_run(in_pairs, x, y, geometry,
                 [result, x, y](const auto& run) { run.send_to_maxima(result, x, run.load(y)); });
}

/// Takes from `values` at the place of each window's maximum in `x`.
template <class T>
void gather_from_maxima(const image_sink<T>& y, const images<const T>& x, const images<const T>& values,
                        const ops::pooling_geometry& geometry) {
    for_each_window_run(x, y.read_only(), geometry, [&](const window_run<T>& run) {
        const auto chosen = run.find_maxima(x);
        vec<T> taken = 0;
        run.read_taps(values, [&](std::int64_t i, std::int64_t j, vec<T> next) {
            taken = select(both(chosen.row == i, chosen.column == j), next, taken);
        });
        run.store(y, taken);
    });
}

template <class T>
void pool_averages(const image_sink<T>& y, const images<const T>& x, const ops::pooling_geometry& geometry) {
    for_each_run(pools_pairs(x, y.read_only(), geometry), x, y.read_only(), geometry, [x, y](const auto& run) {
        long_sum<T> total;
        run.read_taps(x, [&](auto, auto, vec<T> next) { total.add(next); });
        run.store(y, total.value() / run.divisor());
    });
}

/// The adjoint of `pool_averages`.
template <class T>
void spread_averages(const image_sink<T>& x, const images<const T>& y, const ops::pooling_geometry& geometry) {
    const bool in_pairs = pools_pairs(x.read_only(), y, geometry);
    prepare_to_send(x, y, geometry, in_pairs);
    for_each_run(in_pairs, x.read_only(), y, geometry,
                 [x, y](const auto& run) { run.send_to_all(x, run.load(y) / run.divisor()); });
}

}  // namespace weft::detail::simd::inline WEFT_ISA
