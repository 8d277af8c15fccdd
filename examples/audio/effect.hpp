#pragma once

#include <weft/nn.hpp>

namespace audio {

using namespace weft;

inline constexpr auto s = dim<"s">;  // the samples of a block
inline constexpr int taps = 5;

/// A causal convolution, a GRU and a linear layer. All that one block leaves to the next is in `recent` and `memory`.
constexpr void process(params p, in<float, s> dry, var<float, taps - 1> recent, var<float, 16> memory,
                       out<float, s> wet) {
    const auto heard = concat<0>(recent, dry);
    const auto features = nn::conv1d<8, taps>(p / "conv", reshape<1, 1, s + taps - 1>(heard));
    const auto [states, last] = nn::gru<16>(p / "gru", transpose(tanh(features(0))), memory);
    wet = nn::linear<1>(p / "out", states)(whole, 0);
    update(recent, heard(range<s>));
    update(memory, last);
}

/// The network with all its memory inside it. A product would load trained weights instead of `initialize`.
class effect {
public:
    static constexpr int longest_block = 2048;

    effect() { run_.initialize(store_, 1); }
    effect(const effect&) = delete;
    effect& operator=(const effect&) = delete;

    status operator()(std::span<const float> dry, std::span<float> wet) {
        return dry.empty() && wet.empty() ? status() : run_.try_run(store_, dry, recent_, memory_, wet);
    }

private:
    alignas(64) std::byte arena_[16384];
    alignas(64) std::byte workspace_[plan<process>.workspace_bytes(given(s, longest_block))];
    weights store_{arena_};
    program<process> run_{workspace_, exclusive};
    float recent_[taps - 1]{};
    float memory_[16]{};
};

}  // namespace audio
