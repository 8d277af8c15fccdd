#pragma once

#include <thrust/device_vector.h>

#include <map>
#include <weft/cuda.hpp>

#include "../race.hpp"

// Runs a race of bench/kernels on a device. It checks a contestant on copies of the race's arrays, and then times the
// same calls without any copying.

namespace bench {

inline void require(cudaError_t outcome) {
    if (outcome == cudaSuccess) return;
    std::fprintf(stderr, "%s\n", cudaGetErrorString(outcome));
    std::exit(1);
}

class device_contestant {
public:
    /// Calls `launch` on the arguments' copies, and brings back what it wrote.
    template <class Launch, class... Arguments>
    void call(const Launch& launch, Arguments&&... arguments) {
        calls_.emplace_back(
            [launch, ... copies = on_device(std::forward<Arguments>(arguments))] { launch(copies...); });
        calls_.back()();
        for (auto& [host, it] : arrays_)
            if (std::exchange(it.is_in_use, false))
                require(cudaMemcpy(host, it.current.data().get(), it.current.size(), cudaMemcpyDeviceToHost));
    }

    /// Of all the calls so far, on the values that their arrays started with.
    double seconds() {
        for (auto& [host, it] : arrays_)
            require(
                cudaMemcpy(it.current.data().get(), it.first.data().get(), it.first.size(), cudaMemcpyDeviceToDevice));
        require(cudaDeviceSynchronize());
        const auto start = std::chrono::steady_clock::now();
        for (const std::function<void()>& each : calls_) each();
        require(cudaDeviceSynchronize());
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }

private:
    struct array {
        explicit array(std::size_t bytes) : first(bytes), current(bytes) {}

        thrust::device_vector<char> first;
        thrust::device_vector<char> current;
        bool is_in_use = false;
    };

    template <class T>
    std::span<T> on_device(std::span<T> host) {
        const auto [place, is_new] =
            arrays_.try_emplace(const_cast<std::remove_const_t<T>*>(host.data()), host.size_bytes());
        array& it = place->second;
        if (is_new) require(cudaMemcpy(it.first.data().get(), host.data(), host.size_bytes(), cudaMemcpyHostToDevice));
        require(cudaMemcpy(it.current.data().get(), host.data(), host.size_bytes(), cudaMemcpyHostToDevice));
        it.is_in_use = true;
        return {reinterpret_cast<T*>(it.current.data().get()), host.size()};
    }

    std::span<double> on_device(double& variable) { return on_device(std::span(&variable, 1)); }
    static double on_device(const double& number) { return number; }

    std::map<void*, array> arrays_;
    std::vector<std::function<void()>> calls_;
};

template <class Items, class... Arguments>
__global__ void plain_kernel(Items all, Arguments... arguments) {
    if (const long i = long{blockIdx.x} * blockDim.x + threadIdx.x; i < all.count) Items::work(i, arguments...);
}

template <class T>
T* as_plain(std::span<T> array) {
    return array.data();
}

inline double as_plain(double number) { return number; }

template <class Items>
struct plain_launcher {
    Items all;

    void operator()(auto... arguments) const {
        cudaLaunchConfig_t config{};
        config.blockDim = dim3(128);
        config.gridDim = dim3(static_cast<unsigned>((all.count + 127) / 128));
        require(cudaLaunchKernelEx(&config, plain_kernel<Items, decltype(as_plain(arguments))...>, all,
                                   as_plain(arguments)...));
    }
};

/// Prints the least time of the graph, and its speed as a multiple of the plain kernel's, if there are `items`.
template <auto Graph, class... Givens, class... Items>
void race_on_device(race& checks, std::tuple<Givens...> givens, const auto& with_graph, Items... items) {
    if (int devices = 0; cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
        std::puts("skipped: there is no GPU");
        std::exit(77);
    }
    weft::program<Graph, weft::on_cuda> program;
    device_contestant contestants[1 + sizeof...(Items)];
    const auto enter = [&](const char* name, device_contestant& it, const auto& launch) {
        checks.enter(name, [&] {
            with_graph([&]<class... Arguments>(Arguments&&... arguments) {
                it.call(launch, std::forward<Arguments>(arguments)...);
            });
        });
    };
    enter("weft", contestants[0], [&](auto... arguments) { program(std::get<Givens>(givens)..., arguments...); });
    (enter("the plain kernel", contestants[1], plain_launcher<Items>{items}), ...);
    program.synchronize();
    std::printf("right, kernels: %3d", weft::plan<Graph, weft::on_cuda>.kernels);
#if !defined(WEFT_EMULATED_DEVICE)
    double least[] = {INFINITY, INFINITY};
    for (int round = 0; round < 9; ++round)
        for (std::size_t k = 0; k < std::size(contestants); ++k)
            least[k] = std::min(least[k], contestants[k].seconds());
    std::printf(" %10.1f us", least[0] * 1e6);
    if (sizeof...(Items) > 0) std::printf("  %.2f of a plain kernel", least[1] / least[0]);
#endif
    std::printf("\n");
}

}  // namespace bench
