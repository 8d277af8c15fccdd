// The one loop, under each of its choices.

#include <cfenv>
#include <harness/agree.hpp>
#include <harness/pool.hpp>
#include <harness/tiny_target.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr auto k = dim<"k">;

template <auto F, class... Options>
constexpr detail::loop_choices first_loop =
    detail::kept_plan<F, detail::simd::backend::tables, Options...>.bodies[0].loop;

using detail::row_blocking;
using detail::tail_strategy;

floats waves(std::size_t count) {
    floats result(count);
    for (float phase = 0; float& each : result) each = std::sin(++phase);
    return result;
}

constexpr void shifts(in<float, m> shift, var<float, n, m> v) { update(v, 2 * v + shift); }
constexpr void transposes(in<double, m, n> x, acc<double, n, m> y) { y += transpose(x); }
constexpr void row_sums(in<float, n, m> x, out<float, n> y) { y = sum<1>(x * x); }
constexpr void column_sums(in<float, n, m> x, out<float, m> y) { y = sum<0>(x); }
constexpr void centres(in<double, n, m> x, out<double, n, m> y) { y = x - expand_dims<1>(max<1>(x)); }

TEST_CASE("loops agree with the reference, inlined and through their drivers") {
    static_assert(first_loop<shifts>.tail == tail_strategy::whole_then_scalar);
    static_assert(first_loop<transposes>.rows == row_blocking::transposed);
    static_assert(first_loop<column_sums>.rows == row_blocking::column_totals);
    const std::initializer_list<dim_values> sizes = {
        {{"n", 1}, {"m", 1}},   {{"n", 3}, {"m", 3}},    {{"n", 16}, {"m", 3}},   {{"n", 17}, {"m", 3}},
        {{"n", 8}, {"m", 17}},  {{"n", 9}, {"m", 17}},   {{"n", 2}, {"m", 63}},   {{"n", 64}, {"m", 9}},
        {{"n", 3}, {"m", 531}}, {{"n", 300}, {"m", 17}}, {{"n", 17}, {"m", 255}}, {{"n", 17}, {"m", 513}}};
    agree<shifts>(sizes), agree<transposes>(sizes), agree<row_sums>(sizes), agree<column_sums>(sizes);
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

TEST_CASE("loops agree with the reference on rows shorter than a vector, and at the ends of longer ones") {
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

TEST_CASE("a few rows that go through all phases together have the bits that threads give") {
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

TEST_CASE("rows that are stored with non-temporal stores have the bits of a few rows") {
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

constexpr void transposes_floats(in<float, m, n> x, acc<float, n, m> y) { y += transpose(x); }

TEST_CASE("a transposed operand is read in squares, and each element at their edges is added once") {
    agree<transposes>(
        {{{"n", 16}, {"m", 16}}, {{"n", 17}, {"m", 33}}, {{"n", 8}, {"m", 131}}, {{"n", 135}, {"m", 99}}});
    agree<transposes_floats>({{{"n", 16}, {"m", 16}},
                              {{"n", 33}, {"m", 35}},
                              {{"n", 135}, {"m", 99}},
                              {{"n", 512}, {"m", 35}},
                              {{"n", 700}, {"m", 3}}});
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

/// As in a plan so large that no body is unrolled.
constexpr target_record padding_all{.loop = {.unrolled_instructions = 0}};

constexpr void mixes(in<float, n, m> x, in<std::int32_t, m> limit, var<double, n, m> v, acc<float, n, m> total,
                     out<bool, n, m> above) {
    above = x * 10 > cast<float>(limit);
    update(v, where(above, 2 * v, cast<double>(x)));
    total += exp(x);
}

constexpr void summarises(in<float, n, m> x, out<float, n> sums, out<float, m> tops, out<std::int64_t, n> right,
                          out<std::int64_t, m> low) {
    sums = sum<1>(x * x);
    tops = max<0>(x);
    right = argmax<1>(x);
    low = argmin<0>(x);
}

TEST_CASE("a body with a padded tail takes every type, mode and reduction") {
    static_assert(first_loop<mixes, tuned_for<padding_all>>.tail == tail_strategy::padded);
    agree<mixes, tuned_for<padding_all>>();
    agree<summarises, tuned_for<padding_all>>();
}

constexpr void long_chain(in<float, m> x, out<float, m> y) {
    tensor t = x;
    for (int i = 0; i < 20; ++i) t = log(1 + t) / x;
    y = t;
}

TEST_CASE("a long body has one form, whose spare lanes raise no trap and store nothing") {
    static_assert(first_loop<long_chain>.tail == tail_strategy::padded && first_loop<long_chain>.unroll == 1);
    program<long_chain> run;
    const floats x(19, 0.5F);
    floats whole = nans(16), ragged(20, -1);
    run(std::span(x).first(16), whole);
    std::feclearexcept(FE_ALL_EXCEPT);
    run(x, std::span(ragged).first(19));
    CHECK(std::fetestexcept(FE_DIVBYZERO | FE_INVALID) == 0);
    CHECK(std::ranges::count(ragged, whole[0]) == 19);
    CHECK(ragged.back() == -1);
}

constexpr void scales(in<float, n, m> x, in<float, m> scale, out<float, n, m> y) { y = x * scale; }

TEST_CASE("on a target with tiny caches, small tensors are tiled, chunked and streamed") {
    static_assert(first_loop<scales, tuned_for<tiny_target>>.may_stream);
    agree<scales, tuned_for<tiny_target>>();
    agree<normalises, tuned_for<tiny_target>>();
    agree<summarises, tuned_for<tiny_target>>();
}

}  // namespace
