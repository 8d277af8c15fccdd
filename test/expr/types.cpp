#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace weft::detail {
constexpr auto halve(const auto& x) { return x; }
}  // namespace weft::detail

namespace {

constexpr auto halve(const auto& x) { return x / 2; }

constexpr void halves(in<float, n> x, out<float, n> y) {
    y = halve(x) + halve(x + x) + halve(sum(x)) + halve(x(0)) + halve(tensor{x});
}

template <class T>
constexpr void arithmetic(in<T, n> a, in<T, n> b, out<T, 4, n> y) {
    y(0) = where((a < b) | !(a != 1), a * b - 3, maximum(a, b) + abs(-a));
    y(1) = floor_divide(a * 7, b);
    y(2) = remainder(a * 7, b);
    y(3) = floor(a) + ceil(b) * minimum(round(a), b);
}

template <class T>
constexpr void casts(in<T, n> x, out<float, n> a, out<double, n> b, out<std::int32_t, n> c, out<std::int64_t, n> d,
                     out<std::uint8_t, n> e, out<bool, n> f, out<std::int16_t, n> g) {
    a = cast<float>(x), b = cast<double>(x), c = cast<std::int32_t>(x), d = cast<std::int64_t>(x),
    e = cast<std::uint8_t>(x), f = cast<bool>(x);
    g = cast<std::int16_t>(x);
}

constexpr void mixes_masks(in<float, n> a, in<double, n> b, in<bool, n> c, out<double, n> x, out<std::int32_t, n> y,
                           out<bool, n> z) {
    x = where(a > 0, b, cast<double>(b <= 1)) + where(c, b, 0);
    y = where((a > 0) & (b >= 0), cast<std::int32_t>(a < 1), 5);
    z = ((a > 0) == (a < 1)) != c;
}

constexpr void wraps(in<std::int32_t, n> a, in<std::int32_t, n> b, out<std::int32_t, 3, n> y, out<std::int64_t> total) {
    y(0) = a + b, y(1) = floor_divide(a, b), y(2) = remainder(a, b);
    total = sum(abs(b)) + sum(a > 0) + prod(cast<std::uint8_t>(full_like(a, 200)));
}

constexpr void truths(in<bool, n, m> x, out<bool, n> all, out<bool, m> any, out<std::int64_t, n> first) {
    all = all_of<1>(x), any = any_of<0>(x), first = argmax<1>(x);
}

}  // namespace

TEST_CASE_TEMPLATE("every number type has arithmetic", T, float, double, std::int16_t, std::int32_t, std::int64_t,
                   std::uint8_t) {
    agree<arithmetic<T>>();
}

TEST_CASE_TEMPLATE("every type casts to every other", T, float, double, std::int16_t, std::int32_t, std::int64_t,
                   std::uint8_t, bool) {
    agree<casts<T>>();
}

TEST_CASE("conditions on one type select among another") { agree<mixes_masks>(); }

TEST_CASE("a cast to an integer truncates and saturates, and NaN gives 0") {
    each_way<casts<float>>([](auto& run) {
        floats a(5);
        std::vector<double> b(5);
        std::vector<std::int32_t> c(5);
        longs d(5);
        std::vector<std::uint8_t> e(5);
        bool f[5] = {};
        std::vector<std::int16_t> g(5);
        run(floats{-1.9F, 300.7F, 1e30F, -INFINITY, NAN}, a, b, c, d, e, f, g);
        CHECK(c == std::vector<std::int32_t>{-1, 300, INT32_MAX, INT32_MIN, 0});
        CHECK(d == longs{-1, 300, INT64_MAX, INT64_MIN, 0});
        CHECK(e == std::vector<std::uint8_t>{0, 255, 255, 0, 0});
        CHECK(f[4]);
        CHECK(g == std::vector<std::int16_t>{-1, 300, INT16_MAX, INT16_MIN, 0});
    });
}

TEST_CASE("integers wrap, divide as in Python, and add up in 64 bits") {
    each_way<wraps>([](auto& run) {
        using ints = std::vector<std::int32_t>;
        ints y(12);
        std::int64_t total = 0;
        run(ints{INT32_MAX, -7, 5, INT32_MIN}, ints{INT32_MAX, 2, 0, -1}, y, total);
        CHECK(y == ints{-2, -5, 5, INT32_MAX, 1, -4, 0, INT32_MIN, 0, 1, 0, 0});
        CHECK(total == std::int64_t{INT32_MAX} + 3 + 2 + 1'600'000'000);
    });
}

TEST_CASE("bool reduces") {
    holds<truths>([](auto& run) {
        const bool x[2][2] = {{true, true}, {false, true}};
        bool all[2] = {};
        bool any[2] = {};
        longs first(2);
        run(x, all, any, first);
        CHECK((all[0] && !all[1] && any[0] && any[1]));
        CHECK(first == longs{0, 1});
    });
}

TEST_CASE("a user's function may have the name of one in weft::detail") {
    std::vector<float> y(2);
    program<halves>()(std::vector<float>{2, 4}, y);
    CHECK(y == std::vector<float>{8, 12});
}
