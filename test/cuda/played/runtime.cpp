#include <cuda_runtime.h>
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>
#include <utility>

// Memory, streams and graphs. Device memory is poisoned except while the device works, so the host cannot touch it.

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's

namespace {

struct allocation {
    std::size_t bytes;
    int device;
};

// The libraries' workspaces, which nothing touches here, would take most of the time.
constexpr std::size_t most_guarded_bytes = 1 << 24;

std::map<char*, allocation> allocations;
std::set<void (*)()> loaded;
played_stream default_stream;
played_stream thread_stream;
std::set<cudaStream_t> streams{&default_stream, &thread_stream};
cudaError_t last_error = cudaSuccess;

cudaError_t fail(cudaError_t error) { return last_error = error; }
played_stream& resolve(cudaStream_t stream) { return stream != nullptr ? *stream : default_stream; }

bool is_any_captured() {
    for (cudaStream_t each : streams)
        if (each->captured != nullptr) return true;
    return false;
}

void guard(bool closes) {
    for (const auto& [start, it] : allocations) {
        if (it.bytes > most_guarded_bytes) continue;
        if (closes) ASAN_POISON_MEMORY_REGION(start, it.bytes);
        else ASAN_UNPOISON_MEMORY_REGION(start, it.bytes);
    }
}

void drain(played_stream& stream) {
    if (stream.items.empty()) return;
    guard(false);
    for (const auto& work : std::exchange(stream.items, {})) work();
    guard(true);
}

const allocation* find(const void* pointer) {
    const auto after = allocations.upper_bound(const_cast<char*>(static_cast<const char*>(pointer)));
    if (after == allocations.begin()) return nullptr;
    const auto& [start, it] = *std::prev(after);
    return pointer < start + it.bytes ? &it : nullptr;
}

}  // namespace

played::observations played::device;
played_stream* const cudaStreamPerThread = &thread_stream;
using played::device, played::is_to_fail;

bool played::is_to_fail() { return std::exchange(device.failing_in, std::max(device.failing_in - 1, -1)) == 0; }

void played::note_kernel(void (*kernel)(), bool is_launch) {
    device.late_loads += loaded.insert(kernel).second && is_launch ? 1 : 0;
}

cudaError_t played::enqueue(cudaStream_t stream, std::function<void()> work) {
    if (is_to_fail()) return fail(cudaErrorInvalidValue);
    played_stream& it = resolve(stream);
    (it.captured != nullptr ? *it.captured : it).items.push_back(std::move(work));
    return cudaSuccess;
}

cudaError_t played::launch(const cudaLaunchConfig_t& config, std::function<void()> thread) {
    if (config.gridDim.x == 0 || config.gridDim.x > INT32_MAX || config.blockDim.x > 256 ||
        config.dynamicSmemBytes > 48 << 10)
        return fail(cudaErrorInvalidConfiguration);
    ++device.launches;
    return enqueue(config.stream, [config, thread = std::move(thread)] { run_grid(config, thread); });
}

const char* cudaGetErrorName(cudaError_t error) {
    return error == cudaErrorMemoryAllocation ? "cudaErrorMemoryAllocation" : "cudaErrorOther";
}
const char* cudaGetErrorString(cudaError_t error) {
    return error == cudaErrorMemoryAllocation ? "out of memory" : "played failure";
}
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }
cudaError_t cudaGetDeviceCount(int* count) {
    return (*count = device.devices) > 0 ? cudaSuccess : fail(cudaErrorNoDevice);
}
cudaError_t cudaGetDevice(int* current) { return *current = device.current_device, cudaSuccess; }

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
    if (is_any_captured()) return fail(cudaErrorStreamCaptureUnsupported);
    if (is_to_fail() || bytes > std::size_t{1} << 36 || posix_memalign(memory, 256, bytes) != 0)
        return fail(cudaErrorMemoryAllocation);
    if (bytes <= most_guarded_bytes) {
        std::memset(*memory, 0xff, bytes);
        ASAN_POISON_MEMORY_REGION(*memory, bytes);
    }
    allocations[static_cast<char*>(*memory)] = {bytes, device.current_device};
    return ++device.allocations, ++device.blocks_in_use, cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
    if (is_any_captured()) return fail(cudaErrorStreamCaptureUnsupported);
    for (cudaStream_t each : streams) drain(*each);
    return ++device.waits, cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
    if (const cudaError_t outcome = cudaDeviceSynchronize(); outcome != cudaSuccess) return outcome;
    device.blocks_in_use -= allocations.erase(static_cast<char*>(memory));
    return std::free(memory), cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* found, const void* pointer) {
    const allocation* it = find(pointer);
    *found = {it != nullptr ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered, it != nullptr ? it->device : -2};
    return is_to_fail() ? fail(cudaErrorInvalidValue) : cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind way, cudaStream_t stream) {
    if (bytes == 0) return cudaSuccess;
    if ((find(to) != nullptr) == (way == cudaMemcpyDeviceToHost) ||
        (find(from) != nullptr) == (way == cudaMemcpyHostToDevice))
        return fail(cudaErrorInvalidValue);
    // From the device, pageable memory is copied before the function returns.
    const cudaError_t outcome = played::enqueue(stream, [=] { std::memcpy(to, from, bytes); });
    if (way == cudaMemcpyDeviceToHost) drain(resolve(stream));
    return outcome;
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind way) {
    const cudaError_t outcome = cudaMemcpyAsync(to, from, bytes, way, nullptr);
    return outcome != cudaSuccess ? outcome : cudaStreamSynchronize(nullptr);
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
    return played::enqueue(stream, [=] { std::memset(to, value, bytes); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
    return is_to_fail() ? fail(cudaErrorInvalidValue) : (streams.insert(*stream = new played_stream), cudaSuccess);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    drain(*stream), streams.erase(stream);
    delete stream;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    if (resolve(stream).captured != nullptr) return fail(cudaErrorStreamCaptureUnsupported);
    drain(resolve(stream)), ++device.waits;
    return is_to_fail() || !device.hang.empty() ? fail(cudaErrorInvalidValue) : cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
    *status = resolve(stream).captured != nullptr ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return is_to_fail() ? fail(cudaErrorInvalidValue) : cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
    if (stream == nullptr || is_to_fail()) return fail(cudaErrorStreamCaptureUnsupported);
    return stream->captured = new played_work, cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
    return *graph = std::exchange(stream->captured, nullptr), cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* ready, cudaGraph_t graph, unsigned long long) {
    return is_to_fail() ? fail(cudaErrorInvalidValue) : (*ready = new played_executable{*graph}, cudaSuccess);
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return delete graph, cudaSuccess; }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t ready) { return delete ready, cudaSuccess; }

cudaError_t cudaGraphLaunch(cudaGraphExec_t ready, cudaStream_t stream) {
    return played::enqueue(stream, [items = ready->items] {
        for (const auto& work : items) work();
    });
}

// NOLINTEND(readability-identifier-naming)
