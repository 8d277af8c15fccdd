#include <harness/agree.hpp>
#include <limits>

using namespace weft;
using namespace harness;

namespace {

template <class T>
constexpr void arithmetic(in<T, n> a, in<T, n> b, out<T, n> y, out<bool, n> order, out<double, n> real) {
    y = where((a < b) | (a == 3), a * b + a, minimum(a, b) - maximum(a, b));
    order = (a <= b) & (a != 0);
    real = where(a > 0, cast<double>(b), 0.5);
}

template <class T>
constexpr void choose(in<T, n> a, in<T, n> b, out<T, n> y) {
    y = where(a < b, a * b, a - b);
}

constexpr void totals(in<std::uint8_t, n> bytes, in<std::int32_t, n> words, out<std::int64_t, 3> y) {
    y(0) = sum(bytes);
    y(1) = sum(bytes > 0);
    y(2) = sum(words);
}

template <class To, class From>
constexpr void convert(in<From, n> x, out<To, n> y) {
    y = cast<To>(x);
}

/// Each pair of the extremes of a type and some small numbers.
template <class T>
std::pair<std::vector<T>, std::vector<T>> extreme_pairs() {
    const T values[] = {std::numeric_limits<T>::min(), std::numeric_limits<T>::max(), 0, 1, 3, static_cast<T>(-1), 77};
    std::vector<T> a, b;
    for (const T first : values)
        for (const T second : values) a.push_back(first), b.push_back(second);
    return {a, b};
}

template <class To, class From>
void check_conversion(std::vector<From> x) {
    while (x.size() < 40) x.push_back(x[x.size() % 7]);
    std::vector<To> got(x.size()), wanted(x.size());
    program<convert<To, From>>()(x, got);
    program<convert<To, From>, reference>()(x, wanted);
    CHECK(got == wanted);
}

}  // namespace

TEST_CASE_TEMPLATE("integers in vectors wrap and compare as single ones do", T, std::uint8_t, std::int32_t,
                   std::int64_t) {
    agree<arithmetic<T>>({{{"n", 5}}, {{"n", 71}}});
    const auto [a, b] = extreme_pairs<T>();
    std::vector<T> got(a.size()), wanted(a.size());
    program<choose<T>>()(a, b, got);
    program<choose<T>, reference>()(a, b, wanted);
    CHECK(got == wanted);
}

TEST_CASE("sums of narrow integers do not wrap in their narrow lanes") {
    constexpr std::int64_t count = 20'000'003;
    longs y(3);
    program<totals>()(std::vector<std::uint8_t>(count, 255), std::vector<std::int32_t>(count, INT32_MIN), y);
    CHECK(y == longs{255 * count, count, INT32_MIN * count});
}

TEST_CASE("casts in vectors wrap between integers, and saturate from floating numbers") {
    using limits = std::numeric_limits<double>;
    check_conversion<std::int64_t>(extreme_pairs<std::uint8_t>().second);
    check_conversion<std::int16_t>(extreme_pairs<std::int64_t>().second);
    check_conversion<double, std::int64_t>({INT64_MIN, INT64_MAX, -1, 0, (1LL << 53) + 1, -(1LL << 53) - 3, 1LL << 32});
    check_conversion<std::int32_t, double>(
        {limits::quiet_NaN(), limits::infinity(), -limits::infinity(), 2147483647.5, -2147483648.5, -1.9, 3e9});
    check_conversion<std::int32_t, float>({NAN, INFINITY, -INFINITY, 0x1p31F, 2147483520.F, -0x1p31F, -1.9F});
    check_conversion<std::uint8_t, float>({NAN, INFINITY, -INFINITY, 255.5F, -0.5F, 256, 1.9F});
}
