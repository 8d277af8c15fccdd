#pragma once

#include <weft/weft.hpp>

namespace to_c {

/// Classifies four samples of 12 features into 5 classes, through three residual blocks.
constexpr void mlp(weft::in<float, 4, 12> x, weft::in<float, 3, 12, 12> weights, weft::in<float, 3, 12> biases,
                   weft::in<float, 5, 12> head, weft::out<float, 4, 5> y) {
    using namespace weft;
    tensor hidden = x;
    for (int block = 0; block < 3; ++block) hidden += relu(matmul(tanh(hidden), weights(block)) + biases(block));
    y = softmax<1>(matmul(hidden, transpose(head)));
}

}  // namespace to_c
