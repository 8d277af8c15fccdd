#include <cstdio>
#include <random>
#include <vector>
#include <weft/nn.hpp>

// Prints the results of graphs that call each part of weft::precompiled, with all their bits.

using namespace weft;

constexpr auto n = dim<"n">;
constexpr std::size_t side = 37;

constexpr void algebra(in<float, n, n> x, in<std::int32_t, n> rows, out<float, n, n> y, out<double, n, n> wide) {
    const auto mixed = softmax<1>(matmul(x, cumsum<1>(take<0>(x, rows))));
    y = mixed + transpose(x);
    wide = matmul(cast<double>(mixed) / 3, cast<double>(x));
}

/// `filters` is convolved as it is. The layer's weights are packed first.
constexpr void windows(params p, in<float, n, 3, 8, 8> x, in<float, 3, 3, 3, 3> filters, out<float, n, 3, 8, 8> slope,
                       out<float, n, 32, 6, 6> y) {
    slope = grad(sum(nn::avg_pool2d<2>(nn::conv2d(x, filters)) * nn::max_pool2d<2>(nn::conv2d(x, filters))), x);
    y = nn::conv2d<32, 3>(p, x);
}

template <class T>
void print(const std::vector<T>& values) {
    for (const T value : values) std::printf("%a\n", double{value});
}

int main() {
    std::mt19937 random(1);
    const auto noise = [&](std::size_t count) {
        std::vector<float> values(count);
        for (float& value : values) value = static_cast<float>(random() % 2001) / 1000 - 1;
        return values;
    };

    std::vector<std::int32_t> rows(side);
    for (std::int32_t& row : rows) row = static_cast<std::int32_t>(random() % side);
    std::vector<float> y(side * side);
    std::vector<double> wide(side * side);
    program<algebra>()(noise(side * side), rows, y, wide);
    print(y);
    print(wide);

    weights store;
    const std::vector<float> images = noise(384);
    std::vector<float> slope(384);
    std::vector<float> features(2304);
    program<windows>::initialize(store, 1);
    program<windows>()(store, images, noise(81), slope, features);
    print(slope);
    print(features);
}
