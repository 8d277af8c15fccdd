#pragma once

#include <cub/device/device_radix_sort.cuh>
#include <utility>
#include <weft/backend/cuda/queue.hpp>
#include <weft/schedule/workspace.hpp>

// CUB's stable sort of words by some of their bits, in the scratch of a call.

namespace weft::detail::gpu::inline WEFT_ISA {

/// It is a template so that only the plans that sort compile CUB's kernels.
template <class Word>
class sorted_words {
public:
    /// The words lie at the start of `scratch`.
    sorted_words(address scratch, std::int64_t count)
        : count_(count),
          words_(pointer_to<Word>(scratch), pointer_to<Word>(scratch + array_bytes(count))),
          rest_(pointer_to<void>(scratch + 2 * array_bytes(count))) {}

    static std::int64_t scratch_bytes(std::int64_t count) {
        if (count >= too_many_bytes / 64) return too_many_bytes;
        return 2 * array_bytes(count) + bytes_for_cub(count);
    }

    /// They move when they are sorted.
    Word* data() { return words_.Current(); }

    void sort(queue& q, int first_bit, int end_bit) {
        if (q.failed()) return;
        // CUB clears an error that the caller has left pending in any case, but would take it for its own.
        static_cast<void>(cudaGetLastError());
        auto bytes = static_cast<std::size_t>(bytes_for_cub(count_));
        q.check(cub::DeviceRadixSort::SortKeys(rest_, bytes, words_, count_, first_bit, end_bit, q.on), "sorting");
    }

    /// CUB has kernels for one block and for many, which only a launch loads. So it launches them into a graph that
    /// never runs, and for which the partials stand in as memory.
    static void load_kernels(queue& q) {
        cudaStream_t own = q.on;
        if (q.failed() || !q.check(cudaStreamCreateWithFlags(&q.on, cudaStreamNonBlocking), "creating a stream"))
            return;
        if (q.check(cudaStreamBeginCapture(q.on, cudaStreamCaptureModeRelaxed), "capturing")) {
            for (const std::int64_t count : {2, 1 << 15}) {
                sorted_words words(address_of(q.partials), 0);
                words.count_ = count;
                words.sort(q, 0, 1);
            }
            cudaGraph_t graph = nullptr;
            if (q.check(cudaStreamEndCapture(q.on, &graph), "capturing")) static_cast<void>(cudaGraphDestroy(graph));
        }
        static_cast<void>(cudaStreamDestroy(std::exchange(q.on, own)));
    }

private:
    static std::int64_t array_bytes(std::int64_t count) { return round_up(count * std::int64_t{sizeof(Word)}, 256); }

    /// CUB needs under a byte for each word, and refuses too little. Asking it could fail with an error of the
    /// caller's.
    static std::int64_t bytes_for_cub(std::int64_t count) { return round_up(2 * count + (1 << 16), 256); }

    std::int64_t count_;
    cub::DoubleBuffer<Word> words_;
    void* rest_;
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
