#include <harness/agree.hpp>
#include <harness/operations.hpp>
#include <weft/inspect.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr void running(in<float, n> x, in<float> factor, out<float> last, out<float, n> ys) {
    const auto [h, all] = scan<0>(zeros<float>(x), x, [&](auto state, auto each) {
        const auto next = state * exp(zeros_like(factor)) * factor + each;
        return std::pair{next, 10 * next};
    });
    last = h, ys = all;
}

template <auto Steps>
constexpr void fibonacci(var<std::int64_t> a, var<std::int64_t> b) {
    const auto [last, nothing] = scan<0>(std::tuple{a, b}, iota<Steps>(a), [](auto pair, auto) {
        const auto [first, second] = pair;
        return std::pair{std::tuple{second, first + second}, std::tuple{}};
    });
    update(a, std::get<0>(last)), update(b, std::get<1>(last));
}

constexpr void along_columns(in<float, n, m> x, in<float, m> scales, in<float, n, n> w, out<float, n, m> ys,
                             out<float, n, n> dw) {
    const auto [last, all] = scan<-1>(x(whole, 0), std::pair{x, scales}, [&](auto h, auto each) {
        const auto next = tanh(matmul(w, h) * 0.1 + each.first * each.second);
        return std::pair{next, next};
    });
    ys = all, dw = grad(sum(all * x) + sum(last), w);
}

constexpr void stamped(in<float, n, 1> x, out<float, n, 1> ys) {
    const auto before = stamp(zeros<float, 1>(x));
    const auto inside = scan<0>(before, x, [&](auto h, auto) { return std::pair{h, stamp(before)}; }).second;
    ys = inside + 100 * stamp(zeros<float, 1>(x));
}

template <int Turns>
constexpr void derives_inside(in<float> start, in<float, Turns> x, out<float, Turns> y) {
    y = scan<0>(start, x, [&](auto h, auto each) { return std::pair{h, grad(h * start * each, h)}; }).second;
}

constexpr void twice(in<float, n> x, out<float, n> y) {
    const auto sums = [&] { return scan<0>(x(0), x, [](auto h, auto each) { return std::pair{h + each, h}; }).second; };
    y = sums() * sums();
}

constexpr void batched(in<float, n, 5, 24> x, in<float, 24, 24> w, out<float, 5, 24> y) {
    y = scan<0>(zeros<float, 5, 24>(x), x, [&](auto h, auto each) {
            return std::pair{tanh(matmul(h, transpose(w)) * 0.1 + each), std::tuple{}};
        }).first;
}

}  // namespace

TEST_CASE("a loop carries its state, stacks its outputs and captures values") {
    static_assert(plan<running>.kernels <= 2 && plan<running>.temporaries <= 1);
    holds<running>([](auto& run) {
        float last = NAN;
        floats ys = nans(3);
        run(floats{1, 2, 3}, 2.F, last, ys);
        CHECK(last == 11);
        CHECK(ys == floats{10, 40, 110});
        floats none;
        run(none, 2.F, last, none);
        CHECK(last == 0);
    });
}

TEST_CASE("carries change together, over a static or a run-time number of turns") {
    static_assert(plan<fibonacci<3>>.kernels == plan<fibonacci<3000>>.kernels);
    const auto after = [](auto run, auto... givens) {
        std::int64_t a = 0, b = 1;
        run(givens..., a, b);
        return longs{a, b};
    };
    CHECK(after(poisoned<fibonacci<0>>()) == longs{0, 1});
    CHECK(after(poisoned<fibonacci<1>>()) == longs{1, 1});
    CHECK(after(poisoned<fibonacci<10>>()) == longs{55, 89});
    CHECK(after(poisoned<fibonacci<n>>(), given(n, 20)) == longs{6765, 10946});
    CHECK(after(poisoned<fibonacci<n>, reference>(), given(n, 20)) == longs{6765, 10946});
}

TEST_CASE("a scan along another axis, and its derivative, do what the reference does") { agree<along_columns>(); }

TEST_CASE("a captured operand of a product is packed anew in each call") { agree<batched>({{{"n", 0}}, {{"n", 4}}}); }

TEST_CASE("an effect in the body happens in every turn, in its place among the others") {
    each_way<stamped>([](auto& run) {
        stamp_op::calls = 0;
        floats ys = nans(3);
        run(floats(3), ys);
        CHECK(ys == floats{503, 504, 505});
    });
}

TEST_CASE("equal scans merge") {
    static_assert(plan<twice>.kernels == 2);
    CHECK(describe<twice>().find("scan: kernel 1, n iterations") != std::string::npos);
}

TEST_CASE("the listing and the pictures show a scan and its derivative") {
    CHECK(describe<along_columns>().find("m iterations backwards") != std::string::npos);
    CHECK(describe_dot<along_columns>().find("m iterations") != std::string::npos);
    CHECK(describe_svg<along_columns>().find("a loop carries it") != std::string::npos);
}

TEST_CASE("a carry is not the value that it starts from, even in a single turn") {
    floats y(2);
    poisoned<derives_inside<1>>()(2.F, floats{3}, std::span(y).first(1));
    CHECK(y[0] == 6);
    poisoned<derives_inside<2>>()(2.F, floats{3, 4}, y);
    CHECK(y == floats{6, 8});
}
