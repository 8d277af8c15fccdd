#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

using matrix_in = in<float, n, m>;
using matrix_out = out<float, n, m>;

constexpr void two_outputs(matrix_in x, in<float, m, n> y, matrix_out a, matrix_out b) {
    const auto t = exp(x) + transpose(y * 2);
    a = t * t, b = -t;
}

template <int Axis>
constexpr void normalises(matrix_in x, matrix_out y) {
    y = softmax<Axis>(x);
}

constexpr void layer_norm(matrix_in x, in<float, m> scale, in<float, m> shift, matrix_out y) {
    y = (x - mean<1>(x, keep_dims)) * rsqrt(variance<1>(x, keep_dims) + 1e-5F) * scale + shift;
}

constexpr void dense(matrix_in x, in<float, m, m> w, in<float, m> bias, matrix_out y) { y = relu(matmul(x, w) + bias); }

constexpr void sweep(in<double, n, m> u, out<double, n, m> v) {
    constexpr auto inner = range<1, -1>;
    v(inner, inner) =
        0.25 * (u(range<0, -2>, inner) + u(range<2>, inner) + u(inner, range<0, -2>) + u(inner, range<2>));
}

constexpr void deep(matrix_in x, in<float, m, m> w, matrix_out y) {
    tensor t = x;
    for (int layer = 0; layer < 100; ++layer) t = tanh(matmul(t, w) * 0.01F + t);
    y = t;
}

constexpr void clusters(matrix_in x, in<float, 10, m> centres, out<float> spread, out<float, 10, m> totals) {
    const auto scores = matmul(x, transpose(centres));
    spread = sum(max<1>(scores));
    totals = scatter_add<0>(zeros_like(centres), remainder(iota<n>(x), 10), x * max<1>(scores, keep_dims) / 1000);
}

template <auto F>
constexpr bool is_one_kernel = plan<F>.kernels == 1 && plan<F>.temporaries == 0;

}  // namespace

TEST_CASE("a scalar that several kernels repeat is never stored at their size") {
    static constexpr auto f = [](in<double, n, n> x, in<double> scale, out<double, n, n> y) {
        y = matmul(matmul(x, x) * exp(scale), x) * exp(scale);
    };
    static_assert(plan<f>.temporaries == 1);
    agree<f>();
}

TEST_CASE("a chain with a view and two outputs is one loop") {
    static_assert(is_one_kernel<two_outputs> && plan<two_outputs, no_fusion>.kernels == 5);
    agree<two_outputs>();
}

TEST_CASE("softmax and layer norm are one kernel each") {
    static_assert(is_one_kernel<normalises<0>> && is_one_kernel<normalises<1>> && is_one_kernel<layer_norm>);
    const std::initializer_list<dim_values> sizes = {
        {{"n", 1}, {"m", 1}}, {{"n", 700}, {"m", 3}}, {{"n", 21}, {"m", 530}}, {{"n", 2}, {"m", 5000}}};
    agree<normalises<0>>(sizes);
    agree<normalises<1>>(sizes);
    agree<layer_norm>(sizes);
}

TEST_CASE("a product takes its pointwise tail along") {
    static_assert(is_one_kernel<dense>);
    agree<dense>();
}

TEST_CASE("a stencil is one loop, and leaves the halo alone") {
    static_assert(is_one_kernel<sweep>);
    agree<sweep>();
}

TEST_CASE("kernels that read one matrix share a tile loop") {
    static_assert(has_statement(detail::finished<clusters>::get(), detail::statement_kind::tile_loop));
    agree<clusters>({{{"n", 203}, {"m", 701}}, {{"n", 0}, {"m", 5}}});
}

TEST_CASE("buffers are reused by lifetime, and equal layers share their code") {
    constexpr std::size_t layer_bytes = sizeof(float) * 4096 * 64;
    static_assert(plan<deep>.kernels == 100);
    static_assert(plan<deep>.workspace_bytes(given(n, 4096), given(m, 64)) < 2 * layer_bytes + 100'000);
    static_assert(detail::finished<deep>::get().bodies.size <= 2);
    agree<deep>({{{"n", 7}, {"m", 5}}});
}

constexpr void residual(in<float, n, m> x, in<float, m, m> w, out<float, n, m> y) {
    tensor t = x;
    for (int i = 0; i < 4; ++i) t = t + tanh(matmul(t, w));
    y = t;
}

TEST_CASE("a layer that works in place shares its code with one that writes") {
    static_assert(detail::finished<residual>::get().bodies.size == 1);
    agree<residual>({{{"n", 7}, {"m", 5}}});
}
