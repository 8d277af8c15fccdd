#include <array>
#include <cstring>

#include "device.hpp"

// Gathers, scatters, sparse rows, running sums and long constants against the reference.

using namespace weft;
using namespace harness;

namespace indexed {

constexpr auto k = dim<"k">;
constexpr auto e = dim<"e">;

using ints = std::vector<std::int32_t>;
using device_ints = thrust::device_vector<std::int32_t>;

constexpr void ordered(in<std::int32_t, n> rows, in<float, n, m> x, var<float, k, m> last, var<float, k, m> least,
                       var<float, k, m> total, out<float, n, m> taken) {
    taken = take<0>(total, rows);
    update(last, scatter<0>(last, rows, x));
    update(least, scatter_min<0>(least, rows, x));
    update(total, scatter_add<0>(total, rows, x));
}

constexpr void extremes(in<std::int64_t, n> bins, in<float, n> x, var<float, k> greatest, var<float, k> last) {
    update(greatest, scatter_max<0>(greatest, bins, x));
    update(last, scatter<0>(last, bins, x));
}

constexpr void stateless(in<std::int64_t, n> bins, in<float, n> x, out<float, 3> greatest, out<float, 3> last,
                         out<float, n> taken) {
    greatest = scatter_max<0>(zeros<float, 3>(x), bins, x);
    last = scatter<0>(zeros<float, 3>(x), bins, x);
    taken = take<0>(last, bins);
}

constexpr void histogram(in<std::int64_t, n> bins, in<float, n> x, var<float, k> total) {
    update(total, scatter_add<0>(total, bins, x));
}

constexpr void integers(in<std::uint8_t, n> bins, in<std::int32_t, n> x, var<std::int32_t, k> least,
                        var<std::int64_t, k> total, var<std::int16_t, k> narrow) {
    update(least, scatter_min<0>(least, bins, x));
    update(total, scatter_add<0>(total, bins, cast<std::int64_t>(x)));
    update(narrow, scatter_add<0>(narrow, bins, cast<std::int16_t>(x)));
}

constexpr void padded_lists(in<std::int16_t, n> picks, in<float, n> x, in<float, k> table, out<float, n> taken,
                            out<float, n> by_last, out<float, n> by_greatest) {
    taken = take<0>(table, picks, outside(7));
    by_last = grad(sum(scatter<0>(table, picks, x, skip_outside) * table), x);
    by_greatest = grad(sum(scatter_max<0>(table, picks, x, skip_outside) * table), x);
}

constexpr void pairs(in<std::int64_t, n, 2> i, in<std::int32_t, n, 2> j, in<double, n, 2, 3> x,
                     var<double, k, m, 3> table, out<double, n, 2, 3, col_major> taken) {
    taken = table(i, j);
    tensor changed = table;
    changed(i, j) = x;
    changed(j, i) += x;
    update(table, changed);
}

constexpr void inner_axes(in<std::int64_t, n> picks, in<std::int64_t, 2, n, m> each, in<float, 2, n, m> x,
                          var<float, 2, k, m> table) {
    update(table, scatter_add<1>(scatter<1>(scatter_add<1>(table, picks, x), each, x), each, 0.5F));
}

constexpr void vector_product(in<std::int32_t, n + 1> starts, in<std::int32_t, e> columns, in<float, e> values,
                              in<float, k> x, out<float, n> y) {
    y = sparse::matmul(starts, columns, values, x);
}

constexpr void matrix_product(in<std::int64_t, n + 1> starts, in<std::int16_t, e> columns, in<float, e> values,
                              in<float, k, m> x, var<float, n, m> y, out<float, e> by_values, out<float, k, m> by_x) {
    const auto product = sparse::matmul(starts, columns, values, x);
    const auto [first, second] = grad(sum(product * y), values, x);
    by_values = first;
    by_x = second;
    update(y, product);
}

constexpr void segments(in<std::int32_t, n + 1> starts, in<std::int16_t, e> counts, in<double, e, m> values,
                        out<std::int16_t, n> count, out<double, n, m> total) {
    count = segment_sum(counts, starts);
    total = segment_sum(values, starts);
}

constexpr void running_sums(in<std::int64_t, n, m> x, out<std::int64_t, n, m> down, out<float, n, m> across) {
    down = cumsum<0>(x);
    across = cumsum<1>(cast<float>(x));
}

template <class T, std::size_t Count>
constexpr std::array<T, Count> squares() {
    std::array<T, Count> all{};
    for (std::size_t i = 0; i < Count; ++i) all[i] = static_cast<T>(i * i);
    return all;
}

constexpr void constants(in<float, 97> x, out<float, 97> y, out<double, 4100> z) {
    y = x + constant(x, squares<float, 97>());
    z = constant(x, squares<double, 4100>());
}

/// As `agree_on_device`, with the first ports holding the given `lists`, and on padded and unaligned memory only then.
template <auto F>
void agree_with_lists(const dim_values& dims, const std::vector<longs>& lists) {
    std::mt19937 random(1);
    for (const bool is_awkward : {false, true}) {
        std::vector<array> got =
            random_arguments(detail::kept_plan<F, detail::table_list<>, reference>, dims, is_awkward, random);
        for (std::size_t p = 0; p < lists.size(); ++p)
            for (std::int64_t i = 0; const std::int64_t each : lists[p]) got[p].set(i++, each);
        std::vector<array> wanted = got;
        run_twice<F, reference>(wanted);
        if (is_awkward) run_twice_on_device<F, 1>(got);
        else run_twice_on_device<F, 0>(got);
        INFO("n ", dims.at("n"), ", awkward ", is_awkward);
        CHECK(difference(got, wanted) == "");
    }
}

/// From `low` up to `end`. Half of them are one number.
longs skewed(std::int64_t count, std::int64_t low, std::int64_t end) {
    std::mt19937 random(static_cast<unsigned>(count + end));
    longs all(static_cast<std::size_t>(count));
    for (std::int64_t& each : all)
        each = random() % 2 == 0 ? (low + end) / 2 : std::uniform_int_distribution(low, end - 1)(random);
    return all;
}

/// Rows that are empty, short, and longer than several tiles, and some that end at the edge of a tile.
longs uneven_starts(std::int64_t tile) {
    longs starts{3, 3, 4, tile, tile, 2 * tile, 5 * tile + 1};
    starts.resize(starts.size() + 40, starts.back());
    for (std::int64_t r = 0; r < 60; ++r) starts.push_back(starts.back() + r * r % 11);
    starts.push_back(starts.back());
    return starts;
}

bool have_same_bits(const floats& a, const floats& b) {
    return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(float)) == 0;
}

}  // namespace indexed

using namespace indexed;

TEST_CASE("gathers and scatters of rows agree with the reference, with few indices and with many") {
    for (const auto& [count, columns] : {std::pair{0, 4}, {20, 8}, {40, 0}, {600, 1}, {300, 7}, {270, 36}})
        agree_with_lists<ordered>({{"n", count}, {"m", columns}, {"k", 50}}, {skewed(count, 0, 50)});
}

TEST_CASE("ordered scatters choose the host's NaN and the host's zero") {
    for (const std::int64_t count : {30, 5000}) {
        const longs bins = skewed(count, 0, 9);
        floats x(bins.size());
        for (std::size_t i = 0; i < x.size(); ++i)
            x[i] = bins[i] % 3 == 0 && i % 4 == 0 ? std::bit_cast<float>(0x7fc00000U + static_cast<unsigned>(i))
                   : i % 7 < 3                    ? 0.F
                                                  : -0.F;
        floats greatest(10, -1), last(10, -1);
        device_floats device_greatest(greatest), device_last(last);
        program<extremes, reference>()(bins, x, greatest, last);
        program<extremes, on_cuda>()(device_longs(bins), device_floats(x), device_greatest, device_last);
        CHECK(have_same_bits(on_host(device_greatest), greatest));
        CHECK(have_same_bits(on_host(device_last), last));
    }
}

TEST_CASE("an ordered scatter reports a bad index, and changes nothing") {
    program<extremes, on_cuda> run;
    for (const std::size_t count : {5U, 500U}) {
        longs bins(count, 1);
        bins[3] = -2;
        device_floats greatest(4, 1), last(4, 1);
        run(device_longs(bins), device_floats(count, 9), greatest, last);
        CHECK(says(run.try_synchronize(), "the index -2 is out of range"));
        CHECK(on_host(greatest) == floats(4, 1));
        CHECK(on_host(last) == floats(4, 1));
    }
}

TEST_CASE("without state, a bad index drops its value or reads 0, and the call completes") {
    constexpr std::size_t count = 100;
    longs bins(count, 1);
    floats x(count, 2), wanted(count, 2);
    bins.back() = 3;
    x.back() = 9;
    wanted.back() = 0;
    device_floats greatest(3), last(3), taken(count, 5);
    program<stateless, on_cuda> run;
    run(device_longs(bins), device_floats(x), greatest, last, taken);
    CHECK(says(run.try_synchronize(), "the index 3 is out of range"));
    CHECK(on_host(greatest) == floats{0, 2, 0});
    CHECK(on_host(last) == floats{0, 2, 0});
    CHECK(on_host(taken) == wanted);
}

TEST_CASE("a scatter into a table so vast that few positions fit beside a key takes several sorts") {
    constexpr std::size_t count = 300;
    const longs bins = skewed(count, 0, 4);
    floats wanted(4);
    for (const std::int64_t bin : bins) ++wanted[static_cast<std::size_t>(bin)];
    // The table lies behind the other arguments, so that it overlaps neither.
    device_floats memory(3 * count + 4, 1);
    float* const start = memory.data().get();
    REQUIRE(cudaMemcpy(start, bins.data(), count * sizeof(std::int64_t), cudaMemcpyHostToDevice) == cudaSuccess);
    program<histogram, on_cuda>()(std::span(reinterpret_cast<std::int64_t*>(start), count),
                                  std::span(start + 2 * count, count), std::span(start + 3 * count, 1ULL << 55));
    const floats all = on_host(memory);
    for (std::size_t bin = 0; bin < 4; ++bin) CHECK(all[3 * count + bin] == wanted[bin] + 1);
}

TEST_CASE("scatters of integers wrap, and agree with the reference when their targets outnumber a block's slots") {
    for (const std::int64_t count : {9, 3000})
        agree_with_lists<integers>({{"n", count}, {"k", 256}}, {skewed(count, 0, 256), skewed(count, -9000, 99'000)});
}

TEST_CASE("padded lists give and drop values, and ordered scatters have derivatives") {
    for (const std::int64_t count : {12, 200})
        agree_with_lists<padded_lists>({{"n", count}, {"k", 30}}, {skewed(count, -9, 39)});
    agree_with_lists<padded_lists>({{"n", 40}, {"k", 0}}, {});
}

TEST_CASE("two tensors of indices read, assign and add") {
    for (const std::int64_t count : {4, 150})
        agree_with_lists<pairs>({{"n", count}, {"k", 6}, {"m", 7}}, {skewed(2 * count, 0, 6), skewed(2 * count, 0, 5)});
}

TEST_CASE("scatters go along an inner axis, with one list of indices or with one for each line") {
    for (const std::int64_t columns : {5, 8})
        agree_with_lists<inner_axes>({{"n", 70}, {"k", 9}, {"m", columns}},
                                     {skewed(70, 0, 9), skewed(140 * columns, 0, 7)});
}

TEST_CASE("sparse rows of every length agree with the reference, and so do their derivatives") {
    const auto dims = [](const longs& starts, std::int64_t columns) {
        return dim_values{{"n", std::ssize(starts) - 1}, {"e", starts.back() + 2}, {"k", 90}, {"m", columns}};
    };
    const auto columns_of = [](const longs& starts) {
        longs columns = skewed(starts.back() + 2, 0, 90);
        columns.back() = 999;  // it lies in no row
        return columns;
    };
    for (const longs& starts : {uneven_starts(2048), longs{0, 2046}, longs{0, 0, 0}, longs{1}}) {
        agree_with_lists<vector_product>(dims(starts, 1), {starts, columns_of(starts)});
        agree_with_lists<segments>(dims(starts, 1), {starts});
    }
    const longs starts = uneven_starts(128);
    for (const std::int64_t columns : {0, 3, 9, 36})
        agree_with_lists<matrix_product>(dims(starts, columns), {starts, columns_of(starts)});
    agree_with_lists<segments>(dims(starts, 18), {starts});
}

TEST_CASE("bad starts and bad columns get the host's report and the host's zeros") {
    program<vector_product, on_cuda> run;
    const floats values(5, 1), x(3, 1);
    for (const auto& [starts, columns] : {std::pair{ints{0, 3, 2}, ints(5)},
                                          {ints{0, 3, 6}, ints(5)},
                                          {ints{-1, 3, 4}, ints(5)},
                                          {ints{0, 2, 4}, ints{0, 1, 2, 3, 7}},
                                          {ints{0, 2, 4}, ints{0, 1, 2, 2, 7}}}) {
        floats y(2, 9);
        device_floats device_y(y);
        const status wanted = program<vector_product, reference>().try_run(starts, columns, values, x, y);
        run(device_ints(starts), device_ints(columns), device_floats(values), device_floats(x), device_y);
        CHECK(std::string(run.try_synchronize().message()) == std::string(wanted.message()));
        CHECK(on_host(device_y) == y);
    }
}

TEST_CASE("a sparse product with bad starts changes no state") {
    program<matrix_product, on_cuda> run;
    device_floats y(4, 9), by_values(3), by_x(2);
    run(device_longs(longs{0, 3, 1}), thrust::device_vector<std::int16_t>(3), device_floats(3, 1), device_floats(2, 1),
        y, by_values, by_x);
    CHECK(says(run.try_synchronize(), "the starts fall from 3 to 1"));
    CHECK(on_host(y) == floats(4, 9));
}

TEST_CASE("after reserve, a sparse product can be captured, and adds a long row in double") {
    constexpr int entries = 5001;
    floats terms(entries, 0.5F);
    terms[0] = 0x1p24F;
    const device_ints starts(ints{0, entries}), columns(entries);
    const device_floats values(terms), x(1, 1);
    device_floats y(1);
    program<vector_product, on_cuda> run;
    run.reserve(given(n, 5), given(e, 6000), given(k, 5));
#if defined(WEFT_EMULATED_DEVICE)
    const emulated::observations before = emulated::device;
#endif
    const own_stream stream;
    const own_graph graph(stream.it, [&] { run(stream.it, starts, columns, values, x, y); });
#if defined(WEFT_EMULATED_DEVICE)
    CHECK(emulated::device.allocations == before.allocations);
    CHECK(emulated::device.late_loads == before.late_loads);
#endif
    graph.launch(stream.it);
    CHECK(on_host(y, stream.it)[0] == 0x1p24F + 2500);
}

TEST_CASE("running sums look back through several levels of parts") {
    agree_with_lists<running_sums>({{"n", 8400}, {"m", 17}}, {skewed(8400 * 17, -9, 9)});
    agree_with_lists<running_sums>({{"n", 2}, {"m", 3 * 8192}}, {});
}

TEST_CASE("the bits of sums over segments do not depend on where their terms lie") {
    constexpr std::size_t columns = 8;
    const longs starts = uneven_starts(128);
    const auto entries = static_cast<std::size_t>(starts.back());
    const device_ints device_starts(ints(starts.begin(), starts.end()));
    const thrust::device_vector<std::int16_t> counts(entries);
    program<segments, on_cuda> run;
    const auto sums = [&](std::size_t shift) {
        std::vector<double> terms(shift);
        for (int i = 0; terms.size() < shift + entries * columns; ++i) terms.push_back(std::ldexp(std::sin(i), i % 23));
        const thrust::device_vector<double> values(terms);
        thrust::device_vector<std::int16_t> count(starts.size() - 1);
        thrust::device_vector<double> total(count.size() * columns);
        run(device_starts, counts, std::span(values.data().get() + shift, entries * columns), count, total);
        return on_host(total);
    };
    CHECK(sums(0) == sums(1));
}

TEST_CASE("a long constant arrives whole, in one launch or in several") { agree_on_device<constants>({{}}); }
