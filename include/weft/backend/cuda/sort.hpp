#pragma once

#include <cub/device/device_radix_sort.cuh>
#include <utility>
#include <weft/backend/cuda/queue.hpp>
#include <weft/schedule/workspace.hpp>

// CUB's stable sort of keys with a value each, in the scratch of a call.

namespace weft::detail::gpu::inline WEFT_ISA {

/// It is a template so that only the plans that sort compile CUB's kernels.
template <class Key, class Value>
class sorted_pairs {
public:
    /// The pairs lie at the start of `scratch`.
    sorted_pairs(address scratch, std::int64_t count)
        : count_(count),
          keys_(pointer_to<Key>(scratch), pointer_to<Key>(scratch + array_bytes(count))),
          values_(pointer_to<Value>(scratch + 2 * array_bytes(count)),
                  pointer_to<Value>(scratch + 3 * array_bytes(count))),
          rest_(pointer_to<void>(scratch + 4 * array_bytes(count))) {}

    static std::int64_t scratch_bytes(std::int64_t count) {
        if (count >= too_many_bytes / 64) return too_many_bytes;
        return 4 * array_bytes(count) + bytes_for_cub(count);
    }

    /// They move when they are sorted.
    Key* keys() { return keys_.Current(); }
    Value* values() { return values_.Current(); }

    void sort(queue& q, int key_bits) {
        if (q.failed()) return;
        // CUB clears an error that the caller has left pending in any case, but would take it for its own.
        static_cast<void>(cudaGetLastError());
        auto bytes = static_cast<std::size_t>(bytes_for_cub(count_));
        q.check(cub::DeviceRadixSort::SortPairs(rest_, bytes, keys_, values_, count_, 0, key_bits, q.on), "sorting");
    }

    /// CUB has kernels for one block and for many, which only a launch loads. So it launches them into a graph that
    /// never runs, and for which the partials stand in as memory.
    static void load_kernels(queue& q) {
        cudaStream_t own = q.on;
        if (q.failed() || !q.check(cudaStreamCreateWithFlags(&q.on, cudaStreamNonBlocking), "creating a stream"))
            return;
        if (q.check(cudaStreamBeginCapture(q.on, cudaStreamCaptureModeRelaxed), "capturing")) {
            for (const std::int64_t count : {2, 1 << 15}) {
                sorted_pairs pairs(address_of(q.partials), 0);
                pairs.count_ = count;
                pairs.sort(q, 1);
            }
            cudaGraph_t graph = nullptr;
            if (q.check(cudaStreamEndCapture(q.on, &graph), "capturing")) static_cast<void>(cudaGraphDestroy(graph));
        }
        static_cast<void>(cudaStreamDestroy(std::exchange(q.on, own)));
    }

private:
    static std::int64_t array_bytes(std::int64_t count) {
        return round_up(count * std::int64_t{greater_of(sizeof(Key), sizeof(Value))}, 256);
    }

    /// CUB needs under a byte for each pair, and refuses too little. Asking it could fail with an error of the
    /// caller's.
    static std::int64_t bytes_for_cub(std::int64_t count) { return 2 * count + (1 << 16); }

    std::int64_t count_;
    cub::DoubleBuffer<Key> keys_;
    cub::DoubleBuffer<Value> values_;
    void* rest_;
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
