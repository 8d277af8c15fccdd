#pragma once

#include <array>
#include <weft/nn.hpp>

// The training run that the files of this folder come from. It must not change while they are kept.

namespace released {

inline constexpr int steps = 3;  ///< before the checkpoint, and again after it

constexpr void train(weft::params p, weft::in<float, 8, 3> x, weft::out<float> loss) {
    namespace nn = weft::nn;
    const auto hidden = nn::batch_norm(p / "norm", nn::linear<4>(p / "fc", x, nn::no_bias), true);
    loss = nn::mse_loss(nn::linear<3>(p / "head", nn::dropout(p, hidden, 0.25)), x);
    nn::adam(nn::gradients(p, loss), 0.05);
}

/// Takes `steps` steps, and returns their losses.
inline std::array<float, steps> take_steps(weft::weights& store) {
    std::array<float, 24> x{};
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i * i % 11) / 4 - 1;
    weft::program<train> step;
    std::array<float, steps> losses{};
    for (float& loss : losses) step(store, x, loss);
    return losses;
}

}  // namespace released
