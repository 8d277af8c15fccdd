#include <cuda_runtime.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <set>

#include "machine.hpp"

// The calls of CUDA's runtime, with the errors and the rules of capture that its manual gives them. One host thread
// may use it at a time.

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's

emulated::observations emulated::device;
using emulated::device, emulated::is_to_fail;

namespace {

emulated::machine state;
emulated_stream thread_stream_handle;
std::set<void (*)()> loaded;
thread_local cudaError_t last_error = cudaSuccess;
thread_local cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;

cudaError_t fail(cudaError_t error) { return last_error = error; }

/// After a kernel has failed, every call on its device does.
cudaError_t status_of(int of_device, cudaError_t planned = cudaErrorInvalidValue) {
    if (const cudaError_t sticky = state.sticky_errors[of_device]; sticky != cudaSuccess) return fail(sticky);
    return is_to_fail() ? fail(planned) : cudaSuccess;
}

/// Voids the captures of the streams that `conflicts` picks, and returns whether there are any.
template <class Conflicts>
bool void_captures(const Conflicts& conflicts) {
    bool found = false;
    for (emulated_stream& each : state.streams) {
        if (each.captured == nullptr || !conflicts(each)) continue;
        each.captured->is_void = true;
        found = true;
    }
    return found;
}

/// Every use of a stream starts with this.
cudaError_t check_stream(const emulated_stream& stream) {
    const bool is_legacy = stream.is == emulated_stream::kind::legacy;
    if (is_legacy && void_captures([&](const emulated_stream& each) { return state.synchronizes(stream, each); }))
        return fail(cudaErrorStreamCaptureImplicit);
    if (stream.captured != nullptr && stream.captured->is_void) return fail(cudaErrorStreamCaptureInvalidated);
    return status_of(stream.device);
}

cudaError_t refuse_in_capture(emulated_stream& stream, cudaError_t error = cudaErrorStreamCaptureUnsupported) {
    stream.captured->is_void = true;
    return fail(error);
}

cudaError_t finish(emulated_stream& stream) {
    if (stream.captured != nullptr) return refuse_in_capture(stream);
    if (emulated::voids_a_capture()) return fail(cudaErrorStreamCaptureUnsupported);
    state.push(stream, nullptr);
    state.run_to(stream.end());
    ++device.waits;
    const cudaError_t sticky = state.sticky_errors[stream.device];
    return sticky != cudaSuccess ? fail(sticky) : device.hang.empty() ? cudaSuccess : fail(cudaErrorInvalidValue);
}

void finish_device(int number) {
    for (emulated_stream& each : state.streams)
        if (each.device == number && !each.waiting.empty()) state.run_to(each.end());
    ++device.waits;
}

cudaError_t allocate(void** memory, std::size_t bytes, cudaMemoryType type) {
    if (emulated::voids_a_capture()) return fail(cudaErrorStreamCaptureUnsupported);
    if (const cudaError_t outcome = status_of(device.current_device, cudaErrorMemoryAllocation)) return outcome;
    if (bytes > std::size_t{1} << 36 || posix_memalign(memory, 256, bytes) != 0) return fail(cudaErrorMemoryAllocation);
    const emulated::allocation made{.bytes = bytes, .device = device.current_device, .type = type};
    if (made.is_guarded() || type != cudaMemoryTypeDevice) std::memset(*memory, 0xff, bytes);
    if (made.is_guarded()) ASAN_POISON_MEMORY_REGION(*memory, bytes);
    state.allocations[static_cast<char*>(*memory)] = made;
    ++device.allocations;
    ++device.blocks_in_use;
    return cudaSuccess;
}

cudaError_t release(void* memory, bool is_pinned) {
    if (memory == nullptr) return cudaSuccess;
    if (emulated::voids_a_capture()) return fail(cudaErrorStreamCaptureUnsupported);
    const auto found = state.allocations.find(static_cast<char*>(memory));
    if (found == state.allocations.end() || (found->second.type == cudaMemoryTypeHost) != is_pinned)
        return fail(cudaErrorInvalidValue);
    if (device.waits_to_free) finish_device(found->second.device);
    state.allocations.erase(found);
    --device.blocks_in_use;
    std::free(memory);
    return cudaSuccess;
}

cudaMemoryType type_at(const void* pointer) {
    const emulated::allocation* it = state.find(pointer);
    return it != nullptr ? it->type : cudaMemoryTypeUnregistered;
}

bool lies_on(const void* pointer, bool on_device) {
    return type_at(pointer) == cudaMemoryTypeManaged || (type_at(pointer) == cudaMemoryTypeDevice) == on_device;
}

}  // namespace

emulated_stream* const cudaStreamPerThread = &thread_stream_handle;

bool emulated::is_to_fail() { return std::exchange(device.failing_in, std::max(device.failing_in - 1, -1)) == 0; }

bool emulated::voids_a_capture() {
    return capture_mode != cudaStreamCaptureModeRelaxed && void_captures([](const emulated_stream& each) {
               if (each.captured->thread == std::this_thread::get_id())
                   return each.captured->mode != cudaStreamCaptureModeRelaxed;
               return each.captured->mode == cudaStreamCaptureModeGlobal && capture_mode == cudaStreamCaptureModeGlobal;
           });
}

void emulated::fail_kernel() { state.sticky_errors[state.running_device] = cudaErrorLaunchFailure; }

void emulated::recover() {
    for (int each = 0; each < device.devices; ++each) finish_device(each);
    state.sticky_errors.clear();
    last_error = cudaSuccess;
}

void emulated::note_kernel(void (*kernel)(), bool is_launch) {
    device.late_loads += loaded.insert(kernel).second && is_launch ? 1 : 0;
}

cudaError_t emulated::enqueue(cudaStream_t stream, std::function<void()> work) {
    emulated_stream& it = state.resolve(stream);
    if (const cudaError_t outcome = check_stream(it)) return outcome;
    if (it.captured != nullptr) it.captured->graph.items.push_back(std::move(work));
    else state.push(it, std::move(work));
    return cudaSuccess;
}

cudaError_t emulated::launch(const cudaLaunchConfig_t& config, std::function<void()> thread) {
    if (config.gridDim.x == 0 || config.gridDim.x > INT32_MAX || config.blockDim.x > 256 ||
        config.dynamicSmemBytes > 48 << 10)
        return fail(cudaErrorInvalidConfiguration);
    if (state.resolve(config.stream).device != device.current_device) return fail(cudaErrorInvalidResourceHandle);
    ++device.launches;
    device.grids.push_back(config.gridDim.x);
    return enqueue(config.stream, [config, thread = std::move(thread)] {
        if (device.runs_kernels) run_grid(config, thread);
    });
}

// Errors and devices.

const char* cudaGetErrorName(cudaError_t error) {
    if (error == cudaErrorLaunchFailure) return "cudaErrorLaunchFailure";
    if (error == cudaErrorStreamCaptureImplicit) return "cudaErrorStreamCaptureImplicit";
    return error == cudaErrorMemoryAllocation ? "cudaErrorMemoryAllocation" : "cudaErrorOther";
}

const char* cudaGetErrorString(cudaError_t error) {
    return error == cudaErrorMemoryAllocation ? "out of memory" : "emulated failure";
}

cudaError_t cudaPeekAtLastError() {
    const cudaError_t sticky = state.sticky_errors[device.current_device];
    return sticky != cudaSuccess ? sticky : last_error;
}

cudaError_t cudaGetLastError() {
    const cudaError_t last = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return last;
}

cudaError_t cudaGetDeviceCount(int* count) {
    *count = device.devices;
    return *count > 0 ? cudaSuccess : fail(cudaErrorNoDevice);
}

cudaError_t cudaGetDevice(int* current) {
    *current = device.current_device;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int number) {
    if (number < 0 || number >= device.devices) return fail(cudaErrorInvalidValue);
    device.current_device = number;
    return cudaSuccess;
}

/// It conflicts with every capture on the device, whatever the modes are.
cudaError_t cudaDeviceSynchronize() {
    if (void_captures([](const emulated_stream& each) { return each.device == device.current_device; }))
        return fail(cudaErrorStreamCaptureUnsupported);
    finish_device(device.current_device);
    return status_of(device.current_device);
}

// Memory.

cudaError_t cudaMalloc(void** memory, std::size_t bytes) { return allocate(memory, bytes, cudaMemoryTypeDevice); }
cudaError_t cudaMallocHost(void** memory, std::size_t bytes) { return allocate(memory, bytes, cudaMemoryTypeHost); }
cudaError_t cudaHostAlloc(void** memory, std::size_t bytes, unsigned) { return cudaMallocHost(memory, bytes); }
cudaError_t cudaFree(void* memory) { return release(memory, false); }
cudaError_t cudaFreeHost(void* memory) { return release(memory, true); }

cudaError_t cudaMallocManaged(void** memory, std::size_t bytes) {
    return allocate(memory, bytes, cudaMemoryTypeManaged);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* found, const void* pointer) {
    const emulated::allocation* it = state.find(pointer);
    *found = {.type = type_at(pointer), .device = it != nullptr ? it->device : -2};
    return status_of(device.current_device);
}

/// The host is done with pageable memory when this returns, but not with pinned or managed memory.
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind way, cudaStream_t stream) {
    if (bytes == 0) return cudaSuccess;
    if (!lies_on(to, way != cudaMemcpyDeviceToHost) || !lies_on(from, way != cudaMemcpyHostToDevice))
        return fail(cudaErrorInvalidValue);
    if (type_at(from) == cudaMemoryTypeUnregistered) {
        std::string staged(static_cast<const char*>(from), bytes);
        return emulated::enqueue(stream, [=, staged = std::move(staged)] { std::memcpy(to, staged.data(), bytes); });
    }
    const cudaError_t outcome = emulated::enqueue(stream, [=] { std::memcpy(to, from, bytes); });
    return outcome != cudaSuccess || type_at(to) != cudaMemoryTypeUnregistered ? outcome
                                                                               : finish(state.resolve(stream));
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind way) {
    const cudaError_t outcome = cudaMemcpyAsync(to, from, bytes, way, nullptr);
    return outcome != cudaSuccess ? outcome : cudaStreamSynchronize(nullptr);
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
    return emulated::enqueue(stream, [=] { std::memset(to, value, bytes); });
}

// Streams and events.

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
    if (const cudaError_t outcome = status_of(device.current_device)) return outcome;
    using kind = emulated_stream::kind;
    *stream = state.add_stream(flags == cudaStreamNonBlocking ? kind::non_blocking : kind::blocking);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* number) {
    emulated_stream& it = state.resolve(stream);
    *number = it.device;
    return it.captured != nullptr ? refuse_in_capture(it) : status_of(it.device);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    emulated_stream& it = state.resolve(stream);
    const cudaError_t outcome = check_stream(it);
    const cudaError_t waited = finish(it);
    return outcome != cudaSuccess ? fail(outcome) : waited;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
    if (const cudaError_t outcome = status_of(device.current_device)) return outcome;
    *event = new emulated_event{.device = device.current_device};
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
    emulated_stream& it = state.resolve(stream);
    if (it.device != event->device) return fail(cudaErrorInvalidResourceHandle);
    if (const cudaError_t outcome = check_stream(it)) return outcome;
    if (flags == cudaEventRecordExternal) {
        if (it.captured == nullptr) return fail(cudaErrorInvalidValue);
        it.captured->graph.records.emplace_back(it.captured->graph.items.size(), event);
        return cudaSuccess;
    }
    event->is_captured = it.captured != nullptr;
    if (!event->is_captured) state.push(it, nullptr);
    event->recorded = it.end();
    return cudaSuccess;
}

/// Captures that span several streams are not emulated.
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
    emulated_stream& it = state.resolve(stream);
    if (const cudaError_t outcome = check_stream(it)) return outcome;
    if (it.captured != nullptr) return refuse_in_capture(it, cudaErrorStreamCaptureIsolation);
    if (event->is_captured) return fail(cudaErrorCapturedEvent);
    state.push(it, nullptr, event->recorded);
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    if (event->is_captured) {
        void_captures([&](const emulated_stream& each) { return &each == event->recorded.stream; });
        return fail(cudaErrorCapturedEvent);
    }
    if (emulated::voids_a_capture()) return fail(cudaErrorStreamCaptureUnsupported);
    state.run_to(event->recorded);
    ++device.waits;
    return status_of(event->device);
}

// Captures and graphs.

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
    std::swap(*mode, capture_mode);
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
    const emulated_stream& it = state.resolve(stream);
    for (const emulated_stream& each : state.streams)
        if (stream == nullptr && each.captured != nullptr && state.synchronizes(it, each))
            return fail(cudaErrorStreamCaptureImplicit);
    *status = it.captured == nullptr ? cudaStreamCaptureStatusNone
              : it.captured->is_void ? cudaStreamCaptureStatusInvalidated
                                     : cudaStreamCaptureStatusActive;
    return status_of(it.device);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    emulated_stream& it = state.resolve(stream);
    if (stream == nullptr || it.captured != nullptr) return fail(cudaErrorStreamCaptureUnsupported);
    if (const cudaError_t outcome = status_of(it.device)) return outcome;
    it.captured = std::make_unique<emulated_stream::capture>(
        emulated_stream::capture{.mode = mode, .thread = std::this_thread::get_id()});
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
    const auto ended = std::move(state.resolve(stream).captured);
    *graph = nullptr;
    if (ended == nullptr) return fail(cudaErrorInvalidValue);
    if (ended->is_void) return fail(cudaErrorStreamCaptureInvalidated);
    *graph = new emulated_graph(std::move(ended->graph));
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* ready, cudaGraph_t graph, unsigned long long) {
    if (emulated::voids_a_capture()) return fail(cudaErrorStreamCaptureUnsupported);
    if (const cudaError_t outcome = status_of(device.current_device)) return outcome;
    *ready = new emulated_executable{*graph};
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t ready) {
    delete ready;
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t ready, cudaStream_t stream) {
    emulated_stream& it = state.resolve(stream);
    if (it.captured != nullptr) return refuse_in_capture(it);
    if (const cudaError_t outcome = check_stream(it)) return outcome;
    state.push(it, nullptr);
    const std::size_t start = it.end().count;
    for (const std::function<void()>& work : ready->items) state.push(it, work);
    for (const auto& [items, event] : ready->records) event->recorded = {.stream = &it, .count = start + items};
    return cudaSuccess;
}

// NOLINTEND(readability-identifier-naming)
