#include <array>
#include <cfenv>
#include <cmath>
#include <harness/bits.hpp>
#include <harness/plans.hpp>
#include <limits>
#include <numbers>
#include <sstream>

// The operators on bits, the predicates, and what the spellings of the functions mean beside those of C++.

using namespace weft;
using namespace harness;

namespace {

using integers = std::vector<std::int32_t>;

/// A negative count, like a large one, shifts every bit out.
template <class T>
T bit_by_bit(T a, T count, bool is_left) {
    for (int i = 0; i < 64 && (std::cmp_less(count, 0) || std::cmp_less(i, count)); ++i)
        a = is_left ? static_cast<T>(static_cast<std::uint64_t>(a) * 2) : static_cast<T>(a >> 1);
    return a;
}

template <class T>
void check_bits(auto run) {
    using limits = std::numeric_limits<T>;
    constexpr T width = 8 * sizeof(T), minus_one = static_cast<T>(-1);
    const T values[] = {0, 1, 2, 7, 90, width - 1, width, width + 1, minus_one, limits::min(), limits::max()};
    std::vector<T> a, b;
    for (const T first : values) {
        a.insert(a.end(), std::size(values), first);
        b.insert(b.end(), std::begin(values), std::end(values));
    }
    std::vector<T> got(8 * a.size()), wanted = got;
    for (std::size_t i = 0; i < a.size(); ++i) {
        const T x = a[i], y = b[i];
        const T rows[] = {static_cast<T>(x & y),
                          static_cast<T>(x | y),
                          static_cast<T>(x ^ y),
                          static_cast<T>(~x),
                          bit_by_bit(x, y, true),
                          bit_by_bit(x, y, false),
                          static_cast<T>(bit_by_bit<T>(x, 3, false) ^ bit_by_bit<T>(x, 5, true)),
                          std::cmp_less(x, 0) ? minus_one : static_cast<T>(x != 0)};
        for (std::size_t row = 0; row < 8; ++row) wanted[row * a.size() + i] = rows[row];
    }
    run(a, b, got);
    CHECK(got == wanted);
}

struct scramble_op {
    static auto apply(auto x, auto y) {
        x ^= x << 13;
        x >>= y & 3;
        return where((x < 0) ^ ~(y == 2), ~x | 1, square(x));
    }
};

constexpr void assignments(in<std::int32_t, n> a, in<std::int32_t, n> b, out<std::int32_t, n> y,
                           out<std::int32_t, n> by_body, out<bool, n> flags) {
    tensor t = +a;
    t <<= 2;
    t |= b;
    t(0) &= 6;
    y = t;
    y ^= 1 << b;
    y(range<1>) >>= 1;
    by_body = op<scramble_op>(a, b);
    flags = signbit(a) || isnan(a) || isinf(a);
    flags ^= isfinite(b) && b > 1 && true;
}

constexpr void constant_bits(in<std::int32_t, n> a, out<std::int32_t, 4, n> y, out<std::uint8_t, n> bytes) {
    const auto minus_eight = full_like(a, -8);
    y(0) = ((~~a & -1) | 0) ^ 0;
    y(1) = (a | -1) + (a & 0) + (minus_eight >> 99) + (minus_eight << -1) + (minus_eight >> 1);
    y(2) = (~minus_eight ^ 5) << 30;
    y(3) = (a & 1) | 2;
    bytes = ~zeros<std::uint8_t, n>(a) >> 4;
}

struct cleaned_op {
    static auto apply(auto x) { return where(isnan(x) || isinf(x), 0, copysign(2, x) * reciprocal(x)); }
};

constexpr void spellings(in<float, n> x, out<float, 4, n> y) {
    y(0) = op<cleaned_op>(x);
    y(1) = square(+x) + reciprocal(x);
    y(2) = copysign(1, x) * atan2(1.0, x);
    y(3) =
        vmap([](auto item) { return repeat<2>(item, [](auto s) { return where(isfinite(s), hypot(s, 0), 7); }); })(x);
}

constexpr void gamma_and_slopes(in<double, n> x, out<double, 3, n> y) {
    const auto slope = grad(sum(lgamma(x)), x);
    y(0) = lgamma(x);
    y(1) = slope;
    y(2) = grad(sum(slope), x);
}

constexpr void quiet(in<float, n> x, in<float, n> least, out<float, n> y) {
    y = asin(x) + acos(x) + atan(x) + atan2(x, x) + hypot(x, x) + cbrt(x) + logaddexp(x, logaddexp(least, least));
}

}  // namespace

TEST_CASE_TEMPLATE("operators on bits mean what they mean in NumPy, for any count", T, std::uint8_t, std::int16_t,
                   std::int32_t, std::int64_t) {
    check_bits<T>(program<bit_operations<T>>());
    check_bits<T>(program<bit_operations<T>, reference>());
}

TEST_CASE("operators on bits assign to names, ports and slices, and serve in a user's body") {
    integers y(3), by_body(3);
    bool flags[3] = {};
    program<assignments>()(integers{5, -3, 0}, integers{1, 2, 4}, y, by_body, flags);
    CHECK(y == integers{6, -7, 10});
    CHECK(by_body == integers{-20483, 6143 * 6143, -1});
    CHECK(std::ranges::equal(flags, std::array{false, false, true}));
}

TEST_CASE("constant bits fold to what a loop computes") {
    const auto check = [](auto run) {
        integers y(8);
        std::vector<std::uint8_t> bytes(2);
        run(integers{6, -3}, y, bytes);
        CHECK(y == integers{6, -3, -6, -6, INT32_MIN, INT32_MIN, 2, 3});
        CHECK(bytes == std::vector<std::uint8_t>{15, 15});
    };
    check(program<constant_bits>());
    check(program<constant_bits, reference>());
    const auto is_on_bits = [](const detail::instruction& line) { return is_bitwise(line.code); };
    CHECK(std::ranges::count_if(plan_of<constant_bits>().instructions, is_on_bits) == 2);
}

TEST_CASE_TEMPLATE("the predicates tell the kinds of numbers apart", T, float, double) {
    using limits = std::numeric_limits<T>;
    std::array<T, 21> x{0, 1, limits::denorm_min(), limits::max(), limits::infinity(), limits::quiet_NaN()};
    for (std::size_t i = 6; i < x.size(); ++i) x[i] = -x[i - 6];
    bool y[5][x.size()] = {};
    program<predicates<T>>()(x, y);
    for (std::size_t i = 0; i < x.size(); ++i) {
        CAPTURE(x[i]);
        CHECK(y[0][i] == std::isnan(x[i]));
        CHECK(y[1][i] == std::isinf(x[i]));
        CHECK(y[2][i] == std::isfinite(x[i]));
        CHECK(y[3][i] == std::signbit(x[i]));
        CHECK(y[4][i] == (std::signbit(x[i]) || std::isinf(x[i])));
    }
}

TEST_CASE("functions take literals on either side, and serve in users' bodies, loops and items") {
    constexpr float pi = std::numbers::pi_v<float>;
    floats y = nans(12);
    program<spellings>()(floats{1, -1, INFINITY}, y);
    const floats wanted{2, 2, 0, 2, 0, INFINITY, pi / 4, -0.75F * pi, 0, 1, 1, 7};
    for (std::size_t i = 0; i < y.size(); ++i) CHECK((y[i] == wanted[i] || y[i] == doctest::Approx(wanted[i])));
}

TEST_CASE("lgamma has derivatives of second order, and leaves signgam alone") {
    const auto check = [](auto run) {
        double y[3] = {};
        signgam = 5;
        run(std::array{-0.5}, y);
        CHECK(signgam == 5);
        using std::numbers::pi;
        CHECK(y[0] == doctest::Approx(std::log(2 * std::sqrt(pi))).epsilon(1e-14));
        CHECK(y[1] == doctest::Approx(2 - std::numbers::egamma - 2 * std::numbers::ln2).epsilon(1e-14));
        CHECK(y[2] == doctest::Approx(pi * pi / 2 + 4).epsilon(1e-14));
    };
    check(program<gamma_and_slopes>());
    check(program<gamma_and_slopes, reference>());
}

TEST_CASE("zeros, and the logarithms of zeros in logaddexp, raise no floating-point exception") {
    const floats x{0, 1, -1}, least(3, -INFINITY);
    floats y(3);
    program<quiet> run;
    std::feclearexcept(FE_ALL_EXCEPT);
    run(x, least, y);
    CHECK(std::fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW) == 0);
    CHECK(y[0] == doctest::Approx(std::numbers::pi / 2));
}

TEST_CASE("plain numbers and streams keep the functions and operators of C++") {
    static_assert(std::is_same_v<decltype(hypot(3, 4)), double> && std::is_same_v<decltype(isnan(1.0)), bool>);
    CHECK(atan2(1.0, 2.0) == std::atan2(1.0, 2.0));
    CHECK(hypot(3.0F, 4.0F) == 5);
    CHECK((isinf(INFINITY) && !isnan(1.0) && isfinite(2.0F) && signbit(-0.0) && trunc(log2(9.0)) == 3));
    std::ostringstream text;
    text << (1 << 4) << (std::true_type() && std::false_type());
    CHECK(text.str() == "160");
}
