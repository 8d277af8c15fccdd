// The smallest calls run without kernels or tiles, and a repeated one without checks.

#include <harness/agree.hpp>
#include <harness/pool.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr auto k = dim<"k">;

template <auto... F>
constexpr bool are_brief = (detail::simd::has_brief_form(detail::kept_plan<F, detail::simd::backend::tables>) && ...);

floats waves(std::size_t count) {
    floats result(count);
    for (float phase = 0; float& each : result) each = std::sin(++phase);
    return result;
}

constexpr void shifts(in<float, m> shift, var<float, n, m> v) { update(v, 2 * v + shift); }
constexpr void turns(in<double, m, n> x, acc<double, n, m> y) { y += transpose(x); }
constexpr void row_sums(in<float, n, m> x, out<float, n> y) { y = sum<1>(x * x); }
constexpr void column_sums(in<float, n, m> x, out<float, m> y) { y = sum<0>(x); }
constexpr void centres(in<double, n, m> x, out<double, n, m> y) { y = x - expand_dims<1>(max<1>(x)); }

TEST_CASE("loops agree on both sides of each limit") {
    static_assert(are_brief<shifts, turns, row_sums, column_sums, centres>);
    const std::initializer_list<dim_values> sizes = {
        {{"n", 1}, {"m", 1}},   {{"n", 3}, {"m", 3}},    {{"n", 16}, {"m", 3}},   {{"n", 17}, {"m", 3}},
        {{"n", 8}, {"m", 17}},  {{"n", 9}, {"m", 17}},   {{"n", 2}, {"m", 63}},   {{"n", 64}, {"m", 9}},
        {{"n", 3}, {"m", 531}}, {{"n", 300}, {"m", 17}}, {{"n", 17}, {"m", 255}}, {{"n", 17}, {"m", 513}}};
    agree<shifts>(sizes), agree<turns>(sizes), agree<row_sums>(sizes), agree<column_sums>(sizes);
    agree<centres>(sizes);
}

constexpr void axpy(in<double, m> x, in<double, m> y, out<double, m> z) { z = 3 * x + y; }
constexpr void ratios(in<float, n, m> x, in<float, m, n> y, out<float, n, m> z) { z = x / (2 + transpose(y)); }
constexpr void widens(in<float, n, m> x, in<double, m> y, out<double, n, m> z) { z = cast<double>(x) + y; }
constexpr void dot(in<double, m> x, in<double, m> y, out<double> z) { z = sum(x * y); }
constexpr void total(in<float, n, m> x, out<float> z) { z = sum(x); }
constexpr void products(in<float, n, m> x, out<float, n> z) { z = prod<1>(x); }
constexpr void least(in<float, n, m> x, out<float, n> z) { z = min<1>(x); }
constexpr void counts(in<std::int32_t, n, m> x, out<std::int32_t, n> z) { z = max<1>(x); }

TEST_CASE("rows of up to three elements, and the ends of longer ones") {
    static_assert(are_brief<axpy, ratios, widens, dot, total, products, least, counts>);
    const std::initializer_list<dim_values> sizes = {
        {{"n", 1}, {"m", 1}}, {{"n", 3}, {"m", 2}},  {{"n", 2}, {"m", 3}},  {{"n", 8}, {"m", 3}}, {{"n", 3}, {"m", 4}},
        {{"n", 2}, {"m", 9}}, {{"n", 3}, {"m", 16}}, {{"n", 2}, {"m", 17}}, {{"n", 9}, {"m", 31}}};
    agree<ratios>(sizes), agree<widens>(sizes), agree<total>(sizes), agree<products>(sizes), agree<least>(sizes);
    agree<counts>(sizes), agree<row_sums>(sizes), agree<column_sums>(sizes), agree<centres>(sizes);
    const std::initializer_list<dim_values> lengths = {{{"m", 1}}, {{"m", 2}}, {{"m", 3}}, {{"m", 5}}, {{"m", 17}}};
    agree<axpy>(lengths), agree<dot>(lengths);
}

TEST_CASE("an infinite term counts once, wherever it lies in a short row") {
    program<dot> run;
    for (std::size_t count = 1; count < 20; ++count) {
        const std::vector<double> ones(count, 1);
        for (std::size_t at = 0; at < count; ++at) {
            std::vector<double> x = ones;
            double z = 0;
            x[at] = 100, run(x, ones, z);
            CHECK(z == static_cast<double>(count + 99));
            x[at] = std::numeric_limits<double>::infinity(), run(x, ones, z);
            CHECK(z == x[at]);
        }
    }
}

TEST_CASE("sums of long columns have the same bits with threads") {
    const floats x = waves(std::size_t{3} * 200'003);
    floats alone = nans(200'003), together = alone;
    program<column_sums> run;
    counting_pool pool{3};
    run(x, alone), run(pool, x, together);
    CHECK(pool.launches > 0);
    CHECK(alone == together);
}

constexpr void normalises(in<float, n, m> x, in<float, m> scale, out<float, n, m> y) {
    const auto centred = x - mean<1>(x, keep_dims);
    y = centred * rsqrt(mean<1>(centred * centred, keep_dims) + 1e-5F) * scale;
}

TEST_CASE("rows that go through all phases one by one have the bits that threads give") {
    program<normalises> run;
    for (const std::size_t columns : {512U, 1027U, 70'001U}) {
        const floats x = waves(600'000 / columns * columns), scale = waves(columns);
        floats alone = nans(x.size()), together = alone;
        counting_pool pool{3};
        run(x, scale, alone), run(pool, x, scale, together);
        CHECK(pool.launches > 0);
        CHECK((alone == together));
    }
}

TEST_CASE("rows that are stored past the cache have the bits of a few rows") {
    constexpr std::size_t columns = 1027, rows = 4100;
    const floats x = waves(rows * columns), scale = waves(columns);
    floats all = nans(x.size()), few = nans(100 * columns);
    program<normalises> run;
    run(x, scale, all);
    for (std::size_t first = 0; first < x.size(); first += few.size()) {
        run(std::span(x).subspan(first, few.size()), scale, few);
        CHECK(std::ranges::equal(few, std::span(all).subspan(first, few.size())));
    }
}

constexpr void turns_floats(in<float, m, n> x, acc<float, n, m> y) { y += transpose(x); }

TEST_CASE("a transposed operand is turned in squares, and each element at their edges is added once") {
    agree<turns>({{{"n", 16}, {"m", 16}}, {{"n", 17}, {"m", 33}}, {{"n", 8}, {"m", 131}}, {{"n", 135}, {"m", 99}}});
    agree<turns_floats>({{{"n", 16}, {"m", 16}}, {{"n", 33}, {"m", 35}}, {{"n", 135}, {"m", 99}}});
}

constexpr void product(in<float, n, k> a, in<float, k, m> b, out<float, n, m> c) { c = matmul(a, b); }
constexpr void combination(in<double, k> a, in<double, k, m> b, out<double, m> c) { c = matmul(a, b); }

TEST_CASE("a row of a product has the same bits alone, among few and among many") {
    program<product> run;
    for (const auto& [depth, columns] : {std::pair<std::size_t, std::size_t>{3, 3}, {8, 4}, {5, 41}, {700, 601}}) {
        const floats a = waves(40 * depth), b = waves(depth * columns);
        const auto first_row = [&, inner = depth, outer = columns](std::size_t rows) {
            floats c = nans(rows * outer);
            run(given(k, inner), std::span(a).first(rows * inner), b, c);
            return c.resize(outer), c;
        };
        for (const std::size_t rows : {1U, 3U, 8U, 9U}) CHECK(first_row(rows) == first_row(40));
    }
}

TEST_CASE("a vector times a matrix of any width and depth") {
    agree<combination>({{{"k", 3}, {"m", 1}},
                        {{"k", 9}, {"m", 17}},
                        {{"k", 5}, {"m", 29}},
                        {{"k", 531}, {"m", 47}},
                        {{"k", 3}, {"m", 4097}},
                        {{"k", 2}, {"m", 9001}}});
    agree<combination>({{{"k", 300}, {"m", 301}}});
}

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

TEST_CASE("a repeated call keeps the way of its own extents, and follows each origin") {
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

}  // namespace
