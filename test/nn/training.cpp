#include <numeric>
#include <weft/inspect.hpp>

#include "pytorch.hpp"

using namespace weft;

namespace {

using floats = std::vector<float>;
constexpr auto b = dim<"b">;

template <detail::fixed_string Name, auto Optimize>
constexpr void step(params root) {
    const params p = root / Name.chars;
    const auto loss = nn::mse_loss(nn::linear<2>(p, p.state<double, 4, 3>("x")), p.state<double, 4, 2>("target"));
    Optimize(nn::gradients(p, loss), zeros<float>(loss));
}

constexpr auto clipped = [](const nn::gradients& g, auto) { nn::sgd(g.clip_norm(0.3), 0.1); };
constexpr auto momentum = [](const nn::gradients& g, auto) {
    nn::sgd(g.clip_value(0.3), 0.1, {.momentum = 0.9, .weight_decay = 0.1});
};
constexpr auto nesterov = [](const nn::gradients& g, auto zero) {
    nn::sgd(g, cast<double>(zero) + 0.1, {.momentum = 0.8, .nesterov = true});
};
constexpr auto adam = [](const nn::gradients& g, auto) {
    nn::adam(g, 0.05, {.beta1 = 0.8, .beta2 = 0.9, .eps = 1e-3, .weight_decay = 0.2});
};
constexpr auto adamw = [](const nn::gradients& g, auto) { nn::adamw(g); };

constexpr void plain_sgd(params p, in<float, 64, 784> x, in<std::int64_t, 64> labels) {
    nn::sgd(nn::gradients(p, nn::cross_entropy(nn::linear<10>(p / "fc2", relu(nn::linear<256>(p / "fc1", x))), labels)),
            0.1);
}

template <bool Last>
constexpr void micro_batch(params p, in<float, b, 3> x) {
    const nn::gradients g(p, sum(tanh(nn::linear<2>(p, x))));
    if (Last) nn::sgd(g.with_accumulated(), 0.5);
    else g.accumulate();
}

constexpr void noisy(params p, in<float, b, 3> x) {
    const auto hidden = nn::dropout(p, nn::batch_norm(p / "norm", nn::linear<8>(p / "fc", x), true), 0.5);
    nn::adam(nn::gradients(p, mean(sin(hidden))), 0.1);
}

constexpr void draws(params p, in<float, b> x, out<float, 2, b> twice, out<float, 2, b> turns, out<float, b> dx,
                     out<float, b> normal) {
    twice(0) = nn::dropout(p / "a", x, 0.25), twice(1) = nn::dropout(p / "b", x, 0.25);
    const auto all =
        scan<0>(std::tuple{}, iota<2>(x), [&](auto h, auto) { return std::pair{h, nn::dropout(p, x, 0.25)}; }).second;
    turns = all, dx = grad(sum(all), x) + nn::dropout(p, x, 0.9, false);
    normal = nn::normal_like(p, x);
}

constexpr void normalizes_twice(params p, in<float, b, 1> x) {
    p.get<float>("idle", init::constant(1));
    nn::adamw(nn::gradients(p, sum(nn::batch_norm(p, x, true) * nn::batch_norm(p, x + 10, true))));
}

template <bool HasHead>
constexpr void grows(params p) {
    tensor loss = p.get<float>("body") * 1;
    if (HasHead) loss += p.get<float>("head");
    nn::adam(nn::gradients(p, loss), 0.1);
}

constexpr void edges(in<float, 2, 1> x, in<bool, 2, 2> allowed, out<float, 2, 1> y, out<float, 2, 1> dx,
                     out<float, 2, 1> by_sure) {
    y = nn::scaled_dot_product_attention(x, x, x, allowed), dx = grad(sum(y), x);
    by_sure = grad(nn::binary_cross_entropy<nn::reduction::sum>(x, 1 - x), x);
}

bool are_equal(const weights& a, const weights& other) {
    bool same = a.size() == other.size();
    for (const stored_tensor& each : a)
        same = same && std::ranges::equal(each.bytes(), other.find(each.name())->bytes());
    return same;
}

const floats batch{1, -2, 0.5, 0, 1, 1, -1, 0.25, 2, 0.5, 0.5, -1};

}  // namespace

TEST_CASE("three steps of each optimiser lead to PyTorch's weights") {
    harness::matches_pytorch<step<"sgd", clipped>>("sgd", 3);
    harness::matches_pytorch<step<"momentum", momentum>>("momentum", 3);
    harness::matches_pytorch<step<"nesterov", nesterov>>("nesterov", 3);
    harness::matches_pytorch<step<"adam", adam>>("adam", 3);
    harness::matches_pytorch<step<"adamw", adamw>>("adamw", 3);
}

TEST_CASE("with plain SGD, a weight matrix's gradient has no buffer") {
    const std::string listing = describe<plain_sgd>();
    for (const std::string shape : {"[256, 784],", "[784, 256],", "[10, 256],", "[256, 10],"})
        CHECK(listing.find(": float" + shape) == std::string::npos);
    CHECK(listing.find(": float[64, 256],") != std::string::npos);
}

TEST_CASE("micro-batches that accumulate in the store make the step of the whole batch") {
    weights entire, parts;
    program<micro_batch<true>> last;
    last.initialize(entire), last.initialize(parts);
    for (int round = 0; round < 2; ++round) {
        last(entire, batch);
        for (std::size_t row = 0; row < 3; ++row)
            program<micro_batch<false>>()(parts, std::span(batch).subspan(3 * row, 3));
        last(parts, std::span(batch).subspan(9));
    }
    for (std::size_t i = 0; i < 6; ++i)
        CHECK(parts.get<float>("weight")[i] == doctest::Approx(entire.get<float>("weight")[i]));
}

TEST_CASE("a run that resumes from a checkpoint gives the same bits") {
    weights straight, resumed;
    program<noisy> run;
    run.initialize(straight, 1), run.initialize(resumed, 2);
    std::vector<std::byte> checkpoint;
    for (int i = 0; i < 6; ++i) {
        if (i == 3) save_safetensors(straight, checkpoint);
        run(straight, batch);
    }
    load_safetensors(resumed, checkpoint);
    CHECK(!are_equal(straight, resumed));
    for (int i = 3; i < 6; ++i) program<noisy>()(resumed, batch);
    CHECK(are_equal(straight, resumed));
}

TEST_CASE(
    "random numbers differ from draw to draw, turn to turn and call to call, and a derivative sees the same ones") {
    constexpr std::size_t count = 4000;
    weights store;
    program<draws> run;
    run.initialize(store);
    weights copy = store;
    const floats x(count, 3);
    floats twice(2 * count), turns(2 * count), dx(count), normal(count), masks;
    for (int call = 0; call < 2; ++call) {
        run(store, x, twice, turns, dx, normal);
        for (const floats& each : {twice, turns}) masks.insert(masks.end(), each.begin(), each.end());
        for (std::size_t i = 0; i < count; ++i)
            REQUIRE(dx[i] == doctest::Approx((turns[i] + turns[count + i]) / 3 + 3));
    }
    for (std::size_t first = 0; first < 8; ++first) {
        for (std::size_t second = first; second < 8; ++second) {
            double both = 0;
            for (std::size_t i = 0; i < count; ++i)
                both += masks[first * count + i] * masks[second * count + i] / 16 / count;
            CHECK(std::abs(both - (first == second ? 0.75 : 0.5625)) < 0.03);
        }
    }
    CHECK(std::abs(std::reduce(normal.begin(), normal.end()) / count) < 0.06);
    CHECK(std::abs(std::inner_product(normal.begin(), normal.end(), normal.begin(), 0.0) / count - 1) < 0.08);
    program<draws, reference>()(copy, x, twice, turns, dx, normal);
    CHECK(std::equal(turns.begin(), turns.end(), masks.begin() + 2 * count));
}

TEST_CASE(
    "batch norm follows each of its uses, an empty batch changes no statistic, and an idle weight does not decay") {
    weights store;
    program<normalizes_twice> run;
    run.initialize(store);
    for (const floats& x : {floats{1, 3}, floats{}}) {
        run(store, x);
        CHECK(store.get<float>("running_mean")[0] == doctest::Approx(0.9 * 0.2 + 1.2));
        CHECK(store.get<float>("weight")[0] == doctest::Approx(1).epsilon(0.01));
    }
    CHECK(store.get<float>("idle")[0] == 1);
}

TEST_CASE("a weight that joins the training late has an Adam step of its own") {
    weights store;
    program<grows<false>>::initialize(store);
    for (int i = 0; i < 50; ++i) program<grows<false>>()(store);
    program<grows<true>>::initialize(store);
    program<grows<true>>()(store);
    CHECK(store.get<float>("head")[0] == doctest::Approx(-0.1));
}

TEST_CASE("a query that may attend to nothing gets zeros, and a sure but wrong prediction a gradient") {
    floats y(2), dx(2), by_sure(2);
    program<edges>()(floats{0, 1}, std::array{false, false, false, true}, y, dx, by_sure);
    CHECK(y == floats{0, 1});
    CHECK(dx == floats{0, 1});
    CHECK(by_sure[0] < -1e11);
    CHECK(by_sure[1] > 1e11);
}
