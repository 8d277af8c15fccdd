#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr void rebinds(in<float, n> x, out<float, n> before, out<float, n> after) {
    auto t = x + 1;
    auto derived = t * 2;
    tensor copy = t;
    t += 10;
    t(0) = 0;
    copy(1) = -1;
    before = derived + copy, after = t;
}

constexpr auto scaled_sum(tensor<float, n> a, tensor<float, n> b) {
    const float factor = 3;
    const auto local = a + b;
    return factor * local;
}

constexpr void add_twice(out<float, n> target, in<float, n> x) { target += x, target += x; }

constexpr void uses_helpers(in<float, n> x, out<float, n> y) {
    auto same_port = y;
    same_port = scaled_sum(x, x);
    add_twice(y, x);
}

constexpr auto lambda = [](in<double> x, out<double> y) { y = x * x; };

constexpr void clamps(in<float, n> x, in<float> limit, out<float, 5, n> y) {
    y(0) = max(x, 0.0);
    y(1) = min(1, x + 1);
    y(2) = max(-x, limit);
    y(3) = min(x(whole), flip<0>(x));
    y(4) = max(min(x), 0) + min(limit, 9);
}

constexpr void subscripts(in<float, n> x, in<std::int32_t, n> i, out<float, 4> y, out<float, n> z, var<float, n> v) {
    tensor t = x;
    t[0] = x[-1];
    y[0] = t[std::size_t{0}] + (2 * x)[1];
    y[1] = x[i[0]];
    y[range<2>] = x[range<1>][range<0, 2>];
    y[3] += x[n - 3];
    z = x[i];
    update(v[1], x[0]);
}

constexpr void modulo(in<float, n> x, in<std::uint32_t, n> u, out<float, n> y, out<std::uint32_t, n> w) {
    y = x % 2;
    y(0) %= -0.75;
    w = u % 3 + 7 % u;
}

}  // namespace

TEST_CASE("max and min of two operands work on each element") {
    floats y = nans(10);
    program<clamps, reference>()(floats{-2, 3}, 1.5F, view(y.data(), {5, 2}));
    CHECK(y == floats{0, 3, -1, 1, 2, 1.5, -2, -2, 1.5, 1.5});
}

TEST_CASE("a subscript of a vector reads and writes like a slice") {
    floats y = nans(4);
    floats z = nans(3);
    floats v{0, 0, 0};
    program<subscripts, reference>()(floats{1, 2, 4}, std::vector<std::int32_t>{1, 2, 0}, y, z, v);
    CHECK(y == floats{8, 2, 2, 5});
    CHECK(z == floats{2, 4, 1});
    CHECK(v == floats{0, 1, 0});
}

TEST_CASE("% is remainder, with the sign of the divisor") {
    floats y = nans(2);
    std::vector<std::uint32_t> w(2);
    program<modulo, reference>()(floats{5, -0.5}, std::vector<std::uint32_t>{4, 4294967295}, y, w);
    CHECK(y == floats{-0.5, 1.5});
    CHECK(w == std::vector<std::uint32_t>{4, 7});
}

TEST_CASE("assigning to a name changes nothing that was derived from it") {
    holds<rebinds>([](auto& run) {
        floats before = nans(2);
        floats after = nans(2);
        run(floats{1, 2}, before, after);
        CHECK(before == floats{6, 5});
        CHECK(after == floats{0, 13});
    });
}

TEST_CASE("a helper's result outlives its locals, and a copy of a port is that port") {
    holds<uses_helpers>([](auto& run) {
        floats y = nans(2);
        run(floats{1, 2}, y);
        CHECK(y == floats{8, 16});
    });
}

TEST_CASE("a named lambda is a graph") {
    double y = 0;
    program<lambda>()(3.0, y);
    CHECK(y == 9);
}
