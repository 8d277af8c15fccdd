#include "device.hpp"

// The faults that other libraries have shipped: in accumulating, aliasing, variables, numbers and gradients.

using namespace weft;
using namespace harness;

namespace cases {

constexpr void accumulating(in<float, n> x, in<float, n> y, in<float, n, n> a, acc<float, n> total,
                            out<float, 6, n> rows, out<float, n, n> square) {
    auto t = matmul(x, a);
    t += matmul(y, a);
    const auto twice = 2 * x;
    rows(0) = t, rows(1) = (twice + y * y) * twice, rows(2) = twice + y * y, rows(3) = y * y;
    rows(4) = twice + relu(-x), rows(5) = twice + sum(y);
    for (int k = 0; k < 13; ++k) total += x;
    auto doubled = 2 * a;
    doubled += matmul(doubled, doubled);
    square = doubled;
}

constexpr void aliasing(in<float, n> x, in<float, n> y, var<float, n, n> a, var<float, n, n> b, var<float, n, n> c,
                        var<float, n> v, out<float, 3, n> rows) {
    update(a, matmul(a, a)), update(b, b + transpose(b)), update(c, transpose(c)), update(v, v - flip<0>(v));
    auto shifted = x + y;
    shifted(range<1>) = shifted(range<0, -1>);
    const auto t = 2 * x;
    rows(0) = shifted, rows(1) = t - t(0), rows(2) = reshape<n>(reshape<1, n>(t)) + (t + 1) + 3 * y;
}

constexpr void reuses_scratch(scratch<float, n> x, out<float, n> y) { y = cumsum<0>(exp(x)); }

constexpr void variables(var<float, n> a, var<float, n> b, var<float, n> c, var<float, n> d, var<float, n> queue,
                         var<float, n> ends, out<float, n> both) {
    update(a, b), update(b, c), update(c, a);
    both = d + update(d, d + 1);
    update(queue, concat<0>(full_like(queue(range<0, 1>), 9), queue(range<0, -1>)));
    update(ends(0), ends(-1)), update(ends(-1), ends(0));
}

constexpr void nothing_summed(in<float, 2, n> a, in<float, n, 3> b, out<float, 2, 3> written, acc<float, 2, 3> added,
                              out<float, 2> total) {
    written = matmul(a, b), added += matmul(2 * a, b), total = sum<1>(a);
}

constexpr void numbers(in<float, n> x, out<float, n> exponential, out<float, n> tangent, out<float, n> soft,
                       out<float> largest, out<float> total) {
    exponential = exp(x), tangent = tanh(x), soft = softmax<0>(x), largest = max(x), total = sum(x);
}

constexpr void scaled_softmax(in<float, n> x, out<float, n> y) { y = softmax<0>(x * 0.1F); }

/// Each product is computed again in the kernel that subtracts its extreme.
constexpr void recomputed(in<float, n, m> x, in<float, m> shift, out<float, n> by_rows, out<float> overall,
                          out<float> shifted, out<float, n> winners) {
    const auto t = x * 0.1F;
    const auto u = x * 0.3F + shift;
    by_rows = min<1>(t - min<1>(t, keep_dims));
    const auto v = x * 0.7F;
    overall = max(-max(v) + v);
    shifted = min(u - min(u));
    winners = sum<1>(grad(sum(max<1>(x * 0.9F)), x));
}

#ifdef __CUDACC__
constexpr void sums_of_products(in<float, 4> x, out<float, 3> y) {
    const auto t = x(0) * x(1);
    y(0) = t;
    y(1) = t + x(2);
    y(2) = exp(x(3)) + x(2);
}

/// machine_code.py checks that nvcc fuses neither sum.
extern "C" __global__ void never_fused(const float* x, float* y) { per_thread<sums_of_products>()(x, y); }
#endif

constexpr void masks(in<bool, n> mask, in<bool> flag, in<std::int64_t, n> rows, out<std::int64_t> count,
                     out<bool, n> negated, out<std::int32_t, n> picked, out<bool, n> scattered, out<bool, n> carried) {
    count = sum(cast<std::int32_t>(mask)) + cast<std::int64_t>(flag);
    negated = !mask;
    picked = cast<std::int32_t>(take<0>(mask, rows));
    scattered = full_like(mask, false);
    scattered(rows(0)) = flag;
    carried =
        scan<0>(mask, rows(range<0, 0>), [](auto all, auto row) { return std::pair{all & (row > 0), row}; }).first;
}

constexpr void running_sums(in<float, n, m> x, out<float, n, m> y) { y = cumsum<0>(x); }

constexpr void gradients(in<float, 2, 3> x, in<float, 1, 3> b, in<float, 4> ties, in<float, 2> signs,
                         in<std::int64_t, 3> picks, out<float, 1, 3> by_b, out<float, 4> by_ties,
                         out<float, 2> by_signs, acc<float, 2> by_picks) {
    by_b = grad(sum(x * b), b), by_ties = grad(max(ties), ties);
    by_signs = grad(sum(where(signs > 0, sqrt(signs), 0)), signs);
    by_picks += grad(sum(take<0>(signs, picks)), signs);
}

device_floats poison(std::size_t count) { return device_floats(count, NAN); }

}  // namespace cases

using namespace cases;

TEST_CASE("sums go into their accumulators, and none that is read later") {
    device_floats x(floats{1, 2}), y(floats{10, 20}), a(floats{1, 2, 3, 4}), total(2, 100), rows = poison(12),
                                                                                            square = poison(4);
    program<accumulating, on_cuda>()(x, y, a, total, rows, square);
    CHECK(on_host(rows) == floats{77, 110, 204, 1616, 102, 404, 100, 400, 2, 4, 32, 34});
    CHECK(on_host(total) == floats{113, 126});
    CHECK(on_host(square) == floats{30, 44, 66, 96});
    agree_on_device<accumulating>();
    agree_on_device<accumulating, no_fusion>();

    device_floats empty, written = poison(6), added(6, 7), sums = poison(2);
    program<nothing_summed, on_cuda>()(empty, empty, written, added, sums);
    CHECK(on_host(written) == floats(6, 0));
    CHECK(on_host(added) == floats(6, 7));
    CHECK(on_host(sums) == floats(2, 0));
}

TEST_CASE("no thread overwrites what another has yet to read") {
    const floats matrix{1, 2, 3, 4};
    device_floats x(floats{1, 2}), y(floats{10, 20}), a(matrix), b(matrix), c(matrix), v(floats{1, 4}),
        rows = poison(6);
    program<aliasing, on_cuda> run;
    run(x, y, a, b, c, v, rows);
    CHECK(on_host(a) == floats{7, 10, 15, 22});
    CHECK(on_host(b) == floats{2, 5, 5, 8});
    CHECK(on_host(c) == floats{1, 3, 2, 4});
    CHECK(on_host(v) == floats{-3, 3});
    CHECK(on_host(rows) == floats{11, 11, 0, 2, 35, 69});
    CHECK(says(run.try_run(x, y, a, b, c, x, rows), "overlaps"));
    agree_on_device<aliasing>({{{"n", 17}}});
}

TEST_CASE("a scratch port serves as a temporary") { agree_on_device<reuses_scratch>(); }

TEST_CASE("variables change all at once") {
    device_floats a(3, 1), b(3, 2), c(3, 3), d(3, 10), queue(floats{1, 2, 3}), ends(floats{1, 2, 3}), both = poison(3);
    program<variables, on_cuda>()(a, b, c, d, queue, ends, both);
    CHECK(floats{a[0], b[1], c[2], d[0], both[1]} == floats{2, 3, 1, 11, 21});
    CHECK(on_host(queue) == floats{9, 1, 2});
    CHECK(on_host(ends) == floats{3, 2, 1});
    agree_on_device<variables>({{{"n", 5}}, {{"n", 2051}}});
}

TEST_CASE("special values come through, and long sums keep their digits") {
    program<numbers, on_cuda> run;
    const auto of = [&](const floats& values, int which) {
        device_floats x(values), all[] = {poison(x.size()), poison(x.size()), poison(x.size()), poison(1), poison(1)};
        run(x, all[0], all[1], all[2], all[3], all[4]);
        return on_host(all[which]);
    };
    const floats exponentials = of({-INFINITY, NAN, 88.5F, 91.61F}, 0);
    CHECK((exponentials[0] == 0 && std::isnan(exponentials[1]) && exponentials[3] == INFINITY));
    CHECK(exponentials[2] == doctest::Approx(2.72309e38));
    CHECK(of({100, -100, 1e-8F}, 1) == floats{1, -1, 1e-8F});
    CHECK(of({8.51089F}, 1)[0] <= 1);
    CHECK(of({-1000, -1001}, 2)[0] == doctest::Approx(0.731059));
    CHECK(of({0, -INFINITY}, 2) == floats{1, 0});
    for (const std::size_t position : {0U, 3U, 130U, 700U, 1030U}) {
        floats values(1031, 1);
        values[position] = NAN;
        CHECK(std::isnan(of(values, 3)[0]));
    }
    CHECK(std::abs(of(floats(1'000'000, 0.1F), 4)[0] - 100'000) <= 1);
}

TEST_CASE("a product that two phases compute has the same bits in both") {
    device_floats masked(4, -1e30F), y(4);
    program<scaled_softmax, on_cuda>()(masked, y);
    CHECK(on_host(y) == floats(4, 0.25F));
}

TEST_CASE("a value less its own extreme is exactly 0, and the gradient of a maximum finds its winner") {
    constexpr std::size_t rows = 40, columns = 7;
    floats values(rows * columns);
    program<recomputed, on_cuda> run;
    for (int round = 1; round < 9; ++round) {
        for (std::size_t i = 0; i < values.size(); ++i)
            values[i] = std::sin(static_cast<float>(i) + 0.1F * static_cast<float>(round)) * 100;
        const device_floats x(values), shift(columns, 0.7F);
        device_floats by_rows = poison(rows), overall = poison(1), shifted = poison(1), winners = poison(rows);
        run(x, shift, by_rows, overall, shifted, winners);
        CHECK(on_host(by_rows) == floats(rows, 0));
        CHECK(floats{overall[0], shifted[0]} == floats{0, 0});
        CHECK(on_host(winners) == floats(rows, 0.9F));
    }
}

TEST_CASE("any byte but 0 is a true bool") {
    using bytes = std::vector<std::uint8_t>;
    thrust::device_vector<std::uint8_t> mask(bytes{0xff, 0, 2, 1, 0x80}), flag(1, 0xff), negated(5), scattered(5),
        carried(5);
    const auto as_bools = [](auto& all) { return std::span(reinterpret_cast<bool*>(all.data().get()), all.size()); };
    const device_longs rows(longs{4, 0, 1, 2, 3});
    device_longs count(1);
    thrust::device_vector<std::int32_t> picked(5);
    program<masks, on_cuda>()(as_bools(mask), as_bools(flag), rows, count, as_bools(negated), picked,
                              as_bools(scattered), as_bools(carried));
    CHECK(on_host(count)[0] == 5);
    CHECK(on_host(negated) == bytes{0, 1, 0, 0, 0});
    CHECK(on_host(picked) == std::vector<std::int32_t>{1, 1, 0, 1, 1});
    CHECK(on_host(scattered) == bytes{0, 0, 0, 0, 1});
    CHECK(on_host(carried) == bytes{1, 0, 1, 1, 1});
}

TEST_CASE("a running sum of floats keeps small terms beside a large one, along a row and down columns") {
    for (const std::size_t columns : {1U, 32U}) {
        floats terms(4097 * columns, 1.F / 64);
        std::fill_n(terms.begin(), columns, 0x1p24F);
        const device_floats x(terms);
        device_floats y = poison(terms.size());
        program<running_sums, on_cuda>()(given(n, 4097), x, y);
        CHECK(on_host(y).back() == 0x1p24F + 64);
    }
}

TEST_CASE("gradients undo broadcasts, share ties, and add up repeated picks") {
    device_floats x(floats{1, 2, 3, 4, 5, 6}), b(3, 1), ties(4, 1), signs(floats{-1, 4});
    device_floats by_b = poison(3), by_ties = poison(4), by_signs = poison(2), by_picks(2);
    const thrust::device_vector<std::int64_t> picks(longs{1, 0, 1});
    program<gradients, on_cuda> run;
    for (int call = 0; call < 3; ++call) run(x, b, ties, signs, picks, by_b, by_ties, by_signs, by_picks);
    CHECK(on_host(by_b) == floats{5, 7, 9});
    CHECK(on_host(by_ties) == floats(4, 0.25F));
    CHECK(on_host(by_signs) == floats{0, 0.25F});
    CHECK(on_host(by_picks) == floats{3, 6});
}
