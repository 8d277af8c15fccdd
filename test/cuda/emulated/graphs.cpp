#include <cuda_runtime.h>

#include <algorithm>

#include "machine.hpp"

// Graphs and their conditional nodes. A graph that branches is refused, since its nodes could run at once.

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's

using emulated::check_stream, emulated::device, emulated::fail, emulated::state, emulated::status_of;

namespace {

emulated::condition* condition_at(cudaGraphConditionalHandle handle) {
    return reinterpret_cast<emulated::condition*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

bool has_kernel_failed() { return state.sticky_errors[state.running_device] != cudaSuccess; }

void run_body(const emulated_graph& body) {
    for (const auto& each : body.nodes)
        if (!has_kernel_failed()) each->work();
}

void run_conditional(const emulated_node& node, cudaGraphConditionalNodeType type, emulated::condition& handle) {
    for (bool goes_on = device.runs_kernels; goes_on && !has_kernel_failed();) {
        const std::optional<unsigned> value = std::exchange(handle.value, std::nullopt);
        if (!value.has_value()) {
            device.hang = "no kernel has set the handle of a conditional node";
            return;
        }
        const std::size_t body = type == cudaGraphCondTypeSwitch ? *value : *value != 0 ? 0 : 1;
        if (body < node.bodies.size()) run_body(*node.bodies[body]);
        goes_on = type == cudaGraphCondTypeWhile && body == 0;
    }
}

/// A body has no event nodes, and each handle has one node.
bool is_sound(const emulated_graph& graph) {
    if (graph.is_captured || (graph.is_body && !graph.records.empty())) return false;
    for (const auto& each : graph.conditions)
        if (each->nodes != 1) return false;
    const emulated_node* last = nullptr;
    for (const auto& each : graph.nodes) {
        if (each->follows != std::exchange(last, each.get())) return false;
        for (const auto& body : each->bodies)
            if (!is_sound(*body)) return false;
    }
    return true;
}

emulated_node& add_node(emulated_graph& graph, const cudaGraphNode_t* earlier, std::size_t count) {
    emulated_node& made = *graph.nodes.emplace_back(std::make_shared<emulated_node>());
    made.follows = count == 1 ? *earlier : nullptr;
    return made;
}

}  // namespace

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    emulated_stream& it = state.resolve(stream);
    if (stream == nullptr || it.captured != nullptr) return fail(cudaErrorStreamCaptureUnsupported);
    if (const cudaError_t outcome = status_of(it.device)) return outcome;
    it.captured = std::make_unique<emulated_stream::capture>(
        emulated_stream::capture{.graph = new emulated_graph, .mode = mode, .thread = std::this_thread::get_id()});
    it.captured->graph->is_captured = true;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
    const auto ended = std::move(state.resolve(stream).captured);
    *graph = nullptr;
    if (ended == nullptr) return fail(cudaErrorInvalidValue);
    if (ended->is_void) {
        delete ended->graph;
        return fail(cudaErrorStreamCaptureInvalidated);
    }
    *graph = ended->graph;
    ended->graph->is_captured = false;
    return cudaSuccess;
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long*,
                                     cudaGraph_t* graph, const cudaGraphNode_t** last, const cudaGraphEdgeData**,
                                     std::size_t* count) {
    if (const cudaError_t outcome = cudaStreamIsCapturing(stream, status)) return outcome;
    if (*status != cudaStreamCaptureStatusActive) return cudaSuccess;
    const emulated_stream::capture& it = *state.resolve(stream).captured;
    if (graph != nullptr) *graph = it.graph;
    if (last != nullptr) *last = &it.last;
    if (count != nullptr) *count = it.last != nullptr ? 1 : 0;
    return cudaSuccess;
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* last, const cudaGraphEdgeData*,
                                                std::size_t count, unsigned flags) {
    emulated_stream& it = state.resolve(stream);
    if (const cudaError_t outcome = check_stream(it)) return outcome;
    if (it.captured == nullptr || count != 1 || flags != cudaStreamSetCaptureDependencies)
        return fail(cudaErrorInvalidValue);
    it.captured->last = *last;
    return cudaSuccess;
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph, unsigned,
                                             unsigned flags) {
    if (graph == nullptr || flags != 0) return fail(cudaErrorInvalidValue);
    if (const cudaError_t outcome = status_of(device.current_device)) return outcome;
    *handle = reinterpret_cast<cudaGraphConditionalHandle>(
        graph->conditions.emplace_back(std::make_shared<emulated::condition>()).get());
    return cudaSuccess;
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* earlier,
                             const cudaGraphEdgeData*, std::size_t count, cudaGraphNodeParams* parameters) {
    const auto [handle, type, size, unused] = parameters->conditional;
    const auto found = std::find_if(graph->conditions.begin(), graph->conditions.end(),
                                    [wanted = condition_at(handle)](const auto& each) { return each.get() == wanted; });
    const bool has_valid_size =
        size == 1 || (size == 2 && type == cudaGraphCondTypeIf) || (size > 0 && type == cudaGraphCondTypeSwitch);
    if (parameters->type != cudaGraphNodeTypeConditional || !has_valid_size || count > 1 ||
        found == graph->conditions.end() || (*found)->nodes > 0)
        return fail(cudaErrorInvalidValue);
    if (const cudaError_t outcome = status_of(device.current_device)) return outcome;
    emulated_node& made = add_node(*graph, earlier, count);
    made.work = [&made, kind = type, value = *found] { run_conditional(made, kind, *value); };
    for (unsigned i = 0; i < size; ++i) {
        made.body_handles.push_back(made.bodies.emplace_back(std::make_shared<emulated_graph>()).get());
        made.bodies.back()->is_body = true;
    }
    ++(*found)->nodes;
    parameters->conditional.phGraph_out = made.body_handles.data();
    *node = &made;
    return cudaSuccess;
}

/// It takes a clone, and a graph with conditional nodes has none.
cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* earlier,
                                       std::size_t count, cudaGraph_t child) {
    if (count > 1 || child->is_captured || !child->conditions.empty()) return fail(cudaErrorInvalidValue);
    if (const cudaError_t outcome = status_of(device.current_device)) return outcome;
    emulated_node& made = add_node(*graph, earlier, count);
    const auto clone = made.bodies.emplace_back(std::make_shared<emulated_graph>(*child));
    clone->is_body = true;
    made.work = [clone] { run_body(*clone); };
    *node = &made;
    return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
    if (nodes != nullptr) return fail(cudaErrorInvalidValue);
    *count = graph->nodes.size() + graph->records.size();
    return status_of(device.current_device);
}

/// Two threads that call it for one use of a handle could race.
void cudaGraphSetConditional(cudaGraphConditionalHandle handle, unsigned value) {
    if (handle == 0 || condition_at(handle)->value.has_value()) return emulated::fail_kernel();
    condition_at(handle)->value = value;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* ready, cudaGraph_t graph, unsigned long long) {
    if (emulated::voids_a_capture()) return fail(cudaErrorStreamCaptureUnsupported);
    if (const cudaError_t outcome = status_of(device.current_device)) return outcome;
    if (graph == nullptr || graph->is_body || !is_sound(*graph)) return fail(cudaErrorInvalidValue);
    ++device.instantiations;
    *ready = new emulated_executable{*graph};
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    if (graph->is_body || graph->is_captured) return fail(cudaErrorInvalidValue);
    delete graph;
    return cudaSuccess;
}

/// With conditional nodes it waits for the device, as drivers do.
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t ready) {
    device.waits += ready->conditions.empty() ? 0 : 1;
    delete ready;
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t ready, cudaStream_t stream) {
    emulated_stream& it = state.resolve(stream);
    if (it.captured != nullptr) return emulated::refuse_in_capture(it);
    if (const cudaError_t outcome = check_stream(it)) return outcome;
    state.push(it, nullptr);
    const std::size_t start = it.end().count;
    for (const auto& each : ready->nodes) state.push(it, [each] { each->work(); });
    for (const auto& [nodes, event] : ready->records) event->recorded = {.stream = &it, .count = start + nodes};
    return cudaSuccess;
}

// NOLINTEND(readability-identifier-naming)
