#pragma once

#include <memory>
#include <span>
#include <weft/cuda/store_memory.hpp>

// Orders a call or a replay among the others that use its program or its stores, whichever streams those are on.

namespace weft::detail::gpu::inline WEFT_ISA {

struct store_use {
    std::weak_ptr<store_memory> store;
    bool writes = false;
};

/// Puts `stream` behind the work that a call has to follow. The launches of a graph that the caller captures are for
/// the caller to order, but the stores learn of those too. Returns false after writing a complaint.
inline bool order_call(cudaStream_t stream, bool is_captured, const std::shared_ptr<pending_work>& work,
                       std::span<const store_use> stores, message& complaint) {
    for (const store_use& each : stores) {
        const std::shared_ptr<store_memory> store = each.store.lock();
        if (store == nullptr) {
            complaint << "a store of its weights has ended, or has been assigned to: capture the call again";
            return false;
        }
        store->add_user(work, each.writes);
        if (!is_captured && !store->order(stream, *work, each.writes, complaint)) return false;
    }
    if (is_captured) return true;
    int device = 0;
    if (!succeeded(cudaStreamGetDevice(stream, &device), "looking at the stream", complaint)) return false;
    if (device == work->device()) return work->precede(stream, complaint);
    complaint << "the stream is on device " << device << ", but the program is on device " << work->device();
    return false;
}

/// Enqueues one call or replay in its place, with `enqueue()`, which writes any failure to `complaint`. A bad index of
/// an earlier one is reported instead.
template <class Enqueue>
status enqueue_in_order(const char* label, cudaStream_t stream, bool is_captured,
                        const std::shared_ptr<pending_work>& work, std::span<const store_use> stores,
                        message& complaint, const Enqueue& enqueue) {
    status earlier = work->take_bad_index(" (in an earlier call or replay; this one did not run)");
    if (!earlier.ok()) return earlier;
    if (order_call(stream, is_captured, work, stores, complaint)) {
        enqueue();
        // Even after a failure, since the kernels ahead of it run.
        work->extend(stream, is_captured, complaint);
    }
    return complaint.size > 0 ? failure(label, complaint) : status();
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
