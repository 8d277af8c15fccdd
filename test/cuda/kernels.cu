#include <harness/bits.hpp>
#include <harness/functions.hpp>
#include <harness/shorts.hpp>

#include "device.hpp"

using namespace weft;
using namespace harness;

namespace kernels {

struct softsign_op {
    template <class V>
    WEFT_HOST_DEVICE static V apply(V x, V scale) {
        return where(x < 0, x, x * scale) / (1 + abs(x));
    }
};

constexpr void loops(in<float, n, m> x, in<float, n, m, any_stride> loose, in<float, m> row, in<float> scale,
                     in<std::uint8_t, n, m> bytes, var<float, n, m> v, acc<float, n, m> total,
                     out<double, n, m, col_major> wide, out<bool, n, m> flags, out<std::int32_t, n, m> whole_numbers,
                     out<float, n, m - 2> stencil) {
    update(v, op<softsign_op>(v, x) + sigmoid(loose) * row);
    total -= erf(x) * scale;
    wide = exp(cast<double>(x)) + cast<double>(iota<m>(x) + extent_of<0>(x));
    flags = (x > loose) & (bytes != 1);
    whole_numbers = floor_divide(cast<std::int32_t>(x * 100), cast<std::int32_t>(bytes));
    stencil = x(whole, range<2>) - flip<0>(x)(whole, range<0, -2>);
}

constexpr void three_sums(in<double, n, m> x, out<double, n> by_row, out<double, m> by_column, out<double> all) {
    by_row = sum<1>(x), by_column = sum<0>(x), all = sum(x);
}

constexpr void reductions(in<float, n, m> x, in<double, n, m, col_major> z, var<float> scale, acc<float, n> rows,
                          out<float, m> columns, out<std::int64_t, n> best, out<std::int64_t, m> least, out<bool> any,
                          out<float, n, m> all_scaled, out<double, n, m, col_major> by_columns) {
    rows += sum<1>(x), columns = max<0>(x);
    best = argmax<1>(round(x)), least = argmin<0>(round(z)), any = any_of(x > 1.99F);
    all_scaled = (x - mean(x)) * rsqrt(variance(x) + 1) * scale;
    update(scale, mean(x * scale));
    by_columns = (z - mean<1>(z, keep_dims)) * rsqrt(variance<1>(z, keep_dims) + 1);
}

constexpr void softmax_rows(in<float, n, m> x, out<float, n, m> y) { y = softmax<1>(x); }

constexpr void products(in<float, n, m> a, in<float, m, n, any_stride> b, in<float, m> v,
                        in<std::int64_t, 2, n, m> batch, acc<float, n, n> total, out<float, m, m, col_major> tailed,
                        out<float, n> image, out<float, n> back, out<float> dot, out<std::int64_t, 2, n, n> exact,
                        out<float, n, n> of_constant) {
    total += matmul(a, b);
    tailed = relu(matmul(transpose(a), a) + v);
    image = tanh(matmul(a, v)), back = matmul(v, b), dot = matmul(v, v);
    exact = matmul(batch, transpose(batch(0)));
    of_constant = matmul(full_like(a, 2), b);
}

constexpr void indexing(in<float, n, m> x, in<std::int64_t, n> rows, in<std::int64_t, n, m> each,
                        in<std::int64_t> start, var<float, n, m> table, var<std::int32_t, 3> counts,
                        out<float, n, m> taken, out<float, n, m> along, out<float, n, m> edited,
                        out<float, n, m> across, out<float, n, m> down) {
    taken = take<0>(x, rows), along = take_along<1>(x, each);
    update(table, scatter_add<0>(scatter_add<1>(table, each, x), rows, x));
    update(counts, scatter_add<0>(counts, rows, cast<std::int32_t>(rows) + 1));
    edited = x, edited(start) = x(0) + 1;
    across = cumsum<1>(x), down = cumsum<0>(x);
}

constexpr void scans(in<float, n, m> x, in<float, m, m> w, out<float, m> last, out<float, n, m> all,
                     out<float, m, m> slope) {
    const auto [end, stack] = scan<0>(zeros<float, m>(x), x, [&](auto h, auto row) {
        const auto next = tanh(matmul(h, w * 0.1F) + row);
        return std::pair{next, next * 2};
    });
    last = end, all = stack, slope = grad(sum(end), w);
}

constexpr void far_apart(in<float, 2, 4> x, out<float, 2, 4> y) { y = 2 * x; }
constexpr void counting(in<std::int64_t> zero, out<std::int64_t, 4> y) {
    y = iota<std::int64_t{1} << 33>(zero)(range<-4>) + zero;
}

}  // namespace kernels

using namespace kernels;

TEST_CASE("pointwise loops store several results in every mode, on any strides") {
    agree_on_device<loops>({{{"n", 3}, {"m", 2}}, {{"n", 5}, {"m", 16}}, {{"n", 33}, {"m", 67}}, {{"n", 0}, {"m", 4}}});
}

TEST_CASE("each function agrees with the reference") {
    agree_on_device<every_function<float, n>>({{{"n", 67}}});
    agree_on_device<every_function<double, n>>({{{"n", 67}}});
}

TEST_CASE("operators on bits and predicates agree with the reference") {
    agree_on_device<bit_operations<std::int16_t>>({{{"n", 67}}});
    agree_on_device<predicates<float>>({{{"n", 67}}});
}

TEST_CASE("int16_t agrees with the reference in every kind of kernel") {
    agree_on_device<short_edges>({{{"n", 67}}});
    agree_on_device<short_kernels>({{{"n", 4}, {"m", 3}}, {{"n", 33}, {"m", 68}}});
}

TEST_CASE("reductions run by rows, by columns and over everything, in one block or in parts") {
    agree_on_device<reductions>({{{"n", 1}, {"m", 1}},
                                 {{"n", 71}, {"m", 9}},
                                 {{"n", 33}, {"m", 260}},
                                 {{"n", 2}, {"m", 17003}},
                                 {{"n", 9001}, {"m", 3}}});
}

TEST_CASE("reductions have a fixed order, however the blocks take turns") {
    constexpr std::size_t rows = 3, columns = 17003;
    std::vector<double> terms(rows * columns);
    for (std::size_t i = 0; i < terms.size(); ++i)
        terms[i] = std::ldexp(std::sin(static_cast<double>(i)), static_cast<int>(i % 23));
    const thrust::device_vector<double> x(terms);
    program<three_sums, on_cuda> run;
    const auto sums = [&] {
        thrust::device_vector<double> by_row(rows), by_column(columns), all(1);
        run(x, by_row, by_column, all);
        return std::vector{on_host(by_row), on_host(by_column), on_host(all)};
    };
    const auto first = sums();
    for (int again = 0; again < 4; ++again) CHECK((sums() == first));
}

constexpr target_record eager_blocks{.device = {.vectors_per_thread = 1, .least_vectors_in_part = 1, .most_blocks = 5}};

TEST_CASE("a target lets short rows be split among blocks") {
    agree_on_device<softmax_rows, tuned_for<eager_blocks>>({{{"n", 2}, {"m", 8400}}, {{"n", 9}, {"m", 100}}});
#if defined(WEFT_EMULATED_DEVICE)
    device_floats x(8400), y(8400);
    const int before = emulated::device.launches;
    program<softmax_rows, on_cuda>()(given(n, 1), x, y);
    CHECK(emulated::device.launches == before + 1);
    program<softmax_rows, on_cuda, tuned_for<eager_blocks>>()(given(n, 1), x, y);
    CHECK(emulated::device.launches > before + 2);
#endif
}

TEST_CASE("softmax is one kernel") {
    static_assert(plan<softmax_rows, on_cuda>.kernels == 1);
    agree_on_device<softmax_rows>(
        {{{"n", 300}, {"m", 3}}, {{"n", 9}, {"m", 100}}, {{"n", 5}, {"m", 1024}}, {{"n", 1}, {"m", 17000}}});
#if defined(WEFT_EMULATED_DEVICE)
    device_floats x(8 * 1024), y(8 * 1024);
    const int before = emulated::device.launches;
    program<softmax_rows, on_cuda>()(given(n, 8), x, y);
    CHECK(emulated::device.launches == before + 1);
#endif
}

TEST_CASE("products fill their edges, and apply their tails and modes") {
    agree_on_device<products>(
        {{{"n", 5}, {"m", 7}}, {{"n", 67}, {"m", 16}}, {{"n", 2}, {"m", 0}}, {{"n", 3}, {"m", 260}}});
}

TEST_CASE("gather, scatter and cumsum agree with the reference, with repeated indices") {
    agree_on_device<indexing>({{{"n", 3}, {"m", 3}}, {{"n", 70}, {"m", 37}}});
}

TEST_CASE("a scan and its derivative run turn by turn") {
    agree_on_device<scans>({{{"n", 4}, {"m", 5}}, {{"n", 0}, {"m", 3}}});
}

TEST_CASE("indices and strides have 64 bits") {
    thrust::device_vector<std::int64_t> last(4);
    program<counting, on_cuda>()(std::int64_t{0}, last);
    CHECK(on_host(last)[3] == (std::int64_t{1} << 33) - 1);

    constexpr std::int64_t pitch = std::int64_t{1} << 31;
    void* memory = nullptr;
    if (cudaMalloc(&memory, (pitch + 4) * sizeof(float)) != cudaSuccess) {
        MESSAGE("skipped: there is no room for two rows that lie 2^31 elements apart: ",
                cudaGetErrorName(cudaGetLastError()));
        return;
    }
    const view<float, 2> apart(static_cast<float*>(memory), {2, 4}, {pitch, 1});
    device_floats x(floats{1, 2, 3, 4, 5, 6, 7, 8});
    program<far_apart, on_cuda> twice;
    twice(x, apart), twice(apart, x);
    CHECK(on_host(x) == floats{4, 8, 12, 16, 20, 24, 28, 32});
    CHECK(cudaFree(memory) == cudaSuccess);
}
