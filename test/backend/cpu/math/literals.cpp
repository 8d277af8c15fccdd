#include <bit>
#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

template <class T>
using word = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

/// The special values, and random bit patterns of every size and sign.
template <class T>
std::vector<T> samples() {
    using limits = std::numeric_limits<T>;
    std::vector<T> x{
        0, 1, 3, limits::min(), limits::denorm_min(), limits::max(), limits::infinity(), limits::quiet_NaN()};
    std::mt19937_64 random(1);
    for (int i = 0; i < 20'000; ++i) {
        x.push_back(std::bit_cast<T>(static_cast<word<T>>(random())));
        x.push_back(std::uniform_real_distribution<T>(0, 4)(random));
    }
    for (std::size_t i = x.size(); i > 0; --i) x.push_back(-x[i - 1]);
    return x;
}

/// How many representable numbers lie from one to the other. The two zeros are far apart.
template <class T>
double distance(T a, T b) {
    if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b) ? 0 : INFINITY;
    if (std::signbit(a) != std::signbit(b)) return INFINITY;
    return static_cast<double>(std::abs(std::bit_cast<word<T>>(a) - std::bit_cast<word<T>>(b)));
}

constexpr double divisors[] = {3, -7, 255, 0.1, 1e6};
constexpr double exponents[] = {2, 3, 7, 12, -1, -2, -6, 0.5};

template <class T>
constexpr void quotients(in<T, n> x, out<T, std::size(divisors), n> y) {
    for (int k = 0; k < std::ssize(divisors); ++k) y(k) = x / divisors[k];
}

template <class T>
constexpr void powers(in<T, n> x, out<T, std::size(exponents), n> y) {
    for (int k = 0; k < std::ssize(exponents); ++k) y(k) = pow(x, exponents[k]);
}

constexpr int whole_divisors[] = {1, 3, 8, 10, -7, 127};

template <class T>
constexpr void whole_quotients(in<T, n> x, out<T, std::size(whole_divisors), 2, n> y) {
    for (int k = 0; k < std::ssize(whole_divisors); ++k) {
        y(k, 0) = floor_divide(x, whole_divisors[k]);
        y(k, 1) = remainder(x, whole_divisors[k]);
    }
}

}  // namespace

TEST_CASE_TEMPLATE("a quotient by a literal is rounded correctly", T, float, double) {
    const std::vector<T> x = samples<T>();
    std::vector<T> y(std::size(divisors) * x.size());
    program<quotients<T>>()(x, y);
    int wrong = 0;
    for (std::size_t i = 0; i < y.size(); ++i) {
        const T wanted = x[i % x.size()] / static_cast<T>(divisors[i / x.size()]);
        wrong += distance(y[i], wanted) > 0;
    }
    CHECK(wrong == 0);
}

TEST_CASE_TEMPLATE("a power with a literal exponent is within one unit of the last place", T, float, double) {
    const std::vector<T> x = samples<T>();
    std::vector<T> y(std::size(exponents) * x.size());
    program<powers<T>>()(x, y);
    for (std::size_t k = 0; k < std::size(exponents); ++k) {
        double worst = 0;
        for (std::size_t i = 0; i < x.size(); ++i)
            worst = std::max(worst, distance(y[k * x.size() + i], static_cast<T>(std::pow(x[i], exponents[k]))));
        CAPTURE(exponents[k]);
        CHECK(worst <= 1);
    }
}

TEST_CASE_TEMPLATE("integers are divided by a literal over their whole range", T, std::int32_t, std::int64_t) {
    using limits = std::numeric_limits<T>;
    std::vector<T> x{limits::min(), limits::min() + 1, limits::max(), limits::max() - 1};
    std::mt19937_64 random(1);
    for (int i = -300; i < 300; ++i) x.insert(x.end(), {i, static_cast<T>(random())});
    std::vector<T> y(2 * std::size(whole_divisors) * x.size());
    program<whole_quotients<T>>()(x, y);
    int wrong = 0;
    for (std::size_t k = 0; k < std::size(whole_divisors); ++k) {
        for (std::size_t i = 0; i < x.size(); ++i) {
            const T divisor = whole_divisors[k];
            const T rest = x[i] % divisor;
            const bool rounds_up = rest != 0 && (rest < 0) != (divisor < 0);
            wrong += y[2 * k * x.size() + i] != x[i] / divisor - (rounds_up ? 1 : 0);
            wrong += y[(2 * k + 1) * x.size() + i] != rest + (rounds_up ? divisor : 0);
        }
    }
    CHECK(wrong == 0);
}
