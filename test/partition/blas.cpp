#include <harness/agree.hpp>
#include <weft/blas.hpp>

using namespace weft;
using namespace harness;

// The linker sends the calls here, so that they can be counted.
namespace {
int gemms = 0;
float last_alpha = 0;
float last_beta = 0;
}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" decltype(cblas_sgemm) __real_cblas_sgemm;
extern "C" void __wrap_cblas_sgemm(CBLAS_ORDER order, CBLAS_TRANSPOSE left, CBLAS_TRANSPOSE right, int rows,
                                   int columns, int depth, float alpha, const float* a, int lda, const float* b,
                                   int ldb, float beta, float* c, int ldc) {
    ++gemms, last_alpha = alpha, last_beta = beta;
    __real_cblas_sgemm(order, left, right, rows, columns, depth, alpha, a, lda, b, ldb, beta, c, ldc);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

using square_matrix = in<float, n, n>;

template <auto F>
constexpr int regions() {
    int count = 0;
    for (const ir::node each : graph_of<F, blas>) count += each.name() == "blas" && each.arity() > 1 ? 1 : 0;
    return count;
}

TEST_CASE("transposes, factors and the sum go into one call") {
    static constexpr auto f = [](in<float> rate, square_matrix a, square_matrix b, acc<float, n, n> c) {
        c -= transpose(matmul(transpose(2 * a), transpose(b) * rate)) / 5;
    };
    static_assert(plan<f, blas>.kernels == 1 && plan<f, blas>.temporaries == 0);
    floats c(4, 100);
    gemms = 0;
    program<f, blas>()(5.0F, floats{1, 2, 3, 4}, floats{1, 0, 1, 1}, c);
    CHECK(c == floats{98, 96, 92, 88});
    CHECK((gemms == 1 && last_alpha == -2 && last_beta == 1));
    agree<f, blas>();
}

TEST_CASE("sums and differences of products go straight into an acc or a variable") {
    static constexpr auto f = [](square_matrix a, in<float, n, m, col_major> b, acc<float, n, n, col_major> c,
                                 var<float, n, m> w) {
        c += matmul(a, a) - matmul(b, transpose(b));
        update(w, w - must<mode::add_to>(0.5F * matmul(transpose(a), b)));
    };
    static_assert(plan<f, blas>.kernels == 3 && plan<f, blas>.temporaries == 0);
    agree<f, blas>();
}

TEST_CASE("chains, shared products, batches and products that read their variable are right") {
    static constexpr auto f = [](var<double, n, n> a, in<double, 2, 3, m, n> b, out<double, 2, 3, m, n> y,
                                 out<double, n, n> z) {
        const auto shared = matmul(a, a);
        y = tanh(matmul(0.1 * matmul(b, a), transpose(a)));
        z = 0.5 * shared;
        update(a, 0.1 * (a + shared));
    };
    static_assert(regions<f>() == 2, "and one whose two operands are one input");
    agree<f, blas>();
}

TEST_CASE("what is small, or has strides that BLAS cannot take, stays with the SIMD kernels") {
    static constexpr auto f = [](in<float, 8, 8> small, in<float, n, n, any_stride> loose, square_matrix a,
                                 in<std::int32_t, n, n> whole, out<float> y) {
        const auto every_other = a(range<0, to_end, 2>, range<0, to_end, 2>);
        y = max(matmul(small, 2 * small)) + max(matmul(loose, a)) + max(matmul(flip<0>(a), a)) +
            max(matmul(every_other, every_other)) + max(matmul(a, a(0))) + cast<float>(max(matmul(whole, whole)));
    };
    static_assert(plan<f, blas>.kernels == plan<f>.kernels && plan<f, blas>.nodes == plan<f>.nodes);
    gemms = 0;
    agree<f, blas>();
    CHECK(gemms == 0);
}

TEST_CASE("strides that turn out not to suit BLAS are right all the same") {
    static constexpr auto f = [](square_matrix a, in<float, n, m> b, out<float, n, m, any_stride> c,
                                 acc<float, n, m, any_stride> d) {
        c = matmul(a, b);
        d += 3 * matmul(transpose(a), b);
    };
    static_assert(regions<f>() == 2);
    agree<f, blas>({{{"n", 50}, {"m", 99}}, {{"n", 1}, {"m", 4}}, {{"n", 3}, {"m", 1}}, {{"n", 3}, {"m", 0}}});
    const floats a{3, 4, 1, 2};
    floats c(4);
    floats d(4);
    program<f, blas>()(view(a.data() + 2, {2, 2}, {-2, 1}), view(a.data(), {2, 2}, {0, 1}), c, d);
    CHECK(c == floats{9, 12, 21, 28});
}

TEST_CASE("computed and indexed factors are absorbed, and stay single numbers") {
    static constexpr auto f = [](in<float, 2> rates, in<float, m, n> x, var<float, n, n> w) {
        update(w, w - rates(0) * (rates(1) / m * matmul(transpose(x), x)));
    };
    static_assert(plan<f, blas>.kernels == 2 && plan<f, blas>.workspace_bytes(given(n, 99), given(m, 99)) == 64);
    agree<f, blas>();
}

TEST_CASE("a factor that guards against overflow is applied first") {
    static constexpr auto f = [](in<float> size, square_matrix a, out<float, n, n> c) {
        c = matmul(a / size, transpose(a) / size);
    };
    for (const float size : {1e20F, 1e-25F}) {
        floats c(4);
        program<f, blas>()(size, floats(4, size), c);
        CHECK(c == floats(4, 2));
    }
}

TEST_CASE("an empty depth writes zeros, and a factor of 0 keeps a NaN") {
    static constexpr auto f = [](in<float> factor, in<float, n, m> a, out<float, n, n> c) {
        c = factor * matmul(a, transpose(a));
    };
    floats c = nans(4);
    program<f, blas> run;
    run(2.0F, floats{}, view(c.data(), {2, 2}));
    CHECK(c == floats(4, 0));
    run(0.0F, floats{1, NAN}, view(c.data(), {2, 2}));
    CHECK((c[0] == 0 && std::isnan(c[3])));
}

}  // namespace
