#include <doctest/doctest.h>

#include <complex>
#include <limits>
#include <vector>
#include <weft/linalg.hpp>

using namespace weft;

// Each graph holds several statements, and the arguments of a call decide which of them goes wrong.

namespace {

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;
constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

using values = std::vector<double>;
using line = in<double, n>;

/// The failure of a call, from the file's name on.
template <auto F>
std::string verdict(auto&&... arguments) {
    const std::string message = program<F, debug::check_finite>().try_run(arguments...).message();
    return message.empty() ? "" : message.substr(message.find("euler.cpp"));
}

struct inverse_op {
    static constexpr const char* name = "inverse";
    static tensor<double, n> shape(tensor<double, n>) { return {}; }
    static void run(auto y, operand<double, 1> x) {
        for (std::int64_t i = 0; i < x.size(); ++i) y(i) = 1 / x(i);
    }
};

// clang-format off
#line 10 "euler.cpp"
constexpr void speed(in<double, n, 1, m> p, var<double, n, 1, m> c, acc<double> total) {
    const auto root = sqrt(p);
    tensor next = c; next /= root; update(c, next + 1);
    total += sum(root);
}

#line 20 "euler.cpp"
constexpr void discards(line x, line masked, out<double, n> y, out<double, n, 2> z) {
    const auto upstream = 2 * tanh(log(x)) + 1;
    y = where(x > 0, upstream, 0) + flip<0>(where(flip<0>(x) > 0, flip<0>(upstream), 0)) +
        where(isnan(upstream), 0, x) + where(upstream == upstream, upstream, 0) + where(x > 0 && upstream > 1, x, 0) +
        grad(sum(where(x > 0, relu(upstream) * sqrt(x), 0)), x) + take<0>(upstream, argmax(x));
    z = stack<1>(masked - masked, where(x > 0, masked * 0, -inf));
}

#line 30 "euler.cpp"
constexpr void families(line a, line b, line c, line d, line e, line f, out<double, n> y) {
    y = cumsum<0>(a);
    y += sum(b);
    y += matmul(expand_dims<0>(c), broadcast<n, 1>(expand_dims<1>(c)))(0, 0);
    y += cast<double>(cast<float>(d));
    y += op<inverse_op>(e);
    y += scatter_add<0>(zeros_like(f), zeros<int, n>(f), f);
    y += where(exp(a / 1e300) > 1, 1.0, 0.0) + cast<double>(cast<int>(log(e)));
}

#line 40 "euler.cpp"
constexpr void slopes(in<double, n, 1> x, line start, out<double, n, 1> y, out<double, n> z) {
    const auto root = sqrt(x);
    y = grad(sum(root), x);
    const auto step = [](auto u) { return sqrt(u) - 1; };
    z = grad(sum(repeat<3>(start, step, checkpoints<2>)), start);
}

#line 50 "euler.cpp"
constexpr void loops(line x, in<double> flag, in<double, n, 2> items, in<double> start, out<double, n> y) {
    y = repeat<2>(x, [](auto outer) {
        return repeat<3>(outer, [](auto u) { return log(u); }); });
    y += cond(flag > 0, [&] { return sqrt(flag - 2); }, [&] { return sqrt(-flag); });
    y += vmap([](tensor<double, 2> item) {
        return cond(item(0) > 0, [&] { return sum(log(item)); }, [&] { return item(1); }); })(items);
    y += while_loop(start, [](auto u) { return !(u < 1); }, [](auto u) { return sqrt(u - 2); });
}

#line 60 "euler.cpp"
constexpr void composites(in<double, 2, 2> x, in<double, 2, 2> a, in<std::complex<double>, 2> z,
                          out<double, 2> y, out<std::complex<double>, 2> w) {
    y = logsumexp<1>(x) + sum<1>(softmax<1>(x)) + sum<1>(grad(sum(logsumexp<1>(x)), x));
    y += linalg::solve(a, a(0));
    w = z / flip<0>(z);
    y += log(softmax<1>(x)(0, 0));
}
// clang-format on

}  // namespace

TEST_CASE("check_finite names the first operation, its line and its index, and leaves the state as it was") {
    values p(6, 4.0);
    values c(6, 1.0);
    double total = 0;
    program<speed, debug::check_finite> run;
    const auto call = [&] { run(given(n, 2), p, c, total); };
    call();
    CHECK(c == values(6, 1.5));
    p[1] = 0;
    CHECK(verdict<speed>(given(n, 2), p, c, total) == "euler.cpp:12: / gave infinity at [0, 0, 1]");
    p[5] = -1;
    CHECK_THROWS_WITH_AS(call(), doctest::Contains("speed: euler.cpp:11: sqrt gave NaN at [1, 0, 2]"), call_error);
    CHECK(c == values(6, 1.5));
    CHECK(total == 12);
    p.assign(6, 4.0);
    call();
    CHECK(total == 24);
}

TEST_CASE("check_finite ignores what a where discards, and what comes from arguments or literals") {
    values y(3);
    values z(6);
    CHECK(verdict<discards>(values{-1, -2, 2}, values{inf, no_number, -inf}, y, z) == "");
    CHECK(y[0] == doctest::Approx(2 * std::tanh(std::log(2.0)) + 1));
    CHECK(verdict<discards>(values{-3, -1, -2}, values(3), y, z) == "euler.cpp:21: log gave NaN at [1]");
}

TEST_CASE("check_finite looks at sums, products, casts, scatters and opaque operations") {
    const values ones(2, 1.0);
    const values huge(2, 1e308);
    values y(2);
    const auto with = [&](std::size_t position, const values& odd) {
        std::vector<values> all(6, ones);
        all[position] = odd;
        return verdict<families>(all[0], all[1], all[2], all[3], all[4], all[5], y);
    };
    CHECK(with(0, ones) == "");
    CHECK(with(0, huge) == "euler.cpp:31: cumsum gave infinity at [1]");
    CHECK(with(1, huge) == "euler.cpp:32: sum gave infinity");
    CHECK(with(2, huge) == "euler.cpp:33: matmul gave infinity at [0, 0]");
    CHECK(with(3, {1, -1e300}) == "euler.cpp:34: cast gave -infinity at [1]");
    CHECK(with(4, {1, 0}) == "euler.cpp:35: inverse gave infinity at [1]");
    CHECK(with(5, huge) == "euler.cpp:36: scatter_add gave infinity at [0]");
    CHECK(with(4, {1, no_number}) == "");
    // A comparison or a cast to an integer hides the number, but not the fault.
    CHECK(with(0, {1, 1e304}) == "euler.cpp:37: exp gave infinity at [1]");
    CHECK(with(4, {-1, 1}) == "euler.cpp:37: log gave NaN at [0]");
}

TEST_CASE("check_finite says of which operation a derivative is, on that operation's line") {
    const values large(2, 1e6);
    values y(2);
    values z(2);
    CHECK(verdict<slopes>(large, large, y, z) == "");
    CHECK(verdict<slopes>(values{1, 0}, large, y, z) == "euler.cpp:41: the derivative of sqrt gave infinity at [1, 0]");
    CHECK(verdict<slopes>(large, values{1e6, 4}, y, z) ==
          "euler.cpp:43: the derivative of sqrt gave infinity at [1], with an operand from line 44, in iteration 2 of "
          "the loop at euler.cpp:44");
}

TEST_CASE("check_finite gives the iteration of each loop, and looks only at the arms and the items that run") {
    const values foreign(2, inf);
    const values items{1, 1, -1, -1};
    values y(2);
    CHECK(verdict<loops>(foreign, 3.0, items, 0.0, y) == "");
    CHECK(verdict<loops>(foreign, -1.0, items, 0.0, y) == "");
    CHECK(verdict<loops>(values{inf, 1e3}, 3.0, items, 0.0, y) ==
          "euler.cpp:52: log gave NaN at [1], in iteration 1 of the repeat at euler.cpp:52, in iteration 1 of the "
          "repeat at euler.cpp:51");
    CHECK(verdict<loops>(foreign, 1.0, items, 0.0, y) == "euler.cpp:53: sqrt gave NaN");
    CHECK(verdict<loops>(foreign, 3.0, values{-1, -1, 1, 0}, 0.0, y) == "euler.cpp:55: log gave -infinity at [1, 1]");
    // On a NaN this loop would never end.
    CHECK(verdict<loops>(foreign, 3.0, items, 4.0, y) ==
          "euler.cpp:56: sqrt gave NaN, in iteration 1 of the while_loop at euler.cpp:56");
}

TEST_CASE("check_finite blames weft's own functions only for what shows in their results") {
    using numbers = std::vector<std::complex<double>>;
    const values plain{1, 2, 3, 4};
    const values permutation{0, 1, 1, 0};
    const numbers extreme{{1e308, 1e308}, {1e308, 0}};
    values y(2);
    numbers w(2);
    CHECK(verdict<composites>(values{0, -inf, -inf, -inf}, permutation, extreme, y, w) == "");
    CHECK(verdict<composites>(values{1e308, -1e308, 0, 0}, plain, numbers{{inf, 0}, {1, 1}}, y, w) == "");
    const std::string singular = verdict<composites>(plain, values{1, 2, 2, 4}, extreme, y, w);
    CHECK(singular.starts_with("euler.cpp:63: "));
    CHECK(singular.find("solve") != std::string::npos);
    CHECK(verdict<composites>(plain, plain, numbers{0, 1}, y, w) == "euler.cpp:64: / gave infinity at [1]");
    CHECK(verdict<composites>(values{-inf, 0, 0, 0}, plain, extreme, y, w) == "euler.cpp:65: log gave -infinity");
}
