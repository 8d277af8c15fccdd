#include <weft/cuda.hpp>
#include <weft/export.hpp>

#if __has_include(<nlohmann/json.hpp>)
#include <weft/io.hpp>
#endif

// What the callers in C and Fortran share. nvcc builds it for a device, and the host's compiler for the emulated one.

using namespace weft;

constexpr auto m = dim<"m">;
constexpr auto n = dim<"n">;

constexpr void scale(in<double, m, n, col_major> x, in<double> factor, out<double, m, n, col_major> y,
                     acc<double> total) {
    y = x * factor;
    total += sum(x);
}

WEFT_EXPORT(scale, (with_options<scale, on_cuda>), x, factor, y, total);

constexpr void learn(params p, in<std::int32_t, n> rows, out<float, n> y) {
    const auto table = p.get<float, 3>("table", init::constant(1));
    y = take<0>(table, rows);
    update(table, table * 2);
}

WEFT_EXPORT(learn, (with_options<learn, on_cuda>), p, rows, y);
WEFT_EXPORT(learn_on_host, (with_options<learn, reference>), p, rows, y);
WEFT_EXPORT_STORE(model);

// The emulated runtime has no C linkage, so the callers reach CUDA through these.

extern "C" int count_devices() {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

extern "C" void* new_stream() {
    cudaStream_t stream = nullptr;
    return cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess ? stream : nullptr;
}

/// The copy is only enqueued, so a graph sees it only if that runs on the same stream.
extern "C" void* to_device(const void* from, std::size_t bytes, void* stream) {
    static std::vector<std::shared_ptr<void>> blocks;
    void* to = nullptr;
    if (cudaMalloc(&to, bytes) != cudaSuccess ||
        cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, static_cast<cudaStream_t>(stream)) != cudaSuccess)
        std::abort();
    blocks.emplace_back(to, cudaFree);
    return to;
}

/// It follows no work on a stream of `new_stream`.
extern "C" void to_host(void* to, const void* from, std::size_t bytes) {
    if (cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost) != cudaSuccess) std::abort();
}
