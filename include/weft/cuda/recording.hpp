#pragma once

#include <memory>
#include <vector>
#include <weft/cuda/ordering.hpp>

namespace weft::detail::gpu::inline WEFT_ISA {

struct recorder;

/// What the graph of a recording uses, besides its arguments.
struct recorded_call {
    std::shared_ptr<pending_work> work;
    std::vector<store_use> stores;
    std::shared_ptr<void> workspace;
    std::shared_ptr<void> spare;
    std::shared_ptr<void> libraries;
};

}  // namespace weft::detail::gpu::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// One call of a program, captured as a CUDA graph. It keeps the program's memory alive, but not that of the arguments.
class recording {
public:
    /// Launches the call again on the program's device, on what its arguments hold by then. It neither allocates nor
    /// waits. If an earlier call or replay has met a bad index by now, it reports that instead.
    status try_replay(cudaStream_t stream = nullptr) const {
        detail::message complaint;
        if (graph_ == nullptr) return detail::failure("replay", complaint << "the recording is empty");
        const detail::gpu::device_scope scope(call_.work->device());
        bool is_captured = false;
        if (!detail::gpu::find_capture(stream, is_captured, complaint)) return detail::failure("replay", complaint);
        if (is_captured)
            return detail::failure("replay", complaint << "its stream is being captured: call the program instead");
        return detail::gpu::enqueue_in_order("replay", stream, false, call_.work, call_.stores, complaint, [&] {
            detail::gpu::succeeded(cudaGraphLaunch(graph_.get(), stream), "launching the graph", complaint);
        });
    }

    /// The same, which throws `call_error`.
    void replay(cudaStream_t stream = nullptr) const { detail::throw_if_failed(try_replay(stream)); }

private:
    friend detail::gpu::recorder;

    detail::gpu::recorded_call call_;
    std::shared_ptr<std::remove_pointer_t<cudaGraphExec_t>> graph_;
};

}  // namespace weft::inline WEFT_ISA

namespace weft::detail::gpu::inline WEFT_ISA {

/// Captures a stream of its own, since the default stream cannot be captured. The mode lets a library allocate at its
/// first use.
struct recorder {
    cudaStream_t on = nullptr;
    cudaGraph_t captured = nullptr;
    bool is_open = false;

    recorder() = default;
    recorder(const recorder&) = delete;
    recorder& operator=(const recorder&) = delete;

    ~recorder() {
        if (is_open) static_cast<void>(cudaStreamEndCapture(on, &captured));
        if (captured != nullptr) static_cast<void>(cudaGraphDestroy(captured));
        if (on != nullptr) static_cast<void>(cudaStreamDestroy(on));
    }

    bool begin(message& complaint) {
        return is_open =
                   succeeded(cudaStreamCreateWithFlags(&on, cudaStreamNonBlocking), "creating a stream", complaint) &&
                   succeeded(cudaStreamBeginCapture(on, cudaStreamCaptureModeRelaxed), "capturing", complaint);
    }

    bool end(recording& into, recorded_call call, message& complaint) {
        cudaGraphExec_t ready = nullptr;
        is_open = false;
        if (!succeeded(cudaStreamEndCapture(on, &captured), "capturing", complaint) ||
            !succeeded(cudaGraphInstantiate(&ready, captured, 0), "instantiating the graph", complaint))
            return false;
        into.graph_.reset(ready, [device = call.work->device()](cudaGraphExec_t each) {
            const device_scope scope(device);
            static_cast<void>(cudaGraphExecDestroy(each));
        });
        into.call_ = std::move(call);
        return true;
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
