#pragma once

#include <utility>
#include <weft/backend/cuda/queue.hpp>

// Captures what a queue launches into a CUDA graph, or into a body of a conditional node.

namespace weft::detail::gpu::inline WEFT_ISA {

/// Until it ends, the queue launches into a new graph. That goes through a stream of the queue's own, since the default
/// stream cannot be captured. The mode lets a library allocate at its first use.
class graph_capture {
public:
    explicit graph_capture(queue& q) : q_(q), outer_(q.on), was_captured_(q.is_captured) { begin(); }
    graph_capture(const graph_capture&) = delete;
    graph_capture& operator=(const graph_capture&) = delete;
    ~graph_capture() { end(); }

    /// After `end`, it starts a further graph.
    void begin() {
        cudaStream_t own = nullptr;
        if (q_.failed() || !q_.check(q_.spare_streams.take(own), "creating a stream")) return;
        is_open_ = q_.check(cudaStreamBeginCapture(own, cudaStreamCaptureModeRelaxed), "capturing");
        if (!is_open_) return q_.spare_streams.put_back(own);
        q_.on = own;
        q_.is_captured = true;
    }

    /// The graph is of use only if the queue has not failed.
    captured_graph end() {
        if (!std::exchange(is_open_, false)) return nullptr;
        cudaGraph_t graph = nullptr;
        q_.check(cudaStreamEndCapture(q_.on, &graph), "capturing");
        q_.spare_streams.put_back(std::exchange(q_.on, outer_));
        q_.is_captured = was_captured_;
        return captured_graph(graph);
    }

private:
    queue& q_;
    cudaStream_t outer_;
    bool was_captured_;
    bool is_open_ = false;
};

/// The graph of what `enqueue()` launches.
template <class Enqueue>
captured_graph capture_graph(queue& q, const Enqueue& enqueue) {
    graph_capture capture(q);
    if (!q.failed()) enqueue();
    return capture.end();
}

/// It is empty if the queue has failed.
inline executable_graph instantiate(queue& q, const captured_graph& graph) {
    cudaGraphExec_t ready = nullptr;
    if (!q.failed()) q.check(cudaGraphInstantiate(&ready, graph.get(), 0), "instantiating a graph");
    return executable_graph(ready);
}

/// Until it ends, the queue launches into a body of a conditional node. A capture straight into the body would crash
/// the driver if anything voided it. So each run of launches is captured as a graph of its own, and becomes a child
/// graph of the body.
class body_capture {
public:
    body_capture(queue& q, cudaGraph_t body) : q_(q), outer_(std::exchange(q.body, this)), body_(body), run_(q) {}
    body_capture(const body_capture&) = delete;
    body_capture& operator=(const body_capture&) = delete;
    ~body_capture() { q_.body = outer_; }

    cudaGraph_t graph() const { return body_; }

    /// Adds a node behind what has been launched so far.
    void append(cudaGraphNodeParams& node) {
        end_run();
        cudaGraphNode_t earlier = last_;
        if (!q_.failed())
            q_.check(cudaGraphAddNode(&last_, body_, &earlier, nullptr, earlier != nullptr, &node), doing);
        run_.begin();
    }

    void end_run() {
        const captured_graph launches = run_.end();
        cudaGraphNode_t earlier = last_;
        std::size_t nodes = 0;
        if (!q_.failed() && q_.check(cudaGraphGetNodes(launches.get(), nullptr, &nodes), doing) && nodes > 0)
            q_.check(cudaGraphAddChildGraphNode(&last_, body_, &earlier, earlier != nullptr, launches.get()), doing);
    }

private:
    static constexpr const char* doing = "filling the body of a loop";

    queue& q_;
    body_capture* outer_;
    cudaGraph_t body_;
    cudaGraphNode_t last_ = nullptr;
    graph_capture run_;
};

/// A node of the graph or the body that a queue is captured into. A kernel ahead of it sets its `handle`, which picks
/// its body.
class conditional_node {
public:
    explicit conditional_node(queue& q) : q_(q) {
        if (q.failed()) return;
        cudaStreamCaptureStatus unused{};
        if (q.body != nullptr) graph_ = q.body->graph();
        else if (!q.check(cudaStreamGetCaptureInfo(q.on, &unused, nullptr, &graph_), doing)) return;
        q.check(cudaGraphConditionalHandleCreate(&handle_, graph_, 0, 0), doing);
    }

    cudaGraphConditionalHandle handle() const { return handle_; }

    /// Puts the node behind what has been launched so far.
    void add(cudaGraphConditionalNodeType type, unsigned bodies) {
        cudaGraphNodeParams made{};
        made.type = cudaGraphNodeTypeConditional;
        made.conditional.handle = handle_;
        made.conditional.type = type;
        made.conditional.size = bodies;
        if (q_.body != nullptr) q_.body->append(made);
        else if (!q_.failed()) append_to_stream(made);
        bodies_ = made.conditional.phGraph_out;
    }

    /// Fills a body with what `enqueue()` launches.
    template <class Enqueue>
    void fill(unsigned body, const Enqueue& enqueue) const {
        if (q_.failed()) return;
        body_capture capture(q_, bodies_[body]);
        if (!q_.failed()) enqueue();
        capture.end_run();
    }

private:
    static constexpr const char* doing = "adding a conditional node";

    void append_to_stream(cudaGraphNodeParams& made) {
        cudaStreamCaptureStatus unused{};
        const cudaGraphNode_t* earlier = nullptr;
        const cudaGraphEdgeData* edges = nullptr;
        std::size_t count = 0;
        cudaGraphNode_t node = nullptr;
        if (q_.check(cudaStreamGetCaptureInfo(q_.on, &unused, nullptr, nullptr, &earlier, &edges, &count), doing) &&
            q_.check(cudaGraphAddNode(&node, graph_, earlier, edges, count, &made), doing))
            q_.check(cudaStreamUpdateCaptureDependencies(q_.on, &node, nullptr, 1, cudaStreamSetCaptureDependencies),
                     doing);
    }

    queue& q_;
    cudaGraph_t graph_ = nullptr;
    cudaGraphConditionalHandle handle_{};
    cudaGraph_t* bodies_ = nullptr;
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
