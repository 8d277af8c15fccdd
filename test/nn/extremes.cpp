#include <cfloat>
#include <harness/agree.hpp>
#include <weft/nn.hpp>

// Losses, activations and optimisers where numbers are huge, tiny or infinite, against the true values.

using namespace weft;
using namespace harness;

namespace {

using doubles = std::vector<double>;
constexpr float inf = INFINITY;
constexpr double infinity = HUGE_VAL;

/// Each element is within a relative 1e-5 of what is wanted, or is the same infinity, or both are NaN.
template <class T>
void check_near(const std::vector<T>& got, const doubles& wanted) {
    REQUIRE(got.size() == wanted.size());
    for (std::size_t i = 0; i < got.size(); ++i) {
        INFO("element ", i, " is ", got[i], " instead of ", wanted[i]);
        if (std::isnan(wanted[i])) CHECK(std::isnan(got[i]));
        else if (std::isinf(wanted[i])) CHECK(got[i] == wanted[i]);
        else CHECK(std::abs(got[i] - wanted[i]) <= 1e-5 * std::abs(wanted[i]));
    }
}

constexpr void binary(in<float, n> x, in<float, n> target, out<float, n> y, out<float, n> dx, out<float, n> by_target) {
    y = nn::binary_cross_entropy_with_logits<nn::reduction::none>(x, target);
    const auto [first, second] = grad(sum(y), x, target);
    dx = first;
    by_target = second;
}

constexpr void soft_targets(in<float, n, 3> x, in<float, n, 3> target, out<float, n> y, out<float, n, 3> dx) {
    y = nn::cross_entropy<nn::reduction::none>(x, target);
    dx = grad(sum(y), x);
}

constexpr void hard_targets(in<float, n, 2> x, in<std::int64_t, n> labels, out<float, 2> y, out<float, n, 2> dx) {
    const auto loss = nn::cross_entropy(x, labels);
    y(0) = loss;
    y(1) = nn::cross_entropy(x, labels, 1);
    dx = grad(loss, x);
}

constexpr void robust(in<float, n> x, out<float, n> dx) {
    dx = grad(nn::huber_loss<nn::reduction::sum>(x, zeros_like(x)), x);
}

template <auto F>
constexpr void activation(in<float, n> x, out<float, n> y, out<float, n> dx) {
    y = F(x);
    dx = vjp(y, full_like(x, 4), x);
}

/// Checks a function that is 0 far below 0, and `x` far above.
template <auto F>
void ends_like_relu() {
    floats y(7), dx(7);
    program<activation<F>>()(floats{-inf, -3e38F, -1e3F, 1e3F, 3e38F, inf, NAN}, y, dx);
    check_near(y, {0, 0, 0, 1e3, 3e38, infinity, NAN});
    check_near(dx, {0, 0, 0, 4, 4, 4, NAN});
}

/// The gradient by the weight "w" is `x`.
template <class T, std::int64_t Size>
constexpr nn::gradients given_gradient(params p, tensor<T, Size> x) {
    return {p, sum(p.get<T, Size>("w") * x)};
}

template <class T, auto Optimize>
constexpr void step(params p, in<T, 1> x) {
    Optimize(given_gradient<T, 1>(p, x));
}

constexpr auto adam = [](const nn::gradients& g) { nn::adam(g, 1, {.beta2 = 0.9}); };
constexpr auto adam_without_eps = [](const nn::gradients& g) { nn::adam(g, 1, {.beta2 = 0.9, .eps = 0}); };
constexpr auto slow_adam = [](const nn::gradients& g) { nn::adam(g, 1); };
constexpr auto momentum = [](const nn::gradients& g) { nn::sgd(g, 1, {.momentum = 0.9}); };

/// The store after one step on `gradient`, and then `idle` steps on 0.
template <auto Optimize, class T>
weights trained(T gradient, int idle = 0) {
    weights store;
    program<step<T, Optimize>> run;
    run.initialize(store);
    for (int i = 0; i <= idle; ++i) run(store, std::array{i == 0 ? gradient : T{0}});
    return store;
}

template <class T>
T element_of(const weights& store, const char* name) {
    return store.get<T>(name)[0];
}

template <class T>
constexpr void clipped_step(params p, in<T, 128> x, out<T> norm) {
    const nn::gradients g = given_gradient<T, 128>(p, x);
    norm = g.norm<T>();
    nn::sgd(g.clip_norm(2), 1);
}

/// The norm of 128 equal gradients, and each of them after `clip_norm(2)`.
template <class T>
std::vector<T> norm_and_clipped(T gradient) {
    weights store;
    program<clipped_step<T>> run;
    run.initialize(store);
    T norm = 0;
    run(store, std::vector<T>(128, gradient), norm);
    return {norm, -element_of<T>(store, "w")};
}

}  // namespace

TEST_CASE("binary cross entropy keeps the digits of a sure logit, and takes an infinite one") {
    constexpr double tiny = 2.0611536e-9;
    floats y(9), dx(9), by_target(9);
    program<binary>()(floats{-20, 20, -inf, inf, -inf, inf, 0, 3e38F, NAN}, floats{0, 1, 0, 1, 1, 0.5, 0.25, 0, 0}, y,
                      dx, by_target);
    check_near(y, {tiny, tiny, 0, 0, infinity, infinity, std::log(2.0), 3e38, NAN});
    check_near(dx, {tiny, -tiny, 0, 0, -1, 0.5, 0.25, 1, NAN});
    check_near(floats(by_target.begin(), by_target.begin() + 2), {20, -20});
}

TEST_CASE("a class of probability 0 adds nothing to the cross entropy, whatever its logit is") {
    floats y(3), dx(9);
    program<soft_targets>()(floats{-inf, 0, 0, -3e38F, 3e38F, 0, -inf, 0, 0}, floats{0, 0.25, 0.75, 0, 1, 0, 1, 0, 0},
                            y, dx);
    check_near(y, {std::log(2.0), 0, infinity});
    check_near(dx, {0, 0.25, -0.25, 0, 0, 0, -1, 0.5, 0.5});
}

TEST_CASE("an ignored label has no gradient whatever its logits are, even if all labels are ignored") {
    program<hard_targets> run;
    floats y(2), dx(4);
    run(floats{-inf, -inf, -inf, 0}, longs{-100, 0}, y, dx);
    check_near(y, {infinity, infinity});
    check_near(dx, {0, 0, -1, 1});
    run(floats{1, 2, NAN, 4}, longs{-100, -100}, y, dx);
    check_near(y, {NAN, NAN});
    check_near(dx, {0, 0, 0, 0});
}

TEST_CASE("the gradient of the Huber loss is bounded, and shows a NaN") {
    floats dx(4);
    program<robust>()(floats{-inf, 3e38F, 1, NAN}, dx);
    check_near(dx, {-1, 1, 1, NAN});
}

TEST_CASE("smooth rectifiers and their gradients reach their limits") {
    ends_like_relu<[](auto x) { return nn::gelu(x); }>();
    ends_like_relu<[](auto x) { return nn::gelu_tanh(x); }>();
    ends_like_relu<[](auto x) { return nn::silu(x); }>();
    ends_like_relu<[](auto x) { return nn::softplus(x); }>();
}

TEST_CASE("an optimiser's running means decay to 0, and not to a subnormal number") {
    for (const weights& store : {trained<adam>(1e-3F, 1000), trained<adam_without_eps>(1e-3F, 1000)}) {
        CHECK(element_of<float>(store, "optimizer.w.exp_avg") == 0);
        CHECK(element_of<float>(store, "optimizer.w.exp_avg_sq") == 0);
        CHECK(std::isfinite(element_of<float>(store, "w")));
    }
    CHECK(element_of<double>(trained<adam>(1e-150, 1000), "optimizer.w.exp_avg_sq") == 0);
    CHECK(element_of<float>(trained<momentum>(1e-3F, 1000), "optimizer.w.momentum_buffer") == 0);
}

TEST_CASE("tiny and huge gradients make the steps that the formulas give") {
    check_near(floats{element_of<float>(trained<momentum>(1e-35F, 1), "w")}, {-1.9e-35});
    check_near(floats{element_of<float>(trained<adam>(1e-35F), "w")}, {-1e-27});
    check_near(floats{element_of<float>(trained<adam_without_eps>(2e-19F), "w")}, {-1});
    check_near(floats{element_of<float>(trained<slow_adam>(1e20F), "w")}, {-1});
}

TEST_CASE("the norm of gradients, and clipping by it, neither overflow nor underflow") {
    const double root = std::sqrt(128.0);
    check_near(norm_and_clipped(1e19F), {1e19 * root, 2 / root});
    check_near(norm_and_clipped(FLT_MAX), {infinity, 2 / root});
    check_near(norm_and_clipped(1e-30F), {1e-30 * root, 1e-30});
    check_near(norm_and_clipped(NAN), {NAN, NAN});
    check_near(norm_and_clipped(1e200), {1e200 * root, 2 / root});
    check_near(norm_and_clipped(DBL_MAX), {infinity, 2 / root});
    check_near(norm_and_clipped(1e-300), {1e-300 * root, 1e-300});
    check_near(norm_and_clipped(0.0), {0, 0});
}

namespace {

constexpr void normalise(params p, in<float, 4, 2> x, out<float, 4, 2> y) { y = nn::batch_norm(p, x, true); }

}  // namespace

TEST_CASE("the running statistics of a dead channel decay to 0, and do not stay subnormal") {
    weights store;
    program<normalise> run;
    run.initialize(store);
    std::vector<float> y(8);
    run(store, std::vector<float>(8, 1), y);
    for (int step = 0; step < 1200; ++step) run(store, std::vector<float>(8, 0), y);
    CHECK(store.get<float>("running_mean")[0] == 0);
    CHECK(store.get<float>("running_var")[0] == 0);
}
