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
emulated::machine emulated::state;
using emulated::check_stream, emulated::device, emulated::fail, emulated::refuse_in_capture, emulated::state,
    emulated::status_of;

namespace {

emulated_stream thread_stream_handle;
std::set<void (*)()> loaded;
thread_local cudaError_t last_error = cudaSuccess;
thread_local cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;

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
    if (made.is_guarded() && device.guards_memory) ASAN_POISON_MEMORY_REGION(*memory, bytes);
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

cudaError_t emulated::fail(cudaError_t error) { return last_error = error; }

cudaError_t emulated::status_of(int of_device, cudaError_t planned) {
    if (const cudaError_t sticky = state.sticky_errors[of_device]; sticky != cudaSuccess) return fail(sticky);
    return is_to_fail() ? fail(planned) : cudaSuccess;
}

cudaError_t emulated::check_stream(const emulated_stream& stream) {
    const bool is_legacy = stream.is == emulated_stream::kind::legacy;
    if (is_legacy && void_captures([&](const emulated_stream& each) { return state.synchronizes(stream, each); }))
        return fail(cudaErrorStreamCaptureImplicit);
    if (stream.captured != nullptr && stream.captured->is_void) return fail(cudaErrorStreamCaptureInvalidated);
    return status_of(stream.device);
}

cudaError_t emulated::refuse_in_capture(emulated_stream& stream, cudaError_t error) {
    stream.captured->is_void = true;
    return fail(error);
}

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
    if (it.captured != nullptr) {
        const auto made =
            std::make_shared<emulated_node>(emulated_node{.work = std::move(work), .follows = it.captured->last});
        it.captured->last = it.captured->graph->nodes.emplace_back(made).get();
    } else {
        state.push(it, std::move(work));
    }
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
        ++device.kernel_runs;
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
        it.captured->graph->records.emplace_back(it.captured->graph->nodes.size(), event);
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

// Captures.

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

// NOLINTEND(readability-identifier-naming)
