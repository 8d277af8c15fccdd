#include <harness/agree.hpp>
#include <harness/pool.hpp>

using namespace weft;
using namespace harness;

namespace {

using doubles = std::vector<double>;
using ints = std::vector<std::int32_t>;
constexpr auto e = dim<"e">;
constexpr auto w = dim<"w">;

constexpr void sums(in<double, e, 2, 2> values, in<std::int64_t, n + 1> starts, var<double, n, 2, 2> y,
                    out<double, e> slope) {
    const auto totals = segment_sum(values, starts);
    update(y, totals);
    slope = grad(sum(totals(whole, 0, 0) * segment_sum(values(whole, 1, 1), starts)), values)(whole, 0, 0);
}

template <class T, class Index, auto... Width>
constexpr void multiplies(in<Index, n + 1> starts, in<Index, e> columns, in<T, e> values, in<T, m, Width...> x,
                          var<T, n, Width...> y) {
    update(y, sparse::matmul(starts, columns, values, x));
}

constexpr void derives(in<std::int32_t, n + 1> starts, in<std::int32_t, e> columns, in<double, e> values,
                       in<double, m> x, out<double, e> by_values, out<double, m> by_x, out<double, m> curvature,
                       out<double, e> by_matrix) {
    const auto y = sparse::matmul(starts, columns, values, x);
    const auto [first, second] = grad(0.5 * sum(y * y), values, x);
    by_values = first, by_x = second, curvature = jvp(second, x, x);
    by_matrix = grad(sum(sparse::matmul(starts, columns, values, broadcast<m, 2>(expand_dims<1>(x)))), values);
}

template <class T, class Index, auto... Width>
void check_large(std::size_t width) {
    constexpr std::size_t rows = 20'000;
    std::mt19937 random(1);
    std::vector<Index> starts{0}, columns;
    std::vector<T> values, x(500 * width);
    for (T& each : x) each = std::uniform_real_distribution<T>(-1, 1)(random);
    for (std::size_t r = 0; r < rows; ++r) {
        for (auto left = random() % 12; left > 0; --left)
            columns.push_back(static_cast<Index>(random() % 500)), values.push_back(x[random() % 500]);
        starts.push_back(static_cast<Index>(columns.size()));
    }
    std::vector<T> alone(rows * width), shared = alone, wanted = alone;
    program<multiplies<T, Index, Width...>> run;
    counting_pool threads{3};
    run(given(m, 500), starts, columns, values, x, alone);
    run(threads, given(m, 500), starts, columns, values, x, shared);
    program<multiplies<T, Index, Width...>, reference>()(given(m, 500), starts, columns, values, x, wanted);
    CHECK(std::ranges::equal(alone, shared));
    CHECK(threads.launches > 0);
    CHECK(std::ranges::equal(alone, wanted,
                             [](T a, T b) { return std::abs(a - b) < 16 * std::numeric_limits<T>::epsilon(); }));
    columns[columns.size() / 2] = 500, columns.back() = -1;
    CHECK(run.try_run(threads, given(m, 500), starts, columns, values, x, shared).message().find("the index 500") !=
          std::string::npos);
    CHECK(std::ranges::equal(alone, shared));
}

}  // namespace

TEST_CASE("segments may be empty, and need not cover the values") {
    each_way<sums>([](auto& run) {
        doubles values(20), y(12), slope(5);
        for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i);
        run(values, longs{1, 3, 3, 4}, y, slope);
        CHECK(y == doubles{12, 14, 16, 18, 0, 0, 0, 0, 12, 13, 14, 15});
        CHECK(slope == doubles{0, 18, 18, 15, 0});
    });
}

TEST_CASE("starts that fall or leave the values fail with their line, and leave the state") {
    each_way<sums>([](auto& run) {
        doubles y(8, 1), slope(5);
        const auto complaint = [&](const longs& starts) {
            return std::string(run.try_run(doubles(20), starts, y, slope).message());
        };
        CHECK(complaint({0, 3, 2}).find("operations.cpp:") != std::string::npos);
        CHECK(complaint({0, 3, 2}).ends_with("the starts fall from 3 to 2"));
        CHECK(complaint({0, 3, 6}).ends_with("the index 6 is out of range: it must be at least 0 and below 6"));
        CHECK(complaint({-1, 3, 4}).find("the index -1") != std::string::npos);
        CHECK(y == doubles(8, 1));
    });
}

TEST_CASE("compressed rows have derivatives by the values and by the vector, and ignore spare entries") {
    each_way<derives>([](auto& run) {
        doubles by_values(4), by_x(2), curvature(2), by_matrix(4);
        run(ints{0, 2, 2, 3}, ints{0, 1, 1, 99}, doubles{1, 2, 3, NAN}, doubles{10, 100}, by_values, by_x, curvature,
            by_matrix);
        CHECK(by_values == doubles{2100, 21000, 30000, 0});
        CHECK(by_x == doubles{210, 420 + 900});
        CHECK(curvature == by_x);
        CHECK(by_matrix == doubles{20, 200, 200, 0});
    });
}

TEST_CASE("threads multiply compressed rows with the same bits, and report the first bad column") {
    check_large<double, std::int32_t>(1);
    check_large<float, std::int64_t, w>(23);
}
