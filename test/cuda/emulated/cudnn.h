#pragma once

// Stands in for cuDNN: its three convolutions on packed NCHW tensors, by the formula and with the checks of its manual.

#include <cuda_runtime.h>

// NOLINTBEGIN(readability-identifier-naming): the names are those of cuDNN

enum cudnnStatus_t { CUDNN_STATUS_SUCCESS, CUDNN_STATUS_BAD_PARAM = 2000, CUDNN_STATUS_NOT_SUPPORTED = 3000 };
#define CUDNN_STATUS_CATEGORY(status) ((status) / 1000 * 1000)
enum cudnnDataType_t { CUDNN_DATA_FLOAT, CUDNN_DATA_DOUBLE };
enum cudnnTensorFormat_t { CUDNN_TENSOR_NCHW };
enum cudnnConvolutionMode_t { CUDNN_CROSS_CORRELATION };
enum cudnnMathType_t { CUDNN_DEFAULT_MATH, CUDNN_FMA_MATH };
enum cudnnDeterminism_t { CUDNN_NON_DETERMINISTIC, CUDNN_DETERMINISTIC };

namespace emulated {

/// In the order in which they are guessed.
enum algorithm { unordered, greedy, sound };

struct guess {
    algorithm algo;
    cudnnStatus_t status;
    cudnnDeterminism_t determinism;
};

struct tensor {
    cudnnDataType_t type;
    int n, c, h, w;

    [[nodiscard]] int at(int image, int channel, int i, int j) const { return ((image * c + channel) * h + i) * w + j; }
};

struct window {
    int pad[2], stride[2], dilation[2];
    int groups = 1;
    cudnnMathType_t math = CUDNN_DEFAULT_MATH;
};

struct handle {
    cudaStream_t stream;
};

/// `tensors` and `data` are those of x, the filter and y. The one at `result` gets the sums of products of the others.
template <class T>
void correlate(const std::vector<tensor>& tensors, const window& how, std::vector<const void*> data, std::size_t result,
               T alpha, T beta) {
    const tensor &x = tensors[0], &w = tensors[1], &y = tensors[2];
    T* const to = static_cast<T*>(const_cast<void*>(data[result]));
    for (int e = 0; e < tensors[result].at(tensors[result].n, 0, 0, 0); ++e) to[e] = beta == 0 ? 0 : beta * to[e];
    for (int out = 0; out < y.at(y.n, 0, 0, 0); ++out) {
        const int k = out / (y.h * y.w) % y.c;
        for (int tap = 0; tap < w.c * w.h * w.w; ++tap) {
            const int i = out / y.w % y.h * how.stride[0] + tap / w.w % w.h * how.dilation[0] - how.pad[0];
            const int j = out % y.w * how.stride[1] + tap % w.w * how.dilation[1] - how.pad[1];
            if (i < 0 || i >= x.h || j < 0 || j >= x.w) continue;
            const int places[] = {x.at(out / (y.c * y.h * y.w), k / (y.c / how.groups) * w.c + tap / (w.h * w.w), i, j),
                                  w.at(k, 0, 0, 0) + tap, out};
            const auto other = [&](std::size_t d) {
                return static_cast<const T*>(data[(result + d) % 3])[places[(result + d) % 3]];
            };
            to[places[result]] += alpha * other(1) * other(2);
        }
    }
}

inline cudnnStatus_t convolve(const handle* it, const std::vector<tensor>& tensors, const window& how,
                              const std::vector<const void*>& data, std::size_t result, algorithm chosen,
                              const void* alpha, const void* beta) {
    const tensor &x = tensors[0], &w = tensors[1], &y = tensors[2];
    const auto output = [&](int a, int input, int taps) {
        return 1 + (input + 2 * how.pad[a] - (taps - 1) * how.dilation[a] - 1) / how.stride[a];
    };
    if (chosen != sound || x.n != y.n || x.c != w.c * how.groups || y.c != w.n || y.h != output(0, x.h, w.h) ||
        y.w != output(1, x.w, w.w))
        return CUDNN_STATUS_BAD_PARAM;
    if (!device.supports_convolutions) return CUDNN_STATUS_NOT_SUPPORTED;
    const auto start = [&]<class T>(const T* factor, const T* kept) {
        const char* const names[] = {"to input", "to weights", "forward"};
        device.library_calls.push_back(names[result] + std::string(*kept == 1 ? " adds" : "") +
                                       (how.math == CUDNN_FMA_MATH ? "" : " tf32"));
        return enqueue(it->stream, [=, a = *factor, b = *kept] { correlate(tensors, how, data, result, a, b); });
    };
    const cudaError_t outcome = x.type == CUDNN_DATA_FLOAT
                                    ? start(static_cast<const float*>(alpha), static_cast<const float*>(beta))
                                    : start(static_cast<const double*>(alpha), static_cast<const double*>(beta));
    return outcome == cudaSuccess ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

inline constexpr auto create = []<class T>(T** made) {
    return is_to_fail() ? CUDNN_STATUS_BAD_PARAM : (*made = new T{}, CUDNN_STATUS_SUCCESS);
};
inline constexpr auto destroy = [](auto* it) { delete it; };

inline cudnnStatus_t rank(handle*, tensor*, tensor*, window*, tensor*, int, int* count, guess* all) {
    for (*count = 0; *count < 3; ++*count)
        all[*count] = {static_cast<algorithm>(*count), CUDNN_STATUS_SUCCESS,
                       *count == unordered ? CUDNN_NON_DETERMINISTIC : CUDNN_DETERMINISTIC};
    return CUDNN_STATUS_SUCCESS;
}

inline cudnnStatus_t measure(handle*, tensor*, tensor*, window*, tensor*, algorithm chosen, std::size_t* bytes) {
    return *bytes = chosen == greedy ? std::size_t{1} << 32 : 0, CUDNN_STATUS_SUCCESS;
}

}  // namespace emulated

using cudnnHandle_t = emulated::handle*;
using cudnnTensorDescriptor_t = emulated::tensor*;
using cudnnFilterDescriptor_t = emulated::tensor*;
using cudnnConvolutionDescriptor_t = emulated::window*;
using cudnnConvolutionFwdAlgo_t = emulated::algorithm;
using cudnnConvolutionBwdDataAlgo_t = emulated::algorithm;
using cudnnConvolutionBwdFilterAlgo_t = emulated::algorithm;
using cudnnConvolutionFwdAlgoPerf_t = emulated::guess;
using cudnnConvolutionBwdDataAlgoPerf_t = emulated::guess;
using cudnnConvolutionBwdFilterAlgoPerf_t = emulated::guess;

inline constexpr auto cudnnCreate = emulated::create, cudnnCreateTensorDescriptor = emulated::create,
                      cudnnCreateFilterDescriptor = emulated::create,
                      cudnnCreateConvolutionDescriptor = emulated::create;
inline constexpr auto cudnnDestroy = emulated::destroy, cudnnDestroyTensorDescriptor = emulated::destroy,
                      cudnnDestroyFilterDescriptor = emulated::destroy,
                      cudnnDestroyConvolutionDescriptor = emulated::destroy;
inline constexpr auto cudnnGetConvolutionForwardAlgorithm_v7 = emulated::rank,
                      cudnnGetConvolutionBackwardDataAlgorithm_v7 = emulated::rank,
                      cudnnGetConvolutionBackwardFilterAlgorithm_v7 = emulated::rank;
inline constexpr auto cudnnGetConvolutionForwardWorkspaceSize = emulated::measure,
                      cudnnGetConvolutionBackwardDataWorkspaceSize = emulated::measure,
                      cudnnGetConvolutionBackwardFilterWorkspaceSize = emulated::measure;

inline const char* cudnnGetErrorString(cudnnStatus_t) { return "CUDNN_STATUS_BAD_PARAM"; }
inline cudnnStatus_t cudnnSetStream(cudnnHandle_t it, cudaStream_t stream) {
    return it->stream = stream, CUDNN_STATUS_SUCCESS;
}
inline cudnnStatus_t cudnnSetConvolutionGroupCount(emulated::window* it, int groups) {
    return it->groups = groups, CUDNN_STATUS_SUCCESS;
}
inline cudnnStatus_t cudnnSetConvolutionMathType(emulated::window* it, cudnnMathType_t math) {
    return it->math = math, CUDNN_STATUS_SUCCESS;
}

inline cudnnStatus_t cudnnSetTensor4dDescriptor(emulated::tensor* it, cudnnTensorFormat_t, cudnnDataType_t type, int n,
                                                int c, int h, int w) {
    return *it = {type, n, c, h, w}, n > 0 && c > 0 && h > 0 && w > 0 ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

inline cudnnStatus_t cudnnSetFilter4dDescriptor(emulated::tensor* it, cudnnDataType_t type, cudnnTensorFormat_t format,
                                                int k, int c, int h, int w) {
    return cudnnSetTensor4dDescriptor(it, format, type, k, c, h, w);
}

inline cudnnStatus_t cudnnSetConvolution2dDescriptor(emulated::window* it, int pad_h, int pad_w, int u, int v,
                                                     int dilation_h, int dilation_w, cudnnConvolutionMode_t,
                                                     cudnnDataType_t) {
    return *it = {{pad_h, pad_w}, {u, v}, {dilation_h, dilation_w}}, CUDNN_STATUS_SUCCESS;
}

inline cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t it, const void* alpha, emulated::tensor* x_is, const void* x,
                                             emulated::tensor* w_is, const void* w, emulated::window* how,
                                             emulated::algorithm chosen, void*, std::size_t, const void* beta,
                                             emulated::tensor* y_is, void* y) {
    return convolve(it, {*x_is, *w_is, *y_is}, *how, {x, w, y}, 2, chosen, alpha, beta);
}

inline cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t it, const void* alpha, emulated::tensor* w_is,
                                                  const void* w, emulated::tensor* y_is, const void* y,
                                                  emulated::window* how, emulated::algorithm chosen, void*, std::size_t,
                                                  const void* beta, emulated::tensor* x_is, void* x) {
    return convolve(it, {*x_is, *w_is, *y_is}, *how, {x, w, y}, 0, chosen, alpha, beta);
}

inline cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t it, const void* alpha, emulated::tensor* x_is,
                                                    const void* x, emulated::tensor* y_is, const void* y,
                                                    emulated::window* how, emulated::algorithm chosen, void*,
                                                    std::size_t, const void* beta, emulated::tensor* w_is, void* w) {
    return convolve(it, {*x_is, *w_is, *y_is}, *how, {x, w, y}, 1, chosen, alpha, beta);
}

// NOLINTEND(readability-identifier-naming)
