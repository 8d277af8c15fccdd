#pragma once

#include <memory>
#include <span>
#include <vector>
#include <weft/cuda/weight_cache.hpp>

// Orders a call or a replay among the others that use its program or its stores, whichever streams those are on.

namespace weft::detail::gpu::inline WEFT_ISA {

/// What a call uses, besides its arguments.
struct call_uses {
    std::shared_ptr<pending_work> work;
    std::vector<store_use> stores;
    std::weak_ptr<std::byte> workspace;
    std::shared_ptr<weight_cache> cache;  ///< null if the program keeps no work on weights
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

/// Enqueues one call or replay in its place, with `enqueue(stale)`, which writes any failure to `complaint`, and
/// returns false if the call is refused after all. `stale` says whether the work on weights alone has to be done. A bad
/// index of an earlier call is reported instead.
template <class Enqueue>
status enqueue_in_order(const char* label, cudaStream_t stream, bool is_captured, const call_uses& uses,
                        message& complaint, const Enqueue& enqueue) {
    status earlier = uses.work->take_bad_index(" (in an earlier call or replay; this one did not run)");
    if (!earlier.ok()) return earlier;
    const bool stale = uses.cache == nullptr || uses.cache->start_call(uses.stores, uses.workspace, is_captured);
    if (!order_call(stream, is_captured, uses.work, uses.stores, complaint)) return failure(label, complaint);
    const bool has_run = enqueue(stale);
    // Even after a failure, since the kernels ahead of it run.
    uses.work->extend(stream, is_captured, complaint);
    for (const store_use& each : uses.stores)
        if (const auto store = each.store.lock(); store != nullptr && each.writes) store->note_write(is_captured);
    if (complaint.size > 0) return failure(label, complaint);
    if (uses.cache != nullptr && has_run) uses.cache->mark_filled();
    return {};
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
