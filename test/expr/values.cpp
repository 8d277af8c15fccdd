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

}  // namespace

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
