#pragma once

#include <complex>
#include <numbers>
#include <vector>
#include <weft/core/sink.hpp>
#include <weft/kernels/fft/problem.hpp>

// The sums of the definition, one axis after the other, in `double`.

namespace weft::detail::inline WEFT_ISA {

/// Transforms the packed `values` along an axis of `length` elements, which lie `stride` apart.
inline void sum_along(std::vector<std::complex<double>>& values, std::size_t length, std::size_t stride, double sign) {
    std::vector<std::complex<double>> roots;
    roots.reserve(length);
    for (std::size_t j = 0; j < length; ++j)
        roots.push_back(
            std::polar(1.0, sign * 2 * std::numbers::pi * static_cast<double>(j) / static_cast<double>(length)));
    const std::vector<std::complex<double>> terms = values;
    for (std::size_t at = 0; at < values.size(); ++at) {
        const std::size_t k = at / stride % length;
        values[at] = 0;
        for (std::size_t j = 0; j < length; ++j)
            values[at] += terms[at - k * stride + j * stride] * roots[j * k % length];
    }
}

template <fourier Kind, int... Axes>
struct fourier_reference {
    template <class Result>
    static void run(Result y, auto x, const auto&) {
        using T = typename Result::value_type;
        if (y.size() == 0) return;
        if (x.size() == 0) return y.clear();
        std::size_t lengths[max_rank];
        std::size_t strides[max_rank];
        std::size_t count = 1;
        for (int a = Result::rank - 1; a >= 0; count *= lengths[a--]) {
            lengths[a] = static_cast<std::size_t>(Kind == fourier::to_half ? x.extent(a) : y.extent(a));
            strides[a] = count;
        }
        const auto place = [&](auto... indices) {
            const std::int64_t index[] = {indices...};
            std::size_t sum = 0;
            for (int a = 0; a < Result::rank; ++a) sum += static_cast<std::size_t>(index[a]) * strides[a];
            return sum;
        };
        std::vector<std::complex<double>> values(count);
        x.for_each_index([&](auto... i) { values[place(i...)] = std::complex<double>(x(i...)); });
        for (const int a : {Axes...}) {
            for (std::size_t at = 0; at < count && Kind == fourier::from_half; ++at) {
                const std::size_t k = at / strides[a] % lengths[a];
                if (k == 0 || 2 * k == lengths[a]) values[at].imag(0);
                if (2 * k > lengths[a]) values[at] = std::conj(values[at - (2 * k - lengths[a]) * strides[a]]);
            }
            sum_along(values, lengths[a], strides[a], Kind == fourier::forward || Kind == fourier::to_half ? -1 : 1);
        }
        y.for_each_index([&](auto... i) {
            if constexpr (Kind == fourier::from_half) y(i...) = static_cast<T>(values[place(i...)].real());
            else y(i...) = T(values[place(i...)]);
        });
    }
};

}  // namespace weft::detail::inline WEFT_ISA
