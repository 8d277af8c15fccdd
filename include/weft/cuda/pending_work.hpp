#pragma once

#include <mutex>
#include <utility>
#include <weft/cuda/device_scope.hpp>
#include <weft/exec/failure.hpp>

namespace weft::detail::gpu::inline WEFT_ISA {

/// The calls and replays of one program that the device may not have finished, and the bad index that they have met.
/// Each follows the one before it, so one event stands for them all. The program's recordings and stores share it.
class pending_work {
public:
    pending_work(const char* graph_label, int device) : graph_label_(graph_label), device_(device) {}
    pending_work(const pending_work&) = delete;
    pending_work& operator=(const pending_work&) = delete;

    ~pending_work() {
        if (event_ != nullptr) static_cast<void>(cudaEventDestroy(event_));
    }

    /// Needs a `device_scope`, and an `end` later on. Returns false after writing a complaint.
    bool open(bool reads_indices, message& complaint) {
        if (!succeeded(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "creating an event", complaint))
            return false;
        if (!reads_indices) return true;
        void* pinned = nullptr;
        if (!succeeded(cudaHostAlloc(&pinned, sizeof(stray_record), cudaHostAllocMapped | cudaHostAllocPortable),
                       "allocating pinned memory", complaint))
            return false;
        record_ = new (pinned) stray_record{};
        return true;
    }

    /// Waits, and frees the pinned memory. A bad index can still be taken afterwards.
    void end() {
        drain();
        const std::lock_guard lock(mutex_);
        if (record_ != &last_record_) {
            last_record_ = *record_;
            static_cast<void>(cudaFreeHost(std::exchange(record_, &last_record_)));
        }
        has_ended_ = true;
    }

    int device() const { return device_; }

    /// Where kernels report a bad index.
    stray_record* record() const { return record_; }

    /// Makes what is enqueued on `stream` from now on wait for this work.
    bool precede(cudaStream_t stream, message& complaint) const {
        return succeeded(cudaStreamWaitEvent(stream, event_, cudaEventWaitDefault), "ordering the stream", complaint);
    }

    /// Takes in what has been enqueued on `stream`. If that `is_captured`, each launch of the graph does so.
    bool extend(cudaStream_t stream, bool is_captured, message& complaint) const {
        const unsigned flags = is_captured ? cudaEventRecordExternal : cudaEventRecordDefault;
        if (succeeded(cudaEventRecordWithFlags(event_, stream, flags), "recording an event", complaint)) return true;
        // Nothing could wait for that work later.
        if (!is_captured) static_cast<void>(cudaStreamSynchronize(stream));
        return false;
    }

    /// Needs a `device_scope`.
    bool wait(message& complaint) const {
        return succeeded(cudaEventSynchronize(event_), "waiting for earlier calls", complaint);
    }

    /// Waits ahead of freeing memory. If a kernel has failed, every later use of the device reports that.
    void drain() const {
        if (event_ != nullptr) static_cast<void>(cudaEventSynchronize(event_));
    }

    /// Reports, once, a bad index that a kernel has met by now. `consequence` ends the message. It does not wait.
    status take_bad_index(const char* consequence = "") {
        const std::lock_guard lock(mutex_);
        if (__atomic_load_n(&record_->seen, __ATOMIC_ACQUIRE) == 0) return {};
        const bad_index details = record_->details;
        __atomic_store_n(&record_->seen, 0, __ATOMIC_RELEASE);
        return status(failure(graph_label_, details).message() + consequence);
    }

    /// Whether there will never again be anything to wait for or to report.
    bool is_over() const {
        const std::lock_guard lock(mutex_);
        return has_ended_ && last_record_.seen == 0;
    }

private:
    const char* graph_label_;
    int device_;
    cudaEvent_t event_ = nullptr;
    mutable std::mutex mutex_;
    stray_record last_record_{};
    stray_record* record_ = &last_record_;
    bool has_ended_ = false;
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
