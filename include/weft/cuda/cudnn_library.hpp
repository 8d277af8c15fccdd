#pragma once

#include <cudnn.h>

#include <array>
#include <weft/backend/cuda/elements.hpp>
#include <weft/cuda/memory.hpp>
#include <weft/kernels/conv/elements.hpp>

// One convolution through cuDNN: its descriptors, the choice of an algorithm, and the call.

namespace weft::detail::gpu::inline WEFT_ISA {

/// A convolution as cuDNN describes it. Which of the three tensors is the result is up to the direction.
struct convolution_call {
    enum direction { forward, to_input, to_weights } way;
    cudnnDataType_t type;
    ops::convolution_geometry geometry;
    windows::point x, weight, y;

    /// cuDNN pads both sides alike, and counts in `int`.
    bool suits_cudnn() const {
        const auto fits = [](const ops::sliding& axis, std::int64_t input, std::int64_t taps, std::int64_t output) {
            const std::int64_t room = input + 2 * axis.before - (taps - 1) * axis.dilation - 1;
            return room >= 0 && room / axis.stride + 1 == output;
        };
        for (const windows::point& each : {x, weight, y})
            if (const std::int64_t size = each.n * each.c * each.i * each.j; size == 0 || size > INT32_MAX)
                return false;
        return fits(geometry.rows, x.i, weight.i, y.i) && fits(geometry.columns, x.j, weight.j, y.j);
    }

    using key = std::array<std::int64_t, 18>;

    key identity() const {
        return {way,
                type,
                geometry.groups,
                geometry.rows.stride,
                geometry.rows.dilation,
                geometry.rows.before,
                geometry.columns.stride,
                geometry.columns.dilation,
                geometry.columns.before,
                x.n,
                x.c,
                x.i,
                x.j,
                weight.n,
                weight.i,
                weight.j,
                y.i,
                y.j};
    }
};

template <class T>
struct biases {
    windows::images<T> bias;

    WEFT_HOST_DEVICE T operator()(const std::int64_t* index) const { return bias.of_channel(index[1]); }
};

template <class T, int Rank>
located located_at(const T* origin, const elements_at<T, Rank>& tensor) {
    located where{.origin = const_cast<T*>(origin), .extent = {}, .stride = {}};
    for (int a = 0; a < Rank; ++a) {
        where.extent[a] = tensor.extent(a);
        where.stride[a] = tensor.stride(a);
    }
    return where;
}

/// A program's own handle. Each `convolve` returns false if it leaves the work to the plain kernel.
class cudnn_library {
public:
    cudnn_library() = default;
    cudnn_library(const cudnn_library&) = delete;
    cudnn_library& operator=(const cudnn_library&) = delete;

    ~cudnn_library() {
        if (window_ != nullptr) cudnnDestroyConvolutionDescriptor(window_);
        if (weight_ != nullptr) cudnnDestroyFilterDescriptor(weight_);
        if (y_ != nullptr) cudnnDestroyTensorDescriptor(y_);
        if (x_ != nullptr) cudnnDestroyTensorDescriptor(x_);
        if (handle_ != nullptr) cudnnDestroy(handle_);
    }

    bool open(queue& q) {
        return allocate(workspace_, workspace_bytes, q.complaint) && ok(q, cudnnCreate(&handle_)) &&
               ok(q, cudnnCreateTensorDescriptor(&x_)) && ok(q, cudnnCreateTensorDescriptor(&y_)) &&
               ok(q, cudnnCreateFilterDescriptor(&weight_)) && ok(q, cudnnCreateConvolutionDescriptor(&window_));
    }

    template <class Mode, class T, int Rank, bool Transposed>
    bool convolve(queue& q, const sink<Mode, T, Rank>& result, const windows::filtered<T, Rank, Transposed>& it) {
        if (q.only_loads) {
            add_bias(q, result, it.bias);
            return false;
        }
        const windows::point made = windows::extents_of(result);
        const convolution_call call{.way = Transposed ? convolution_call::to_input : convolution_call::forward,
                                    .type = type_for<T>,
                                    .geometry = it.geometry,
                                    .x = Transposed ? made : it.x.count,
                                    .weight = it.weight.count,
                                    .y = Transposed ? it.x.count : made};
        const int algorithm = is_dense(result) && is_dense(it.x) && is_dense(it.weight) ? prepare(q, call) : none;
        if (algorithm == none) return false;
        const T alpha = 1, beta = Mode::value == add_to_mode ? 1 : 0;
        const bool is_done = is_supported(
            q, Transposed
                   ? cudnnConvolutionBackwardData(handle_, &alpha, weight_, it.weight.data, y_, it.x.data, window_,
                                                  static_cast<cudnnConvolutionBwdDataAlgo_t>(algorithm),
                                                  workspace_.get(), workspace_bytes, &beta, x_, result.data(Mode{}))
                   : cudnnConvolutionForward(handle_, &alpha, x_, it.x.data, weight_, it.weight.data, window_,
                                             static_cast<cudnnConvolutionFwdAlgo_t>(algorithm), workspace_.get(),
                                             workspace_bytes, &beta, y_, result.data(Mode{})));
        if (is_done && it.bias.data != nullptr) add_bias(q, result, it.bias);
        return is_done;
    }

    template <class Mode, class T, int Rank>
    bool convolve(queue& q, const sink<Mode, T, Rank>& result, const windows::weight_slopes<T, Rank>& it) {
        const convolution_call call{.way = convolution_call::to_weights,
                                    .type = type_for<T>,
                                    .geometry = it.geometry,
                                    .x = it.x.count,
                                    .weight = windows::extents_of(result),
                                    .y = it.y.count};
        const int algorithm =
            !q.only_loads && is_dense(result) && is_dense(it.x) && is_dense(it.y) ? prepare(q, call) : none;
        if (algorithm == none) return false;
        const T alpha = 1, beta = Mode::value == add_to_mode ? 1 : 0;
        return is_supported(
            q, cudnnConvolutionBackwardFilter(handle_, &alpha, x_, it.x.data, y_, it.y.data, window_,
                                              static_cast<cudnnConvolutionBwdFilterAlgo_t>(algorithm), workspace_.get(),
                                              workspace_bytes, &beta, weight_, result.data(Mode{})));
    }

private:
    static constexpr std::int64_t workspace_bytes = 128 << 20;

    template <class T>
    static constexpr cudnnDataType_t type_for = sizeof(T) == 4 ? CUDNN_DATA_FLOAT : CUDNN_DATA_DOUBLE;

    struct choice {
        convolution_call::key key;
        int algorithm;
    };

    static bool ok(queue& q, cudnnStatus_t outcome) {
        if (outcome != CUDNN_STATUS_SUCCESS && !q.failed()) q.complaint << "cuDNN: " << cudnnGetErrorString(outcome);
        return outcome == CUDNN_STATUS_SUCCESS;
    }

    /// What cuDNN does not support is no failure, since the plain kernel takes it.
    static bool is_supported(queue& q, cudnnStatus_t outcome) {
        return CUDNN_STATUS_CATEGORY(outcome) != CUDNN_STATUS_NOT_SUPPORTED && ok(q, outcome);
    }

    template <class Mode, class T, int Rank>
    static void add_bias(queue& q, const sink<Mode, T, Rank>& y, const windows::images<T>& bias) {
        launch_formula(q, sink<mode::add_to, T, Rank>(located_at(y.data(Mode{}), y), 0), biases<T>{bias});
    }

    /// Packed, and aligned as cuDNN assumes when it chooses an algorithm.
    template <class Mode, class T, int Rank>
    static bool is_dense(const sink<Mode, T, Rank>& y) {
        return address_of(y.data(Mode{})) % 16 == 0 && y.is_packed();
    }

    template <class T>
    static bool is_dense(const windows::images<T>& x) {
        const windows::point &count = x.count, &stride = x.stride;
        return address_of(x.data) % 16 == 0 && (count.j == 1 || stride.j == 1) &&
               (count.i == 1 || stride.i == count.j) && (count.c == 1 || stride.c == count.i * count.j) &&
               (count.n == 1 || stride.n == count.c * count.i * count.j);
    }

    /// Sets the descriptors, and returns the algorithm or `none`.
    int prepare(queue& q, const convolution_call& call) {
        if (!call.suits_cudnn() || q.failed()) return none;
        const auto narrow = [](std::int64_t number) { return static_cast<int>(number); };
        const auto describe = [&](cudnnTensorDescriptor_t tensor, const windows::point& p) {
            return is_supported(q, cudnnSetTensor4dDescriptor(tensor, CUDNN_TENSOR_NCHW, call.type, narrow(p.n),
                                                              narrow(p.c), narrow(p.i), narrow(p.j)));
        };
        const auto& [rows, columns, groups] = call.geometry;
        const windows::point& w = call.weight;
        // Any other math type lets cuDNN use TF32.
        const cudnnMathType_t math = q.allows_tf32 ? CUDNN_DEFAULT_MATH : CUDNN_FMA_MATH;
        if (!is_supported(q, cudnnSetStream(handle_, q.on)) || !describe(x_, call.x) || !describe(y_, call.y) ||
            !is_supported(q, cudnnSetFilter4dDescriptor(weight_, call.type, CUDNN_TENSOR_NCHW, narrow(w.n), narrow(w.c),
                                                        narrow(w.i), narrow(w.j))) ||
            !is_supported(
                q, cudnnSetConvolution2dDescriptor(window_, narrow(rows.before), narrow(columns.before),
                                                   narrow(rows.stride), narrow(columns.stride), narrow(rows.dilation),
                                                   narrow(columns.dilation), CUDNN_CROSS_CORRELATION, call.type)) ||
            !is_supported(q, cudnnSetConvolutionGroupCount(window_, narrow(groups))) ||
            !is_supported(q, cudnnSetConvolutionMathType(window_, math)))
            return none;
        const convolution_call::key key = call.identity();
        for (const choice& known : choices_)
            if (known.key == key) return known.algorithm;
        const int algorithm = choose(q, call.way);
        if (!q.failed()) choices_[next_++ % choices_.size()] = {key, algorithm};
        return algorithm;
    }

    int choose(queue& q, convolution_call::direction way) {
        if (way == convolution_call::forward)
            return first_fit<cudnnConvolutionFwdAlgoPerf_t>(q, cudnnGetConvolutionForwardAlgorithm_v7,
                                                            cudnnGetConvolutionForwardWorkspaceSize, x_, weight_,
                                                            window_, y_);
        if (way == convolution_call::to_input)
            return first_fit<cudnnConvolutionBwdDataAlgoPerf_t>(q, cudnnGetConvolutionBackwardDataAlgorithm_v7,
                                                                cudnnGetConvolutionBackwardDataWorkspaceSize, weight_,
                                                                y_, window_, x_);
        return first_fit<cudnnConvolutionBwdFilterAlgoPerf_t>(q, cudnnGetConvolutionBackwardFilterAlgorithm_v7,
                                                              cudnnGetConvolutionBackwardFilterWorkspaceSize, x_, y_,
                                                              window_, weight_);
    }

    /// The best guess of cuDNN's that gives the same bits each time, and fits the workspace. Guessing runs nothing. A
    /// guess may be meant for another math type, so its size is asked for anew.
    template <class Guess, class Rank, class Size, class... Descriptors>
    int first_fit(queue& q, Rank rank, Size size, Descriptors... descriptors) {
        Guess guesses[16];
        int count = 0;
        if (!is_supported(q, rank(handle_, descriptors..., 16, &count, guesses))) return none;
        for (int i = 0; i < count; ++i) {
            std::size_t bytes = 0;
            if (guesses[i].status == CUDNN_STATUS_SUCCESS && guesses[i].determinism == CUDNN_DETERMINISTIC &&
                size(handle_, descriptors..., guesses[i].algo, &bytes) == CUDNN_STATUS_SUCCESS &&
                bytes <= workspace_bytes)
                return guesses[i].algo;
        }
        return none;
    }

    device_block workspace_;
    cudnnHandle_t handle_ = nullptr;
    cudnnTensorDescriptor_t x_ = nullptr;
    cudnnTensorDescriptor_t y_ = nullptr;
    cudnnFilterDescriptor_t weight_ = nullptr;
    cudnnConvolutionDescriptor_t window_ = nullptr;
    std::array<choice, 256> choices_{};
    std::size_t next_ = 0;
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
