#include <algorithm>
#include <weft/extend.hpp>

#include "device.hpp"

// How the work of one kernel is divided among threads and blocks.

using namespace weft;
using namespace harness;

namespace dividing {

constexpr auto inner = range<1, -1>;

constexpr void neighbours(in<float, n, 11, m> u, out<float, n, 11, m> v, out<float, m, n> turned,
                          out<float, 11> planes) {
    v(inner, inner, inner) = u(range<2>, inner, inner) + u(inner, range<2>, inner) - u(inner, inner, range<2>);
    turned = transpose(u(whole, 1));
    planes = sum<0, 2>(u);
}

constexpr void row_sums(in<float, n, m> x, out<float, n> y) { y = sum<1>(x); }

constexpr void running_sums(in<float, n, m> x, out<float, n, m> across, out<double, n, m> down) {
    across = cumsum<1>(x);
    down = cumsum<0>(cast<double>(x));
}

constexpr void running_sum(in<float, n> x, out<float, n> y) { y = cumsum<0>(x); }

constexpr void products(in<float, 2, n, m> a, in<float, m, 21> b, acc<float, 2, n, 21> total,
                        out<float, n, n, col_major> squashed) {
    total += matmul(a, b);
    squashed = relu(matmul(a(0), transpose(a(1))) + 1);
}

constexpr auto k = dim<"k">;

constexpr void product(in<float, n, k> a, in<float, k, m> b, out<float, n, m> c) { c = matmul(a, b); }

constexpr void add_rows(in<std::int64_t, n> rows, in<float, n, m> x, var<float, k, m> table) {
    update(table, scatter_add<0>(table, rows, x));
}

struct windows_op {
    template <class T, auto N>
    static tensor<T, N - 2, 3> shape(tensor<T, N>) {
        return {};
    }
    static constexpr auto view(auto i, auto j) { return i + j; }
};

constexpr void through_windows(in<float, n> x, in<float, n - 2, 3> w, out<float, n> slope) {
    slope = grad(sum(op<windows_op>(x) * w), x);
}

constexpr target_record eager{.device = {.vectors_per_thread = 1,
                                         .least_vectors_in_part = 1,
                                         .most_blocks = 5,
                                         .product_blocks = 7,
                                         .least_depth_in_part = 9}};

/// Their sum depends on its order.
floats uneven_terms(std::size_t count) {
    floats terms(count);
    for (std::size_t i = 0; i < count; ++i)
        terms[i] = std::ldexp(std::sin(static_cast<float>(i)), static_cast<int>(i % 23));
    return terms;
}

}  // namespace dividing

using namespace dividing;

TEST_CASE("tiles cover stencils, transposes and sums over several axes") {
    agree_on_device<neighbours>(
        {{{"n", 3}, {"m", 3}}, {{"n", 37}, {"m", 12}}, {{"n", 7}, {"m", 135}}, {{"n", 4}, {"m", 2}}});
}

TEST_CASE("the bits of a sum do not depend on where its terms lie") {
    const floats terms = uneven_terms(3 * 400);
    program<row_sums, on_cuda> run;
    std::vector<floats> sums;
    for (const std::size_t shift : {0U, 1U}) {
        floats shifted(shift);
        shifted.insert(shifted.end(), terms.begin(), terms.end());
        const device_floats x(shifted);
        device_floats y(3);
        run(std::span(x.data().get() + shift, terms.size()), y);
        sums.push_back(on_host(y));
    }
    CHECK(sums[0] == sums[1]);
}

TEST_CASE("running sums go on from part to part, along rows and down columns") {
    agree_on_device<running_sums, tuned_for<eager>>(
        {{{"n", 2}, {"m", 8301}}, {{"n", 300}, {"m", 33}}, {{"n", 5}, {"m", 100}}, {{"n", 0}, {"m", 3}}});
}

TEST_CASE("a running sum of negative zeros is negative zero in every part") {
    const device_floats x(9000, -0.F);
    device_floats y(x.size(), 1);
    program<running_sum, on_cuda, tuned_for<eager>>()(x, y);
    CHECK(std::ranges::all_of(on_host(y), [](float each) { return each == 0 && std::signbit(each); }));
}

TEST_CASE("products apply their epilogues and modes once, whether they are thin or their K is split") {
    agree_on_device<products, tuned_for<eager>>(
        {{{"n", 1}, {"m", 70}}, {{"n", 18}, {"m", 100}}, {{"n", 65}, {"m", 19}}, {{"n", 20}, {"m", 0}}});
}

TEST_CASE("a sorted scatter sums runs of every length, into a table that runs backwards") {
    const longs lengths{1, 127, 128, 0, 129, 255, 256, 257, 3, 1100};
    const auto choices = std::ssize(lengths);
    longs rows;
    for (std::int64_t round = 0; round < lengths.back(); ++round)
        for (std::int64_t row = 0; row < choices; ++row)
            if (round < lengths[static_cast<std::size_t>(row)]) rows.push_back(row);
    const device_longs device_rows(rows);
    program<add_rows, on_cuda> run;
    for (const std::int64_t columns : {1, 3, 34}) {
        floats terms, wanted(static_cast<std::size_t>(choices * columns), 5);
        for (std::size_t i = 0; i < rows.size(); ++i)
            for (std::int64_t c = 0; c < columns; ++c) {
                terms.push_back(static_cast<float>(static_cast<std::int64_t>(i % 17) + c));
                wanted[static_cast<std::size_t>((choices - 1 - rows[i]) * columns + c)] += terms.back();
            }
        device_floats table(wanted.size(), 5);
        run(device_rows, device_floats(terms),
            view(table.data().get() + (choices - 1) * columns, {choices, columns}, {-columns, 1}));
        CHECK(on_host(table) == wanted);
    }
}

TEST_CASE("a long scatter has the same bits each time, keeps small terms, and changes nothing after a bad index") {
    longs rows(20'001);
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = static_cast<std::int64_t>(i % 3);
    program<add_rows, on_cuda> run;
    const auto sums = [&](const floats& terms, float start) {
        const device_longs device_rows(rows);
        const device_floats x(terms);
        device_floats table(3, start);
        run(device_rows, x, table);
        return on_host(table);
    };
    const floats terms = uneven_terms(rows.size());
    CHECK(sums(terms, 0) == sums(terms, 0));
    CHECK(sums(floats(rows.size(), 0.5F), 0x1p24F) == floats(3, 0x1p24F + 3334));
    rows[7777] = 3;
    CHECK(sums(terms, 2) == floats(3, 2));
    CHECK(says(run.try_synchronize(), "the index 3 is out of range"));
}

TEST_CASE("the terms that overlapping windows give one element are added by one thread, in double") {
    constexpr std::size_t windows = 100;
    floats terms(3 * windows, 1);
    for (std::size_t i = 0; i < windows; ++i) terms[3 * i + 1] = 0x1p24F;
    const device_floats x(windows + 2), w(terms);
    device_floats slope(x.size());
    program<through_windows, on_cuda>()(x, w, slope);
    CHECK(std::ranges::count(on_host(slope), 0x1p24F + 2) == windows - 2);
    agree_on_device<through_windows>({{{"n", 3}}, {{"n", 9}}, {{"n", 300}}});
}

TEST_CASE("an error that the caller has left pending does not fail a sorted scatter") {
    const device_longs rows(100);
    const device_floats x(100, 1);
    device_floats table(1);
    program<add_rows, on_cuda> run;
    for (int call = 0; call < 2; ++call) {
        void* memory = nullptr;
        REQUIRE(cudaMalloc(&memory, std::size_t{1} << 50) != cudaSuccess);
        CHECK(run.try_run(rows, x, table).message() == "");
    }
    CHECK(on_host(table)[0] == 200);
}

TEST_CASE("after reserve, a split product and a sorted scatter can be captured") {
    const device_floats ones(20 * 5000, 1);
    const device_longs rows(5000);
    device_floats c(20 * 20), table(20);
    program<product, on_cuda> multiply;
    program<add_rows, on_cuda> add;
    multiply.reserve(given(n, 20), given(k, 6000), given(m, 70));
    add.reserve(given(n, 6000), given(k, 1), given(m, 20));
#if defined(WEFT_EMULATED_DEVICE)
    const emulated::observations before = emulated::device;
#endif
    const own_stream stream;
    const own_graph graph(stream.it, [&] {
        multiply(stream.it, given(n, 20), ones, ones, c);
        add(stream.it, rows, ones, table);
    });
#if defined(WEFT_EMULATED_DEVICE)
    CHECK(emulated::device.allocations == before.allocations);
    CHECK(emulated::device.late_loads == before.late_loads);
#endif
    graph.launch(stream.it);
    CHECK(on_host(c, stream.it) == floats(c.size(), 5000));
    CHECK(on_host(table, stream.it) == floats(table.size(), 5000));
}

#if defined(WEFT_EMULATED_DEVICE)
TEST_CASE("long and thin work fills a device, in a few launches") {
    constexpr std::size_t count = 64'000'000;
    void* memory = nullptr;
    REQUIRE(cudaMalloc(&memory, 3 * count * sizeof(float)) == cudaSuccess);
    const std::span a(static_cast<float*>(memory), count), b(a.data() + count, count), c(b.data() + count, count);
    const auto fills_device = [](auto run, auto... arguments) {
        emulated::device.grids.clear();
        run(arguments...);
        run.synchronize();
        return emulated::device.grids.size() <= 3 && emulated::device.grids.front() >= 256;
    };
    emulated::device.runs_kernels = false;
    CHECK(fills_device(program<running_sum, on_cuda>(), a, b));
    CHECK(fills_device(program<product, on_cuda>(), given(n, 64), a, b, c.first(64 * 64)));
    CHECK(fills_device(program<product, on_cuda>(), given(n, 1), a.first(8000), b, c.first(8000)));
    CHECK(fills_device(program<row_sums, on_cuda>(), a, b.first(1)));
    emulated::device.runs_kernels = true;
    CHECK(cudaFree(memory) == cudaSuccess);
}
#endif
