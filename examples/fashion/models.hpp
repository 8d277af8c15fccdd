#pragma once

#include <weft/nn.hpp>

namespace fashion {

using namespace weft;

inline constexpr auto b = dim<"b">;  // the images of a batch
inline constexpr auto n = dim<"n">;  // those of a data set

constexpr auto mlp = [](params p, tensor<float, b, 1, 28, 28> x, bool) {
    const auto hidden = relu(nn::linear<256>(p / "fc1", reshape<b, 784>(x)));
    return nn::linear<10>(p / "fc2", hidden);
};

template <int Channels>
constexpr auto block(params p, auto x, bool training) {
    const auto features = nn::conv2d<Channels, 3, nn::conv{.padding = 1}>(p / "conv", x);
    return nn::max_pool2d<2>(relu(nn::batch_norm(p / "norm", features, training)));
}

constexpr auto cnn = [](params p, tensor<float, b, 1, 28, 28> x, bool training) {
    const auto features = block<32>(p / "block2", block<16>(p / "block1", x, training), training);
    return nn::linear<10>(p / "fc", nn::dropout(p, reshape<b, 32 * 7 * 7>(features), 0.25, training));
};

constexpr auto brightness(tensor<std::uint8_t, b, 784> pixels) {
    return reshape<b, 1, 28, 28>(cast<float>(pixels) / 255);
}

/// One step of Adam on the images at `rows`.
template <auto Model>
constexpr void train(params p, in<std::uint8_t, n, 784> images, in<std::uint8_t, n> labels, in<std::int64_t, b> rows,
                     out<float> loss) {
    loss = nn::cross_entropy(Model(p, brightness(take<0>(images, rows)), true), take<0>(labels, rows));
    nn::adam(nn::gradients(p, loss), 1e-3);
}

/// Counts the images that are classified rightly.
template <auto Model>
constexpr void evaluate(params p, in<std::uint8_t, b, 784> images, in<std::uint8_t, b> labels,
                        acc<std::int64_t> right) {
    right += sum(argmax<1>(Model(p, brightness(images), false)) == cast<std::int64_t>(labels));
}

}  // namespace fashion
