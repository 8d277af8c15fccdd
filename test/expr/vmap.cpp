#include <cfenv>
#include <harness/agree.hpp>
#include <harness/pool.hpp>

using namespace weft;
using namespace harness;

namespace {

using doubles = std::vector<double>;
constexpr auto k = dim<"k">;

/// The same as `vmap`, one item after the other.
template <int Axis = 0>
constexpr auto in_turn(auto body, auto... inputs) {
    return scan<Axis>(std::tuple{}, std::tuple{inputs...},
                      [&](auto none, auto item) { return std::pair{none, std::apply(body, item)}; })
        .second;
}

constexpr auto energy(auto f, auto mu) { return mu * sum(matmul(transpose(f), f) * f) + exp(f(0, 1) * f(2, 2) / 64); }

constexpr void stress(in<double, n, 3, 3> f, in<double> mu, out<double, n, 3, 3> p) {
    p = vmap([&](tensor<double, 3, 3> item) { return grad(energy(item, mu), item); })(f);
}

constexpr void roots(in<double, n> a, out<double, n> y, out<std::int32_t, n> steps) {
    const auto [last, count] = vmap([](auto each) {
        return while_loop(
            std::pair{each, 0}, [&](auto s) { return abs(s.first * s.first - each) > 1e-12 * each; },
            [&](auto s) { return std::pair{(s.first + each / s.first) / 2, s.second + 1}; });
    })(a);
    y = last, steps = count;
}

constexpr void guarded(in<double, n> x, in<std::int32_t, n> i, in<double, m> table, out<double, n> y) {
    y = vmap([&](auto each, auto index) {
        return cond(each > 0, [&] { return log(each) / sqrt(each) + each * each + table(index); }, [] { return -1; });
    })(x, i);
}

constexpr void counts(in<std::int32_t, n> count, var<double, n> x) {
    update(x,
           vmap([](auto times, auto start) { return repeat(times, start, [](auto h) { return 2 * h; }); })(count, x));
}

struct reversed_op {
    template <auto Length>
    static tensor<double, Length> shape(tensor<double, Length>) {
        return {};
    }
    static void run(auto y, auto x) {
        for (std::int64_t i = 0; i < y.extent(0); ++i) y(i) = x(y.extent(0) - 1 - i);
    }
    static constexpr auto derivative(auto gradient, auto) { return flip<0>(gradient); }
};

constexpr auto squared =
    with_derivative([](auto x) { return sum(x * x); }, [](auto g, auto x) { return 3 * g * x + x(1); });

/// Something of every kind of node.
constexpr auto mixture(auto v, auto w, auto shared, auto matrix) {
    const auto position = argmax<0>(v);
    auto edited = concat<0>(shared(range<0, 2>), cumsum<0>(v)(range<2>));
    edited(position) += shared(position) * w(0, 0);
    edited(range<1, 3>) = op<reversed_op>(v)(range<0, 2>) * squared(v);
    const auto products = matmul(matrix, edited) + matmul(v, matrix) + matmul(matrix, w)(whole, 0) + matmul(v, shared);
    const auto looped = repeat<3, k>(shared, [&](auto h) { return h * 0.5 + sum(v(range<0, k + 1>)); });
    const auto branch = cond(v(0) < shared(0), [&] { return op<reversed_op>(looped); }, [&] { return tanh(products); });
    const auto inner = vmap(
        [&](auto row) { return cond(sum(row) < v(1), [&] { return max(row); }, [&] { return row(0) * v(2); }); })(w);
    return branch + inner + sum(reshape<4 * m>(w)(range<0, to_end, 3>)) +
           scan<0>(v(0), v, [](auto h, auto x) { return std::pair{h * 0.5 + x, h}; }).second;
}

constexpr void mixed(in<double, n, 4> v, in<double, n, 4, m> w, in<double, 4> shared, in<double, 4, 4> matrix,
                     out<double, n, 4> mapped, out<double, n, 4> wanted) {
    const auto body = [&](auto a, auto b) { return mixture(a, b, shared, matrix); };
    mapped = vmap(body)(v, w), wanted = in_turn(body, v, w);
}

constexpr void mixed_gradients(in<double, n, 4> v, in<double, n, 4, m> w, in<double, 4> shared, in<double, 4, 4> matrix,
                               out<double, n, 4> mapped, out<double, n, 4> wanted) {
    const auto body = [&](auto a, auto b) { return mixture(a, b, shared, matrix); };
    const auto total = [&](auto y) {
        const auto [by_v, by_shared] = grad(sum(y * y), v, shared);
        return by_v + by_shared;
    };
    mapped = total(vmap(body)(v, w)), wanted = total(in_turn(body, v, w));
}

constexpr void by_columns(in<float, n, m> x, in<float, 1, m> single, out<float, n, m> y, out<float, 1, m> z) {
    const auto centre = [](auto line) { return line - mean(line); };
    y = vmap<1>(centre)(x), z = vmap(centre)(single);
}

template <auto F, class... Options>
void check_equal_results() {
    std::mt19937 random(3);
    const auto values = [&](std::size_t count) {
        doubles all(count);
        for (double& each : all) each = std::uniform_real_distribution(-1.0, 1.0)(random);
        return all;
    };
    doubles mapped(19 * 4), wanted(19 * 4);
    poisoned<F, Options...>()(values(19 * 4), values(19 * 4 * 5), values(4), values(16), mapped, wanted);
    for (std::size_t i = 0; i < mapped.size(); ++i) CHECK(mapped[i] == doctest::Approx(wanted[i]).epsilon(1e-11));
}

}  // namespace

TEST_CASE("a mapped gradient of a small matrix is one kernel without a temporary") {
    agree<stress>();
    CHECK(plan<stress>.kernels == 1);
    CHECK(plan<stress>.temporaries == 0);
}

TEST_CASE("each item ends its own while_loop, with bits that its neighbours do not change") {
    each_way<roots>([](auto& run) {
        doubles a(37), y(37);
        for (std::size_t i = 0; i < a.size(); ++i) a[i] = std::pow(1.7, static_cast<double>(i % 11));
        std::vector<std::int32_t> steps(37);
        run(a, y, steps);
        CHECK(steps[0] == 0);
        for (std::size_t i = 0; i < a.size(); ++i) {
            doubles alone(1);
            std::vector<std::int32_t> own(1);
            run(doubles{a[i]}, alone, own);
            CHECK(y[i] == alone[0]);
            CHECK(steps[i] == own[0]);
            CHECK(y[i] == doctest::Approx(std::sqrt(a[i])).epsilon(1e-11));
        }
    });
}

TEST_CASE("a few slow items among many keep their bits, on threads too") {
    doubles a(9001), y(a.size()), wanted(a.size());
    for (std::size_t i = 0; i < a.size(); ++i) a[i] = i % 7 == 0 ? std::pow(3.0, static_cast<double>(i % 60)) : 2;
    std::vector<std::int32_t> steps(a.size()), wanted_steps(a.size());
    program<roots> run;
    for (std::size_t i = 0; i < a.size(); ++i)
        run(std::span(&a[i], 1), std::span(&wanted[i], 1), std::span(&wanted_steps[i], 1));
    for (const int count : {1, 3}) {
        counting_pool threads{count};
        std::ranges::fill(y, 0);
        run(threads, a, y, steps);
        CHECK(y == wanted);
        CHECK(steps == wanted_steps);
    }
    CHECK(plan<roots>.workspace_bytes(given(n, 10'000'000)) < 1'000'000);
}

TEST_CASE("what an item does not run raises no trap and reports no index") {
    each_way<guarded>([](auto& run) {
        using ints = std::vector<std::int32_t>;
        doubles y(5);
        std::feclearexcept(FE_ALL_EXCEPT);
        run(doubles{1, 0, -3, -1e300, 1}, ints{1, -1, 99, 2, 0}, doubles{10, 20}, y);
        CHECK(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) == 0);
        CHECK(y == doubles{21, -1, -1, -1, 11});
        run(doubles(5, -1), ints(5, 3), doubles{}, y);
        CHECK(y == doubles(5, -1));
        CHECK(run.try_run(doubles(5, 1), ints(5, 3), doubles{1}, y).message().find("the index 3") != std::string::npos);
        CHECK(!run.try_run(doubles(5, 1), ints(5, 0), doubles{}, y).ok());
    });
}

TEST_CASE("each item has a count of its own, and a negative one fails the call") {
    each_way<counts>([](auto& run) {
        doubles x{1, 1, 1};
        run(std::vector<std::int32_t>{3, 0, 1}, x);
        CHECK(!run.try_run(std::vector<std::int32_t>{3, -1, 1}, x).ok());
        CHECK(x == doubles{8, 1, 2});
    });
}

TEST_CASE("vmap gives what a scan over the items gives, and so does its gradient") {
    check_equal_results<mixed>();
    check_equal_results<mixed_gradients, reference>();
}

TEST_CASE("vmap maps any axis, also one of a single item") {
    holds<by_columns>([](auto& run) {
        floats y(4), z(2);
        run(floats{1, 2, 3, 6}, floats{1, 3}, y, z);
        CHECK(y == floats{-1, -2, 1, 2});
        CHECK(z == floats{-1, 1});
    });
}
