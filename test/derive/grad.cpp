#include <harness/agree.hpp>
#include <harness/operations.hpp>

using namespace weft;
using namespace harness;

namespace {

using vector_in = in<float, n>;
using vector_out = out<float, n>;

/// Checks the gradient of `sum(F(x))`.
template <auto F>
constexpr void gradient_of(vector_in x, vector_out dx) {
    dx = grad(sum(F(x)), x);
}

template <auto F>
void has_gradient(const floats& x, const floats& expected) {
    each_way<gradient_of<F>>([&](auto& run) {
        floats dx = nans(x.size());
        run(x, dx);
        CHECK(dx == expected);
    });
}

constexpr void broadcasts(in<float, 2, 3> x, in<float, 1, 3> row, in<float, 2, 1> column, in<float> scalar,
                          out<float, 6> all) {
    const auto [a, b, c] = grad(sum(x * row) + sum(x * column) + sum(x * scalar), row, column, scalar);
    all = concat<0>(reshape<3>(a), reshape<2>(b), reshape<1>(c));
}

constexpr void into_accumulators(vector_in x, vector_in g, vector_in b, acc<float, n> dg, acc<float, n> db) {
    const auto [by_g, by_b] = grad(sum(g * x + b), g, b);
    dg += by_g, db += by_b;
}

constexpr void repeated_index(in<float, 3> x, in<std::int64_t, n> indices, out<float, 3> dx) {
    dx = grad(sum(take<0>(x, indices)), x);
}

constexpr void doubled(in<double> x, out<double> y, out<double> dx) {
    tensor e = x;
    for (int i = 0; i < 40; ++i) e = e + e;
    y = e, dx = grad(e, x);
}

template <int Count>
constexpr void used_often(in<float, 13, n, n> a, in<float, n, n> w, in<float, 13, n, n> g, acc<float, n, n> dw) {
    auto loss = zeros<float>(w);
    for (int k = 0; k < Count; ++k) loss += sum(matmul(a(k), w) * g(k));
    dw += grad(loss, w);
}

constexpr auto largest = [](auto x) { return max(x); };
constexpr auto rectified = [](auto x) { return relu(x) + 10 * maximum(x, 0) + 100 * clip(x, 0, 2) + 1000 * abs(x); };
constexpr auto guarded_root = [](auto x) { return where(x > 0, sqrt(x), 0); };
constexpr auto guarded_curvature = [](auto x) { return grad(sum(guarded_root(x) + where(x > 0, log(x) / x, 0)), x); };
constexpr auto unused_part = [](auto x) { return (log(x) * x)(range<1>); };
constexpr auto product = [](auto x) { return prod(x); };
constexpr auto stopped = [](auto x) {
    return x * stop_gradient(x * x) + cast<float>(cast<double>(x) * 2 + cast<double>(cast<std::int32_t>(x)));
};

constexpr void extremes_of_rows(in<float, n, 3> x, vector_in g, out<float, n, 3> by_max, out<float, n, 3> by_min) {
    by_max = vjp(max<1>(x), g, x);
    by_min = vjp(min<1>(x), g, x);
}

constexpr void watches(vector_in x, vector_out by_first, vector_out by_x) {
    const auto first = watch(2 * x);
    const auto second = watch(2 * x);
    const auto [a, b] = grad(sum(first + 3 * second + 5 * (2 * x)), first, x);
    by_first = a, by_x = b;
}

/// Rounds, and lets the gradient through.
constexpr auto straight_through =
    with_derivative([](auto x, auto step) { return round(x / step) * step; },
                    [](auto g, auto, auto step) { return std::tuple{g, zeros_like(step)}; });
constexpr auto quantized = [](auto x) { return straight_through(x, zeros<float>(x) + 2) * x; };

/// A running sum. Its derivative at one element takes the gradient at the later ones.
constexpr auto running_sum =
    with_derivative([](auto x) { return cumsum<0>(x); }, [](auto g, auto) { return flip<0>(cumsum<0>(flip<0>(g))); });
constexpr auto gated_sums = [](auto x) { return relu(running_sum(x)); };

constexpr auto own_root =
    with_derivative([](auto x) { return sqrt(x); }, [](auto g, auto x) { return g / (2 * sqrt(x)); });
constexpr auto guarded_own_root = [](auto x) { return where(x > 0, own_root(x), 0); };

struct cube_op {
    static auto apply(auto x, auto scale) { return scale * x * x * x; }
    static constexpr auto derivative(auto g, auto x, auto scale) {
        return std::tuple{3 * g * scale * x * x, g * op<cube_op>(x, 1)};
    }
};
constexpr auto cubed = [](auto x) { return op<cube_op>(x, 2) + op<cube_op>(1, x); };

/// `scale` times the reversed operand, and the operand's square.
struct pair_op {
    using modes = mode_list<mode::write, mode::add_to, mode::skip>;

    template <class Tensor>
    static std::tuple<Tensor, Tensor> shape(Tensor);

    static void run(auto first, auto second, auto x, float scale) {
        for (std::int64_t i = 0; i < x.size(); ++i) first(i) = scale * x(x.size() - 1 - i), second(i) = x(i) * x(i);
    }

    static constexpr auto derivative(auto g, auto x, float scale) {
        return std::get<0>(op<pair_op>(std::get<0>(g), scale)) + 2 * x * std::get<1>(g);
    }
};
constexpr auto paired = [](auto x) {
    const auto [mirrored, square] = op<pair_op>(x, 3.0F);
    return mirrored * square + std::get<0>(op<pair_op>(x, 100.0F)) + foo(stop_gradient(x));
};
constexpr auto curvature = [](auto x) { return grad(sum(paired(x)), x); };

constexpr void directions(in<float, n, n> a, vector_in x, vector_in v, vector_out forward, vector_out backward) {
    const auto y = matmul(a, x * x);
    forward = jvp(y, x, v, a, full_like(a, 1)), backward = vjp(y, v, x);
}

constexpr void polar(in<float, n, 2> p, out<float, n, 3, 2> j) {
    const auto r = p(whole, range<0, 1>);
    const auto t = p(whole, range<1, 2>);
    j = jacobian(concat<1>(r * t, r + 2 * t, sum<1>(p * p, keep_dims)), p);
}

template <bool Saves>
constexpr void deep(in<float, n, 32> x, in<float, 4, 32, 256> up, in<float, 4, 256, 32> down, out<float, n, 32> dx) {
    tensor h = x;
    for (int layer = 0; layer < 4; ++layer) {
        const auto block = [&](auto v) { return v + matmul(tanh(matmul(v, up(layer)) * 0.02), down(layer)) * 0.02; };
        h = Saves ? recompute(block, h) : block(h);
    }
    dx = grad(sum(h * h), x);
}

}  // namespace

TEST_CASE("the gradient by a broadcast operand adds up over the axes that it lacks") {
    each_way<broadcasts>([](auto& run) {
        floats all = nans(6);
        run(floats{1, 2, 3, 4, 5, 6}, floats(3), floats(2), 0.F, all);
        CHECK(all == floats{5, 7, 9, 6, 15, 21});
    });
}

TEST_CASE("ties and kinks have PyTorch's gradients") {
    has_gradient<largest>({1, 1, 1, 1}, {0.25, 0.25, 0.25, 0.25});
    has_gradient<rectified>({-1, 0, 1, 2, 3}, {-1000, 105, 1111, 1111, 1011});
    has_gradient<product>({2, 0, 3}, {0, 6, 0});
    has_gradient<product>({2, 0, 0}, {0, 0, 0});
    agree<gradient_of<largest>>();
}

TEST_CASE("an extreme that is NaN has the gradient NaN, unless nothing reads it") {
    each_way<extremes_of_rows>([](auto& run) {
        floats by_max(9), by_min(9);
        run(floats{1, NAN, 2, 3, 1, 3, NAN, 0, 0}, floats{1, 4, 0}, by_max, by_min);
        for (const floats& each : {by_max, by_min})
            CHECK(std::all_of(each.begin(), each.begin() + 3, [](float x) { return std::isnan(x); }));
        CHECK(floats(by_max.begin() + 3, by_max.end()) == floats{2, 0, 2, 0, 0, 0});
        CHECK(floats(by_min.begin() + 3, by_min.end()) == floats{0, 4, 0, 0, 0, 0});
    });
}

TEST_CASE("relu, maximum, clip and abs pass the gradient on to a NaN") { has_gradient<rectified>({NAN}, {1111}); }

TEST_CASE("a branch or an element that is not taken adds no NaN") {
    has_gradient<guarded_root>({-1, 4}, {0, 0.25});
    has_gradient<guarded_curvature>({-1, 1}, {0, -3.25});
    has_gradient<unused_part>({-1, 1}, {0, 1});
    agree<gradient_of<guarded_root>>();
}

TEST_CASE("gradients add up in acc ports over calls") {
    holds<into_accumulators>([](auto& run) {
        floats dg(2), db(2);
        for (int call = 0; call < 3; ++call) run(floats{1, 2}, floats{5, 6}, floats{7, 8}, dg, db);
        CHECK(dg == floats{3, 6});
        CHECK(db == floats{3, 3});
    });
}

TEST_CASE("the contributions of a repeated index add up") {
    each_way<repeated_index>([](auto& run) {
        floats dx = nans(3);
        run(floats(3), longs{2, 0, 2, 2}, dx);
        CHECK(dx == floats{1, 0, 3});
    });
}

TEST_CASE("the gradient of forty doublings takes no more nodes than they do") {
    static_assert(plan<doubled>.nodes <= 41);
    each_way<doubled>([](auto& run) {
        double y = 0, dx = 0;
        run(1.0, y, dx);
        CHECK(y == 0x1p40);
        CHECK(dx == 0x1p40);
    });
}

TEST_CASE("a value that is used k times gets k products added straight into its gradient") {
    []<int... Counts>(std::integer_sequence<int, Counts...>) {
        static_assert(
            ((plan<used_often<Counts>>.temporaries == 0 && plan<used_often<Counts>>.kernels == Counts) && ...));
    }(std::integer_sequence<int, 1, 2, 3, 4, 8, 9, 13>{});
    agree<used_often<9>>({{{"n", 5}}});
}

TEST_CASE("a watched value is not merged, and a stopped one is constant") {
    each_way<watches>([](auto& run) {
        floats by_first = nans(1), by_x = nans(1);
        run(floats{7}, by_first, by_x);
        CHECK(by_first == floats{1});
        CHECK(by_x == floats{18});
    });
    has_gradient<stopped>({2, 3}, {6, 11});
}

TEST_CASE("declared derivatives take the place of the statements'") {
    has_gradient<quantized>({2.5, 5.5}, {4.5, 11.5});
    has_gradient<cubed>({1, 2}, {7, 25});
    has_gradient<paired>({1, 2}, {124, 115});
    has_gradient<curvature>({1, 2}, {30, 24});
}

TEST_CASE("jvp and vjp apply the Jacobian and its transpose") {
    holds<directions>([](auto& run) {
        floats forward = nans(2), backward = nans(2);
        run(floats{1, 2, 3, 4}, floats{1, 2}, floats{10, 100}, forward, backward);
        CHECK(forward == floats{825, 1665});
        CHECK(backward == floats{620, 1680});
    });
}

TEST_CASE("each row has a Jacobian of its own") {
    holds<polar>([](auto& run) {
        floats j = nans(12);
        run(floats{1, 2, 3, 4}, j);
        CHECK(j == floats{2, 1, 1, 2, 2, 4, 4, 3, 1, 2, 6, 8});
    });
}

TEST_CASE("recompute gives the same gradient from more kernels and less memory") {
    static_assert(plan<deep<true>>.kernels > plan<deep<false>>.kernels);
    static_assert(2 * plan<deep<true>>.workspace_bytes(given(n, 4096)) <
                  plan<deep<false>>.workspace_bytes(given(n, 4096)));
    std::mt19937 random(1);
    floats x(5 * 32), weights(4 * 32 * 256), kept(x.size()), recomputed(x.size());
    for (floats* each : {&x, &weights})
        std::ranges::generate(*each, [&] { return std::uniform_real_distribution<float>(-1, 1)(random); });
    poisoned<deep<false>>()(x, weights, weights, kept);
    poisoned<deep<true>>()(x, weights, weights, recomputed);
    for (std::size_t i = 0; i < x.size(); ++i) CHECK(recomputed[i] == doctest::Approx(kept[i]));
}

TEST_CASE("a gradient of 0 cuts off a declared derivative only if that is pointwise") {
    has_gradient<gated_sums>({-1, -1, 5}, {1, 1, 1});
    has_gradient<guarded_own_root>({-1, 0, 4}, {0, 0, 0.25});
}
