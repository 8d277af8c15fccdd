// The rules that trade a temporary against arithmetic: recomputation, work at its own rank, and chains.

#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr auto difference_of(auto x) { return x(range<1>) - x(range<0, -1>); }

constexpr void curvature(in<double, n + 2> x, out<double, n> y) { y = difference_of(difference_of(x)); }

constexpr void costly_slope(in<double, n + 1> x, out<double, n> y) { y = difference_of(tanh(x)); }

constexpr void slope_of_products(in<double, n + 1> a, in<double, n + 1> b, out<double, n> y) {
    y = difference_of(a * 0.1 + b) + 0 * (a(range<1>) * 0.1);
}

constexpr void scaled(in<double> alpha, in<double, n, m> a, in<double, m> x, in<double, n> z, out<double, n> y,
                      out<double, m> w) {
    y = matmul(alpha * a, x);
    w = matmul(z, a * 3);
}

constexpr void masked_row(in<double, n, m> a, in<double, m> row, out<double, n, m> y) {
    y = a * where(iota<m>(a) > 1, row, 0);
}

constexpr void sparse_product(in<std::int32_t, n> rows, in<std::int32_t, n> columns, in<double, n> values,
                              in<double, m> x, out<double, m> y) {
    y = scatter_add<0>(zeros<double, m>(x), rows, values * take<0>(x, columns));
}

}  // namespace

TEST_CASE("a cheap value is computed for each view of it, and a costly one is stored") {
    static_assert(plan<curvature>.kernels == 1 && plan<curvature>.temporaries == 0);
    static_assert(plan<curvature, without<gain::recomputation>>.temporaries == 1);
    static_assert(plan<costly_slope>.temporaries == 1);
    agree<curvature>();
}

TEST_CASE("the copies of a recomputed value have the same bits") {
    static_assert(plan<slope_of_products>.temporaries == 0);
    for (const double each : {0.3, 1.7, 1e3 / 7}) {
        const std::vector<double> a(10, each), b(10, -each / 10);
        std::vector<double> y(9, 1);
        program<slope_of_products>()(a, b, y);
        CHECK(y == std::vector<double>(9, 0));
    }
}

TEST_CASE("a matrix is not scaled for its product with a vector") {
    static_assert(plan<scaled>.temporaries == 0 && plan<scaled, without<gain::own_rank>>.temporaries == 2);
    agree<scaled>();
}

TEST_CASE("work on a row is done once for all the rows that repeat it") {
    static_assert(plan<masked_row>.kernels == 2 && plan<masked_row, without<gain::own_rank>>.kernels == 1);
    agree<masked_row>();
}

TEST_CASE("a gather, a loop and a scatter pass tiles to each other") {
    static_assert(plan<sparse_product>.temporaries == 0);
    CHECK(plan<sparse_product, without<gain::inner_scatters>>.workspace_bytes(given(n, 1 << 24), given(m, 100)) <
          1 << 20);
    CHECK(plan<sparse_product, without<gain::inner_scatters, gain::chains>>.workspace_bytes(given(n, 1 << 24),
                                                                                            given(m, 100)) >= 1 << 27);
    constexpr int count = 20'000;
    std::vector<std::int32_t> rows(count), columns(count);
    const std::vector<double> values(count, 2), x{1, 10, 100};
    std::vector<double> y(3), wanted(3);
    for (std::size_t i = 0; i < count; ++i) {
        rows[i] = static_cast<std::int32_t>(i / 7 % 3);
        columns[i] = static_cast<std::int32_t>(i % 3);
        wanted[i / 7 % 3] += 2 * x[i % 3];
    }
    program<sparse_product> run;
    run(rows, columns, values, x, y);
    CHECK(y == wanted);
    columns[count - 2] = -1;
    CHECK(!run.try_run(rows, columns, values, x, y).ok());
}
