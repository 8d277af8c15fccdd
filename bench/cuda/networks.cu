#include <weft/cublas.hpp>
#include <weft/cudnn.hpp>
#include <weft/nn.hpp>

#include "row.hpp"

// Products, convolutions and a training step.

using namespace weft;

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;
constexpr auto k = dim<"k">;

constexpr void product(in<float, n, k> a, in<float, k, m> b, out<float, n, m> c) { c = matmul(a, b); }

constexpr void image(in<float, n, k> a, in<float, k> x, out<float, n> y) { y = matmul(a, x); }

constexpr void convolution(in<float, n, 64, 56, 56> x, in<float, 64, 64, 3, 3> w, out<float, n, 64, 56, 56> y) {
    y = nn::conv2d<nn::conv{.padding = 1}>(x, w);
}

constexpr void gradients(in<float, n, 64, 56, 56> x, in<float, 64, 64, 3, 3> w, in<float, n, 64, 56, 56> by_y,
                         out<float, n, 64, 56, 56> by_x, out<float, 64, 64, 3, 3> by_w) {
    const auto [dx, dw] = grad(sum(nn::conv2d<nn::conv{.padding = 1}>(x, w) * by_y), x, w);
    by_x = dx;
    by_w = dw;
}

constexpr void train(in<float, 64, 784> x, in<std::int64_t, 64> labels, var<float, 256, 784> w1, var<float, 256> b1,
                     var<float, 10, 256> w2, var<float, 10> b2, out<float> loss) {
    const auto hidden = relu(matmul(x, transpose(w1)) + b1);
    loss = nn::cross_entropy(matmul(hidden, transpose(w2)) + b2, labels);
    const auto [by_w1, by_b1, by_w2, by_b2] = grad(loss, w1, b1, w2, b2);
    update(w1, w1 - 0.01F * by_w1);
    update(b1, b1 - 0.01F * by_b1);
    update(w2, w2 - 0.01F * by_w2);
    update(b2, b2 - 0.01F * by_b2);
}

ROW(product, call, product)
ROW(product_cublas, call, product, with_cublas)
ROW(matrix_vector, call, image)
ROW(convolution, call, convolution)
ROW(convolution_cudnn, call, convolution, with_cudnn)
ROW(conv_gradients, call, gradients)
ROW(conv_gradients_cudnn, call, gradients, with_cudnn)
ROW(train_step, replay, train)
ROW(train_step_cublas, replay, train, with_cublas)
