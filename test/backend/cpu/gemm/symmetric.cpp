#include <harness/agree.hpp>
#include <harness/pool.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr auto items = dim<"items">;

template <auto F>
constexpr int symmetric_steps = [] {
    const detail::schedule steps = detail::finished<F>::get();
    int count = 0;
    for (const detail::step& each : steps.steps) count += is_symmetric_product(steps, each) ? 1 : 0;
    return count;
}();

/// Of columns, with an epilogue that is not symmetric, and of rows that are computed, into a batch.
constexpr void products(auto a, auto b, auto by_columns, auto by_rows) {
    by_columns = matmul(transpose(a(0)), b(0)) / 3 + a(1, 0);
    by_rows += matmul(a(whole, range<0, min_extent(m, 150)>) - 1,
                      permute<0, 2, 1>(b(whole, range<0, min_extent(m, 150)>) - 1));
}

using operand_in = in<float, items, m, n>;
using rows_acc = acc<float, items, min_extent(m, 150), min_extent(m, 150)>;

constexpr void with_itself(operand_in a, out<float, n, n> by_columns, rows_acc by_rows) {
    products(a, a, by_columns, by_rows);
}

constexpr void with_another(operand_in a, operand_in b, out<float, n, n> by_columns, rows_acc by_rows) {
    products(a, b, by_columns, by_rows);
}

constexpr void covariance(in<double, m, n> x, out<double, n, n, col_major> y) {
    const auto centred = x - mean<0>(x);
    y = matmul(transpose(centred), centred) / (m - 1);
}

constexpr void shifted(in<float, n + 1, m> a, out<float, n, n> y, out<float, n, n> z) {
    y = matmul(a(range<1>), transpose(a(range<0, -1>)));
    z = matmul(a(range<1>), transpose(flip<1>(a(range<1>))));
}

}  // namespace

TEST_CASE("the planner finds a product with the transpose, and no other") {
    CHECK(symmetric_steps<with_itself> == 2);
    CHECK(symmetric_steps<covariance> == 1);
    CHECK(symmetric_steps<with_another> == 0);
    CHECK(symmetric_steps<shifted> == 0);
}

TEST_CASE("a symmetric product has the bits of the general one, on any number of threads") {
    for (const auto& [rows, columns] : {std::pair<long, long>{3, 70}, {70, 65}, {300, 531}, {4200, 97}}) {
        CAPTURE(rows);
        std::vector<float> a(static_cast<std::size_t>(2 * rows * columns));
        for (std::size_t i = 0; i < a.size(); ++i) a[i] = std::sin(static_cast<float>(i * i % 10007));
        const view<const float, 3> all(a.data(), {2, rows, columns});
        const auto side = static_cast<std::size_t>(std::min(rows, 150L));
        const auto results = [&](auto run, auto&&... arguments) {
            std::pair found{nans(static_cast<std::size_t>(columns * columns)), floats(2 * side * side, 1)};
            run(arguments..., found.first, found.second);
            return found;
        };
        const auto expected = results(program<with_another>(), all, all);
        counting_pool pool{3};
        CHECK(static_cast<bool>(results(poisoned<with_itself>(), all) == expected));
        CHECK(static_cast<bool>(results(program<with_itself>(), pool, all) == expected));
        CHECK(expected.second[side - 1] == expected.second[(side - 1) * side]);
    }
}

TEST_CASE("a covariance by columns is right, and exactly symmetric") {
    constexpr std::size_t side = 75;
    std::vector<double> x(40 * side);
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = std::sin(static_cast<double>(i * i));
    std::vector<double> y(side * side);
    std::vector<double> expected(side * side);
    poisoned<covariance>()(x, y);
    program<covariance, reference>()(x, expected);
    for (std::size_t i = 0; i < y.size(); ++i) {
        REQUIRE(y[i] == doctest::Approx(expected[i]).epsilon(1e-13));
        REQUIRE(y[i] == y[i % side * side + i / side]);
    }
}
