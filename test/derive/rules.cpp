#include <doctest/doctest.h>

#include <harness/functions.hpp>
#include <harness/run_time_plan.hpp>

// Each rule against central differences in double. The graphs are traced and planned at run time, which builds fast.

using namespace weft;

namespace {

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;
using matrix = tensor<double, n, m>;

/// A loss in which each element of `y` counts differently, and not linearly.
tensor<double> loss_of(const detail::handle& y) {
    detail::tracer& t = *y.graph;
    const detail::untyped value{&t, y.node()};
    const int all = (1 << value.extents().rank) - 1;
    const auto positions =
        all == 0 ? value.like(0) : value.like(value.at(positions_within(t, value.shape_index(), all)));
    const auto terms = sin(value * 0.25 + positions);
    return tensor<double>(detail::handle{&t, terms.reduced(all).id});
}

tensor<double> (*current)(matrix, matrix, tensor<std::int64_t, n>) = nullptr;

/// `x` and `direction` hold both operands.
void derivatives(in<double, 2, n, m> x, in<double, 2, n, m> direction, in<std::int64_t, n> indices, out<double> loss,
                 out<double, 2, n, m> gradient, out<double> slope, out<double, 2, n, m> curvature) {
    const auto value = current(x(0), x(1), indices);
    const auto first = grad(value, x);
    loss = value, gradient = first, slope = jvp(value, x, direction), curvature = grad(sum(first * direction), x);
}

void check_current(double low, double high) {
    detail::schedule plain;
    detail::trace(plain, derivatives);
    REQUIRE(plain.faults.size == 0);
    detail::schedule plan = plain;
    detail::plan_plainly(plain);
    harness::finish(plan, true);
    REQUIRE(plan.faults.size == 0);
    std::mt19937 random(5);
    auto start = harness::random_arguments(plan, {{"n", 3}, {"m", 4}}, true, random);
    start[0].randomize(random, low, high);
    auto exact = start, planned = start;
    REQUIRE(harness::call(plain, exact, harness::run_nodes).ok());
    REQUIRE(harness::call(plan, planned, harness::run_steps).ok());
    CHECK(harness::difference(planned, exact) == "");

    // The change of an output along `direction`, which is that port if it is -1, and else a unit vector.
    const auto difference = [&](std::int64_t direction, std::size_t port, std::int64_t element) {
        double total = 0;
        for (const double step : {1e-6, -1e-6}) {
            auto moved = start;
            for (std::int64_t i = 0; i < start[0].size(); ++i)
                moved[0].set_real(i, start[0].real(i) + step * (direction < 0 ? start[1].real(i) : i == direction));
            REQUIRE(harness::call(plain, moved, harness::run_nodes).ok());
            total += moved[port].real(element) / (2 * step);
        }
        return doctest::Approx(total).epsilon(1e-6);
    };
    CHECK(exact[5].real(0) == difference(-1, 3, 0));
    for (std::int64_t i = 0; i < start[0].size(); ++i) {
        CHECK(exact[4].real(i) == difference(i, 3, 0));
        CHECK(exact[6].real(i) == difference(-1, 4, i));
    }
}

#define CHECK_BETWEEN(low, high, ...) \
    do { \
        INFO(#__VA_ARGS__); \
        current = []([[maybe_unused]] matrix a, [[maybe_unused]] matrix b, \
                     [[maybe_unused]] tensor<std::int64_t, n> i) { return loss_of(__VA_ARGS__); }; \
        check_current(low, high); \
    } while (false)
#define CHECK_RULE(...) CHECK_BETWEEN(-2, 2, __VA_ARGS__)

struct windows_op {
    static tensor<double, n, m - 2, 3> shape(matrix);
    static constexpr auto view(auto i, auto j, auto k) { return std::tuple{i, j + k}; }
};

struct diagonal_op {
    static tensor<double, n> shape(matrix);
    static constexpr auto view(auto i) { return std::tuple{i, i}; }
};

matrix with_slices(matrix a, matrix b, tensor<std::int64_t> i) {
    a(range<1>, range<0, to_end, 2>) = b(range<0, -1>, range<0, to_end, 2>);
    a(0) *= b(-1);
    a(i) = tanh(b(1));
    a(whole, window<2>(i)) += b(whole, range<0, 2>);
    return a;
}

auto recurrence(matrix a, matrix b) {
    const auto [last, ys] = scan<0>(std::tuple{b(0), b(1, 0)}, a, [&](auto h, auto x) {
        const auto [state, scale] = h;
        const auto next = tanh(state * scale + x + matmul(transpose(b), matmul(b, state)) * 0.1);
        return std::pair{std::tuple{next, mean(next * x)}, next * scale};
    });
    return ys * std::get<0>(last) + std::get<1>(last);
}

auto nested(matrix a, matrix b) {
    return scan<1>(b(whole, 0), std::tuple{a, b},
                   [](auto h, auto columns) {
                       const auto inner = scan<0>(sum(h), std::get<0>(columns),
                                                  [](auto s, auto x) { return std::pair{sin(s * x), s + x}; });
                       return std::pair{inner.second * std::get<1>(columns), h * inner.first};
                   })
        .second;
}

}  // namespace

TEST_CASE("arithmetic") {
    CHECK_RULE(a * b - a + (-b) * 3 + a * a);
    CHECK_RULE(maximum(a, b) + 2 * minimum(a, b * 0.5));
    CHECK_RULE(abs(a) + relu(b) + clip(a, -1, 1) + clip(a, b - 1, b + 1));
    CHECK_RULE(where(a < b, a * b, b - a) + floor(a) * b + copy(a));
    CHECK_BETWEEN(0.5, 2, a / b + 3 / a + b / 7);
    CHECK_BETWEEN(0.5, 2, where(signbit(a - 1) && isfinite(b), square(+a), reciprocal(b)));
    CHECK_BETWEEN(0.5, 2, remainder(a * 5, b) + floor_divide(a * 5, b));
}

TEST_CASE("each function has its derivatives") {
    harness::for_each_function([]<class Row>(const Row& row) {
        INFO(row.name);
        current = [](matrix a, matrix b, tensor<std::int64_t, n>) { return loss_of(typename Row::call()(a, b) * b); };
        check_current(row.low, row.high);
    });
}

TEST_CASE("lgamma has its derivatives between the poles of negative numbers") {
    CHECK_BETWEEN(-2.9, -2.1, lgamma(a) * b);
}

TEST_CASE("powers with a literal on either side") {
    CHECK_BETWEEN(0.5, 2, pow(a, b) + pow(2.0, a));
    CHECK_RULE(pow(a, 3) + pow(b, 2) + pow(b, 0));
}

TEST_CASE("an operation that declares no_derivative is an error that names it") {
    current = [](matrix a, matrix, tensor<std::int64_t, n>) {
        detail::tracer& t = *a.graph;
        const int x = a.node();
        const int fused = t.map(detail::operation_of<detail::ops::multiply_add>, detail::type_of<double>, x, x, x);
        return loss_of(detail::handle{&t, fused});
    };
    detail::schedule plan;
    detail::trace(plan, derivatives);
    REQUIRE(plan.faults.size == 1);
    CHECK(std::string_view(plan.faults[0].words.chars).ends_with("the operation has no derivative: multiply_add"));
}

TEST_CASE("views and joins") {
    CHECK_RULE(transpose(a) * flip<0>(transpose(b)));
    CHECK_RULE(a(range<1>, range<-1, to_end, -2>) * b(0, 1));
    CHECK_RULE(a * b(0) + expand_dims<1>(b(whole, 2)));
    CHECK_RULE(reshape<m, n>(a) + reshape<m, n>(flip<0>(reshape<n * m>(b))));
    CHECK_RULE(permute<2, 0, 1>(reshape<n, 2, m>(concat<1>(a, b))));
    CHECK_RULE(pad<0, 1, 2>(roll<1, 3>(a), b(0, 0)));
    CHECK_RULE(op<windows_op>(a) * sum(op<diagonal_op>(b)));
    CHECK_RULE(with_slices(a, b, i(0)));
}

TEST_CASE("reductions") {
    CHECK_RULE(sum<0>(a) * mean<0>(b) + variance(a));
    CHECK_RULE(max<1>(a) * min<1>(b) + max(b));
    CHECK_RULE(prod<1>(a) + prod(b));
    CHECK_RULE(cumsum<0>(a) * cumsum<1>(b));
    CHECK_RULE(softmax<1>(a) + log_softmax<0>(b));
}

TEST_CASE("products") {
    CHECK_RULE(matmul(a, transpose(b)));
    CHECK_RULE(matmul(transpose(a), b));
    CHECK_RULE(matmul(a, b(0)) + matmul(b, matmul(a(whole, 0), b)) + matmul(a(1), b(2)));
    CHECK_RULE(matmul(expand_dims<1>(a(0)), expand_dims<0>(b(1))));
    CHECK_RULE(matmul(expand_dims<1>(a) * b, transpose(b)));
    CHECK_RULE(matmul(a, permute<0, 2, 1>(expand_dims<1>(a) * b)));
    CHECK_RULE(matmul(expand_dims<1>(a) * b, b(0)));
    CHECK_RULE(matmul(expand_dims<1>(a), expand_dims<2>(b) * a(0)));
}

TEST_CASE("indexing") {
    CHECK_RULE(take<0>(a, i) * b);
    CHECK_RULE(take_along<1>(a, expand_dims<1>(i)) + b(i(1)));
    CHECK_RULE(scatter_add<0>(a, i, b * a));
}

TEST_CASE("scans, and what is recomputed") {
    CHECK_RULE(recurrence(a, b));
    CHECK_RULE(nested(a, b));
    CHECK_RULE(recompute([](auto x, auto y) { return tanh(recurrence(exp(x * 0.1), y)); }, a, b) * a);
}
