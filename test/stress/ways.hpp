#pragma once

#include <cstdio>
#include <cuda/device.hpp>
#include <harness/identities.hpp>
#include <harness/operations.hpp>
#include <harness/pool.hpp>
#include <weft/blas.hpp>
#include <weft/fft.hpp>
#include <weft/linalg.hpp>

// Runs a graph of tools/stress in every way, and prints the arguments before and after.

namespace harness {

/// Its threads share even the least work.
inline constexpr weft::target_record eager_threads{.threads = {.least_work = 1}};

struct gap_op {
    template <class V>
    WEFT_HOST_DEVICE static V apply(V a, V b) {
        return maximum(a, b) - minimum(a, b) + 1;
    }
};

inline constexpr auto gap = weft::op<gap_op>;

/// Keeps reals small, so that their rounding errors stay small too. Integers wrap, which is exact.
template <class T, auto... Extents>
constexpr weft::tensor<T, Extents...> tame(weft::tensor<T, Extents...> x) {
    if constexpr (std::is_floating_point_v<T>) return tanh(x * 0.125);
    else return x;
}

template <auto F>
void run_twice_on_threads(std::vector<array>& arrays) {
    run_twice_with<F, weft::tuned_for<eager_threads>>(arrays, counting_pool{3});
}

/// A line for each port: the way, the port's number, whether its padding is whole, and its elements.
inline void print(const char* way, const std::vector<array>& arrays) {
    for (std::size_t p = 0; p < arrays.size(); ++p) {
        const array& each = arrays[p];
        std::printf("@ %s %zu %d", way, p, int{each.guards_hold()});
        for (std::int64_t i = 0; i < each.size(); ++i) {
            if (is_floating(each.type())) std::printf(" %.17g", each.real(i));
            else
                std::printf(" %lld", static_cast<long long>(detail::plain::converted(
                                         each.type(), detail::element_type::i64, each.get(i))));
        }
        std::printf("\n");
    }
    std::fflush(stdout);
}

template <auto F, bool OnDevice>
void show(unsigned seed, std::initializer_list<dim_values> sizes) {
    std::vector<std::pair<const char*, runner>> ways = {{"reference", run_twice<F, weft::reference>},
                                                        {"simd", run_twice<F>},
                                                        {"threads", run_twice_on_threads<F>},
                                                        {"blas", run_twice<F, weft::blas>}};
    if constexpr (OnDevice) ways.emplace_back("cuda", run_twice_on_device<F, 1>);
    std::mt19937 random(seed);
    for (const dim_values& dims : sizes) {
        const std::vector<array> start =
            random_arguments(detail::kept_plan<F, detail::table_list<>, weft::reference>, dims, seed % 2 == 0, random);
        print("start", start);
        for (const auto& [name, run] : ways) {
            std::vector<array> arrays = start;
            run(arrays);
            print(name, arrays);
        }
    }
}

}  // namespace harness
