#pragma once

#include <memory>
#include <weft/backend/cuda/queue.hpp>
#include <weft/exec/workspace.hpp>

// Device memory, and whether there is a device at all. Each function returns false after writing a complaint.

namespace weft::detail::gpu::inline WEFT_ISA {

/// A recording shares the memory that it was captured with.
using device_block = std::shared_ptr<std::byte>;

inline bool find_device(int& device, message& complaint) {
    int count = 0;
    const char* const absent = "there is no GPU, or no driver for this CUDA";
    return succeeded(cudaGetDeviceCount(&count), absent, complaint) &&
           succeeded(count > 0 ? cudaGetDevice(&device) : cudaErrorNoDevice, absent, complaint);
}

inline bool allocate(device_block& block, std::int64_t bytes, message& complaint) {
    void* memory = nullptr;
    message doing;
    doing << "allocating " << bytes << " bytes on the device";
    if (!succeeded(cudaMalloc(&memory, static_cast<std::size_t>(bytes)), doing.chars, complaint)) return false;
    // Kernels may still be using it, and cudaFree is not bound to wait for them.
    block = device_block(static_cast<std::byte*>(memory), [](std::byte* each) {
        static_cast<void>(cudaDeviceSynchronize()), static_cast<void>(cudaFree(each));
    });
    return true;
}

/// `about()` starts the complaint.
template <class About>
bool check_pointer(address at, int device, message& complaint, const About& about) {
    cudaPointerAttributes found{};
    if (!succeeded(cudaPointerGetAttributes(&found, pointer_to<void>(at)), "looking up a pointer", complaint))
        return false;
    if (found.type == cudaMemoryTypeManaged || (found.type == cudaMemoryTypeDevice && found.device == device))
        return true;
    if (found.type != cudaMemoryTypeDevice)
        about() << "it is a host pointer, but on_cuda needs device or managed memory";
    else about() << "it is on device " << found.device << ", but the program is on device " << device;
    return false;
}

inline bool refuse_to_allocate(message& complaint) {
    return complaint << "the call has to allocate, but its stream is being captured: call reserve first", false;
}

class device_workspace : public workspace_memory {
public:
    static constexpr bool is_on_device = true;

    device_workspace() = default;
    explicit device_workspace(std::span<std::byte> borrowed) : workspace_memory(borrowed), is_borrowed_(true) {}

    device_block block;
    bool is_captured = false;

    bool ensure(std::int64_t bytes, message& complaint) {
        if (!is_borrowed_ && bytes > size() && bytes < too_many_bytes) {
            if (is_captured) return refuse_to_allocate(complaint);
            if (!allocate(block, bytes, complaint)) return false;
            workspace_memory::operator=(workspace_memory({block.get(), static_cast<std::size_t>(bytes)}));
        }
        return workspace_memory::ensure(bytes, complaint);
    }

private:
    bool is_borrowed_ = false;
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
