#pragma once

#include <algorithm>
#include <chrono>
#include <vector>
#include <weft/backend/cpu/simd/vec.hpp>

// What one core can move and compute in a second.

namespace weft::debug {

/// The limits of a machine. A kernel takes at least the time for its bytes, and at least that for its operations.
struct roofline {
    double gb_per_second;     ///< read and written together
    double gflop_per_second;  ///< a multiply-add counts as two
};

}  // namespace weft::debug

namespace weft::detail::inline WEFT_ISA {

using stopwatch = std::chrono::steady_clock;

inline double seconds_since(stopwatch::time_point start) {
    return std::chrono::duration<double>(stopwatch::now() - start).count();
}

/// The least seconds of several runs of `work`, which take about 20 ms together.
double least_seconds(const auto& work) {
    const stopwatch::time_point first = stopwatch::now();
    double least = 1e9;
    for (int runs = 0; runs < 2 || seconds_since(first) < 0.02; ++runs) {
        const stopwatch::time_point start = stopwatch::now();
        work();
        least = std::min(least, seconds_since(start));
    }
    return std::max(least, 1e-9);
}

/// Of independent chains of multiply-adds in registers.
template <class T>
double measure_flops() {
    constexpr int chains = 12;
    constexpr int steps = 20000;
    const double seconds = least_seconds([] {
        simd::vec<T> half(0.5);
        half.hide();
        simd::vec<T> totals[chains];
        WEFT_UNROLLED_16 for (int i = 0; i < chains; ++i) totals[i] = simd::vec<T>(i + 2);
        for (int step = 0; step < steps; ++step) {
            WEFT_UNROLLED_16 for (simd::vec<T>& total : totals) total = fused(total, half, half);
        }
        T result[unsigned{simd::width<T>}];
        WEFT_UNROLLED_16 for (const simd::vec<T>& total : totals) half = half + total;
        half.store(result);
        [[maybe_unused]] const volatile T kept = result[0];
    });
    return 2.0 * chains * steps * simd::width<T> / seconds;
}

/// Of negating four arrays, which have about `bytes` together. Several keep more misses in flight than one does.
inline double measure_bandwidth(std::int64_t bytes) {
    constexpr std::size_t lanes = simd::width<double>;
    constexpr std::size_t arrays = 4;
    constexpr std::size_t least_bytes_in_run = 1 << 20;
    const std::size_t length = (static_cast<std::size_t>(bytes) / sizeof(double) / arrays / lanes + 1) * lanes;
    const std::size_t sweeps = least_bytes_in_run / (length * arrays * sizeof(double)) + 1;
    std::vector<double> memory(arrays * length + lanes, 1.0);
    double* const first = memory.data() + (lanes - reinterpret_cast<std::uintptr_t>(memory.data()) / 8 % lanes) % lanes;
    const double seconds = least_seconds([first, length, sweeps] {
        for (std::size_t sweep = 0; sweep < sweeps; ++sweep) {
            for (double* at = first; at < first + length; at += lanes) {
                WEFT_UNROLLED for (std::size_t k = 0; k < arrays; ++k)(-simd::vec<double>::load(at + k * length))
                    .store(at + k * length);
            }
            __asm__ volatile("" : : "r"(first) : "memory");
        }
    });
    return 2.0 * static_cast<double>(sweeps * arrays * length * sizeof(double)) / seconds;
}

}  // namespace weft::detail::inline WEFT_ISA
