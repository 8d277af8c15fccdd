#include <harness/agree.hpp>
#include <harness/pool.hpp>
#include <harness/tiny_gemm.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr auto k = dim<"k">;

template <class T, layout Order>
constexpr void matrices(in<T, n, k, Order> a, in<T, k, m, Order> b, out<T, n, m, Order> c, acc<T, m, n> d) {
    c = matmul(a, b) * 2;
    d -= matmul(transpose(b), transpose(a));
}

template <class T>
constexpr void vectors(in<T, n, k> a, in<T, k> x, in<T, n> y, out<T, n> ax, out<T, k> ya, out<T> dot,
                       out<T, n, k> outer) {
    ax = matmul(a, x), ya = matmul(y, a), dot = matmul(x, x);
    outer = matmul(expand_dims<1>(y), expand_dims<0>(x));
}

constexpr void batches(in<float, 2, 1, n, k> a, in<float, 3, k, m> b, in<float, k> x, out<float, 2, 3, n, m> c,
                       out<float, 3, m> y) {
    c = matmul(a, b), y = matmul(x, b);
}

template <class T>
constexpr void by_transposed(in<T, n, k> x, in<T, m, k> w, in<T, m> bias, out<T, n, m> y, acc<T, n, m> z) {
    y = relu(matmul(x, transpose(w)) + bias), z += matmul(x * 2, transpose(w));
}

template <class T>
constexpr void of_transposed(in<T, k, n> a, in<T, k, m> b, out<T, n, m> c) {
    c = matmul(transpose(a), b);
}

// Single rows and columns, edge tiles, more than one block along each axis, and few columns with a long K.
const std::initializer_list<dim_values> shapes = {
    {{"n", 1}, {"k", 1}, {"m", 1}},   {{"n", 2}, {"k", 70}, {"m", 75}},   {{"n", 0}, {"k", 3}, {"m", 4}},
    {{"n", 13}, {"k", 17}, {"m", 3}}, {{"n", 245}, {"k", 9}, {"m", 261}}, {{"n", 250}, {"k", 270}, {"m", 60}},
    {{"n", 9}, {"k", 413}, {"m", 7}}, {{"n", 6}, {"k", 400}, {"m", 2}}};

}  // namespace

TEST_CASE("matrices multiply in any layout") {
    agree<matrices<float, row_major>>(shapes);
    agree<matrices<double, col_major>>(shapes);
    agree<matrices<float, any_stride>>(shapes);
}

TEST_CASE_TEMPLATE("few rows multiply a transposed matrix with a long K", T, float, double) {
    agree<by_transposed<T>>({{{"n", 64}, {"k", 300}, {"m", 461}}, {{"n", 32}, {"k", 515}, {"m", 257}}});
}

TEST_CASE("a transposed matrix of many rows multiplies") {
    agree<of_transposed<float>>({{{"n", 533}, {"k", 5}, {"m", 261}}});
    agree<of_transposed<double>>({{{"n", 271}, {"k", 140}, {"m", 65}}});
}

TEST_CASE("integer matrices multiply") { agree<matrices<std::int32_t, row_major>>({{{"n", 13}, {"k", 17}, {"m", 3}}}); }

TEST_CASE_TEMPLATE("a vector is a row on the left and a column on the right", T, float, double) {
    agree<vectors<T>>(shapes);
}

TEST_CASE("batch axes are broadcast") { agree<batches>({{{"n", 7}, {"k", 5}, {"m", 19}}}); }

namespace {

constexpr void rows_of(weft::in<float, harness::n, 300> x, weft::in<float, 70, 300> w, weft::in<float, 300, 70> v,
                       weft::out<float, harness::n, 70> y, weft::out<float, harness::n, 70, weft::col_major> z) {
    y = matmul(x, transpose(w)) + matmul(x, v), z = matmul(x, v + 1);
}

}  // namespace

TEST_CASE("the bits of a row do not depend on which operand is packed") {
    harness::floats x(std::size_t{65} * 300), w(std::size_t{256} * 300), bias(256);
    for (harness::floats* each : {&x, &w, &bias})
        for (std::size_t i = 0; i < each->size(); ++i) (*each)[i] = std::sin(static_cast<float>(i));
    const auto first_rows = [&](std::size_t rows) {
        harness::floats y(rows * 256), z(y.size());
        program<by_transposed<float>>()(std::span(x).first(rows * 300), view(w.data(), {256, 300}), bias, y, z);
        z.resize(std::size_t{64} * 256);
        return z;
    };
    CHECK(first_rows(64) == first_rows(65));
}

TEST_CASE("the bits of a row do not depend on how many rows a call has") {
    harness::floats x(std::size_t{19} * 300), w(std::size_t{70} * 300);
    for (harness::floats* each : {&x, &w})
        for (std::size_t i = 0; i < each->size(); ++i) (*each)[i] = std::sin(static_cast<float>(i));
    weft::program<rows_of> run;
    const auto first_row = [&](std::size_t rows) {
        harness::floats y(rows * 70), z(rows * 70);
        run(std::span(x).first(rows * 300), w, w, y, z);
        y.resize(70);
        for (std::size_t j = 0; j < 70; ++j) y.push_back(z[j * rows]);
        return y;
    };
    for (const std::size_t rows : {1U, 2U, 3U, 7U, 16U}) CHECK(first_row(rows) == first_row(19));
}

namespace {

constexpr target_record tiny{.gemm = tiny_gemm};

template <int Columns>
constexpr void narrow(in<float, n, k> a, in<float, Columns, k> rows, in<float, k, Columns> columns,
                      out<float, n, Columns> c, acc<float, n, Columns> d) {
    c = matmul(a, transpose(rows));
    d += matmul(a, columns);
}

constexpr void layer(params p, in<float, n, 43> x, out<float, n, 139> y) {
    y = relu(matmul(x, p.get<float, 43, 139>("w", init::uniform(-1, 1))));
}

/// Small integers, whose sums are exact in any order.
floats integers(std::size_t count, std::size_t period) {
    floats all(count);
    for (std::size_t i = 0; i < count; ++i) all[i] = static_cast<float>(i % period) - 3;
    return all;
}

}  // namespace

TEST_CASE("products agree on a target with tiny blocks") {
    const std::initializer_list<dim_values> sizes = {
        {{"n", 1}, {"k", 53}, {"m", 47}}, {{"n", 2}, {"k", 19}, {"m", 75}},  {{"n", 16}, {"k", 21}, {"m", 70}},
        {{"n", 41}, {"k", 7}, {"m", 67}}, {{"n", 45}, {"k", 59}, {"m", 37}}, {{"n", 5}, {"k", 0}, {"m", 4}}};
    agree<matrices<float, row_major>, tuned_for<tiny>>(sizes);
    agree<by_transposed<double>, tuned_for<tiny>>(sizes);
    agree<of_transposed<float>, tuned_for<tiny>>(sizes);
    agree<vectors<float>, tuned_for<tiny>>(sizes);
}

TEST_CASE("few static columns multiply as dot products, whichever way they lie") {
    const std::initializer_list<dim_values> sizes = {
        {{"n", 1}, {"k", 9}}, {{"n", 7}, {"k", 21}}, {{"n", 1030}, {"k", 35}}, {{"n", 5}, {"k", 900}}};
    agree<narrow<3>>(sizes);
    agree<narrow<7>, tuned_for<tiny>>(sizes);
}

TEST_CASE("cached panels serve every block and segment, and threads change no bit") {
    constexpr std::size_t rows = 700;
    const floats x = integers(rows * 43, 7);
    weights store;
    store.set("w", integers(std::size_t{43} * 139, 11), {43, 139});
    floats wanted = nans(rows * 139);
    program<layer, reference>()(store, x, wanted);

    static_assert(plan<layer, tuned_for<tiny>>.kept_bytes() > 0);
    program<layer, tuned_for<tiny>> run;
    floats alone = nans(wanted.size());
    floats together = alone;
    counting_pool pool{3};
    run(store, x, alone);
    run(pool, store, x, together);
    CHECK(pool.launches > 0);
    CHECK((alone == wanted));
    CHECK((together == wanted));
}

TEST_CASE("block sizes follow the caches, within the capacities of the stack") {
    constexpr gemm_tuning usual = detail::gemm_tuning_of(default_target);
    CHECK(usual.kc_bytes == 1024);
    CHECK(usual.nc == 256);
    constexpr gemm_tuning larger = detail::gemm_tuning_of({.caches = {.l1 = 48 << 10, .l2 = 2 << 20}});
    CHECK(larger.kc_bytes == 1536);
    CHECK(larger.nc == detail::max_nc);
    CHECK(larger.float_terms == 3840);
    CHECK(tiny_gemm.is_valid());
    CHECK(!gemm_tuning{.mc = 0}.is_valid());
    CHECK(detail::gemm_tuning_of({.gemm = {.float_terms = 1 << 20}}).float_terms == 4096);
}
