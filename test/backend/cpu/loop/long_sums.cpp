#include <harness/agree.hpp>
#include <harness/pool.hpp>
#include <weft/nn.hpp>

// Many `float` terms keep their digits. Added one by one, a million times 0.1f would be 100958.

using namespace weft;
using namespace harness;

namespace {

constexpr auto k = dim<"k">;
constexpr std::int64_t million = 1'000'000;

/// Whether each is within 1e-5 of so many times 0.1f.
bool are_tenths_of(std::span<const float> sums, std::int64_t count) {
    const double wanted = double{0.1F} * static_cast<double>(count);
    return std::ranges::all_of(sums, [&](float each) { return std::abs(each - wanted) < 1e-5 * wanted; });
}

floats tenths(std::int64_t count) {
    floats all(static_cast<std::size_t>(count), 0.1F);
    return all;
}

/// Runs `check` on a plain program and on the reference.
template <auto F>
void both_ways(const auto& check) {
    check(program<F>());
    check(program<F, reference>());
}

template <int Axis>
constexpr void running(in<float, n, m> x, out<float, n, m> y) {
    y = cumsum<Axis>(x);
}

constexpr void add_rows(in<std::int64_t, k> rows, in<float, k, m> terms, var<float, n, m> table) {
    update(table, scatter_add<0>(table, rows, terms));
}

constexpr void add_elements(in<std::int64_t, k> places, in<float, k> terms, var<float, n> table) {
    update(table, scatter_add<0>(table, places, terms));
}

/// The two kernels that read `x` take turns on its rows.
constexpr void add_by_sign(in<float, n, 16> x, out<float, 2, 16> table) {
    table = scatter_add<0>(zeros_like(table), cast<std::int64_t>(max<1>(x) < 0), x);
}

constexpr void product(in<float, n, k> a, in<float, k, m> b, acc<float, n, m> y) { y += matmul(a, b); }
constexpr void narrow_product(in<float, n, k> a, in<float, 2, k> b, out<float, n, 2> y) { y = matmul(a, transpose(b)); }
constexpr void row_product(in<float, k> a, in<float, k, m> b, out<float, m> y) { y = matmul(a, b); }
constexpr void deep_layer(params p, in<float, n, 9000> x, out<float, n, 20> y) {
    y = relu(matmul(x, p.get<float, 9000, 20>("w", init::uniform(-1, 1))));
}

constexpr void pooled(in<float, 1, 2, 1000, 1000> x, out<float, 1, 2, 1, 1> y) { y = nn::avg_pool2d<1000>(x); }

constexpr void filter_slopes(in<float, n, 1, 64> x, in<float, 8, 1, 1> w, out<float, 8, 1, 1> slopes) {
    slopes = grad(sum(nn::conv1d(x, w)), w);
}

constexpr void long_filter(in<float, 1, 1, million + 20> x, in<float, 3, 1, million> w, out<float, 1, 3, 21> y) {
    y = nn::conv1d(x, w);
}

constexpr void filtered(in<float, 1, 1, 3> x, in<float, 1, 1, 3> w, out<float, 1, 1, 1> y,
                        out<float, 1, 1, 1> average) {
    y = nn::conv1d(x, w);
    average = nn::avg_pool1d<3>(x);
}

constexpr void rate_slope(in<float, n> x, in<float> rate, out<float> slope) {
    const auto [last, nothing] = scan<0>(
        zeros<float>(x), x, [&](auto total, auto sample) { return std::pair{total + rate * sample, std::tuple{}}; });
    slope = grad(last, rate);
}

constexpr void statistics(in<float, n, m> x, out<float, 2, n> of_rows, out<float, 2, m> of_columns) {
    of_rows(0) = mean<1>(x);
    of_rows(1) = variance<1>(x);
    of_columns(0) = mean<0>(x);
    of_columns(1) = variance<0>(x);
}

template <class T>
constexpr void norms(params p, in<T, n, 2, 768> x, out<T, 3, n, 2, 768> y) {
    y(0) = nn::layer_norm(p / "layer", x);
    y(1) = nn::group_norm<1>(p / "group", x);
    y(2) = nn::batch_norm(p / "batch", x, true);
}

template <class T>
void check_norms_of_constants() {
    weights store;
    program<norms<T>> run;
    run.initialize(store);
    for (const double value : {25.3, 293.15, 101325.3, 123456.7, 3e30}) {
        const std::vector<T> x(std::size_t{37} * 2 * 768, static_cast<T>(value));
        std::vector<T> y(3 * x.size(), 1);
        run(store, x, y);
        CAPTURE(value);
        CHECK(std::ranges::count(y, T{0}) == std::ssize(y));
    }
}

}  // namespace

TEST_CASE("a running sum keeps its digits along either axis") {
    both_ways<running<1>>([](auto run) {
        floats y = nans(million);
        run(given(n, 1), tenths(million), y);
        CHECK(y.back() == 100'000);
    });
    both_ways<running<0>>([](auto run) {
        floats y = nans(9 * 100'000);
        run(given(m, 9), tenths(std::ssize(y)), y);
        CHECK(floats(y.end() - 9, y.end()) == floats(9, 10'000));
    });
    agree<running<0>>({{{"n", 3}, {"m", 4100}}});
}

TEST_CASE("a scatter keeps its digits, in a small table and in one that is larger than its terms") {
    for (const std::size_t size : {3U, 300'000U}) {
        both_ways<add_elements>([&](auto run) {
            longs places(200'000, 2);
            places[7] = 0;
            floats table(size, 1);
            run(places, tenths(200'000), table);
            CHECK(floats(table.begin(), table.begin() + 3) == floats{1.1F, 1, 20'000.9F});
        });
    }
}

TEST_CASE("a scatter of many rows has the bits of the reference, on any number of threads") {
    std::mt19937 random(1);
    for (const std::int64_t rows : {5, 3000, 9000}) {
        for (const std::int64_t columns : {1, 3, 75}) {
            longs places(4000);
            for (std::int64_t& each : places) each = static_cast<std::int64_t>(random() % 50) * (rows - 1) / 49;
            floats terms(places.size() * static_cast<std::size_t>(columns));
            for (float& each : terms) each = std::uniform_real_distribution<float>(-1, 1)(random);
            floats wanted(static_cast<std::size_t>(rows * columns), 0.3F);
            floats serial = wanted;
            floats shared = wanted;
            program<add_rows, reference>()(places, terms, wanted);
            program<add_rows>()(places, terms, serial);
            program<add_rows>()(counting_pool{3}, places, terms, shared);
            CHECK(std::ranges::equal(serial, wanted));
            CHECK(std::ranges::equal(shared, wanted));
        }
    }
}

TEST_CASE("a scatter's memory follows the smaller of its table and its terms") {
    static_assert(plan<add_elements>.temporaries == 0);
    CHECK(plan<add_elements>.workspace_bytes(given(n, 1000), given(k, million)) == 8000);
    CHECK(plan<add_elements>.workspace_bytes(given(n, million), given(k, 1000)) == 8000);
    CHECK(plan<add_elements>.workspace_bytes(given(n, million), given(k, 100)) == 0);
}

TEST_CASE("a scatter that shares its rows with other kernels is rounded once") {
    floats table = nans(32);
    program<add_by_sign>()(tenths(16 * million), table);
    CHECK(floats(table.begin(), table.begin() + 16) == floats(16, 100'000));
    CHECK(floats(table.begin() + 16, table.end()) == floats(16, 0));
}

TEST_CASE("a deep product keeps its digits, by every method") {
    constexpr std::int64_t depth = 3 * million;
    const floats a = tenths(3 * depth);
    floats y(9, 0);
    program<product>()(given(n, 3), a, floats(a.size(), 1), y);
    CHECK(are_tenths_of(y, depth));
    y = nans(6);
    program<narrow_product>()(given(n, 3), a, floats(2 * depth, 1), y);
    CHECK(are_tenths_of(y, depth));
    y = nans(3);
    program<row_product>()(floats(depth, 1), a, y);
    CHECK(are_tenths_of(y, depth));
}

TEST_CASE("the segments of a deep product meet, for any rows and columns, on threads and on kept panels") {
    constexpr std::size_t rows = 250;
    constexpr std::size_t depth = 4099;
    constexpr std::size_t columns = 259;
    floats a(rows * depth);
    floats b(depth * columns);
    for (std::size_t i = 0; i < a.size(); ++i) a[i] = static_cast<float>(i % 7);
    for (std::size_t i = 0; i < b.size(); ++i) b[i] = static_cast<float>(i % 5);
    floats wanted(rows * columns, 1);
    floats serial = wanted;
    floats shared = wanted;
    for (std::size_t i = 0; i < rows * depth; ++i)
        for (std::size_t j = 0; j < columns; ++j) wanted[i / depth * columns + j] += a[i] * b[i % depth * columns + j];
    program<product>()(given(n, rows), a, b, serial);
    program<product>()(counting_pool{3}, given(n, rows), a, b, shared);
    CHECK(std::ranges::equal(serial, wanted));
    CHECK(std::ranges::equal(shared, wanted));

    weights store;
    program<deep_layer> kept;
    kept.initialize(store);
    a.resize(7 * 9000);
    floats y = nans(7 * 20);
    wanted = y;
    kept(store, a, y);
    program<deep_layer, reference>()(store, a, wanted);
    for (std::size_t i = 0; i < y.size(); ++i) CHECK(std::abs(y[i] - wanted[i]) < 1e-3);
}

TEST_CASE("an average over a large window keeps its digits") {
    both_ways<pooled>([](auto run) {
        floats y = nans(2);
        run(tenths(2 * million), y);
        CHECK(are_tenths_of(y, 1));
    });
}

TEST_CASE("the reference convolves and pools in loops of its own, which add in double") {
    floats y = nans(1);
    floats average = nans(1);
    program<filtered, reference>()(floats{1e8F, 3, -1e8F}, floats(3, 1), y, average);
    CHECK(y == floats{3});
    CHECK(average == floats{1});
}

TEST_CASE("a convolution with a long filter keeps its digits") {
    floats y = nans(63);
    program<long_filter>()(tenths(million + 20), floats(3 * million, 1), y);
    CHECK(are_tenths_of(y, million));
}

TEST_CASE("the gradient by a filter keeps its digits over a large batch") {
    floats slopes = nans(8);
    program<filter_slopes>()(tenths(64 * 100'000), floats(8, 1), slopes);
    CHECK(are_tenths_of(slopes, 64 * 100'000));
}

TEST_CASE("the gradient by what a scan captures keeps its digits over many turns") {
    float slope = NAN;
    program<rate_slope>()(tenths(million), 1.F, slope);
    CHECK(slope == 100'000);
}

TEST_CASE("a mean of equal numbers is that number, and a variance far from zero keeps its digits") {
    constexpr std::size_t side = 1000;
    floats x(side * side, 123456.7F);
    floats of_rows = nans(2 * side);
    floats of_columns = nans(2 * side);
    program<statistics> run;
    run(x, of_rows, of_columns);
    CHECK(of_rows == of_columns);
    CHECK(of_rows.front() == x[0]);
    CHECK(of_rows.back() == 0);

    // Two neighbouring floats, whose mean is no float.
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = 1e7F + static_cast<float>((i + i / side) % 2);
    run(x, of_rows, of_columns);
    CHECK(of_rows.back() == 0.25F);
    CHECK(of_columns.back() == 0.25F);
}

TEST_CASE("a norm of a constant is 0") {
    check_norms_of_constants<float>();
    check_norms_of_constants<double>();
}
