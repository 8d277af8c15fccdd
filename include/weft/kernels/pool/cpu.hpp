#pragma once

#include <weft/kernels/pool/pooling.hpp>

// The `run` of each operation of pooling. Each shares its work among the call's threads.

namespace weft::detail::simd::inline WEFT_ISA {

/// Calls `kernel` on shares of `tensors`, which agree in their images and channels. `input` is the largest.
void pool_in_shares(teamwork<> work, const auto& input, const auto& kernel, const auto&... tensors) {
    const window_tuning& tuning = machine_for(work).window;
    work.split(static_cast<double>(tuning.pooling_cost) * static_cast<double>(input.size()),
               [&](share part, auto) { kernel(share_of(images_of(tensors), part, tuning)...); });
}

template <auto Geometry>
struct max_pooling {
    static void run(auto y, auto x, teamwork<> work) {
        pool_in_shares(work, x, [](const auto&... parts) { pool_maxima(parts..., Geometry); }, y, x);
    }
};

template <auto Geometry>
struct maxima_gathering {
    static void run(auto y, auto x, auto values, teamwork<> work) {
        pool_in_shares(work, x, [](const auto&... parts) { gather_from_maxima(parts..., Geometry); }, y, x, values);
    }
};

template <auto Geometry>
struct maxima_scattering {
    static void run(auto result, auto x, auto y, teamwork<> work) {
        pool_in_shares(work, x, [](const auto&... parts) { scatter_to_maxima(parts..., Geometry); }, result, x, y);
    }
};

template <auto Geometry>
struct averaging {
    static void run(auto y, auto x, teamwork<> work) {
        pool_in_shares(work, x, [](const auto&... parts) { pool_averages(parts..., Geometry); }, y, x);
    }
};

template <auto Geometry>
struct average_spreading {
    static void run(auto x, auto y, teamwork<> work) {
        pool_in_shares(work, x, [](const auto&... parts) { spread_averages(parts..., Geometry); }, x, y);
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
