#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr void halves(in<float, n> x, out<float, (n + 1) / 2> even, out<float, n / 2> odd) {
    even = x(range<0, to_end, 2>), odd = x(range<1, to_end, 2>);
}

constexpr void joins(in<float, n> a, in<float, m> b, in<float, m, n> c, out<float, m + n> joined,
                     out<float, n * m> flat) {
    joined = concat<0>(a, b), flat = reshape<m * n>(c);
}

constexpr void ends(in<float, n> x, out<float, min_extent(n, 2)> last, out<float, max_extent(n - 2, 0)> rest) {
    last = x(range<max_extent(n - 2, 0)>);
    rest = x(range<0, n - min_extent(2, n)>);
}

}  // namespace

TEST_CASE("extents are compared in normal form") {
    CHECK((n + 1 - 3 == n - 2));
    CHECK((2 * (n + m) == m + n + n + m));
    CHECK(((n + 1) * (n - 1) == n * n - 1));
    CHECK(((2 * n + 3) / 2 == n + 1));
    CHECK((n / 2 / 3 == n / 6));
    CHECK((n - n == 0));
    CHECK_FALSE((n == m));
    CHECK_FALSE((n / 2 * 2 == n));
}

TEST_CASE("equal extents give one shape, whatever their spelling or integer type") {
    CHECK(std::is_same_v<in<float, 784U, m * n>::shape_type, in<float, 784L, n * m>::shape_type>);
}

TEST_CASE("quotients, sums and products of dims describe ports") {
    holds<halves>([](auto& run) {
        floats even = nans(3);
        floats odd = nans(2);
        run(floats{0, 1, 2, 3, 4}, even, odd);
        CHECK(even == floats{0, 2, 4});
        CHECK(odd == floats{1, 3});
    });
    agree<joins>();
}

TEST_CASE("the lesser and the greater of two extents are compared in normal form") {
    CHECK((min_extent(n, m) == min_extent(m, n)));
    CHECK((min_extent(n, m) + max_extent(n, m) == n + m));
    CHECK((min_extent(n, 5) + max_extent(n - 5, 0) == n));
    CHECK((max_extent(n + 1, 0) == n + 1));
    CHECK((min_extent(n + 1, n) == n));
    CHECK(min_extent(3, 5U) == 3);
    CHECK_FALSE((min_extent(n, 5) == n));
}

TEST_CASE("a slice whose bounds are clamped fits an axis of any length") {
    holds<ends>([](auto& run) {
        floats last = nans(2);
        floats rest = nans(3);
        run(floats{0, 1, 2, 3, 4}, last, rest);
        CHECK(last == floats{3, 4});
        CHECK(rest == floats{0, 1, 2});
        floats only = nans(1);
        floats none;
        run(floats{7}, only, none);
        CHECK(only == floats{7});
    });
}
