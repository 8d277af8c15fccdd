#pragma once

#include <memory>
#include <weft/cuda/memory.hpp>
#include <weft/exec/failure.hpp>

namespace weft::detail::gpu::inline WEFT_ISA {
struct recorder;
}

namespace weft::inline WEFT_ISA {

/// One call of a program, captured as a CUDA graph. It keeps the program's memory alive, but not that of the arguments.
class recording {
public:
    /// Launches the call again, on what its arguments hold by then. It neither allocates nor waits.
    status try_replay(cudaStream_t stream = nullptr) const {
        detail::message complaint;
        if (graph_ == nullptr) complaint << "the recording is empty";
        else if (detail::gpu::succeeded(cudaGraphLaunch(graph_.get(), stream), "launching the graph", complaint))
            return {};
        return detail::failure("replay", complaint);
    }

    /// The same, which throws `call_error`.
    void replay(cudaStream_t stream = nullptr) const { detail::throw_if_failed(try_replay(stream)); }

private:
    friend detail::gpu::recorder;

    std::shared_ptr<void> workspace_;
    std::shared_ptr<void> libraries_;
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

    bool end(recording& into, std::shared_ptr<void> workspace, std::shared_ptr<void> libraries, message& complaint) {
        cudaGraphExec_t ready = nullptr;
        is_open = false;
        if (!succeeded(cudaStreamEndCapture(on, &captured), "capturing", complaint) ||
            !succeeded(cudaGraphInstantiate(&ready, captured, 0), "instantiating the graph", complaint))
            return false;
        into.graph_.reset(ready, [](cudaGraphExec_t each) { static_cast<void>(cudaGraphExecDestroy(each)); });
        into.workspace_ = std::move(workspace), into.libraries_ = std::move(libraries);
        return true;
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
