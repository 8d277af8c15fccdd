#include <doctest/doctest.h>

#include <harness/operations.hpp>
#include <harness/run_time_plan.hpp>
#include <weft/nn.hpp>

// Which rows `jacobian` proves independent. The graphs are traced and planned at run time, which builds fast.

using namespace weft;

namespace {

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;
constexpr auto rows = 6 * n;
constexpr int width = 4;
using matrix = tensor<double, rows, width>;
using factor_matrix = tensor<double, width, width>;

matrix (*current)(matrix, factor_matrix) = nullptr;

void rows_and_jacobian(in<double, rows, width> x, in<double, width, width> w, out<double, rows, width> y,
                       out<double, rows, width, width> j) {
    const matrix result = current(x, w);
    y = result;
    j = jacobian(result, x);
}

/// The message with which a graph is refused, or nothing.
std::string refusal_of(auto graph) {
    detail::schedule plan;
    detail::trace(plan, graph);
    return plan.faults.size == 0 ? "" : plan.faults[0].words.chars;
}

bool is_refused(auto graph) { return refusal_of(graph).find("depends on other rows") != std::string::npos; }

/// Compares the Jacobian with central differences, in which no element moves another row.
void check_current() {
    detail::schedule plan;
    detail::trace(plan, rows_and_jacobian);
    CHECK(refusal_of(rows_and_jacobian) == "");
    if (plan.faults.size > 0) return;
    detail::plan_plainly(plan);
    std::mt19937 random(5);
    auto start = harness::random_arguments(plan, {{"n", 2}}, false, random);
    start[0].randomize(random, -1, 1);
    start[1].randomize(random, -1, 1);
    const auto moved = [&](std::int64_t element, double step) {
        auto arrays = start;
        arrays[0].set_real(element, start[0].real(element) + step);
        REQUIRE(harness::call(plan, arrays, harness::run_nodes).ok());
        return arrays;
    };
    const auto exact = moved(0, 0);
    double error = 0;
    for (std::int64_t by = 0; by < start[0].size(); ++by) {
        const auto above = moved(by, 1e-6);
        const auto below = moved(by, -1e-6);
        for (std::int64_t of = 0; of < start[2].size(); ++of) {
            const double slope = of / width == by / width ? exact[3].real(of * width + by % width) : 0;
            error += std::abs((above[2].real(of) - below[2].real(of)) / 2e-6 - slope);
        }
    }
    CHECK(error < 1e-6);
}

#define SET_CURRENT(...) \
    INFO(#__VA_ARGS__); \
    current = [](matrix x, [[maybe_unused]] factor_matrix w) -> matrix { return __VA_ARGS__; }
#define CHECK_RIGHT(...) \
    do { \
        SET_CURRENT(__VA_ARGS__); \
        check_current(); \
    } while (false)
#define CHECK_REFUSED(...) \
    do { \
        SET_CURRENT(__VA_ARGS__); \
        CHECK(is_refused(rows_and_jacobian)); \
    } while (false)

matrix restored(auto x) { return reshape<rows, width>(x); }

/// Runs along an axis. `step(h, slice)` gives the next carry, which is also the output.
template <int Axis>
auto running(auto start, auto x, auto step) {
    return scan<Axis>(start, x, [&](auto h, auto slice) { return std::pair{step(h, slice), step(h, slice)}; }).second;
}

/// Applies `function` to each slice along an axis.
template <int Axis>
auto mapped(auto x, auto function) {
    return scan<Axis>(std::tuple{}, x, [&](auto h, auto slice) { return std::pair{h, function(slice)}; }).second;
}

/// Three turns of `step` on all of `x`.
matrix iterated(matrix x, auto step) {
    return scan<0>(x, iota<3>(x), [&](auto h, auto) { return std::pair{step(h), std::tuple{}}; }).first;
}

/// The rows meet only in the third turn.
matrix late_mixing(matrix x) {
    const auto [last, nothing] = scan<0>(std::tuple{x, x, x}, iota<3>(x), [](auto h, auto) {
        return std::pair{std::tuple{std::get<1>(h), std::get<2>(h), flip<0>(std::get<2>(h))}, std::tuple{}};
    });
    return std::get<0>(last);
}

constexpr auto blend = [](auto h, auto slice) { return tanh(h + slice); };

struct diagonal_op {
    static tensor<double, rows, 2> shape(tensor<double, rows, 2, 2>);
    static constexpr auto view(auto i, auto j) { return std::tuple{i, j, j}; }
};

struct column_windows_op {
    static tensor<double, rows, 2, 3> shape(matrix);
    static constexpr auto view(auto i, auto j, auto k) { return std::tuple{i, j + k}; }
};

struct row_windows_op {
    static tensor<double, rows, width, 2> shape(tensor<double, rows + 1, width>);
    static constexpr auto view(auto i, auto j, auto k) { return std::tuple{i + k, j}; }
};

/// Reverses the rows.
struct mirror_op : harness::mirror<mode::write> {
    static constexpr auto derivative(auto g, auto) { return op<mirror_op>(g); }
};

/// Its derivative is written in the language, and shows that the rows are independent.
struct square_op : harness::same_shape {
    static void run(auto y, auto x) {
        y.for_each_index([&](auto... i) { y(i...) = x(i...) * x(i...); });
    }
    static constexpr auto derivative(auto g, auto x) { return 2 * g * x; }
};

constexpr auto declared_square =
    with_derivative([](auto x) { return x * x; }, [](auto g, auto x) { return 2 * g * x; });
constexpr auto declared_flip =
    with_derivative([](auto x) { return flip<0>(x); }, [](auto g, auto) { return flip<0>(g); });
constexpr auto stamped_slope =
    with_derivative([](auto x) { return x; }, [](auto g, auto x) { return g * harness::stamp(0 * x); });

void stamps_once(in<double, n, 1> x, out<double, n, 1, 1> j) { j = jacobian(stamped_slope(x), x); }

template <int Axis>
void sums_along(in<float, 3, 1, m, 2> x, out<float, 3, 1, m, 2, 2> j) {
    j = jacobian(cumsum<Axis>(x), x);
}

void merges_named_axes(in<float, n, m + 1, 2> x, out<float, n, m + 1, 2, 2> j) {
    j = jacobian(reshape<n, m + 1, 2>(softmax<1>(reshape<n*(m + 1), 2>(x))), x);
}

void flattens_each_row(in<float, n, 2> x, in<float, m + 1, n + 2> image, out<float, n, 2, 2> j) {
    const auto images = reshape<n, 2, 1, 1>(x) * image;
    j = jacobian(x * max<1>(reshape<n, 2 * (m + 1) * (n + 2)>(images), keep_dims), x);
}

void recurrent(params p, in<float, n, 6> x, out<float, n, 4, 6> j) {
    const auto sequence = permute<1, 0, 2>(reshape<n, 3, 2>(x));
    j = jacobian(std::get<1>(nn::lstm<4>(p / "lstm", nn::gru<5>(p / "gru", sequence).first)), x);
}

void recurrent_over_rows(params p, in<float, n, 6> x, out<float, n, 4, 6> j) {
    j = jacobian(nn::gru<4>(p, x).first, x);
}

void attends(params p, in<float, n, 12> x, out<float, n, 12, 12> j) {
    const auto tokens = nn::layer_norm(p / "norm", reshape<n, 3, 4>(x));
    j = jacobian(reshape<n, 12>(nn::multi_head_attention<2>(p, tokens, tokens, tokens, nn::causal)), x);
}

constexpr nn::pool neighbours{.kernel = 3, .stride = 1, .padding = 1};
constexpr nn::conv same_size{.padding = 1};

void convolves(params p, in<float, n, 32> x, out<float, n, 3, 32> j) {
    const auto features = nn::max_pool2d<2>(relu(nn::conv2d<3, 3, same_size>(p, reshape<n, 2, 4, 4>(x))));
    j = jacobian(reshape<n, 3>(nn::avg_pool2d<2>(features)), x);
}

matrix convolved(auto images, auto weight) { return restored(nn::conv1d<same_size>(images, weight)); }

}  // namespace

TEST_CASE("jacobian follows the rows through views, products, reductions and indices") {
    CHECK_RIGHT(tanh(matmul(x, w)) * flip<1>(x) + cumsum<1>(x) * max<1>(x, keep_dims));
    CHECK_RIGHT(transpose(matmul(w, softmax<0>(transpose(x)))));
    CHECK_RIGHT(roll<1, 1>(x) * pad<1, 1, 0>(x(whole, range<1>)) + take<1>(x, argmax<0>(w)));
    CHECK_RIGHT(concat<1>(op<diagonal_op>(reshape<rows, 2, 2>(x)), prod<2>(op<column_windows_op>(x))));
    CHECK_RIGHT(sum<0>(matmul(x, expand_dims<1>(w) * w)));
    CHECK_RIGHT(recompute([](auto v) { return sin(v * v); }, x));
}

TEST_CASE("jacobian refuses rows that meet in a view, a product, a reduction or by indices") {
    CHECK_REFUSED(flip<0>(x));
    CHECK_REFUSED(roll<0, 1>(x));
    CHECK_REFUSED(x * x(0));
    CHECK_REFUSED(cumsum<0>(x));
    CHECK_REFUSED(x - mean<0>(x));
    CHECK_REFUSED(matmul(matmul(x, transpose(x)), x));
    CHECK_REFUSED(take<0>(x, argmax<1>(x)));
    CHECK_REFUSED(take_along<0>(x, cast<std::int64_t>(x)));
    CHECK_REFUSED(scatter_add<0>(x, argmax<1>(x), x));
    CHECK_REFUSED(sum<2>(op<row_windows_op>(pad<0, 0, 1>(x))));
}

TEST_CASE("jacobian follows rows that a reshape splits or merges") {
    CHECK_RIGHT(restored(sin(reshape<rows * width>(x))));
    CHECK_RIGHT(restored(sin(reshape<width, rows>(x))));
    CHECK_RIGHT(restored(softmax<1>(reshape<2 * rows, 2>(x))));
    CHECK_RIGHT(restored(matmul(reshape<n, 2, 3, width>(x), w)));
    CHECK_RIGHT(restored(permute<2, 1, 0>(softmax<0>(permute<2, 1, 0>(reshape<3 * n, 2, width>(x))))));
    CHECK_RIGHT(x * expand_dims<1>(reshape<rows * width>(x)(range<1, to_end, width>)));
    CHECK(refusal_of(merges_named_axes) == "");
    CHECK(refusal_of(flattens_each_row) == "");
    CHECK(refusal_of(attends) == "");
}

TEST_CASE("jacobian refuses rows that a reshape couples") {
    CHECK_REFUSED(restored(cumsum<0>(reshape<rows * width>(x))));
    CHECK_REFUSED(restored(roll<0, 1>(reshape<rows * width>(x))));
    CHECK_REFUSED(restored(transpose(x)));
    CHECK_REFUSED(transpose(reshape<width, rows>(x)));
    CHECK_REFUSED(restored(softmax<1>(reshape<8 * n, 3>(x))));
    CHECK_REFUSED(restored(softmax<1>(reshape<3 * n, 8>(x))));
    CHECK_REFUSED(restored(softmax<0>(reshape<2, 3 * n, width>(x))));
    CHECK_REFUSED(restored(permute<0, 2, 1, 3>(reshape<n, 2, 3, width>(x))));
    CHECK_REFUSED(x * expand_dims<1>(reshape<rows * width>(x)(range<0, rows>)));
}

TEST_CASE("jacobian follows the rows through scans") {
    CHECK_RIGHT(running<1>(x(whole, 0), x, blend));
    CHECK_RIGHT(iterated(x, [&](auto h) { return tanh(matmul(h, w)) * x; }));
    CHECK_RIGHT(mapped<0>(x, [&](auto row) { return softmax<0>(matmul(w, row)); }));
    CHECK_RIGHT(mapped<0>(x, [](auto row) { return running<0>(sum(row), row, blend); }));
    CHECK_RIGHT(restored(mapped<0>(reshape<2, 3 * n, width>(x), [](auto half) { return softmax<1>(half); })));
    CHECK(refusal_of(recurrent) == "");
}

TEST_CASE("jacobian refuses rows that a scan couples") {
    CHECK_REFUSED(running<0>(w(0), x, blend));
    CHECK_REFUSED(running<1>(x(whole, 0), x, [](auto h, auto column) { return flip<0>(h) + column; }));
    CHECK_REFUSED(iterated(x, [](auto h) { return h - mean<0>(h); }));
    CHECK_REFUSED(mapped<0>(x, [&](auto row) { return sum<0>(row * x); }));
    CHECK_REFUSED(late_mixing(x));
    CHECK(is_refused(recurrent_over_rows));
}

TEST_CASE("jacobian takes convolutions and poolings of a batch of rows, and refuses windows across the rows") {
    CHECK(refusal_of(convolves) == "");
    current = [](matrix x, factor_matrix) { return restored(nn::max_pool1d<neighbours>(expand_dims<0>(x))); };
    CHECK(refusal_of(rows_and_jacobian) == "");
    CHECK_REFUSED(restored(nn::avg_pool1d<neighbours>(reshape<1, 1, rows * width>(x))));
    CHECK_REFUSED(convolved(reshape<1, 1, rows * width>(x), zeros<double, 1, 1, 3>(x)));
    CHECK_REFUSED(convolved(reshape<n, 6, width>(x), zeros<double, 6, 6, 3>(x)));
    CHECK_REFUSED(restored(nn::conv1d(reshape<4, width, 1>(w), expand_dims<2>(x))));
}

TEST_CASE("jacobian judges a declared derivative by what it does") {
    CHECK_RIGHT(declared_square(x));
    CHECK_REFUSED(declared_flip(x));
    current = [](matrix x, factor_matrix) -> matrix { return op<square_op>(x); };
    CHECK(refusal_of(rows_and_jacobian) == "");
    current = [](matrix x, factor_matrix) -> matrix {
        return mapped<0>(x, [](auto row) { return op<mirror_op>(row); });
    };
    CHECK(refusal_of(rows_and_jacobian) == "");
    current = [](matrix x, factor_matrix) -> matrix { return op<mirror_op>(x); };
    CHECK(refusal_of(rows_and_jacobian).ends_with("for all that is known of the opaque foo"));
}

TEST_CASE("jacobian checks every axis of the rows") {
    CHECK(is_refused(sums_along<0>));
    CHECK(is_refused(sums_along<2>));
    CHECK(refusal_of(sums_along<3>) == "");
}

TEST_CASE("the check of the rows adds no effect") {
    detail::schedule plan;
    detail::trace(plan, stamps_once);
    detail::plan_plainly(plan);
    REQUIRE(plan.faults.size == 0);
    CHECK(std::ranges::count_if(plan.nodes, [](const detail::node& each) { return has_effect(each); }) == 1);
}
