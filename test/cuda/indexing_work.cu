// The work that gathers, scatters, sparse rows and running sums give to blocks and to threads. Only the emulated device
// can count that.

#include <cuda_runtime.h>

#if defined(WEFT_EMULATED_DEVICE)

#include <algorithm>
#include <numeric>

#include "device.hpp"

using namespace weft;
using namespace harness;

namespace counted {

constexpr auto k = dim<"k">;
constexpr auto e = dim<"e">;

constexpr void take_rows(in<std::int64_t, n> rows, in<float, k, m> table, out<float, n, m> y) {
    y = take<0>(table, rows);
}

constexpr void add_rows(in<std::int64_t, n> rows, in<float, n, m> x, var<float, k, m> table) {
    update(table, scatter_add<0>(table, rows, x));
}

constexpr void replace_rows(in<std::int64_t, n> rows, in<float, n, m> x, var<float, k, m> table) {
    update(table, scatter<0>(table, rows, x));
}

constexpr void count_rows(in<std::int64_t, n> rows, in<std::int32_t, n, m> x, var<std::int32_t, k, m> table) {
    update(table, scatter_add<0>(table, rows, x));
}

constexpr void sparse_product(in<std::int64_t, n + 1> starts, in<std::int64_t, e> columns, in<float, e> values,
                              in<float, k, m> x, out<float, n, m> y) {
    y = sparse::matmul(starts, columns, values, x);
}

constexpr void segment_slopes(in<std::int64_t, n + 1> starts, in<float, e> values, out<float, e> slopes) {
    slopes = grad(sum(segment_sum(values, starts)), values);
}

template <int Axis>
constexpr void running_sums(in<float, n, m> x, out<float, n, m> y) {
    y = cumsum<Axis>(x);
}

/// Device memory that nothing touches.
class vast_memory {
public:
    vast_memory() { REQUIRE(cudaMalloc(&memory_, 5 * slot) == cudaSuccess); }
    vast_memory(const vast_memory&) = delete;
    ~vast_memory() { cudaFree(memory_); }

    /// An argument for the port at that `position`.
    template <class T>
    std::span<T> at(std::size_t position, std::int64_t count) const {
        return {reinterpret_cast<T*>(static_cast<char*>(memory_) + position * slot), static_cast<std::size_t>(count)};
    }

private:
    static constexpr std::size_t slot = std::size_t{1} << 28;
    void* memory_ = nullptr;
};

/// Checks that a call takes few launches, of which the largest gives each thread 1 to `most` of the `elements`.
template <auto F>
void check_grids(std::int64_t elements, std::int64_t most, auto... arguments) {
    program<F, on_cuda> run;
    emulated::device.runs_kernels = false;
    emulated::device.grids.clear();
    run(arguments...);
    run.synchronize();
    emulated::device.runs_kernels = true;
    const std::int64_t threads = std::int64_t{std::ranges::max(emulated::device.grids)} * detail::gpu::block_size;
    CHECK(emulated::device.grids.size() <= 7);
    CHECK(threads * most >= elements);
    CHECK(threads <= elements);
}

/// The basic blocks that the busiest thread of a call goes through.
template <auto F>
std::int64_t steps_of(auto&&... arguments) {
    program<F, on_cuda> run;
    emulated::most_steps = 0;
    run(arguments...);
    run.synchronize();
    REQUIRE(emulated::most_steps > 0);
    return emulated::most_steps;
}

template <class T = float>
thrust::device_vector<T> filled(std::int64_t count) {
    return thrust::device_vector<T>(static_cast<std::size_t>(count), 0);
}

longs multiples(std::int64_t count, std::int64_t step) {
    longs all;
    for (std::int64_t i = 0; i < count; ++i) all.push_back(i * step);
    return all;
}

template <auto F, class T>
void check_equal_indices() {
    const auto steps = [](const longs& rows) {
        auto table = filled<T>(std::ssize(rows) * 4);
        return steps_of<F>(device_longs(rows), filled<T>(std::ssize(rows) * 4), table);
    };
    CHECK(steps(longs(20'000, 5)) < 2 * steps(multiples(1000, 1)));
}

}  // namespace counted

using namespace counted;

TEST_CASE("at real sizes, gathers and scatters fill a device in a few launches") {
    const vast_memory memory;
    for (const auto& [count, columns, choices] :
         {std::array<std::int64_t, 3>{16384, 768, 30'000}, {1 << 20, 3, 65536}, {1 << 24, 1, 3}, {40, 1 << 20, 2}}) {
        INFO(count, " x ", columns, " into ", choices);
        const std::int64_t values = count * columns;
        const auto rows = memory.at<std::int64_t>(0, count);
        const auto x = memory.at<float>(1, values), table = memory.at<float>(2, choices * columns);
        check_grids<take_rows>(values, 4, given(m, columns), rows, table, x);
        check_grids<add_rows>(values, 16, rows, x, table);
        check_grids<replace_rows>(values, 4, rows, x, table);
        check_grids<count_rows>(values, 8, rows, memory.at<std::int32_t>(1, values),
                                memory.at<std::int32_t>(2, choices * columns));
    }
}

TEST_CASE("at real sizes, sparse products fill a device in a few launches") {
    const vast_memory memory;
    for (const auto& [rows, entries, columns] : {std::array<std::int64_t, 3>{1 << 22, 20 << 20, 1},
                                                 {1, 1 << 24, 1},
                                                 {1 << 24, 1, 3},
                                                 {1 << 19, 1 << 24, 64}}) {
        INFO(rows, " rows, ", entries, " entries, ", columns, " columns");
        check_grids<sparse_product>((rows + entries) * columns, columns < 8 ? 8 : 1024,
                                    memory.at<std::int64_t>(0, rows + 1), memory.at<std::int64_t>(1, entries),
                                    memory.at<float>(2, entries), memory.at<float>(3, 1000 * columns),
                                    memory.at<float>(4, rows * columns));
    }
}

TEST_CASE("at real sizes, running sums fill a device along either axis") {
    constexpr std::int64_t count = 1 << 26;
    const vast_memory memory;
    for (const std::int64_t rows : {1, 4, 8192, 1 << 24, 1 << 26}) {
        INFO(rows, " rows");
        check_grids<running_sums<0>>(count, 32, given(n, rows), memory.at<float>(0, count), memory.at<float>(1, count));
        check_grids<running_sums<1>>(count, 32, given(n, rows), memory.at<float>(0, count), memory.at<float>(1, count));
    }
}

TEST_CASE("no thread of a scatter works longer when many indices are equal") {
    check_equal_indices<add_rows, float>();
    check_equal_indices<replace_rows, float>();
    check_equal_indices<count_rows, std::int32_t>();
}

TEST_CASE("no thread of a sparse product works much longer when one row is long, or many are empty") {
    constexpr std::int64_t many = 30'000;
    longs empty_rows(many, 1);
    empty_rows.front() = 0;
    empty_rows.back() = 2;
    for (const std::int64_t columns : {1, 8}) {
        const auto steps = [&](const longs& starts) {
            auto y = filled((std::ssize(starts) - 1) * columns);
            return steps_of<sparse_product>(device_longs(starts), filled<std::int64_t>(starts.back()),
                                            filled(starts.back()), filled(columns), y);
        };
        const std::int64_t usual = steps(multiples(400, 9));
        CHECK(steps({0, many}) < 3 * usual);
        CHECK(steps(empty_rows) < 3 * usual);
    }
    const auto steps = [](const longs& starts) {
        auto slopes = filled(starts.back());
        return steps_of<segment_slopes>(device_longs(starts), filled(starts.back()), slopes);
    };
    CHECK(steps(empty_rows) < 3 * steps(multiples(400, 9)));
}

TEST_CASE("a thread of a running sum works about as long on a long line as on a short one") {
    const auto steps = [](std::int64_t rows, std::int64_t columns) {
        auto y = filled(rows * columns);
        return steps_of<running_sums<0>>(given(n, rows), filled(rows * columns), y);
    };
    CHECK(steps(300'000, 1) < 2 * steps(8192, 1));
    CHECK(steps(20'000, 17) < 2 * steps(256, 17));
}

#endif
