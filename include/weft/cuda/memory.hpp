#pragma once

#include <memory>
#include <vector>
#include <weft/cuda/pending_work.hpp>
#include <weft/exec/workspace.hpp>

// Device memory. Each function returns false after writing a complaint.

namespace weft::detail::gpu::inline WEFT_ISA {

/// A recording shares the memory that it was captured with.
using device_block = std::shared_ptr<std::byte>;

/// Allocates on the current device. cudaFree is not bound to wait for kernels, so the block first waits for its `user`,
/// or else its owner has to.
inline bool allocate(device_block& block, std::int64_t bytes, message& complaint,
                     const std::shared_ptr<const pending_work>& user = nullptr) {
    int device = 0;
    if (!find_device(device, complaint)) return false;
    const device_scope scope(device);
    void* memory = nullptr;
    message doing;
    doing << "allocating " << bytes << " bytes on the device";
    if (!succeeded(cudaMalloc(&memory, static_cast<std::size_t>(bytes)), doing.chars, complaint)) return false;
    block = device_block(static_cast<std::byte*>(memory), [device, user](std::byte* each) {
        const device_scope freeing(device);
        if (user != nullptr) user->drain();
        static_cast<void>(cudaFree(each));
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
    complaint << "the call has to allocate, but its stream is being captured: call reserve first";
    return false;
}

class device_workspace : public workspace_memory {
public:
    static constexpr bool is_on_device = true;

    device_workspace() = default;
    explicit device_workspace(std::span<std::byte> borrowed) : workspace_memory(borrowed), is_borrowed_(true) {}

    device_block block;
    std::shared_ptr<const pending_work> user;
    bool is_captured = false;

    /// A graph that the caller has captured may be launched at any time, so its block outlives any growth.
    void keep_block() {
        if (kept_.empty() || kept_.back() != block) kept_.push_back(block);
    }

    bool ensure(std::int64_t bytes, message& complaint) {
        if (!is_borrowed_ && bytes > size() && bytes < too_many_bytes) {
            if (is_captured) return refuse_to_allocate(complaint);
            if (!allocate(block, bytes, complaint, user)) return false;
            workspace_memory::operator=(workspace_memory({block.get(), static_cast<std::size_t>(bytes)}));
        }
        return workspace_memory::ensure(bytes, complaint);
    }

private:
    bool is_borrowed_ = false;
    std::vector<device_block> kept_;
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
