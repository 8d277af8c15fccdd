#pragma once

#include <cuda_runtime.h>
#include <sanitizer/asan_interface.h>

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <thread>
#include <utility>

// The state behind the runtime: memory, and the order of the work on streams. Work runs only when the host waits for
// it, and then only with the work that it depends on. So a missing dependency shows as a stale result.

namespace emulated {

/// The first `count` items that a stream was ever given.
struct position {
    emulated_stream* stream = nullptr;
    std::size_t count = 0;
};

struct item {
    std::function<void()> work;
    std::vector<position> after;
};

}  // namespace emulated

struct emulated_event {
    int device = 0;
    emulated::position recorded{};
    bool is_captured = false;
};

struct emulated_graph;

struct emulated_node {
    std::function<void()> work{};
    const emulated_node* follows = nullptr;
    std::vector<std::shared_ptr<emulated_graph>> bodies{};
    std::vector<cudaGraph_t> body_handles{};
};

namespace emulated {

struct condition {
    std::optional<unsigned> value;  ///< its node uses it up, so that one which nothing has set anew shows
    int nodes = 0;
};

}  // namespace emulated

/// Its nodes form one chain.
struct emulated_graph {
    std::vector<std::shared_ptr<emulated_node>> nodes;
    std::vector<std::pair<std::size_t, emulated_event*>> records;  ///< each event follows so many of the nodes
    std::vector<std::shared_ptr<emulated::condition>> conditions;
    bool is_body = false;
    bool is_captured = false;
};

struct emulated_executable : emulated_graph {};

struct emulated_stream {
    enum class kind { legacy, blocking, non_blocking };

    struct capture {
        emulated_graph* graph;
        cudaStreamCaptureMode mode;
        std::thread::id thread;
        bool is_void = false;
        cudaGraphNode_t last = nullptr;  ///< which the next node follows
    };

    int device = 0;
    kind is = kind::non_blocking;
    std::deque<emulated::item> waiting{};
    std::size_t done = 0;
    std::unique_ptr<capture> captured{};

    emulated::position end() { return {.stream = this, .count = done + waiting.size()}; }
};

namespace emulated {

struct allocation {
    std::size_t bytes;
    int device;
    cudaMemoryType type;

    /// The libraries' workspaces, which nothing touches here, would take most of the time.
    [[nodiscard]] bool is_guarded() const { return type == cudaMemoryTypeDevice && bytes <= 1 << 24; }
};

struct machine {
    std::map<char*, allocation> allocations;
    std::deque<emulated_stream> streams;  ///< a destroyed one stays, since its work still runs
    std::map<int, emulated_stream*> legacy_streams;
    std::map<std::pair<std::thread::id, int>, emulated_stream*> thread_streams;
    std::map<int, cudaError_t> sticky_errors;
    int running_device = 0;

    emulated_stream* add_stream(emulated_stream::kind is) {
        emulated_stream& made = streams.emplace_back();
        made.device = device.current_device;
        made.is = is;
        return &made;
    }

    /// The default streams are those of the current device.
    emulated_stream& resolve(cudaStream_t stream) {
        if (stream != nullptr && stream != cudaStreamPerThread) return *stream;
        emulated_stream*& found = stream == nullptr
                                      ? legacy_streams[device.current_device]
                                      : thread_streams[{std::this_thread::get_id(), device.current_device}];
        if (found == nullptr)
            found = add_stream(stream == nullptr ? emulated_stream::kind::legacy : emulated_stream::kind::blocking);
        return *found;
    }

    /// The legacy stream and the blocking streams of one device wait for each other.
    static bool synchronizes(const emulated_stream& a, const emulated_stream& b) {
        using kind = emulated_stream::kind;
        return a.device == b.device && a.is != b.is && a.is != kind::non_blocking && b.is != kind::non_blocking;
    }

    void push(emulated_stream& stream, std::function<void()> work, position after = {}) {
        item made{.work = std::move(work), .after = {after}};
        for (emulated_stream& other : streams)
            if (synchronizes(stream, other) && !other.waiting.empty()) made.after.push_back(other.end());
        stream.waiting.push_back(std::move(made));
    }

    /// Device memory is poisoned except while the device works, so the host cannot touch it.
    void run_to(position end) {
        guard(false);
        advance(end);
        guard(true);
    }

    [[nodiscard]] const allocation* find(const void* pointer) const {
        const auto after = allocations.upper_bound(const_cast<char*>(static_cast<const char*>(pointer)));
        if (after == allocations.begin()) return nullptr;
        const auto& [start, it] = *std::prev(after);
        return pointer < start + it.bytes ? &it : nullptr;
    }

private:
    void advance(position end) {
        while (end.stream != nullptr && end.stream->done < end.count) {
            const item next = std::move(end.stream->waiting.front());
            for (const position each : next.after) advance(each);
            end.stream->waiting.pop_front();
            ++end.stream->done;
            running_device = end.stream->device;
            if (next.work && sticky_errors[running_device] == cudaSuccess) next.work();
        }
    }

    void guard(bool closes) const {
        for (const auto& [start, it] : allocations) {
            if (!it.is_guarded()) continue;
            if (closes && device.guards_memory) ASAN_POISON_MEMORY_REGION(start, it.bytes);
            else ASAN_UNPOISON_MEMORY_REGION(start, it.bytes);
        }
    }
};

extern machine state;

/// Makes `error` the thread's last one, and returns it.
cudaError_t fail(cudaError_t error);

/// After a kernel has failed, every call on its device does.
cudaError_t status_of(int of_device, cudaError_t planned = cudaErrorInvalidValue);

/// Every use of a stream starts with this.
cudaError_t check_stream(const emulated_stream& stream);

cudaError_t refuse_in_capture(emulated_stream& stream, cudaError_t error = cudaErrorStreamCaptureUnsupported);

}  // namespace emulated
