// Matrices of run-time extents, through LAPACK and through the reference.

#include "hard_matrices.hpp"

// Another declaration of a routine does not clash with weft's.
extern "C" int dgetrf_(int*, int*, double*, int*, int*, int*);  // NOLINT(readability-identifier-naming)

using namespace hard;

TEST_CASE("LAPACK and the reference decompose hard matrices") {
    for (const long side : {1, 2, 29}) {
        CAPTURE(side);
        check_solutions<double, n>(side);
        check_solutions<double, n, reference>(side);
        check_eigh_and_cholesky<float, n>(side);
        check_eigh_and_cholesky<float, n, reference>(side);
    }
    for (const auto& [rows, columns] : {std::pair{0, 3}, {3, 0}, {1, 1}, {1, 9}, {40, 7}, {7, 40}, {30, 30}}) {
        check_qr_and_svd<double, m, n>(rows, columns);
        check_qr_and_svd<double, m, n, reference>(rows, columns);
    }
}

TEST_CASE("an empty matrix has the determinant 1") {
    std::vector<double> nothing;
    std::vector<double> determinant(2);
    std::vector<double> sign(2);
    std::vector<double> logarithm(2, 7);
    program<solutions<double, n>>()(given(n, 0), nothing, nothing, nothing, determinant, sign, logarithm);
    CHECK(determinant == std::vector{1.0, 1.0});
    CHECK(sign == std::vector{1.0, 1.0});
    CHECK(logarithm == std::vector{0.0, 0.0});
    check_eigh_and_cholesky<float, n>(0);
}

namespace {

constexpr void strided(in<double, n, n, any_stride> a, in<double, n, m, any_stride> b, out<double, n, m, col_major> x,
                       out<double, n, m> y, out<double, n, n, col_major> cofactors, out<std::int64_t> rank) {
    x = linalg::solve(a, b);
    y = linalg::solve_triangular(a, b);
    cofactors = grad(linalg::det(a), a);
    rank = linalg::matrix_rank(a);
}

constexpr void least_eigenvector(in<float, n, n, any_stride> a, out<float> y) { y = linalg::eigh(a).second(0, 0); }

}  // namespace

TEST_CASE("LAPACK takes any strides, and a singular matrix has cofactors") {
    // The matrix is {{1, 2}, {3, 4}}, from its last element backwards.
    std::vector<double> a{4, 0, 3, 0, 2, 0, 1};
    const std::vector<double> b{5, 11};
    std::vector<double> x(4);
    std::vector<double> y(4);
    std::vector<double> cofactors(4);
    std::int64_t rank = 0;
    const auto call = [&] {
        program<strided>()(view<const double, 2>(&a[6], {2, 2}, {-4, -2}),
                           view<const double, 2>(b.data(), {2, 2}, {1, 0}), x, y, cofactors, std::span(&rank, 1));
    };
    call();
    const std::vector<double> expected_x{1, 2, 1, 2};
    const std::vector<double> expected_cofactors{4, -2, -3, 1};
    for (std::size_t i = 0; i < 4; ++i) {
        CHECK(x[i] == doctest::Approx(expected_x[i]));
        CHECK(cofactors[i] == doctest::Approx(expected_cofactors[i]));
    }
    CHECK(y == std::vector{-0.5, -0.5, 2.75, 2.75});
    CHECK(rank == 2);
    a[2] = 2;
    call();
    CHECK(std::isnan(x[0]));
    CHECK(cofactors == std::vector{4.0, -2.0, -2.0, 1.0});
    CHECK(rank == 1);
}

TEST_CASE("a matrix that LAPACK's integers cannot count is refused") {
    const float one = 1;
    float y = 0;
    const status outcome =
        program<least_eigenvector>().try_run(view<const float, 2>(&one, {40000, 40000}, {0, 0}), std::span(&y, 1));
    CHECK(std::string(outcome.message()).find("40000 is too large for the library") != std::string::npos);
}
