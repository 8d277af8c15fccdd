#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <harness/functions.hpp>
#include <harness/ulps.hpp>
#include <limits>
#include <numbers>
#include <random>
#include <vector>
#include <weft/weft.hpp>

// Measures each function against the C library in the next wider type. With WEFT_TEST_SAMPLES=N it takes N arguments
// instead of 200,000, and prints the errors. With WEFT_TEST_EVERY_FLOAT set, it also gives every float to each function
// of one argument. It is also built with -ffast-math, where it keeps to normal numbers.

using namespace weft;
using namespace harness;

namespace {

constexpr auto n = dim<"n">;

template <class T, class Function>
constexpr void graph(in<T, n> x, in<T, n> y, out<T, n> result) {
    result = Function{}(x, y);
}

/// Calls a function on vectors as a kernel does, which builds far faster than a program.
template <class T, class Function>
void on_vectors(const std::vector<T>& x, const std::vector<T>& y, std::vector<T>& results) {
    using vec = detail::simd::vec<T>;
    constexpr std::size_t lanes = detail::simd::width<T>;
    for (std::size_t end = lanes; end < x.size() + lanes; end += lanes) {
        const std::size_t first = std::min(end, x.size()) - lanes;
        const packet<T, vec> a(vec::load(&x[first]), nullptr), b(vec::load(&y[first]), nullptr);
        Function{}(a, b).lanes.store(&results[first]);
    }
}

/// Only a kernel interleaves vectors.
template <class T, class Row>
void run_row(const std::vector<T>& x, const std::vector<T>& y, std::vector<T>& results) {
    if constexpr (Row::interleaves) program<graph<T, typename Row::call>>()(x, y, results);
    else on_vectors<T, typename Row::call>(x, y, results);
}

/// Whether `logaddexp` may be near a zero. Under -ffast-math, a tiny result also loses a subnormal term.
template <class T>
bool may_sum_to_one(T x, T y) {
    using limits = std::numeric_limits<T>;
    return std::max(x, y) < (fast_math ? limits::min() / limits::epsilon() : 0);
}

/// One bit for each predicate.
struct kind_of {
    template <class V>
    V operator()(V x, V) const {
        return where(isnan(x), 1, 0) + where(isinf(x), 2, 0) + where(isfinite(x), 4, 0) + where(signbit(x), 8, 0);
    }
};

/// Checks that `function` of each `x` is exactly the number that is `wanted`.
template <class T>
void check_exact(auto function, const std::vector<T>& x, const std::vector<T>& wanted) {
    std::vector<T> repeated, results;
    while (repeated.size() < 64) repeated.insert(repeated.end(), x.begin(), x.end());
    results.resize(repeated.size());
    on_vectors<T, decltype(function)>(repeated, repeated, results);
    for (std::size_t i = 0; i < x.size(); ++i) CHECK_MESSAGE(results[i] == wanted[i], "at ", x[i]);
}

template <class T>
constexpr void power(in<T, n> x, in<T, n> y, out<T, n> result) {
    result = pow(x, y);
}

/// Arguments of `pow`.
template <class T>
struct powers {
    std::vector<T> x;
    std::vector<T> y;

    void add(T base, T exponent) {
        x.push_back(base);
        y.push_back(exponent);
    }

    std::vector<T> results() const {
        std::vector<T> all(x.size());
        program<power<T>>()(x, y, all);
        return all;
    }
};

/// The logarithms of the least normal number and of the greatest number.
template <class T>
constexpr double least_log = (std::numeric_limits<T>::min_exponent - 1) * std::numbers::ln2;
template <class T>
constexpr double greatest_log = std::numeric_limits<T>::max_exponent * std::numbers::ln2;

/// Measures `pow` on bases from `base`, with exponents that put `y log|x|` between `low` and `high`. A negative base
/// gets a whole exponent. `base` receives a random number between -1 and 1.
template <class T>
void measure_powers(const std::string& name, double low, double high, double (*base)(double)) {
    gauge<T> errors{.run = [](const auto& x, const auto& y, auto& results) { program<power<T>>()(x, y, results); },
                    .exact = [](wider<T> x, wider<T> y) { return std::pow(x, y); }};
    const char* const asked = std::getenv("WEFT_TEST_SAMPLES");
    std::mt19937_64 random(1);
    for (long done = 0; done < (asked != nullptr ? std::stol(asked) : 1); done += 50'000) {
        powers<T> cases;
        while (cases.x.size() < 50'000) {
            const auto x = static_cast<T>(base(std::uniform_real_distribution<double>(-1, 1)(random)));
            if (!is_normal(x) || std::abs(x) == 1) continue;
            const double y = std::uniform_real_distribution<double>(low, high)(random) / std::log(std::abs(double{x}));
            cases.add(x, static_cast<T>(x < 0 ? std::trunc(y) : y));
        }
        errors.measure(cases.x, cases.y);
    }
    if (asked != nullptr) MESSAGE("pow, ", name, ": ", errors.worst, " ULP");
    INFO(name, " at ", errors.worst_argument);
    CHECK(errors.worst <= 1);
}

}  // namespace

TEST_CASE_TEMPLATE("each function is within its documented error", T, float, double) {
    for_each_function([]<class Row>(const Row& row) {
        gauge<T> errors{.run = run_row<T, Row>,
                        .exact = [](wider<T> x, wider<T> y) { return typename Row::exact()(x, y); }};
        if (std::string_view(row.name) == "lgamma") errors.may_cancel = [](T x, T) { return x < -2; };
        if (std::string_view(row.name) == "logaddexp") errors.may_cancel = may_sum_to_one<T>;
        measure<T>(row.name, Row::arity, row.ulps, errors);
    });
}

TEST_CASE_TEMPLATE("the predicates read bits, whatever the compiler assumes of numbers", T, float, double) {
    constexpr word<T> sign_bit = word<T>{1} << (8 * sizeof(T) - 1);
    constexpr word<T> infinity = std::bit_cast<word<T>>(std::numeric_limits<T>::max()) + 1;
    const std::vector<word<T>> patterns{
        0, 1, infinity - 1, infinity, infinity + 1, sign_bit - 1, sign_bit, sign_bit + infinity, ~word<T>{0}};
    const std::vector<T> kinds{4, 4, 4, 2, 1, 1, 12, 10, 9};
    std::vector<T> x(patterns.size());
    std::memcpy(x.data(), patterns.data(), x.size() * sizeof(T));
    check_exact(kind_of(), x, kinds);
    using element = packet<T, T>;
    for (std::size_t i = 0; i < x.size(); ++i) CHECK(kind_of()(element(x[i]), element(0)).lanes == kinds[i]);
}

TEST_CASE_TEMPLATE("logarithms, powers of 2 and cube roots are exact where the result is a whole number", T, float,
                   double) {
    using limits = std::numeric_limits<T>;
    std::vector<T> exponents, of_two, digits, of_ten, roots, cubes;
    for (int k = limits::min_exponent; k < limits::max_exponent; ++k) {
        exponents.push_back(static_cast<T>(k));
        of_two.push_back(std::ldexp(T{1}, k));
    }
    for (int k = limits::min_exponent10; k <= limits::max_exponent10; ++k) {
        digits.push_back(static_cast<T>(k));
        of_ten.push_back(static_cast<T>(std::stod("1e" + std::to_string(k))));
    }
    for (int k = -256; k <= 256; ++k) {
        roots.push_back(static_cast<T>(k));
        cubes.push_back(static_cast<T>(k * k * k));
    }
    check_exact([](auto x, auto) { return exp2(x); }, exponents, of_two);
    check_exact([](auto x, auto) { return log2(x); }, of_two, exponents);
    check_exact([](auto x, auto) { return log10(x); }, of_ten, digits);
    check_exact([](auto x, auto) { return cbrt(x); }, cubes, roots);
}

TEST_CASE_TEMPLATE("pow is within 1 ULP where y log(x) is large", T, float, double) {
    constexpr double low = least_log<T>, high = greatest_log<T>;
    measure_powers<T>("any base", low, high, [](double t) { return std::exp(t * high); });
    measure_powers<T>("bases from 1/2 to 2", low, high, [](double t) { return std::exp2(t); });
    // The logarithm's series is longest here, and no multiple of log(2) dilutes its error.
    measure_powers<T>("bases near the root of 2", 0.9 * high, high, [](double t) { return 1.41 + t / 50; });
    measure_powers<T>("bases near the root of 1/2", low, 0.9 * low, [](double t) { return 0.71 + t / 100; });
    measure_powers<T>("bases near 1", low, high, [](double t) {
        return 1 + std::copysign(std::exp2(-1 - std::abs(t) * std::numeric_limits<T>::digits), t);
    });
    measure_powers<T>("negative bases", low, high, [](double t) { return -std::exp2(4 * t); });
}

TEST_CASE_TEMPLATE("pow is within 1 ULP around overflow and underflow", T, float, double) {
    const auto either_sign = [](double t) { return std::copysign(0.1 + 3 * std::abs(t), t); };
    measure_powers<T>("overflow", greatest_log<T> - 4, greatest_log<T> + 1, either_sign);
    measure_powers<T>("the least normal results", least_log<T> - 1, least_log<T> + 3, either_sign);
    measure_powers<T>("subnormal results", least_log<T> - 40, least_log<T>, either_sign);
}

TEST_CASE_TEMPLATE("pow is exact where the type can hold the result", T, float, double) {
    using limits = std::numeric_limits<T>;
    powers<T> cases;
    std::vector<T> wanted;
    const auto expect = [&](T x, T y, T result) {
        cases.add(x, y);
        wanted.push_back(result);
    };
    for (std::int64_t base = -200; base <= 200; ++base) {
        std::int64_t result = base;
        for (int k = 1; k < 60 && std::abs(result) <= std::int64_t{1} << limits::digits; ++k) {
            expect(static_cast<T>(base), static_cast<T>(k), static_cast<T>(result));
            expect(static_cast<T>(base * base), static_cast<T>(k) / 2, static_cast<T>(std::abs(result)));
            result *= base;
        }
    }
    for (int k = limits::min_exponent; k < limits::max_exponent; ++k) {
        expect(2, static_cast<T>(k), std::ldexp(T{1}, k));
        expect(T{-0.5}, static_cast<T>(-k), std::ldexp(k % 2 == 0 ? T{1} : T{-1}, k));
    }
    std::mt19937_64 random(1);
    for (const T any : arguments<T>(random)) {
        if (!is_normal(any)) continue;
        expect(any, 1, any);
        expect(any, 0, 1);
        expect(1, any, 1);
    }
    const std::vector<T> results = cases.results();
    const auto wrong = static_cast<std::size_t>(std::ranges::mismatch(results, wanted).in1 - results.begin());
    INFO("pow(", cases.x[wrong % wanted.size()], ", ", cases.y[wrong % wanted.size()], ")");
    CHECK(wrong == wanted.size());
}

#if !defined(WEFT_FAST_MATH)
TEST_CASE_TEMPLATE("pow has the C library's signs and special values, whatever the other lanes hold", T, float,
                   double) {
    using limits = std::numeric_limits<T>;
    constexpr T last_odd = 2 / limits::epsilon() - 1;
    std::vector<T> values{0, 1, 2, 3, T{0.5}, T{1.75}, last_odd / 2, last_odd, last_odd + 1, T{0x1p64}};
    values.insert(values.end(), {1 + limits::epsilon(), limits::denorm_min(), limits::min(), limits::max(),
                                 limits::infinity(), limits::quiet_NaN()});
    for (std::size_t i = values.size(); i-- > 0;) values.push_back(-values[i]);
    powers<T> cases;
    for (const T x : values)
        for (const T y : values) cases.add(x, y);
    const std::vector<T> results = cases.results();
    for (std::size_t i = 0; i < results.size(); ++i) {
        const T x = cases.x[i], y = cases.y[i];
        const T alone = powers<T>{.x = {x}, .y = {y}}.results()[0];
        INFO("pow(", x, ", ", y, ")");
        CHECK(ulps(results[i], std::pow(wider<T>{x}, wider<T>{y})) <= 1);
        CHECK(std::bit_cast<word<T>>(results[i]) == std::bit_cast<word<T>>(alone));
    }
}
#endif
