#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <vector>
#include <weft/backend/cuda/block.hpp>

// What a queue keeps from call to call, beside its device memory. Each ends after the queue's last kernel.

namespace weft::detail::gpu::inline WEFT_ISA {

struct destroy_graph {
    void operator()(cudaGraph_t each) const { static_cast<void>(cudaGraphDestroy(each)); }
    void operator()(cudaGraphExec_t each) const { static_cast<void>(cudaGraphExecDestroy(each)); }
};

using captured_graph = std::unique_ptr<std::remove_pointer_t<cudaGraph_t>, destroy_graph>;

/// CUDA lets the launches that are under way finish after it has ended.
using executable_graph = std::unique_ptr<std::remove_pointer_t<cudaGraphExec_t>, destroy_graph>;

/// Streams that serve only for captures.
class stream_pool {
public:
    stream_pool() = default;
    stream_pool(const stream_pool&) = delete;
    stream_pool& operator=(const stream_pool&) = delete;

    ~stream_pool() {
        for (cudaStream_t each : idle_) static_cast<void>(cudaStreamDestroy(each));
    }

    cudaError_t take(cudaStream_t& stream) {
        if (idle_.empty()) return cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
        stream = idle_.back();
        idle_.pop_back();
        return cudaSuccess;
    }

    void put_back(cudaStream_t stream) { idle_.push_back(stream); }

private:
    std::vector<cudaStream_t> idle_;
};

/// The graph of a loop, with all that its nodes were made from.
struct loop_graph {
    std::vector<std::int64_t> layout;  ///< extents, addresses and strides
    std::vector<bits> numbers;         ///< the operands that travel with a call
    bool holds_numbers = false;        ///< the host has read one of them, as an attribute
    executable_graph ready;
};

/// The graphs that each loop has used last, by the step that heads it.
class graph_cache {
public:
    /// One that does what `wanted` would, or null.
    cudaGraphExec_t find(int step, const loop_graph& wanted) {
        std::vector<loop_graph>& known = graphs_[step];
        const auto found = std::find_if(known.begin(), known.end(), [&](const loop_graph& each) {
            return each.layout == wanted.layout && (!each.holds_numbers || each.numbers == wanted.numbers);
        });
        if (found == known.end()) return nullptr;
        std::rotate(found, found + 1, known.end());
        return known.back().ready.get();
    }

    /// CUDA waits for the device when it destroys a graph with conditional nodes.
    cudaGraphExec_t add(int step, loop_graph made) {
        std::vector<loop_graph>& known = graphs_[step];
        if (known.size() == graphs_per_loop) known.erase(known.begin());
        return known.emplace_back(std::move(made)).ready.get();
    }

private:
    /// Enough for a caller that takes turns among several arrays and sizes.
    static constexpr std::size_t graphs_per_loop = 32;

    std::map<int, std::vector<loop_graph>> graphs_;
};

/// Memory through which values reach the host, or a library on it. It grows, and keeps no contents when it does.
class staging_buffer {
public:
    explicit staging_buffer(bool is_pinned) : is_pinned_(is_pinned) {}
    staging_buffer(const staging_buffer&) = delete;
    staging_buffer& operator=(const staging_buffer&) = delete;
    ~staging_buffer() { release(); }

    void* data() const { return data_; }
    std::int64_t size() const { return size_; }

    /// No kernel may still use the old memory.
    cudaError_t grow(std::int64_t bytes) {
        release();
        const auto wanted = static_cast<std::size_t>(bytes);
        void* made = nullptr;
        const cudaError_t outcome = is_pinned_
                                        ? cudaHostAlloc(&made, wanted, cudaHostAllocMapped | cudaHostAllocPortable)
                                        : cudaMalloc(&made, wanted);
        if (outcome != cudaSuccess) return outcome;
        data_ = made;
        size_ = bytes;
        return cudaSuccess;
    }

private:
    void release() {
        if (data_ != nullptr) static_cast<void>(is_pinned_ ? cudaFreeHost(data_) : cudaFree(data_));
        data_ = nullptr;
        size_ = 0;
    }

    bool is_pinned_;
    void* data_ = nullptr;
    std::int64_t size_ = 0;
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
