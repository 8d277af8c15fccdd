// A call that repeats the last one skips its checks, and one that only moves its arguments skips most.

#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr void dot(in<double, m> x, in<double, m> y, out<double> z) { z = sum(x * y); }
constexpr void rows_added(in<float, n, m> x, out<float> y) { y = sum(max<1>(x)); }
constexpr void twice(in<float, n, any_stride> x, out<float, n> y) { y = 2 * x; }

TEST_CASE("a call is taken for the last one only if all of it is the same") {
    const floats x = {1, 2, 3, 4, 5, 6};
    floats y = nans(3);
    const std::span head = std::span(x).first(3);
    program<twice> run;
    run(head, y), run(head, y);
    CHECK(y == floats{2, 4, 6});
    run(view(x.data(), {3}, {2}), y);
    CHECK(y == floats{2, 6, 10});
    run(view(x.data(), {3}, {1}), y);
    CHECK(y == floats{2, 4, 6});
    for (int again = 0; again < 2; ++again) CHECK(!run.try_run(x, y).ok());
    y = nans(3), run(head, y);
    CHECK(y == floats{2, 4, 6});
    CHECK(!run.try_run(given(n, 2), head, y).ok());
}

TEST_CASE("a repeated call follows its extents and each origin") {
    const std::vector<double> x = {1, 2, 3, 4, 5, 6, 7}, y(200, 1), z(200, 2);
    program<dot> run;
    const auto twice_over = [&](std::span<const double> left, std::span<const double> right) {
        double first = 0, second = 0;
        run(left, right, first), first = 0, run(left, right, first), run(left, right, second);
        CHECK(first == second);
        return first;
    };
    CHECK(twice_over(std::span(x).first(3), std::span(y).first(3)) == 6);
    CHECK(twice_over(std::span(x).last(3), std::span(y).first(3)) == 18);
    CHECK(twice_over(x, std::span(z).first(7)) == 56);
    CHECK(twice_over(y, z) == 400);
    CHECK(twice_over(std::span(y).first(2), std::span(z).first(2)) == 4);
}

TEST_CASE("a repeated call follows its given dims, and a program that has moved") {
    const floats x = {1, 2, 3, 4, 5, 6};
    float y = 0;
    program<rows_added> run;
    run(given(m, 2), x, y), run(given(m, 2), x, y);
    CHECK(y == 12);
    run(given(m, 3), x, y);
    CHECK(y == 9);
    run(given(n, 3), x, y);
    CHECK(y == 12);
    program<rows_added> other = std::move(run);
    y = 0, other(given(n, 3), x, y);
    CHECK(y == 12);
}

TEST_CASE("a call that only moves its arguments follows them, and still refuses an overlap") {
    floats memory = {1, 2, 3, 4, 0, 0, 0, 0};
    const auto pair_at = [&](std::size_t first) { return std::span(memory).subspan(first, 2); };
    program<twice> run;
    run(pair_at(0), pair_at(4)), run(pair_at(2), pair_at(6));
    const floats wanted = {1, 2, 3, 4, 2, 4, 6, 8};
    CHECK(memory == wanted);
    CHECK(!run.try_run(pair_at(2), pair_at(3)).ok());
    CHECK(!run.try_run(pair_at(2), pair_at(3)).ok());
    CHECK(memory == wanted);
    run(pair_at(6), pair_at(0));
    CHECK(memory == floats{12, 16, 3, 4, 2, 4, 6, 8});
}

}  // namespace
