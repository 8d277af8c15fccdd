#pragma once

#include <weft/interop/boundary.hpp>

// What an export `on_cuda` adds. It names the types of <weft/cuda.hpp> only in templates, so others need no CUDA.

namespace weft::inline WEFT_ISA {
class device_weights;
}

namespace weft::detail::c::inline WEFT_ISA {

/// Converts to the `cudaStream_t` that C has passed.
struct any_stream {
    void* pointer = nullptr;

    template <class Stream>
    operator Stream*() const {
        return static_cast<Stream*>(pointer);
    }
};

/// Why the copy of the weights on one side must not be used, or null. Nothing copies them unasked, since that waits.
inline const char* why_stale(const store& it, side used) {
    const side newer = it.newer;
    if (newer == used || newer == side::neither) return nullptr;
    return newer == side::host ? "the store has changed on the host: upload it first"
                               : "the store has changed on the device: download it first";
}

/// Copies the weights to the side `to`, from the other one.
template <class DeviceWeights>
status copy_weights(store& it, side to, any_stream stream) {
    if (it.on_device == nullptr && to == side::host) return {};
    if (it.on_device == nullptr) it.on_device = std::make_shared<DeviceWeights>();
    auto& copy = *static_cast<DeviceWeights*>(it.on_device.get());
    status outcome = to == side::device ? copy.try_upload(it.tensors, stream) : copy.try_download(it.tensors, stream);
    // A download leaves the tensors that the device has never had.
    if (outcome.ok()) it.newer = copy.size() == it.tensors.size() ? side::neither : side::host;
    return outcome;
}

}  // namespace weft::detail::c::inline WEFT_ISA
