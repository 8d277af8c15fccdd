#include <harness/agree.hpp>

#include "array_cases.hpp"

using namespace weft;
using namespace harness;

namespace {

using i32 = std::int32_t;

constexpr void sources(params root) {
    numbered_results all(root);
    const auto v = all.input<double, 3>("v");
    const auto w = all.input<double, 4>("w");
    const auto a = all.input<double, 3, 4>("a");
    const auto ints = all.input<i32, 3, 4>("ints");
    all.add(std::tuple{eye<double, 3>(v), eye<i32, 2, 4>(v, 1), eye<bool, 3, 2>(v, -1)});
    all.add(std::tuple{linspace<double, 7>(v, 0.1, 0.7), linspace<double, 4>(v, v(0), v(1)),
                       linspace<double, 1>(v, 2, 5), linspace<double, 0>(v, 2, 5), linspace<i32, 5>(v, -3, 4)});
    all.add(std::tuple{ones_like(ints), ones<std::uint8_t, 2, 1>(v), full<double, 2, 3>(v, v), full<double>(v, 2.5)});
    all.add(std::tuple{tril(all.input<double, 2, 3, 4>("c")), tril(a, -1), triu<2>(ints), triu(a > 0, -1), tril(v)});
    all.add(meshgrid(v, w));
    all.add(meshgrid<"ij">(v, w, v(range<0, 1>)));
}

constexpr void shapes(params root) {
    numbered_results all(root);
    const auto v = all.input<double, 3>("v");
    const auto a = all.input<double, 3, 4>("a");
    const auto c = all.input<double, 2, 3, 4>("c");
    const auto six = reshape<1, 2, 1, 3, 2, 2>(c);
    all.add(std::tuple{stack<-1>(a, a * 2), stack<0>(v(0), 1.5, v(1)), stack<0>(unstack<1>(c)), unstack(a)[2]});
    all.add(std::tuple{squeeze(six), squeeze<-4>(six), moveaxis<0, -1>(c), moveaxis<-1, 1>(c), matrix_transpose(c)});
    all.add(broadcast_arrays(expand_dims<1>(v), all.input<i32, 3, 4>("ints")(0), v(0)));
    all.add(std::tuple{tile<2>(a), tile<2, 1, 2>(v), tile<0, 1>(a), tile<2, 1, 1>(six)});
    all.add(std::tuple{repeat_elements<2, 0>(a), repeat_elements<3>(a), repeat_elements<2, -3>(six)});
    all.add(std::tuple{diff(a), diff<1, 2>(c), diff<0, 5>(v), diff(a > 0)});
    all.add_derivatives(diff<1>(repeat_elements<2, 0>(tile<2, 2>(a))), a);
}

constexpr void statistics(params root) {
    numbered_results all(root);
    const auto a = all.input<double, 3, 4>("a");
    const auto c = all.input<double, 2, 3, 4>("c");
    const auto wild = all.input<double, 5, 3>("wild");
    const auto with_zeros = all.input<double, 3, 4>("zeros");
    const auto ints = all.input<i32, 3, 4>("ints");
    const auto bins = all.input<i32, 3, 4>("bins");
    all.add(std::tuple{stddev(c), stddev<0, -1>(c, keep_dims)});
    all.add(
        std::tuple{logsumexp(c), logsumexp<1>(c, keep_dims), logsumexp<-1>(wild), logsumexp<1>(a(whole, range<0, 0>))});
    all.add(std::tuple{cumprod<1>(c), cumprod<0>(ints), cumprod<-1>(wild), cumprod<0>(a(range<0, 1>))});
    all.add(std::tuple{count_nonzero(wild), count_nonzero<0>(ints, keep_dims)});
    all.add(std::tuple{bincount<6>(bins), bincount<5>(bins(0), all.input<double, 4>("w")),
                       bincount<3>(bins, skip_outside)});
    all.add(grad(sum(sin(stddev<1>(with_zeros))), with_zeros));
    all.add_derivatives(logsumexp<0>(a), a);
    all.add_derivatives(cumprod<1>(with_zeros), with_zeros);
}

constexpr void at_run_time(in<float, n, m> x, in<i32, n> bins, out<float, n, m> square, out<float, 2 * n, 3 * m> copies,
                           out<float, n, m - 2, 2> steps, out<float, n> totals, out<float, m> counts) {
    const auto [across, down] = meshgrid(linspace<float, m>(x, -1, x(0, 0)), linspace<float, n>(x, 0, m));
    square = tril(cumprod<1>(x), m - n) + eye<float, n, m>(x, 1) + across * down;
    copies = tile<2, 1>(repeat_elements<3, 1>(x));
    steps = stack<-1>(diff<1, 2>(x), 1);
    totals = vmap([](auto row) { return logsumexp(row) + stddev(cumprod<0>(row)); })(x);
    counts = bincount<m>(bins, x(whole, 0));
}

constexpr void ends(in<float> first, out<float, n> y) { y = linspace<float, n>(first, first, 0.7); }

constexpr void turned(in<float, n, 3> x, out<float, n, 3> y) {
    const auto [u, v, w] = unstack<-1>(x);
    y = 2 * matmul(stack<-1>(v * w, u, 1), triu(ones<float, 3, 3>(x)) + eye<float, 3>(x));
}
static_assert(plan<turned>.kernels == 1 && plan<turned>.temporaries == 0);

}  // namespace

TEST_CASE("sources give what NumPy does") { matches_numpy<sources, reference>("sources"); }

TEST_CASE("functions of shapes give what NumPy does") { matches_numpy<shapes, reference>("shapes"); }

TEST_CASE("statistics give what NumPy does, and their derivatives what PyTorch does") {
    matches_numpy<statistics, reference>("statistics");
}

TEST_CASE("sources, shapes and statistics take run-time extents and strides") { agree<at_run_time>(); }

TEST_CASE("the ends of linspace are exact") {
    program<ends> run;
    for (std::size_t count = 1; count < 50; ++count) {
        floats y(count);
        run(-0.1F, y);
        CHECK(y.front() == -0.1F);
        CHECK(y.back() == (count > 1 ? 0.7F : -0.1F));
    }
}
