#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

template <class T>
constexpr void strain(in<T, n, 2, 2> f, in<T, n> scale, out<T, n, 2, 2> e) {
    const auto identity = cast<T>(expand_dims<1>(iota<2>(f)) == iota<2>(f));
    e = expand_dims<1>(expand_dims<1>(scale)) * (matmul(permute<0, 2, 1>(f), f) - identity);
}

constexpr void by_columns(in<double, n, 3, col_major> a, var<double, n, 3, col_major> b) {
    update(b, b - a * sum<1>(a * b, keep_dims));
}

constexpr void luminance(in<std::uint8_t, n, m, 3> image, in<float, n, m> gain, out<float, n, m, 2> y) {
    const auto level = sum<2>(cast<float>(image) * cast<float>(iota<3>(image)));
    y = concat<2>(expand_dims<2>(level), expand_dims<2>(cast<float>(cast<double>(level * gain) / 3)));
}

constexpr void pull(in<double, n, 3> x, in<std::int32_t, n, m> neighbours, out<double, n, 3> force) {
    const auto d = expand_dims<1>(x) - take<0>(x, remainder(neighbours, 3));
    force = sum<1>(d / (1 + sum<2>(d * d, keep_dims)));
}

constexpr void stress(in<double, n, 2, 2> f, out<double, n, 2, 2> p) {
    const auto det = f(whole, 0, 0) * f(whole, 1, 1) - f(whole, 0, 1) * f(whole, 1, 0);
    p = grad(sum(det * det), f);
}

constexpr void masked_by_zeros(in<double, n, 2> x, out<double, n> y) { y = sum<1>(x * cast<double>(iota<2>(x))); }

constexpr void classify(in<float, n, 20> x, in<float, 20, 10> w, out<float, n> y) { y = max<1>(matmul(x, w)); }

constexpr target_record no_unrolled_loops{.loop = {.unrolled_instructions = 0}};

constexpr void ranks(in<float, n, 3> x, out<std::int64_t, n> largest, out<float, n, 3> running) {
    largest = argmax<1>(x);
    running = cumsum<1>(x);
}

}  // namespace

TEST_CASE("a formula on small matrices is one loop over the items") {
    static_assert(plan<strain<double>>.kernels == 1 && plan<strain<double>>.temporaries == 0);
    static_assert(plan<strain<double>, without<gain::unrolling>>.kernels > 1);
    agree<strain<double>>();
    agree<strain<float>>();
}

TEST_CASE("components of any type and layout are read and written where they lie") {
    static_assert(plan<by_columns>.kernels == 1 && plan<by_columns>.temporaries == 0);
    static_assert(plan<luminance>.kernels == 1);
    agree<by_columns>();
    agree<luminance>();
}

TEST_CASE("a body without a masked form takes the last components on padded copies") {
    agree<luminance, tuned_for<no_unrolled_loops>>();
}

TEST_CASE("a sum over neighbours needs memory only for a tile of them") {
    CHECK(plan<pull>.workspace_bytes(given(n, 100'000), given(m, 50)) < 1 << 20);
    agree<pull>({{{"n", 5}, {"m", 3}}, {{"n", 300}, {"m", 21}}});
}

TEST_CASE("the gradients of many slices share one kernel, and no zeros are stored") {
    static_assert(plan<stress>.kernels == 1 && plan<stress>.temporaries == 0);
    const std::vector<double> f{1, 2, 3, 4};
    std::vector<double> p(4);
    program<stress>()(f, p);
    CHECK(p == std::vector<double>{-16, 12, 8, -4});
}

TEST_CASE("an unrolled product with a zero of the user's keeps its NaN") {
    const std::vector<double> x{INFINITY, 1, 5, 2};
    std::vector<double> y(2);
    program<masked_by_zeros>()(x, y);
    CHECK(std::isnan(y[0]));
    CHECK(y[1] == 2);
}

TEST_CASE("`argmax` and `cumsum` along a small axis are unrolled, and keep their ties and NaN") {
    static_assert(plan<ranks>.kernels == 1);
    agree<ranks>();
    longs largest(4);
    floats running(12);
    program<ranks>()(floats{1, 2, 2, 5, NAN, NAN, NAN, 9, 1, -INFINITY, -INFINITY, -INFINITY}, largest, running);
    CHECK(largest == longs{1, 1, 0, 0});
}

TEST_CASE("the small axis of a general product stays whole") {
    static_assert(plan<classify>.temporaries == 1 && plan<classify>.kernels == 2);
    CHECK(plan<classify>.workspace_bytes(given(n, 64)) ==
          plan<classify, without<gain::unrolling>>.workspace_bytes(given(n, 64)));
}
