#pragma once

// Stands in for cuDNN's graph interface: one convolution of packed NCHW tensors, by the formula. A descriptor takes
// only its own attributes, and needs all of them. It does not own those that it refers to.

#include <cuda_runtime.h>

#include <algorithm>
#include <cstring>
#include <map>

// NOLINTBEGIN(readability-identifier-naming): the names are those of cuDNN

// clang-format off
enum cudnnStatus_t { CUDNN_STATUS_SUCCESS, CUDNN_STATUS_BAD_PARAM = 2000, CUDNN_STATUS_NOT_SUPPORTED = 3000,
    CUDNN_STATUS_NOT_SUPPORTED_SHAPE = 3002 };
#define CUDNN_STATUS_CATEGORY(status) ((status) / 1000 * 1000)
enum cudnnDataType_t { CUDNN_DATA_FLOAT, CUDNN_DATA_DOUBLE };
enum cudnnConvolutionMode_t { CUDNN_CROSS_CORRELATION };
enum cudnnBackendHeurMode_t { CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK };
enum cudnnBackendBehaviorNote_t { CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION, CUDNN_BEHAVIOR_NOTE_TYPE_COUNT };
enum cudnnBackendNumericalNote_t { CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC, CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS,
    CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION, CUDNN_NUMERICAL_NOTE_TENSOR_CORE, CUDNN_NUMERICAL_NOTE_WINOGRAD,
    CUDNN_NUMERICAL_NOTE_FFT, CUDNN_NUMERICAL_NOTE_TYPE_COUNT };
enum cudnnBackendAttributeType_t { CUDNN_TYPE_INT64, CUDNN_TYPE_DOUBLE, CUDNN_TYPE_VOID_PTR, CUDNN_TYPE_HANDLE,
    CUDNN_TYPE_BACKEND_DESCRIPTOR, /* the rest have four bytes */ CUDNN_TYPE_FLOAT, CUDNN_TYPE_DATA_TYPE,
    CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_TYPE_HEUR_MODE, CUDNN_TYPE_NUMERICAL_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE };

/// Each operation has the place of its result among x, the filter and y.
enum cudnnBackendDescriptorType_t { CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
    CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR, CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
    CUDNN_BACKEND_TENSOR_DESCRIPTOR, CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR,
    CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR,
    CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, CUDNN_BACKEND_ENGINE_DESCRIPTOR };

/// Ten times the type of its descriptor, plus its place among that type's `emulated::attributes`.
enum cudnnBackendAttributeName_t {
    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA,
    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X = 10, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA,
    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X = 20, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
    CUDNN_ATTR_TENSOR_UNIQUE_ID = 30, CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT,
    CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_ATTR_TENSOR_STRIDES,
    CUDNN_ATTR_CONVOLUTION_COMP_TYPE = 40, CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS,
    CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_ATTR_CONVOLUTION_DILATIONS,
    CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES,
    CUDNN_ATTR_OPERATIONGRAPH_OPS = 50,
    CUDNN_ATTR_DEVICEPROP_HANDLE = 60,
    CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH = 70, CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_ATTR_ENGINEHEUR_DEVICEPROP,
    CUDNN_ATTR_ENGINEHEUR_RESULTS,
    CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG = 80, CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP,
    CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
    CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS = 90, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_ATTR_VARIANT_PACK_WORKSPACE,
    CUDNN_ATTR_ENGINECFG_ENGINE = 100,
    CUDNN_ATTR_ENGINE_NUMERICAL_NOTE = 110, CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE };
// clang-format on

struct cudnnContext {
    cudaStream_t stream;
};
using cudnnHandle_t = cudnnContext*;
using cudnnBackendDescriptor_t = void*;

namespace emulated {

/// The type and the count of each attribute that a descriptor is given. `CUDNN_TYPE_DOUBLE` takes a `float` too.
inline std::vector<std::pair<cudnnBackendAttributeType_t, std::int64_t>> attributes(cudnnBackendDescriptorType_t of) {
    constexpr std::pair<cudnnBackendAttributeType_t, std::int64_t> part{CUDNN_TYPE_BACKEND_DESCRIPTOR, 1},
        factor{CUDNN_TYPE_DOUBLE, 1}, type{CUDNN_TYPE_DATA_TYPE, 1}, one{CUDNN_TYPE_INT64, 1}, two{CUDNN_TYPE_INT64, 2},
        four{CUDNN_TYPE_INT64, 4};
    switch (of) {
    case CUDNN_BACKEND_TENSOR_DESCRIPTOR: return {one, type, one, four, four};
    case CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR: return {type, {CUDNN_TYPE_CONVOLUTION_MODE, 1}, one, two, two, two, two};
    case CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR: return {part};
    case CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR: return {{CUDNN_TYPE_HANDLE, 1}};
    case CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR: return {part, {CUDNN_TYPE_HEUR_MODE, 1}, part};
    case CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR: return {part, part};
    case CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR:
        return {{CUDNN_TYPE_INT64, 3}, {CUDNN_TYPE_VOID_PTR, 3}, {CUDNN_TYPE_VOID_PTR, 1}};
    default: return {part, part, part, part, factor, factor};
    }
}

/// In the order in which they are suggested: first those that no program may use, and last the only fallback. From
/// `unordered` to `fourier` each has one of the numerical notes, in their order.
enum engine { compiled, greedy, unsupported, unordered, narrowing, sloppy, tensor_core, winograd, fourier, direct };

struct descriptor {
    cudnnBackendDescriptorType_t type;
    bool is_final = false;
    std::map<int, std::vector<std::int64_t>> values{};  ///< a factor is there as a whole number
    const descriptor* source = nullptr;                 ///< what has filled in a configuration or an engine
    engine chosen = direct;

    [[nodiscard]] const descriptor& part(int name) const {
        return *reinterpret_cast<const descriptor*>(values.at(name)[0]);  // NOLINT(performance-no-int-to-ptr)
    }
};

/// What an operation describes. Its tensors are x, the filter and y.
struct convolution {
    using numbers = std::vector<std::int64_t>;
    std::size_t result;
    std::vector<descriptor> tensors;
    numbers x, w, y, before, after, dilation, stride;
    std::int64_t type, alpha, beta;

    explicit convolution(const descriptor& it)
        : result(it.type), tensors{it.part(10 * it.type), it.part(10 * it.type + 1), it.part(10 * it.type + 2)} {
        const auto& window = it.part(10 * it.type + 3).values;
        x = tensors[0].values[CUDNN_ATTR_TENSOR_DIMENSIONS], w = tensors[1].values[CUDNN_ATTR_TENSOR_DIMENSIONS];
        y = tensors[2].values[CUDNN_ATTR_TENSOR_DIMENSIONS], type = window.at(CUDNN_ATTR_CONVOLUTION_COMP_TYPE)[0];
        before = window.at(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS),
        after = window.at(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS);
        dilation = window.at(CUDNN_ATTR_CONVOLUTION_DILATIONS),
        stride = window.at(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES);
        alpha = it.values.at(10 * it.type + 4)[0], beta = it.values.at(10 * it.type + 5)[0];
    }

    [[nodiscard]] bool is_valid() const {
        bool valid = x[0] == y[0] && x[1] % w[1] == 0 && y[1] == w[0] && y[1] % (x[1] / w[1]) == 0;
        for (const std::size_t a : {0U, 1U})
            valid &= y[a + 2] == 1 + (x[a + 2] + before[a] + after[a] - (w[a + 2] - 1) * dilation[a] - 1) / stride[a];
        for (const descriptor& each : tensors) valid &= each.values.at(CUDNN_ATTR_TENSOR_DATA_TYPE)[0] == type;
        return valid;
    }

    template <class T>
    void run(const numbers& pointers) const {
        const auto of = [&](std::size_t d) { return reinterpret_cast<T*>(pointers[(result + d) % 3]); };  // NOLINT
        const numbers& made = tensors[result].values.at(CUDNN_ATTR_TENSOR_DIMENSIONS);
        if (beta == 0) std::fill_n(of(0), made[0] * made[1] * made[2] * made[3], T{});
        const std::int64_t plane = y[2] * y[3], taps = w[2] * w[3], outputs = y[1] / (x[1] / w[1]);
        for (std::int64_t out = 0; out < y[0] * y[1] * plane; ++out)
            for (std::int64_t tap = 0, k = out / plane % y[1]; tap < w[1] * taps; ++tap) {
                const std::int64_t i = out / y[3] % y[2] * stride[0] + tap / w[3] % w[2] * dilation[0] - before[0];
                const std::int64_t j = out % y[3] * stride[1] + tap % w[3] * dilation[1] - before[1];
                if (i < 0 || i >= x[2] || j < 0 || j >= x[3]) continue;
                const std::int64_t channel = out / (y[1] * plane) * x[1] + k / outputs * w[1] + tap / taps;
                const std::int64_t at[] = {(channel * x[2] + i) * x[3] + j, k * w[1] * taps + tap, out};
                of(0)[at[result]] += static_cast<T>(alpha) * of(1)[at[(result + 1) % 3]] * of(2)[at[(result + 2) % 3]];
            }
    }
};

}  // namespace emulated

inline const char* cudnnGetErrorString(cudnnStatus_t) { return "CUDNN_STATUS_BAD_PARAM"; }
inline cudnnStatus_t cudnnCreate(cudnnHandle_t* made) {
    return emulated::is_to_fail() ? CUDNN_STATUS_BAD_PARAM : (*made = new cudnnContext{}, CUDNN_STATUS_SUCCESS);
}
inline cudnnStatus_t cudnnDestroy(cudnnHandle_t it) { return delete it, CUDNN_STATUS_SUCCESS; }
inline cudnnStatus_t cudnnSetStream(cudnnHandle_t it, cudaStream_t on) { return it->stream = on, CUDNN_STATUS_SUCCESS; }
inline cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type, cudnnBackendDescriptor_t* made) {
    return *made = new emulated::descriptor{.type = type}, CUDNN_STATUS_SUCCESS;
}
inline cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t it) {
    return delete static_cast<emulated::descriptor*>(it), CUDNN_STATUS_SUCCESS;
}

inline cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t to, cudnnBackendAttributeName_t name,
                                              cudnnBackendAttributeType_t type, std::int64_t count, const void* from) {
    auto& it = *static_cast<emulated::descriptor*>(to);
    const std::pair given(type == CUDNN_TYPE_FLOAT ? CUDNN_TYPE_DOUBLE : type, count);
    if (it.is_final || name / 10 != it.type || emulated::attributes(it.type).at(name % 10U) != given)
        return CUDNN_STATUS_BAD_PARAM;
    auto& kept = it.values[name] = std::vector<std::int64_t>(static_cast<std::size_t>(count));
    if (type == CUDNN_TYPE_FLOAT) kept[0] = static_cast<std::int64_t>(*static_cast<const float*>(from));
    else if (type == CUDNN_TYPE_DOUBLE) kept[0] = static_cast<std::int64_t>(*static_cast<const double*>(from));
    else std::memcpy(kept.data(), from, kept.size() * (type < CUDNN_TYPE_FLOAT ? 8 : 4));
    return type != CUDNN_TYPE_BACKEND_DESCRIPTOR || it.part(name).is_final ? CUDNN_STATUS_SUCCESS
                                                                           : CUDNN_STATUS_BAD_PARAM;
}

inline cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t finished) {
    auto& it = *static_cast<emulated::descriptor*>(finished);
    if (it.is_final || it.values.size() != emulated::attributes(it.type).size()) return CUDNN_STATUS_BAD_PARAM;
    if (it.type == CUDNN_BACKEND_TENSOR_DESCRIPTOR) {
        const auto& count = it.values[CUDNN_ATTR_TENSOR_DIMENSIONS];
        const std::vector<std::int64_t> packed{count[1] * count[2] * count[3], count[2] * count[3], count[3], 1};
        if (std::ranges::min(count) < 1 || it.values[CUDNN_ATTR_TENSOR_STRIDES] != packed)
            return CUDNN_STATUS_BAD_PARAM;
    } else if (it.type < CUDNN_BACKEND_TENSOR_DESCRIPTOR) {
        if (!emulated::convolution(it).is_valid()) return CUDNN_STATUS_BAD_PARAM;
    } else if (it.type == CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR) {
        if (!emulated::device.supports_convolutions) return CUDNN_STATUS_NOT_SUPPORTED_SHAPE;
    } else if (it.type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR) {
        it.chosen = it.part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).chosen;
        if (it.chosen == emulated::unsupported) return CUDNN_STATUS_NOT_SUPPORTED;
    }
    return it.is_final = true, CUDNN_STATUS_SUCCESS;
}

inline cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t from, cudnnBackendAttributeName_t name,
                                              cudnnBackendAttributeType_t type, std::int64_t room, std::int64_t* count,
                                              void* to) {
    using namespace emulated;
    const auto& it = *static_cast<const descriptor*>(from);
    if (!it.is_final || name / 10 != it.type || room < 1) return CUDNN_STATUS_BAD_PARAM;
    *count = 0;
    const auto fill = [&](cudnnBackendDescriptorType_t wanted, int chosen) {
        auto& blank = *static_cast<descriptor*>(static_cast<void**>(to)[(*count)++]);
        if (blank.type != wanted || blank.is_final) std::abort();
        blank = {.type = wanted, .is_final = true, .source = &it, .chosen = static_cast<engine>(chosen)};
    };
    if (name == CUDNN_ATTR_ENGINEHEUR_RESULTS && type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
        if (it.values.at(CUDNN_ATTR_ENGINEHEUR_MODE)[0] == CUDNN_HEUR_MODE_FALLBACK)
            fill(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, direct);
        else
            for (int each = 0; each < direct && each < room; ++each) fill(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, each);
    } else if (name == CUDNN_ATTR_ENGINECFG_ENGINE && type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
        fill(CUDNN_BACKEND_ENGINE_DESCRIPTOR, it.chosen);
    } else if (name == CUDNN_ATTR_ENGINE_NUMERICAL_NOTE && type == CUDNN_TYPE_NUMERICAL_NOTE) {
        if (it.chosen >= unordered && it.chosen <= fourier)
            static_cast<cudnnBackendNumericalNote_t*>(to)[(*count)++] =
                cudnnBackendNumericalNote_t(it.chosen - unordered);
    } else if (name == CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE && type == CUDNN_TYPE_BEHAVIOR_NOTE) {
        if (it.chosen == compiled)
            static_cast<cudnnBackendBehaviorNote_t*>(to)[(*count)++] = CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION;
    } else if (name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE && type == CUDNN_TYPE_INT64) {
        static_cast<std::int64_t*>(to)[(*count)++] = it.chosen == greedy ? std::int64_t{1} << 32 : 0;
    } else {
        return CUDNN_STATUS_BAD_PARAM;
    }
    return CUDNN_STATUS_SUCCESS;
}

/// Some real engines fault on a pointer that is not aligned to 16 bytes, whatever alignment its tensor was given.
inline cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t execution_plan,
                                         cudnnBackendDescriptor_t variant_pack) {
    using namespace emulated;
    const auto &plan = *static_cast<const descriptor*>(execution_plan), &pack = *static_cast<descriptor*>(variant_pack);
    if (!plan.is_final || !pack.is_final || plan.chosen < tensor_core) return CUDNN_STATUS_BAD_PARAM;
    const descriptor& heuristic = *plan.part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).source;
    const convolution it(heuristic.part(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH).part(CUDNN_ATTR_OPERATIONGRAPH_OPS));
    const auto& names = pack.values.at(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
    convolution::numbers pointers;
    for (const descriptor& each : it.tensors) {
        const auto place = std::ranges::find(names, each.values.at(CUDNN_ATTR_TENSOR_UNIQUE_ID)[0]) - names.begin();
        pointers.push_back(pack.values.at(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS).at(static_cast<std::size_t>(place)));
        if (pointers.back() % 16 != 0) return CUDNN_STATUS_BAD_PARAM;
    }
    const bool is_float = it.type == CUDNN_DATA_FLOAT;
    const char* const ways[] = {"to input", "to weights", "forward"};
    const char* const methods[] = {is_float ? " tf32" : "", " winograd", " fourier", ""};
    device.library_calls.push_back(ways[it.result] + std::string(it.beta == 1 ? " adds" : "") +
                                   methods[plan.chosen - tensor_core]);
    const auto work = [=] { is_float ? it.run<float>(pointers) : it.run<double>(pointers); };
    return enqueue(handle->stream, work) == cudaSuccess ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

// NOLINTEND(readability-identifier-naming)
