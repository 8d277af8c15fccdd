#include "pytorch.hpp"

using namespace weft;

namespace {

template <class Tensor>
constexpr auto flat(Tensor x) {
    return [&]<auto... Extents>(detail::extents<Extents...>) {
        return reshape<(1 * ... * Extents)>(x);
    }(typename Tensor::shape_type{});
}

constexpr auto joined(auto... parts) { return concat<0>(flat(parts)...); }

/// Stores the layer's result as "y", and the gradients of its product with "seed".
template <detail::fixed_string Name, auto Layer, auto... Extents>
constexpr void trial(params root) {
    const params p = root / Name.chars;
    const auto y = Layer(p, p.get<double, Extents...>("x"));
    [&]<auto... Result>(detail::extents<Result...>) {
        update(p.state<double, Result...>("y"), y);
        nn::gradients(p, sum(y * p.state<double, Result...>("seed"))).accumulate();
    }(typename decltype(y)::shape_type{});
}

#define LAYER(name, ...) constexpr auto name##_case = []([[maybe_unused]] params p, auto x) { return __VA_ARGS__; }
#define COMPARE(name, ...) harness::matches_pytorch<trial<#name, name##_case, __VA_ARGS__>>(#name)

LAYER(linear, nn::linear<3>(p, x));
LAYER(embedding, nn::embedding<5, 3, double>(p, p.state<std::int64_t, 4>("words")) * x);
LAYER(conv1d, nn::conv1d<6, 3, nn::conv{.stride = 2, .padding = 2, .dilation = 2, .groups = 2}>(p, x));
LAYER(conv2d, nn::conv2d<3, nn::per_axis{3, 2}, nn::conv{.stride = {2, 1}, .padding = {1, 0}}>(p, x));
LAYER(conv_transpose1d, nn::conv_transpose1d<3, 3, nn::conv{.stride = 2}>(p, x, nn::no_bias));
LAYER(conv_transpose2d,
      nn::conv_transpose2d<2, 3, nn::conv{.stride = 2, .padding = 1, .output_padding = 1, .groups = 2}>(p, x));
constexpr nn::pool overlapping{.kernel = 3, .stride = 2, .padding = 1};
LAYER(pools, joined(nn::max_pool2d<2>(x), nn::max_pool2d<overlapping>(x), nn::avg_pool2d<overlapping>(x),
                    nn::max_pool1d<2>(x(0)), nn::avg_pool1d<3>(x(0))));
LAYER(batch_norm, nn::batch_norm(p, x, true));
LAYER(batch_norm_rows, nn::batch_norm(p, x, true, {.eps = 0.01, .momentum = 0.3}));
LAYER(batch_norm_eval, nn::batch_norm(p, x, false));
LAYER(layer_norm, nn::layer_norm(p, x));
LAYER(group_norm, nn::group_norm<2>(p, x));
LAYER(rms_norm, nn::rms_norm(p, x));
LAYER(gru, joined(nn::gru<3>(p, x).first, nn::gru<3>(p, x).second));
LAYER(gru_stack, nn::gru<2>(p, nn::gru<2>(p, x).first, "_l1").first);
LAYER(lstm, std::apply([](auto... parts) { return joined(parts...); },
                       nn::lstm<3>(p, x, x(0, whole, range<0, 3>) * 0.5, x(1, whole, range<0, 3>))));
LAYER(attention, nn::multi_head_attention<2>(p, x, x, x, nn::causal));
LAYER(cross_attention, nn::multi_head_attention<2>(p, x(whole, range<0, 2>), x, x* x, p.state<bool, 2, 3>("hidden")));
LAYER(scaled_attention, nn::scaled_dot_product_attention(x, x* x, x, p.state<double, 3, 3>("bias")));
LAYER(activations, joined(nn::leaky_relu(x, 0.1), nn::elu(x, 0.7), nn::gelu(x), nn::gelu_tanh(x), nn::silu(x),
                          nn::softplus(x), nn::log_sigmoid(x)));

constexpr auto losses_case = [](params p, auto x) {
    using nn::reduction;
    const auto target = p.state<double, 4, 3>("target");
    const auto labels = p.state<std::int64_t, 4>("labels");
    return joined(nn::mse_loss(x, target), nn::l1_loss<reduction::sum>(x, target),
                  nn::huber_loss<reduction::none>(x, target, 0.6), nn::binary_cross_entropy(sigmoid(x), target),
                  nn::binary_cross_entropy_with_logits(x, target), nn::nll_loss<reduction::none>(x, labels),
                  nn::cross_entropy(x, labels), nn::cross_entropy(x, labels, 0.2), nn::cross_entropy(x, target, 0.1));
};

}  // namespace

TEST_CASE("linear layers and embeddings have PyTorch's values and gradients") {
    COMPARE(linear, 2, 4, 5);
    COMPARE(embedding, 4, 3);
}

TEST_CASE("so have convolutions and poolings") {
    COMPARE(conv1d, 2, 4, 7);
    COMPARE(conv2d, 2, 2, 5, 4);
    COMPARE(conv_transpose1d, 2, 2, 4);
    COMPARE(conv_transpose2d, 1, 4, 3, 2);
    COMPARE(pools, 1, 2, 5, 6);
}

TEST_CASE("so have the norms, and their running statistics") {
    COMPARE(batch_norm, 2, 3, 2, 2);
    COMPARE(batch_norm_rows, 5, 3);
    COMPARE(batch_norm_eval, 2, 3, 4);
    COMPARE(layer_norm, 2, 3, 5);
    COMPARE(group_norm, 2, 4, 3, 2);
    COMPARE(rms_norm, 3, 5);
}

TEST_CASE("so have the recurrent layers") {
    COMPARE(gru, 4, 2, 2);
    COMPARE(gru_stack, 3, 2);
    COMPARE(lstm, 3, 2, 4);
}

TEST_CASE("so has attention") {
    COMPARE(attention, 3, 4);
    COMPARE(cross_attention, 2, 3, 6);
    COMPARE(scaled_attention, 2, 3, 4);
}

TEST_CASE("so have the activations and the losses") {
    COMPARE(activations, 6);
    COMPARE(losses, 4, 3);
}
