#pragma once

#include <weft/backend/cuda/queue.hpp>

// The calling thread's current device, and the captures around it. Each function returns false after writing a
// complaint.

namespace weft::detail::gpu::inline WEFT_ISA {

inline bool find_device(int& device, message& complaint) {
    int count = 0;
    const char* const absent = "there is no GPU, or no driver for this CUDA";
    return succeeded(cudaGetDeviceCount(&count), absent, complaint) &&
           succeeded(count > 0 ? cudaGetDevice(&device) : cudaErrorNoDevice, absent, complaint);
}

/// Until the end of the scope `device` is current, and the thread may allocate, free and wait for a stream or an event
/// without voiding a capture that is under way. `cudaDeviceSynchronize` would void it even so: weft never calls that.
class device_scope {
public:
    explicit device_scope(int device) {
        static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode_));
        has_switched_ =
            cudaGetDevice(&previous_) == cudaSuccess && previous_ != device && cudaSetDevice(device) == cudaSuccess;
    }

    device_scope(const device_scope&) = delete;
    device_scope& operator=(const device_scope&) = delete;

    ~device_scope() {
        if (has_switched_) static_cast<void>(cudaSetDevice(previous_));
        static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode_));
    }

private:
    cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
    int previous_ = 0;
    bool has_switched_ = false;
};

/// Fails for the legacy default stream while a blocking stream is being captured, since using it would void that.
inline bool find_capture(cudaStream_t stream, bool& is_captured, message& complaint) {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    if (!succeeded(cudaStreamIsCapturing(stream, &capture), "looking at the stream", complaint)) return false;
    is_captured = capture != cudaStreamCaptureStatusNone;
    return true;
}

/// Waits for `stream`, unless that would void a capture.
inline bool wait_for_stream(cudaStream_t stream, message& complaint) {
    bool is_captured = false;
    if (!find_capture(stream, is_captured, complaint)) return false;
    if (is_captured) complaint << "it has to wait for its stream, but that is being captured";
    return !is_captured && succeeded(cudaStreamSynchronize(stream), "waiting for the stream", complaint);
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
