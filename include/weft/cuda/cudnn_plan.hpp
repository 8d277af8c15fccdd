#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <weft/backend/cuda/queue.hpp>
#include <weft/cuda/cudnn_descriptor.hpp>
#include <weft/kernels/conv/elements.hpp>

// Describes one convolution to cuDNN as a graph, and chooses the engine that runs it. No pointer has a say in that.

namespace weft::detail::gpu::inline WEFT_ISA {

inline constexpr std::int64_t cudnn_workspace_bytes = 128 << 20;

/// Of every tensor that cuDNN gets. Promising less would not do: some engines accept that, and then fault.
inline constexpr std::int64_t cudnn_alignment = 16;

/// By these a call tells a plan which pointer is which tensor.
inline constexpr std::int64_t x_name = 0, weight_name = 1, y_name = 2;

/// cuDNN has an operation for each of the three tensors that may be the result.
struct cudnn_direction {
    cudnnBackendDescriptorType_t operation;
    std::int64_t result;
    cudnnBackendAttributeName_t x, weight, y, window, alpha, beta;
};

inline constexpr cudnn_direction cudnn_to_y{.operation = CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
                                            .result = y_name,
                                            .x = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                                            .weight = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
                                            .y = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
                                            .window = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
                                            .alpha = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
                                            .beta = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA};

inline constexpr cudnn_direction cudnn_to_x{.operation = CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
                                            .result = x_name,
                                            .x = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
                                            .weight = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
                                            .y = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
                                            .window = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
                                            .alpha = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
                                            .beta = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA};

inline constexpr cudnn_direction cudnn_to_weight{
    .operation = CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
    .result = weight_name,
    .x = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
    .weight = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
    .y = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
    .window = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
    .alpha = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
    .beta = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA};

/// A convolution of packed tensors. cuDNN tells the number of groups from their channels.
struct convolution_call {
    cudnn_direction way;
    bool is_double;
    bool adds;
    ops::sliding rows, columns;
    windows::point x, weight, y;

    /// cuDNN's engines pad both sides alike, and count in `int`.
    bool suits_cudnn() const {
        const auto fits = [](const ops::sliding& axis, std::int64_t input, std::int64_t taps, std::int64_t output) {
            const std::int64_t room = input + 2 * axis.before - (taps - 1) * axis.dilation - 1;
            return room >= 0 && room / axis.stride + 1 == output;
        };
        for (const windows::point& each : {x, weight, y})
            if (const std::int64_t size = each.n * each.c * each.i * each.j; size == 0 || size > INT32_MAX)
                return false;
        return fits(rows, x.i, weight.i, y.i) && fits(columns, x.j, weight.j, y.j);
    }

    /// The extents of `y` follow from the rest.
    using key = std::array<std::int64_t, 17>;

    key identity() const {
        return {way.operation,    is_double,      adds,    rows.stride, rows.dilation, rows.before, columns.stride,
                columns.dilation, columns.before, x.n,     x.c,         x.i,           x.j,         weight.n,
                weight.c,         weight.i,       weight.j};
    }
};

/// What the options of a program allow an engine to do.
struct engine_rules {
    bool allows_tf32;
    bool allows_winograd;  ///< or Fourier transforms, which spread rounding errors and NaNs as it does

    bool allow(cudnnBackendNumericalNote_t note, bool is_double) const {
        if (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE) return allows_tf32 || is_double;
        if (note == CUDNN_NUMERICAL_NOTE_WINOGRAD || note == CUDNN_NUMERICAL_NOTE_FFT) return allows_winograd;
        return note != CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC && note != CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS &&
               note != CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION;
    }
};

/// Returns false after writing a complaint.
inline bool check_dnn(queue& q, cudnnStatus_t outcome) {
    if (outcome != CUDNN_STATUS_SUCCESS && !q.failed()) q.complaint << "cuDNN: " << cudnnGetErrorString(outcome);
    return outcome == CUDNN_STATUS_SUCCESS;
}

/// What cuDNN does not support is no failure, since the plain kernels take it.
inline bool is_supported(queue& q, cudnnStatus_t outcome) {
    return CUDNN_STATUS_CATEGORY(outcome) != CUDNN_STATUS_NOT_SUPPORTED && check_dnn(q, outcome);
}

inline cudnn_descriptor describe_tensor(const windows::point& p, std::int64_t name, bool is_double) {
    return cudnn_descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
        .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, {name})
        .set(CUDNN_ATTR_TENSOR_DATA_TYPE, {is_double ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT})
        .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {cudnn_alignment})
        .set(CUDNN_ATTR_TENSOR_DIMENSIONS, {p.n, p.c, p.i, p.j})
        .set(CUDNN_ATTR_TENSOR_STRIDES, {p.c * p.i * p.j, p.i * p.j, p.j, std::int64_t{1}})
        .finalize();
}

inline cudnn_descriptor describe_graph(const convolution_call& call) {
    const auto window =
        cudnn_descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
            .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, {call.is_double ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT})
            .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, {CUDNN_CROSS_CORRELATION})
            .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {std::int64_t{2}})
            .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, {call.rows.before, call.columns.before})
            .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, {call.rows.before, call.columns.before})
            .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, {call.rows.dilation, call.columns.dilation})
            .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, {call.rows.stride, call.columns.stride})
            .finalize();
    const auto operation = cudnn_descriptor(call.way.operation)
                               .set(call.way.x, describe_tensor(call.x, x_name, call.is_double))
                               .set(call.way.weight, describe_tensor(call.weight, weight_name, call.is_double))
                               .set(call.way.y, describe_tensor(call.y, y_name, call.is_double))
                               .set(call.way.window, window);
    if (call.is_double) operation.set(call.way.alpha, {1.0}).set(call.way.beta, {call.adds ? 1.0 : 0.0});
    else operation.set(call.way.alpha, {1.0F}).set(call.way.beta, {call.adds ? 1.0F : 0.0F});
    return cudnn_descriptor(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
        .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation.finalize())
        .finalize();
}

/// An engine that compiles its kernel would take seconds to plan, and its plan would have to outlive any recording.
inline bool is_allowed(const cudnn_descriptor& engine, const engine_rules& rules, bool is_double) {
    const auto notes =
        engine.values<cudnnBackendNumericalNote_t>(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
    const auto habits =
        engine.values<cudnnBackendBehaviorNote_t>(CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_BEHAVIOR_NOTE_TYPE_COUNT);
    return engine.ok() && std::ranges::count(habits, CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION) == 0 &&
           std::ranges::all_of(notes, [&](cudnnBackendNumericalNote_t each) { return rules.allow(each, is_double); });
}

/// The plan of the first engine that cuDNN suggests, the rules allow, and the workspace holds. It runs nothing, so the
/// choice is the same each time. `device` describes the GPU.
inline std::optional<cudnn_descriptor> choose_plan(queue& q, const cudnn_descriptor& device,
                                                   const convolution_call& call, const engine_rules& rules) {
    constexpr std::size_t most_suggestions = 128;
    const cudnn_descriptor graph = describe_graph(call);
    for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
        const auto heuristic = cudnn_descriptor(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
                                   .set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
                                   .set(CUDNN_ATTR_ENGINEHEUR_MODE, {mode})
                                   .set(CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, device)
                                   .finalize();
        for (const cudnn_descriptor& configuration :
             heuristic.parts(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, most_suggestions)) {
            const auto engines = configuration.parts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1);
            if (engines.empty() || !is_allowed(engines[0], rules, call.is_double)) continue;
            auto plan = cudnn_descriptor(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
                            .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration)
                            .set(CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP, device)
                            .finalize();
            const auto bytes = plan.values<std::int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, 1);
            if (!bytes.empty() && bytes[0] <= cudnn_workspace_bytes) return plan;
        }
        if (!is_supported(q, heuristic.outcome()) && q.failed()) break;
    }
    return std::nullopt;
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
