#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

using doubles = std::vector<double>;
using ints = std::vector<std::int32_t>;
constexpr auto e = dim<"e">;

constexpr void looks_up(in<double, 2, 3, 2> table, in<std::int32_t, 2, 1> i, in<std::int64_t, 3> j,
                        out<double, 2, 3, 2> together, out<double, 2, 3> apart, out<double, 2, 3> behind) {
    together = table(i, j), apart = table(i(whole, 0), whole, 1), behind = table(whole, j, 0);
}

constexpr void assigns(in<std::int32_t, n> i, in<double, n> values, out<double, 2, 2> set, out<double, 2, 2> added) {
    set = 0, added = 0;
    set(i, i) = values;
    added(i, 1 - i) += values;
}

constexpr void padded_list(in<double, n, 3> x, in<std::int32_t, e> i, out<double, e, 3> taken, out<double, n, 3> slope,
                           var<double, n> sums) {
    taken = take<0>(x, i, outside(9));
    slope = grad(sum(taken), x);
    update(sums, scatter_add<0>(sums, i, 1.0, skip_outside));
}

template <auto... Option>
constexpr void scatters(in<double, n> base, in<std::int32_t, e> i, in<double, e> values, out<double, 3, n> y,
                        out<double, 3, e> by_values, out<double, 3, n> by_base) {
    const std::array results{tensor(scatter<0>(base, i, values, Option...)),
                             tensor(scatter_min<0>(base, i, values, Option...)),
                             tensor(scatter_max<0>(base, i, values, Option...))};
    for (int r = 0; const auto& each : results) {
        y(r) = each, by_values(r) = grad(sum(each), values), by_base(r) = grad(sum(each), base);
        ++r;
    }
}

constexpr void in_order(in<std::int32_t, 2, 2> i, in<double, 2, 2> values, out<double, 3> y) {
    y = scatter<0>(zeros<double, 3>(i), transpose(i), transpose(values));
}

template <auto Before, auto After>
constexpr void pads(in<double, n> x, out<double, 3, n + Before + After> y) {
    y(0) = pad<0, Before, After>(x, border::wrap), y(1) = pad<0, Before, After>(x, border::edge),
    y(2) = pad<0, Before, After>(x, border::reflect);
}

constexpr void periodic(in<double, n, m> x, out<double, n, m> y) {
    const auto wide = pad<0, 2, 2>(pad<1, 1, 1>(x, border::edge), border::wrap);
    y = wide(range<4>, range<2>) + wide(range<0, -4>, range<0, -2>);
}

constexpr void pads_rows(in<double, n, m> x, out<double, n, m + 12> y, out<double, n, m> slope) {
    y = pad<1, 9, 3>(x, border::reflect) + pad<-1, 2, 10>(x, border::wrap), slope = grad(sum(y * y), x);
}

constexpr void streams(in<double, 3, n> f, out<double, 3, n> y) {
    constexpr int directions[] = {0, 1, -4};
    for (int q = 0; q < 3; ++q) y(q) = roll<0>(f(q), directions[q]) * constant(f, std::array{1.0, 10.0, 100.0})(q);
    slice<-1>(y, range<0, 1>) = -slice<1>(f, range<-1>);
}

constexpr void tables(in<std::int64_t> i, out<std::int32_t, 2, 2> small, out<double> picked) {
    small = constant(i, std::array{std::array{1, -2}, std::array{3, 4}});
    double large[20][50] = {};
    for (int a = 0; a < 1000; ++a) large[a / 50][a % 50] = -0.5 * a;
    picked = constant(i, large)(i, 7);
}

}  // namespace

TEST_CASE("tensors of indices select as they do in NumPy") {
    each_way<looks_up>([](auto& run) {
        const doubles table{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
        doubles together(12), apart(6), behind(6);
        run(table, ints{1, 0}, longs{2, 0, 2}, together, apart, behind);
        CHECK(together == doubles{10, 11, 6, 7, 10, 11, 4, 5, 0, 1, 4, 5});
        CHECK(apart == doubles{7, 9, 11, 1, 3, 5});
        CHECK(behind == doubles{4, 0, 4, 10, 6, 10});
        CHECK(!run.try_run(table, ints{1, -1}, longs{2, 0, 2}, together, apart, behind).ok());
    });
    each_way<assigns>([](auto& run) {
        doubles set(4), added(4);
        run(ints{0, 1, 0}, doubles{1, 2, 4}, set, added);
        CHECK(set == doubles{4, 0, 0, 2});
        CHECK(added == doubles{0, 5, 2, 0});
    });
}

TEST_CASE("indices outside an axis can give a value or be skipped, also if the axis is empty") {
    each_way<padded_list>([](auto& run) {
        doubles taken(12), slope(6), sums{-0.0, 1};
        run(doubles{1, 2, 3, 4, 5, 6}, ints{1, -1, 2, 1}, taken, slope, sums);
        CHECK(taken == doubles{4, 5, 6, 9, 9, 9, 9, 9, 9, 4, 5, 6});
        CHECK(slope == doubles{0, 0, 0, 2, 2, 2});
        CHECK(sums == doubles{0, 3});
        CHECK(std::signbit(sums[0]));
        doubles nothing, no_sums;
        run(doubles{}, ints{0, -1, 2, 1}, taken, nothing, no_sums);
        CHECK(taken == doubles(12, 9));
    });
}

TEST_CASE("a scatter keeps the last, the least or the greatest, which gets the gradient") {
    const auto check = [](auto& run, std::int32_t last) {
        doubles y(9), by_values(15), by_base(9);
        run(doubles{5, 5, 5}, ints{0, 1, 0, 1, last}, doubles{7, 2, 3, 2, 5}, y, by_values, by_base);
        const double tie = last == 2 ? 0.5 : 0;
        CHECK(y == doubles{3, 2, 5, 3, 2, 5, 7, 5, 5});
        CHECK(by_values == doubles{0, 0, 1, 1, 2 * tie, 0, 0.5, 1, 0.5, tie, 1, 0, 0, 0, tie});
        CHECK(by_base == doubles{0, 0, 1 - 2 * tie, 0, 0, 1 - tie, 0, 1, 1 - tie});
    };
    each_way<scatters<>>([&](auto& run) { check(run, 2); });
    poisoned<scatters<skip_outside>> skipping;
    check(skipping, -1), check(skipping, 3);
    each_way<in_order>([](auto& run) {
        doubles y(3);
        run(ints{0, 1, 1, 2}, doubles{1, 2, 3, 4}, y);
        CHECK(y == doubles{1, 2, 4});
    });
}

TEST_CASE("pad continues an axis as NumPy does, also by more than its extent") {
    each_way<pads<4, 1>>([](auto& run) {
        doubles y(24);
        run(doubles{1, 2, 3}, y);
        CHECK(y == doubles{3, 1, 2, 3, 1, 2, 3, 1, 1, 1, 1, 1, 1, 2, 3, 3, 1, 2, 3, 2, 1, 2, 3, 2});
        y.resize(18);
        run(doubles{7}, y);
        CHECK(y == doubles(18, 7));
        y.resize(15);
        CHECK(!run.try_run(doubles{}, y).ok());
    });
    each_way<pads<0, m>>([](auto& run) {
        doubles y(21);
        run(doubles{1, 2, 3}, view(y.data(), {3, 7}));
        CHECK(y == doubles{1, 2, 3, 1, 2, 3, 1, 1, 2, 3, 3, 3, 3, 3, 1, 2, 3, 2, 1, 2, 3});
    });
    agree<pads_rows>();
}

TEST_CASE("a stencil reads periodic and repeated edges where they lie") {
    agree<periodic>({{{"n", 1}, {"m", 1}}, {{"n", 3}, {"m", 17}}, {{"n", 20}, {"m", 2}}});
    CHECK(plan<periodic>.temporaries == 0);
}

TEST_CASE("a table of directions drives rolls, and tables become tensors") {
    each_way<streams>([](auto& run) {
        doubles y(9);
        run(doubles{1, 2, 3, 4, 5, 6, 7, 8, 9}, y);
        CHECK(y == doubles{-3, 2, 3, -6, 40, 50, -9, 900, 700});
    });
    each_way<tables>([](auto& run) {
        ints small(4);
        double picked = 0;
        run(std::int64_t{19}, small, picked);
        CHECK(small == ints{1, -2, 3, 4});
        CHECK(picked == -478.5);
    });
}
