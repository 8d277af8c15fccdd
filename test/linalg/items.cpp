// Linear algebra among the rest of the language: fusion, vmap, loops, Jacobians, broadcasting and threads.

#include <harness/pool.hpp>
#include <harness/tiny_target.hpp>

#include "hard_matrices.hpp"

using namespace hard;

namespace {

constexpr auto energy(tensor<double, 3, 3> f) {
    const auto volume = log(linalg::det(f));
    return linalg::trace(matmul(transpose(f), f)) / 2 + volume * volume;
}

constexpr void stress(in<double, n, 3, 3> f, out<double, n, 3, 3> p) {
    p = vmap([](tensor<double, 3, 3> item) { return grad(energy(item), item); })(f);
}
static_assert(plan<stress>.kernels == 1 && plan<stress>.temporaries == 0);

constexpr void stiffness(in<double, n, 3, 3> f, in<double, 3, 3> change, out<double, n, 3, 3> k) {
    k = vmap([&](tensor<double, 3, 3> item) { return jvp(grad(energy(item), item), item, change); })(f);
}

constexpr void fused(in<double, n, 4, 4> a, in<double, n, 4> b, out<double, n, 4> x) {
    x = 2 * linalg::solve(a + 1, b) - b;
}
static_assert(plan<fused>.kernels == 1 && plan<fused>.temporaries == 0);

/// A linearly implicit Euler step.
constexpr void implicit_step(in<double, n, 16, 16> jacobians, in<double, n, 16> rates, var<double, n, 16> y) {
    update(y, y + linalg::solve(eye<double, 16>(y) - 0.25 * jacobians, 0.25 * rates));
}

/// The call has two axes of a batch, and a later kernel reads ahead of its own row.
constexpr void spectra(in<float, n, m, 5, 5, any_stride> a, out<float, n - 1, m> change) {
    change = diff<0>(sum<2>(abs(linalg::eigvalsh(a * a))));
}

constexpr void cofactors(in<double, 5, 5> a, out<double, 5, 5> y) { y = grad(linalg::det(a), a); }

/// Newton's method for `a @ x + x^3 == b`, where each item takes its own number of steps.
constexpr void roots(in<double, n, 10, 10> a, in<double, n, 10> b, out<double, n, 10> x) {
    x = vmap([](tensor<double, 10, 10> matrix, tensor<double, 10> right) {
        const auto residual = [&](auto y) { return matmul(matrix, y) + y * y * y - right; };
        const auto is_diagonal = expand_dims<1>(iota<10>(right)) == iota<10>(right);
        return while_loop(
            zeros_like(right), [&](auto y) { return linalg::vector_norm(residual(y), linalg::inf) > 1e-12; },
            [&](auto y) { return y - linalg::solve(matrix + where(is_diagonal, 3 * y * y, 0), residual(y)); });
    })(a, b);
}

constexpr void sensitivity(in<double, 10, 10> a, in<double, n, 10> b, out<double, n, 2, 10> y, out<double, 10, n> x,
                           out<double, 10, 10> inverse) {
    y = jacobian(linalg::solve(expand_dims<0>(a), b)(whole, range<0, 2>), b);
    x = linalg::solve(a, transpose(b));
    inverse = linalg::inv(a);
}

constexpr void lines(in<double, n, m, 3> bands, in<double, m> b, out<double, n, m> x) {
    const auto band = [](auto all, int which) { return all(whole, which); };
    x = vmap([&](auto own) { return linalg::solve_tridiagonal(band(own, 0), band(own, 1), band(own, 2), b); })(bands);
}

constexpr void of_integers(in<std::int32_t, 3, 3> a, out<std::int64_t> trace, out<std::int32_t, 3> normal,
                           out<std::int32_t, 1> corner) {
    trace = linalg::trace(linalg::outer(a(0), a(1)));
    normal = linalg::cross<0>(a(0), a(1));
    corner = linalg::diagonal<-2>(a);
}

batch<double> dominant(long count, long side) {
    batch<double> a{count, side, side};
    for (long i = 0; i < count * side * side; ++i)
        a.at(0, 0, i) = std::sin(static_cast<double>(i * i)) + (i % (side * side) % (side + 1) == 0 ? 8 : 0);
    return a;
}

}  // namespace

TEST_CASE("an energy with a determinant has its second derivative under vmap") {
    const std::vector<double> f{2, 0, 0, 0, 3, 0, 0, 0, 0.5, 1, 0, 0, 0, 1, 0, 0, 0, 1};
    batch<double> change = dominant(1, 3);
    batch<double> k{2, 3, 3};
    program<stiffness>()(f, change.all, k.all);
    for (long b = 0; b < 2; ++b) {
        const auto stretch = [&](long i) { return f[static_cast<std::size_t>(9 * b + 4 * i)]; };
        const double volume = std::log(stretch(0) * stretch(1) * stretch(2));
        const wide dilation = total(3, [&](long i) { return change(0, i, i) / stretch(i); });
        CHECK(worst<double>(3, 3, 100, [&](long i, long j) {
                  const wide shear = 2 * volume * change(0, j, i) / stretch(i) / stretch(j);
                  return k(b, i, j) - (change(0, i, j) + (i == j ? 2 * dilation / stretch(i) : 0) - shear);
              }) < 4);
    }
}

TEST_CASE("matrices of 16 x 16 pass from their formula to the solver and on in tiles") {
    program<implicit_step> run;
    CHECK(plan<implicit_step>.workspace_bytes(given(n, 1'000'000)) ==
          plan<implicit_step>.workspace_bytes(given(n, 1000)));
    constexpr long count = 131;
    batch<double> a = dominant(count, 16);
    batch<double> b{count, 16, 1};
    for (long i = 0; i < count * 16; ++i) b.at(0, i) = std::cos(static_cast<double>(i));
    batch<double> y{count, 16, 1};
    run(a.all, b.all, y.all);
    CHECK(worst<double>(count, 16, 1000, [&](long item, long i) {
              const wide product = total(16, [&](long k) { return a(item, i, k) * (y(item, k) - 7); });
              return y(item, i) - 7 - (product + b(item, i)) / 4;
          }) < 10);
    std::vector<double> again(y.all.size(), 7);
    harness::counting_pool threads{3};
    run(threads, a.all, b.all, again);
    CHECK(again == y.all);
}

TEST_CASE("tiles of any height change no bit of a decomposition") {
    using tiny = tuned_for<harness::tiny_target>;
    using no_tiles = without<gain::slices, gain::chains, gain::wavefronts>;
    const auto bytes = [](const auto& of) { return of.workspace_bytes(given(n, 1000), given(m, 7)); };
    CHECK(bytes(plan<spectra, tiny>) < bytes(plan<spectra, tiny, no_tiles>) / 10);
    program<spectra, tiny> tiled;
    program<spectra, tiny, no_tiles> untiled;
    for (const auto& [rows, columns] : {std::pair{1L, 3L}, {9L, 0L}, {23L, 1L}, {12L, 19L}}) {
        std::vector<float> a(static_cast<std::size_t>(rows * columns * 25));
        for (std::size_t i = 0; i < a.size(); ++i) a[i] = std::sin(static_cast<float>(i * i % 1009));
        const view<float, 4> transposed(a.data(), {rows, columns, 5, 5}, {25, 25 * rows, 1, 5});
        std::vector<float> expected(static_cast<std::size_t>((rows - 1) * columns));
        std::vector<float> found(expected.size());
        untiled(transposed, expected);
        tiled(transposed, found);
        CHECK(found == expected);
        std::ranges::fill(found, 0);
        harness::counting_pool threads{3};
        tiled(threads, transposed, found);
        CHECK(found == expected);
    }
}

TEST_CASE("the determinant of a singular matrix has its gradient") {
    // Ones above the diagonal, so that every pivot is 0.
    batch<double> a{1, 5, 5};
    for (long i = 0; i < 25; ++i) a.at(0, 0, i) = i % 6 == 1 ? 2 : 0;
    batch<double> y{1, 5, 5};
    program<cofactors>()(a.all, y.all);
    for (long i = 0; i < 25; ++i) CHECK(y(0, 0, i) == (i == 20 ? 16 : 0));
}

TEST_CASE("each item of a vmap solves in its own while_loop, on any number of threads") {
    constexpr long count = 301;
    batch<double> a = dominant(count, 10);
    batch<double> b{count, 10, 1};
    for (long i = 0; i < count * 10; ++i) b.at(0, i) = static_cast<double>(i % 70 * (i / 10 % 3));
    batch<double> x{count, 10, 1};
    program<roots> run;
    run(a.all, b.all, x.all);
    CHECK(worst<double>(count, 10, 1000, [&](long item, long i) {
              return total(10, [&](long k) { return a(item, i, k) * x(item, k); }) + std::pow(x(item, i), 3) -
                     b(item, i);
          }) < 10);
    std::vector<double> again(x.all.size());
    harness::counting_pool threads{3};
    run(threads, a.all, b.all, again);
    CHECK(again == x.all);
}

TEST_CASE("one matrix serves a batch of vectors, a run-time number of columns, and a Jacobian") {
    batch<double> a = dominant(1, 10);
    batch<double> b = dominant(1, 10);
    batch<double> y{10, 2, 10};
    batch<double> x{1, 10, 10};
    batch<double> inverse{1, 10, 10};
    program<sensitivity>()(a.all, b.all, y.all, x.all, inverse.all);
    CHECK(worst<double>(10, 20, 1, [&](long item, long i) { return y(item, 0, i) - inverse(0, 0, i); }) < 10);
    CHECK(worst<double>(10, 10, 10, [&](long i, long j) {
              return total(10, [&](long k) { return a(0, i, k) * x(0, k, j); }) - b(0, j, i);
          }) < 10);
}

TEST_CASE("a tridiagonal system pivots, ignores its two corners, and fails alone") {
    const double nan = std::numeric_limits<double>::quiet_NaN();
    const std::vector<double> bands{nan, 0, 1, 2, 0, 4, 1, 2, 1, 1, 1, nan, 0, 1, 1, 1, 1, 0, 0, 1, 0, 0, 1, 0};
    std::vector<double> x(8);
    program<lines> run;
    run(bands, std::vector{2.0, 14.0, 12.0, 7.0}, x);
    for (std::size_t i = 0; i < 4; ++i) CHECK(x[i] == doctest::Approx(static_cast<double>(i + 1)));
    CHECK(std::isnan(x[4]));
    x.resize(1);
    run(std::vector{nan, 4.0, nan}, std::vector{2.0}, x);
    CHECK(x[0] == 0.5);
    x.clear();
    CHECK(run.try_run(given(n, 2), x, x, x).ok());
}

TEST_CASE("traces, diagonals and products of vectors take integers") {
    std::int64_t trace = 0;
    std::vector<std::int32_t> normal(3);
    std::vector<std::int32_t> corner(1);
    program<of_integers>()(std::vector{1, 2, 3, 4, 5, 6, 7, 8, 9}, std::span(&trace, 1), normal, corner);
    CHECK(trace == 32);
    CHECK(normal == std::vector{-3, 6, -3});
    CHECK(corner[0] == 7);
}
