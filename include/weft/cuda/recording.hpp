#pragma once

#include <array>
#include <memory>
#include <weft/cuda/ordering.hpp>

namespace weft::detail::gpu::inline WEFT_ISA {

struct recorder;

/// The graphs of a recording, and all that they use besides the arguments.
struct recorded_call {
    call_uses uses;
    std::array<std::shared_ptr<void>, 3> memory;  ///< the program's workspace, its spare memory and its queue
    executable_graph hoisted;                     ///< the work on weights alone, if the program keeps that
    executable_graph rest;

    explicit recorded_call(call_uses used) : uses(std::move(used)) {}

    ~recorded_call() {
        const device_scope scope(uses.work->device());
        hoisted.reset();
        rest.reset();
    }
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
        if (call_ == nullptr) return detail::failure("replay", complaint << "the recording is empty");
        const detail::gpu::device_scope scope(call_->uses.work->device());
        bool is_captured = false;
        if (!detail::gpu::find_capture(stream, is_captured, complaint)) return detail::failure("replay", complaint);
        if (is_captured)
            return detail::failure("replay", complaint << "its stream is being captured: call the program instead");
        return detail::gpu::enqueue_in_order("replay", stream, false, call_->uses, complaint, [&](bool stale) {
            const auto launch = [&](const detail::gpu::executable_graph& graph) {
                return detail::gpu::succeeded(cudaGraphLaunch(graph.get(), stream), "launching the graph", complaint);
            };
            return (!stale || call_->hoisted == nullptr || launch(call_->hoisted)) && launch(call_->rest);
        });
    }

    /// The same, which throws `call_error`.
    void replay(cudaStream_t stream = nullptr) const { detail::throw_if_failed(try_replay(stream)); }

private:
    friend detail::gpu::recorder;

    std::shared_ptr<const detail::gpu::recorded_call> call_;
};

}  // namespace weft::inline WEFT_ISA

namespace weft::detail::gpu::inline WEFT_ISA {

struct recorder {
    static void store(recording& into, std::shared_ptr<const recorded_call> call) { into.call_ = std::move(call); }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
