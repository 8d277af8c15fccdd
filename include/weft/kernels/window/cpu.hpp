#pragma once

#include <span>
#include <weft/kernels/conv/direct.hpp>
#include <weft/kernels/conv/weight_gradient.hpp>
#include <weft/kernels/pool/pooling.hpp>
#include <weft/kernels/window/kernels.hpp>

// The kernels of convolution and pooling, as bases of their operations. Each shares its work among the call's threads.

namespace weft::detail::simd::inline WEFT_ISA {

/// Each element of the forward result `y` takes the weights of one channel. Two count as one operation, as in a
/// product.
WEFT_INLINE double multiplications(const auto& y, const auto& weight) {
    const std::int64_t per_channel = weight.size() / greater_of<std::int64_t>(weight.extent(0), 1);
    return static_cast<double>(y.size()) * static_cast<double>(per_channel + 4) / 2;
}

template <auto Geometry, bool Transposed>
struct filtering : windows::filtering<Geometry, Transposed> {
    template <class T>
    static void run(auto y, auto x, auto weight, teamwork<T> work) {
        filter<T>(y, x, weight, nullptr, 0, work);
    }

    template <class T>
    static void run(auto y, auto x, auto weight, auto bias, teamwork<T> work) {
        filter<T>(y, x, weight, bias.data(), bias.stride(0), work);
    }

private:
    template <class T>
    static void filter(auto y, auto x, auto weight, const T* bias, std::int64_t pitch, teamwork<T> work) {
        const window_tuning tuning = window_tuning_of(machine_for(work));
        work.split(Transposed ? multiplications(x, weight) : multiplications(y, weight),
                   [&](share part, std::span<T> scratch) {
                       if constexpr (Transposed)
                           convolve_transposed<T>(images_of(y), images_of(x), images_of(weight), {bias, pitch},
                                                  Geometry, scratch.data(), tuning, part);
                       else
                           convolve<T>(images_of(y), images_of(x), images_of(weight), {bias, pitch}, Geometry,
                                       scratch.data(), tuning, part);
                   });
    }
};

template <auto Geometry>
struct weight_filtering : windows::weight_filtering<Geometry> {
    template <class T>
    static void run(auto weight, auto x, auto y, teamwork<T> work) {
        const window_tuning tuning = window_tuning_of(machine_for(work));
        work.split(multiplications(y, weight), [&](share part, std::span<T> scratch) {
            find_weight_gradient<T>(images_of(weight), images_of(x), images_of(y), Geometry, scratch.data(), tuning,
                                    part);
        });
    }
};

/// Calls `kernel` on shares of `tensors`, which agree in their images and channels. `input` is the largest.
void pool_in_shares(teamwork<> work, const auto& input, const auto& kernel, const auto&... tensors) {
    const window_tuning& tuning = machine_for(work).window;
    work.split(static_cast<double>(tuning.pooling_cost) * static_cast<double>(input.size()),
               [&](share part, auto) { kernel(share_of(images_of(tensors), part, tuning)...); });
}

template <auto Geometry>
struct max_pooling : windows::max_pooling<Geometry> {
    static void run(auto y, auto x, teamwork<> work) {
        pool_in_shares(work, x, [](const auto&... parts) { pool_maxima(parts..., Geometry); }, y, x);
    }
};

template <auto Geometry>
struct maxima_gathering : windows::maxima_gathering<Geometry> {
    static void run(auto y, auto x, auto values, teamwork<> work) {
        pool_in_shares(work, x, [](const auto&... parts) { gather_from_maxima(parts..., Geometry); }, y, x, values);
    }
};

template <auto Geometry>
struct maxima_scattering : windows::maxima_scattering<Geometry> {
    static void run(auto result, auto x, auto y, teamwork<> work) {
        pool_in_shares(work, x, [](const auto&... parts) { scatter_to_maxima(parts..., Geometry); }, result, x, y);
    }
};

template <auto Geometry>
struct averaging : windows::averaging<Geometry> {
    static void run(auto y, auto x, teamwork<> work) {
        pool_in_shares(work, x, [](const auto&... parts) { pool_averages(parts..., Geometry); }, y, x);
    }
};

template <auto Geometry>
struct average_spreading : windows::average_spreading<Geometry> {
    static void run(auto x, auto y, teamwork<> work) {
        pool_in_shares(work, x, [](const auto&... parts) { spread_averages(parts..., Geometry); }, x, y);
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
