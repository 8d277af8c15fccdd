#include <cfenv>
#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr void exponential(in<float, n> x, out<float, n> y) { y = exp(x); }
constexpr void tangent(in<float, n> x, out<float, n> y) { y = tanh(x); }
constexpr void normalised(in<float, n> x, out<float, n> y) { y = softmax<0>(x); }
constexpr void spread(in<float, n> x, out<float> high, out<float> low) { high = max(x), low = min(x); }

constexpr void extremes(in<float, n> x, out<float> high, out<float> low, out<std::int64_t> at) {
    high = max(x), low = min(x), at = argmax(x);
}
constexpr void pairs(in<double, n> a, in<double, n> b, out<double, 3, n> y) {
    y(0) = maximum(a, b), y(1) = minimum(a, b), y(2) = pow(a, b);
}
constexpr void total(in<float, n> x, out<float> y) { y = sum(x); }
constexpr void column_means(in<float, n, 2> x, out<float, 2> y) { y = mean<0>(x); }

constexpr void quotients(in<float, n> a, in<float, n> b, out<float, n> y, out<double> z) {
    y = a / b + log(b);
    z = sum(1 / cast<double>(b));
}

constexpr void whole_parts(in<float, n> a, in<float, n> b, out<float, n> quotient, out<float, n> rest) {
    quotient = floor_divide(a, b);
    rest = remainder(a, b);
}

/// The result for `x`, which is the same in the body of a loop and in its tail.
template <auto F>
float result_for(float x) {
    floats y = nans(67);
    program<F>()(floats(67, x), y);
    CHECK(std::bit_cast<int>(y.front()) == std::bit_cast<int>(y.back()));
    return y.front();
}

}  // namespace

TEST_CASE("exp is right at the ends of its range") {
    CHECK(result_for<exponential>(-INFINITY) == 0);
    CHECK(std::isnan(result_for<exponential>(NAN)));
    CHECK(result_for<exponential>(88.5F) == doctest::Approx(2.72309e38));
    CHECK(result_for<exponential>(91.61F) == INFINITY);
}

TEST_CASE("floor_divide and remainder of floats have NumPy's values at the ends of the range") {
    floats quotient = nans(6);
    floats rest = nans(6);
    program<whole_parts>()(floats{1, -3e38F, 1, -7, 4, -1}, floats{-INFINITY, 2e38F, INFINITY, 2, -2, 0}, quotient,
                           rest);
    CHECK(quotient == floats{-1, -2, 0, -4, -2, -INFINITY});
    CHECK(floats(rest.begin(), rest.end() - 1) == floats{-INFINITY, 2e38F + (2e38F - 3e38F), 1, 1, 0});
    CHECK(std::signbit(rest[4]));
    CHECK(std::isnan(rest[5]));
}

TEST_CASE("tanh stays within 1, and keeps tiny arguments") {
    CHECK(result_for<tangent>(8.51089F) <= 1);
    CHECK(result_for<tangent>(100) == 1);
    CHECK(result_for<tangent>(-100) == -1);
    CHECK(result_for<tangent>(1e-8F) == 1e-8F);
}

TEST_CASE("softmax neither underflows nor minds minus infinity") {
    each_way<normalised>([](auto& run) {
        floats y = nans(2);
        run(floats{-1000, -1001}, y);
        CHECK(y[0] == doctest::Approx(0.731059));
        CHECK(y[1] == doctest::Approx(0.268941));
        run(floats{0, -INFINITY}, y);
        CHECK(y == floats{1, 0});
    });
}

TEST_CASE("a NaN at any position of any length is the extreme") {
    program<extremes> run;
    program<spread> without_index;
    for (std::size_t length = 1; length < 140; ++length) {
        for (std::size_t position = 0; position < length; ++position) {
            floats x(length, 1);
            x[position] = NAN;
            float high = 0;
            float low = 0;
            std::int64_t at = -1;
            run(x, high, low, at);
            REQUIRE((std::isnan(high) && std::isnan(low) && at == static_cast<std::int64_t>(position)));
            high = low = 0, without_index(x, high, low);
            REQUIRE((std::isnan(high) && std::isnan(low)));
        }
    }
}

TEST_CASE("maximum and minimum pass NaN on from either side, and pow(0, 0) is 1") {
    each_way<pairs>([](auto& run) {
        double y[3][3] = {};
        run(std::array<double, 3>{NAN, 1, 0}, std::array<double, 3>{1, NAN, 0}, y);
        CHECK((std::isnan(y[0][0]) && std::isnan(y[0][1]) && std::isnan(y[1][0]) && std::isnan(y[1][1])));
        CHECK(y[2][2] == 1);
    });
}

TEST_CASE("long float sums keep their digits") {
    each_way<total>([](auto& run) {
        float y = 0;
        run(floats(1'000'000, 0.1F), y);
        CHECK(std::abs(y - 100'000) <= 1);
    });
    const floats ones(40'000'000, 1);
    floats means = nans(2);
    program<column_means>()(ones, means);
    CHECK(means == floats{1, 1});
}

TEST_CASE("spare lanes raise no floating-point exception") {
    program<quotients> run;
    for (std::size_t length = 1; length < 35; ++length) {
        const floats a(length, 1);
        const floats b(length, 4);
        floats y(length);
        double z = 0;
        std::feclearexcept(FE_ALL_EXCEPT);
        run(a, b, y, z);
        CHECK(std::fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW) == 0);
        CHECK(z == 0.25 * static_cast<double>(length));
    }
}

TEST_CASE("the bits of a sum do not depend on alignment") {
    floats memory(1100);
    program<total> run;
    floats sums;
    for (std::size_t offset = 0; offset < 17; ++offset) {
        for (std::size_t i = 0; i < 1001; ++i) memory[offset + i] = std::sin(static_cast<float>(i));
        run(view(&memory[offset], {1001}), sums.emplace_back());
    }
    CHECK(sums == floats(17, sums[0]));
}
