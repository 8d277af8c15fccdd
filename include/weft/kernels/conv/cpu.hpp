#pragma once

#include <span>
#include <weft/kernels/conv/direct.hpp>
#include <weft/kernels/conv/weight_gradient.hpp>

// The `run` of each operation of convolution. Each shares its work among the call's threads.

namespace weft::detail::simd::inline WEFT_ISA {

/// Each element of the forward result `y` takes the weights of one channel. Two count as one operation, as in a
/// product.
WEFT_INLINE double multiplications(const auto& y, const auto& weight) {
    const std::int64_t per_channel = weight.size() / greater_of<std::int64_t>(weight.extent(0), 1);
    return static_cast<double>(y.size()) * static_cast<double>(per_channel + 4) / 2;
}

template <auto Geometry, bool Transposed>
struct filtering {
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
struct weight_filtering {
    template <class T>
    static void run(auto weight, auto x, auto y, teamwork<T> work) {
        const window_tuning tuning = window_tuning_of(machine_for(work));
        work.split(multiplications(y, weight), [&](share part, std::span<T> scratch) {
            find_weight_gradient<T>(images_of(weight), images_of(x), images_of(y), Geometry, scratch.data(), tuning,
                                    part);
        });
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
