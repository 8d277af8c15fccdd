#pragma once

#include <utility>
#include <weft/backend/cuda/block.hpp>
#include <weft/backend/cuda/resources.hpp>
#include <weft/backend/location.hpp>

// The host side of one call: where its kernels go, and the first thing that went wrong.

namespace weft::detail::gpu::inline WEFT_ISA {

/// One of the indices that lay outside their axes since the record was cleared. It lies in pinned memory, so the host
/// can look at it without waiting. Only the device sets `seen`, and only the host clears it.
struct stray_record {
    int seen;
    bad_index details;
};

/// Where kernels report a bad index.
struct stray_reporter {
    int* call_has_failed;  ///< in device memory. Each call starts by clearing it.
    stray_record* record;

    WEFT_DEVICE void report(const bad_index& details) const {
        if (atomicCAS(call_has_failed, 0, 1) != 0) return;
        volatile int* const seen = &record->seen;
        if (*seen != 0) return;
        record->details = details;
        __threadfence_system();
        *seen = 1;
    }
};

/// Returns false after writing a complaint.
inline bool succeeded(cudaError_t outcome, const char* doing, message& complaint) {
    if (outcome == cudaSuccess) return true;
    static_cast<void>(cudaGetLastError());  // it is reported here, and should not meet the caller again
    if (complaint.size == 0)
        complaint << doing << ": " << cudaGetErrorString(outcome) << " (" << cudaGetErrorName(outcome) << ')';
    return false;
}

inline std::int64_t pieces(std::int64_t total, std::int64_t size) { return (total + size - 1) / size; }

/// The bits of a thread's number that tell `count` things apart, or else all of them.
constexpr int bits_for(std::int64_t count) {
    int width = 0;
    while (width < block_bits && std::int64_t{1} << width < count) ++width;
    return width;
}

/// What the device keeps for a loop.
struct loop_state {
    std::int64_t remaining;  ///< iterations
    std::int64_t counter;
    bool any;  ///< element of its condition is true
};

class body_capture;

struct queue {
    frame* call = nullptr;
    cudaStream_t on = nullptr;
    bool is_captured = false;      ///< whether `on` is
    body_capture* body = nullptr;  ///< of the conditional node that is being filled
    bool allows_tf32 = false;
    bool only_loads = false;  ///< each kernel is loaded onto the device, and none is launched
    message complaint{};

    stray_reporter stray{};
    condition only_if{};            ///< of the kernels that are launched now
    const step* calling = nullptr;  ///< the step of the opaque operation that is launched now

    // Device memory.
    bits* partials = nullptr;
    address backup = 0;
    address staging = 0;                ///< for the slices of the rolled loops that have not started
    address scratch = 0;                ///< as many bytes as any step asks for
    bits* cells = nullptr;              ///< for single values that a kernel needs in memory
    loop_state* loop_states = nullptr;  ///< one for each step

    bits* cells_on_host = nullptr;
    int cell_count = 0;
    const int* cell_of = nullptr;     ///< for each access of the plan, or `none`
    bool has_read_attribute = false;  ///< the host has taken the value of a cell

    stream_pool spare_streams;
    graph_cache graphs;
    staging_buffer pinned_buffer{true};
    staging_buffer device_buffer{false};

    bool failed() const { return complaint.size > 0; }

    /// After a failure nothing is launched. A call with peers still sends its messages, so that none is left waiting.
    bool goes_on() const { return !failed() || call->others != nullptr; }

    bool check(cudaError_t outcome, const char* doing) { return succeeded(outcome, doing, complaint); }

    /// nvcc and the host's compiler each plan the graph. g++ takes the two sides of an assignment in the wrong order.
    void check_loading(cudaError_t outcome) {
        if (!check(outcome, "loading a kernel") && outcome == cudaErrorInvalidResourceHandle)
            complaint << ": nvcc has not built it. Give the right side of each assignment through a computed index a "
                         "name first";
    }

    template <class Kernel>
    void launch(const Kernel& kernel, std::int64_t blocks) {
        if (failed() || (blocks == 0 && !only_loads)) return;
        cudaFuncAttributes unused{};
        if (only_loads) return check_loading(cudaFuncGetAttributes(&unused, entry<Kernel>));
        if (blocks > INT32_MAX)
            return void(complaint << "a kernel would need " << blocks << " blocks, which is too many");
        cudaLaunchConfig_t config{};
        config.gridDim = dim3(static_cast<unsigned>(blocks));
        config.blockDim = dim3(block_size);
        config.stream = on;
        if constexpr (requires { Kernel::shared_bytes; }) config.dynamicSmemBytes = Kernel::shared_bytes;
        check(cudaLaunchKernelEx(&config, entry<Kernel>, kernel, only_if), "launching a kernel");
    }

    /// Launches a kernel that has to run after a bad index too.
    template <class Kernel>
    void launch_always(const Kernel& kernel, std::int64_t blocks) {
        const condition usual = std::exchange(only_if, {});
        launch(kernel, blocks);
        only_if = usual;
    }

    /// The host's copy of the cell at an address, or null if that is no cell.
    bits* cell_on_host(address at) const {
        const address offset = at - address_of(cells);
        const address cell = offset / address{sizeof(bits)};
        return offset >= 0 && cell < cell_count ? cells_on_host + cell : nullptr;
    }

    // Only a call with peers waits for the device.

    bool wait() { return !failed() && check(cudaStreamSynchronize(on), "waiting for the stream"); }

    /// Copies what the kernels so far leave in device memory to the host.
    void fetch(void* to, const void* from, std::int64_t bytes) {
        const auto size = static_cast<std::size_t>(bytes);
        if (const bits* cell = cell_on_host(address_of(from))) __builtin_memcpy(to, cell, size);
        else if (!failed() && check(cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToHost, on), "copying")) wait();
    }

    /// It is 0 after a failure.
    template <class T>
    T fetch(const T* from) {
        T value{};
        fetch(&value, from, sizeof(T));
        return read_element(&value);
    }

    bool has_met_bad_index() { return wait() && __atomic_load_n(&stray.record->seen, __ATOMIC_ACQUIRE) != 0; }

    /// Finds an access of the plan in device memory.
    void locate(const access& it, location& where) const {
        detail::locate(*call, it, where);
        if (it.kind == access_kind::memory) return;
        const int cell = cell_of[&it - call->plan->accesses.data];
        where.origin = cell == none ? 0 : address_of(cells + cell);
    }
};

/// Enqueues one step.
using driver = void (*)(queue&, const step&);

/// The order and the counts with which `unravel` goes through a box, along its last axis first.
inline void list_axes_from_last(const box& size, int* order, std::int64_t* count) {
    for (int a = 0; a < max_rank; ++a) {
        order[a] = greater_of(size.rank - 1 - a, none);
        count[a] = a < size.rank ? size.count[order[a]] : 1;
    }
}

/// `where` with the axes in `order`, for consecutive vectors of `width` elements of `size` bytes.
template <int Rank>
route<Rank> route_of(const location& where, const int* order, int width = 1, int size = 1) {
    route<Rank> made{};
    made.origin = pointer_to<char>(where.origin);
    made.value = where.origin;
    for (int a = 0; a < Rank; ++a) made.stride[a] = order[a] == none ? 0 : where.stride[order[a]];
    made.lane_stride = made.stride[0];
    made.vector_stride = width * made.stride[0];
    const int alignment = lesser(width * size, 16);
    made.is_packed = made.stride[0] == size && where.origin % alignment == 0;
    for (int a = 1; a < Rank; ++a) made.is_packed = made.is_packed && made.stride[a] % alignment == 0;
    return made;
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
