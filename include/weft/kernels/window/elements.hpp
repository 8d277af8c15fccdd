#pragma once

#include <weft/core/sink.hpp>
#include <weft/kernels/window/sliding.hpp>

// What the device's formulas for one element of a convolution or a pooling share. Throughout, `x` has the shape of the
// forward input, and `y` that of the forward result.

namespace weft::detail::windows::inline WEFT_ISA {

/// Image, channel, row and column. Sequences are images of one row.
struct point {
    std::int64_t n = 0;
    std::int64_t c = 0;
    std::int64_t i = 0;
    std::int64_t j = 0;
};

/// Of an operand or a sink of rank 3 or 4.
template <class Tensor>
point extents_of(const Tensor& x) {
    return {
        .n = x.extent(0), .c = x.extent(1), .i = Tensor::rank == 4 ? x.extent(2) : 1, .j = x.extent(Tensor::rank - 1)};
}

template <class Tensor>
point strides_of(const Tensor& x) {
    return {.n = x.stride(0), .c = x.stride(1), .i = x.stride(2), .j = x.stride(Tensor::rank - 1)};
}

template <class T>
struct images {
    const T* data = nullptr;
    point count{};
    point stride{};

    images() = default;

    template <int Rank>
    images(const weft::operand<T, Rank>& x) : data(x.data()), count(extents_of(x)), stride(strides_of(x)) {}

    /// A bias.
    images(const weft::operand<T, 1>& x)
        : data(x.data()), count{.n = 1, .c = x.extent(0), .i = 1, .j = 1}, stride{.c = x.stride(0)} {}

    WEFT_HOST_DEVICE bool has(std::int64_t i, std::int64_t j) const {
        return i >= 0 && i < count.i && j >= 0 && j < count.j;
    }
    WEFT_HOST_DEVICE T operator()(std::int64_t n, std::int64_t c, std::int64_t i, std::int64_t j) const {
        return data[n * stride.n + c * stride.c + i * stride.i + j * stride.j];
    }
    WEFT_HOST_DEVICE T of_channel(std::int64_t c) const { return data != nullptr ? data[c * stride.c] : 0; }
};

template <int Rank>
WEFT_HOST_DEVICE point point_at(const std::int64_t* index) {
    return {.n = index[0], .c = index[1], .i = Rank == 4 ? index[2] : 0, .j = index[Rank - 1]};
}

WEFT_HOST_DEVICE inline std::int64_t tap_of(const ops::sliding& axis, std::int64_t position, std::int64_t tap) {
    return position * axis.stride + tap * axis.dilation - axis.before;
}

/// The position whose `tap` lies on `index`, or a negative number.
WEFT_HOST_DEVICE inline std::int64_t position_of(const ops::sliding& axis, std::int64_t index, std::int64_t tap) {
    const std::int64_t start = index + axis.before - tap * axis.dilation;
    return axis.stride == 1 ? start : start % axis.stride == 0 ? start / axis.stride : -1;
}

}  // namespace weft::detail::windows::inline WEFT_ISA
