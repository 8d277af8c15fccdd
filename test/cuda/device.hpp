#pragma once

#include <thrust/device_vector.h>

#include <harness/agree.hpp>
#include <harness/words.hpp>
#include <weft/cuda.hpp>

// The tests of this folder are built twice: by nvcc for a device, and by the host's compiler for the one in emulated/.

namespace harness {

template <class T>
std::vector<T> on_host(const thrust::device_vector<T>& all, cudaStream_t stream = nullptr) {
    std::vector<T> copy(all.size());
    REQUIRE(cudaMemcpyAsync(copy.data(), all.data().get(), copy.size() * sizeof(T), cudaMemcpyDeviceToHost, stream) ==
            cudaSuccess);
    REQUIRE(cudaStreamSynchronize(stream) == cudaSuccess);
    return copy;
}

using device_floats = thrust::device_vector<float>;
using device_longs = thrust::device_vector<std::int64_t>;

struct own_stream {
    cudaStream_t it = nullptr;

    explicit own_stream(unsigned flags = cudaStreamNonBlocking) {
        REQUIRE(cudaStreamCreateWithFlags(&it, flags) == cudaSuccess);
    }
    own_stream(const own_stream&) = delete;
    ~own_stream() { cudaStreamDestroy(it); }
};

/// What the caller captures of `enqueue()`, as a graph of its own.
class own_graph {
public:
    template <class Enqueue>
    own_graph(cudaStream_t stream, const Enqueue& enqueue) {
        REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
        enqueue();
        REQUIRE(cudaStreamEndCapture(stream, &graph_) == cudaSuccess);
        REQUIRE(cudaGraphInstantiate(&ready_, graph_, 0) == cudaSuccess);
    }
    own_graph(const own_graph&) = delete;

    ~own_graph() {
        cudaGraphExecDestroy(ready_);
        cudaGraphDestroy(graph_);
    }

    void launch(cudaStream_t stream) const { REQUIRE(cudaGraphLaunch(ready_, stream) == cudaSuccess); }

private:
    cudaGraph_t graph_ = nullptr;
    cudaGraphExec_t ready_ = nullptr;
};

/// Launches a kernel of the test's own, with a thread for each of `count` things.
template <class... Parameters, class... Arguments>
cudaError_t launch_for(std::int64_t count, cudaStream_t stream, void (*kernel)(Parameters...), Arguments... arguments) {
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(static_cast<unsigned>(count / 64 + 1)), config.blockDim = dim3(64), config.stream = stream;
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

__device__ inline std::int64_t own_index() { return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

/// An array with its guards in device memory. Its first element lies `shift` elements past a multiple of 16 bytes.
class mirror_of {
public:
    mirror_of(array& host, int shift) : host_(&host), memory_(host.memory().size() + 4) {
        const detail::address ahead = host.origin() - detail::address_of(host.memory().data());
        start_ = detail::address_of(memory_.data().get()) + (-ahead & 15) + shift * size_of(host.type());
        origin_ = start_ + ahead;
        copy_over();
    }

    void copy_over() const {
        REQUIRE(cudaMemcpy(detail::pointer_to<void>(start_), host_->memory().data(), bytes(), cudaMemcpyHostToDevice) ==
                cudaSuccess);
    }

    void copy_back() const {
        REQUIRE(cudaMemcpy(host_->memory().data(), detail::pointer_to<void>(start_), bytes(), cudaMemcpyDeviceToHost) ==
                cudaSuccess);
    }

    template <class T, int... Axes>
    [[nodiscard]] auto argument(std::integer_sequence<int, Axes...>) const {
        if constexpr (sizeof...(Axes) == 0) return std::span<T>(detail::pointer_to<T>(origin_), 1);
        else
            return weft::view<T, sizeof...(Axes)>(detail::pointer_to<T>(origin_), {host_->extents[Axes]...},
                                                  {host_->strides[Axes]...});
    }

private:
    [[nodiscard]] std::size_t bytes() const { return host_->memory().size() * sizeof(detail::bits); }

    array* host_;
    thrust::device_vector<detail::bits> memory_;
    detail::address start_, origin_;
};

template <auto F>
inline constexpr detail::schedule ports_of =
    detail::keep<detail::traced<F>>(detail::table_list<&detail::graph::ports>{});

template <auto F, std::size_t Port>
auto argument_for(const mirror_of& memory) {
    constexpr detail::port it = ports_of<F>.ports[Port];
    return memory.argument<detail::element_t<it.type>>(std::make_integer_sequence<int, it.declared.rank>{});
}

template <auto F, class... Options, std::size_t... Ports>
void call_twice_on_device(std::vector<array>& arrays, int shift, std::index_sequence<Ports...>) {
    const mirror_of mirrors[] = {mirror_of(arrays[Ports], shift)...};
    weft::program<F, weft::on_cuda, Options...> run;
    for (int call = 0; call < 2; ++call) {
        for (std::size_t p = 0; p < arrays.size(); ++p)
            if (arrays[p].target().kind == detail::port_kind::scratch) mirrors[p].copy_over();
        if (!run.workspace().empty())
            REQUIRE(cudaMemsetAsync(run.workspace().data(), 0xff, run.workspace().size(), nullptr) == cudaSuccess);
        REQUIRE(run.try_run(argument_for<F, Ports>(mirrors[Ports])...).message() == "");
    }
    REQUIRE(run.try_synchronize().message() == "");
    for (const mirror_of& each : mirrors) each.copy_back();
}

template <auto F, int Shift, class... Options>
void run_twice_on_device(std::vector<array>& arrays) {
    call_twice_on_device<F, Options...>(arrays, Shift,
                                        std::make_index_sequence<static_cast<std::size_t>(ports_of<F>.ports.size)>{});
}

/// Checks that two calls in a row on random arguments do what the reference does, on aligned memory and on any.
template <auto F, class... Options>
void agree_on_device(std::initializer_list<dim_values> sizes = awkward) {
    compare(detail::kept_plan<F, detail::table_list<>, weft::reference>, sizes, run_twice<F, weft::reference>,
            {run_twice_on_device<F, 0, Options...>, run_twice_on_device<F, 1, Options...>});
}

}  // namespace harness
