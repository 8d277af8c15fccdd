// Many small matrices, against a loop over Eigen's matrices of fixed size.

#include <weft/linalg.hpp>

#include "../loops/compare.hpp"

// After weft, which silences what g++ 12 says about its own intrinsics.
#include <Eigen/Dense>

using namespace weft;
using loops::n;

namespace {

constexpr std::size_t items = 100'000;

template <int Side>
using matrix = Eigen::Matrix<double, Side, Side, Eigen::RowMajor>;
template <int Side>
using column = Eigen::Matrix<double, Side, 1>;

template <int Side>
constexpr void solve_all(in<double, n, Side, Side> a, in<double, n, Side> b, out<double, n, Side> x) {
    x = linalg::solve(a, b);
}

/// The matrices are random, so each needs pivots of its own. The error is the residual, over the size of the solution.
template <int Side>
void solve() {
    constexpr std::size_t side = Side;
    const auto a = bench::random_array<double>(items * side * side);
    const auto b = bench::random_array<double>(items * side);
    const auto x = bench::random_array<double>(items * side);
    const auto matrix_at = [&](std::size_t i) { return Eigen::Map<const matrix<Side>>(&a[i * side * side]); };
    const auto column_at = [](std::span<double> all, std::size_t i) {
        return Eigen::Map<column<Side>>(&all[i * side]);
    };
    const auto check = [&](const auto& work) {
        std::ranges::fill(x, NAN);
        work();
        double total = 0;
        for (std::size_t i = 0; i < items; ++i)
            total += (matrix_at(i) * column_at(x, i) - column_at(b, i)).norm() / column_at(x, i).norm();
        return total;
    };
    bench::race race(check, {.tolerance = 1e-9});
    program<solve_all<Side>> run;
    race.enter("weft", [&] { run(a, b, x); });
    race.enter_eigen([&] {
        for (std::size_t i = 0; i < items; ++i) column_at(x, i) = matrix_at(i).partialPivLu().solve(column_at(b, i));
    });
    race.run();
}

/// A linearly implicit Euler step, with the Jacobian `j` and the rates `f` of each cell.
constexpr void implicit_step(in<double, n, 16, 16> j, in<double, n, 16> f, out<double, n, 16> change) {
    change = linalg::solve(eye<double, 16>(f) - 0.125 * j, 0.125 * f);
}

void implicit() {
    const auto j = bench::random_array<double>(items * 256);
    const auto f = bench::random_array<double>(items * 16);
    const auto change = bench::random_array<double>(items * 16);
    const auto system_at = [&](std::size_t i) -> matrix<16> {
        return matrix<16>::Identity() - 0.125 * Eigen::Map<const matrix<16>>(&j[i * 256]);
    };
    const auto column_at = [](std::span<double> all, std::size_t i) { return Eigen::Map<column<16>>(&all[i * 16]); };
    const auto check = [&](const auto& work) {
        std::ranges::fill(change, NAN);
        work();
        double total = 0;
        for (std::size_t i = 0; i < items; ++i)
            total += (system_at(i) * column_at(change, i) - 0.125 * column_at(f, i)).norm();
        return total;
    };
    bench::race race(check, {.tolerance = 1e-9});
    program<implicit_step> run;
    race.enter("weft", [&] { run(j, f, change); });
    race.enter_eigen([&] {
        for (std::size_t i = 0; i < items; ++i)
            column_at(change, i) = system_at(i).partialPivLu().solve(0.125 * column_at(f, i));
    });
    race.run();
}

constexpr void decompose_all(in<double, n, 3, 3> a, out<double, n, 3> values, out<double, n, 3, 3> vectors) {
    const auto [w, v] = linalg::eigh(a);
    values = w;
    vectors = v;
}

void eigh() {
    const auto a = bench::random_array<double>(items * 9);
    const auto values = bench::random_array<double>(items * 3);
    const auto vectors = bench::random_array<double>(items * 9);
    const auto matrix_at = [](std::span<double> all, std::size_t i) { return Eigen::Map<matrix<3>>(&all[i * 9]); };
    const auto values_at = [&](std::size_t i) { return Eigen::Map<column<3>>(&values[i * 3]); };
    const auto check = [&](const auto& work) {
        std::ranges::fill(vectors, NAN);
        work();
        double total = 0;
        for (std::size_t i = 0; i < items; ++i) {
            const matrix<3> symmetric = matrix_at(a, i).selfadjointView<Eigen::Lower>();
            const matrix<3> v = matrix_at(vectors, i);
            total += (v * values_at(i).asDiagonal() * v.transpose() - symmetric).norm();
        }
        return total;
    };
    bench::race race(check, {.tolerance = 1e-9});
    program<decompose_all> run;
    race.enter("weft", [&] { run(a, values, vectors); });
    race.enter_eigen([&] {
        for (std::size_t i = 0; i < items; ++i) {
            const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver(matrix_at(a, i));
            values_at(i) = solver.eigenvalues();
            matrix_at(vectors, i) = solver.eigenvectors();
        }
    });
    race.run();
}

}  // namespace

int main(int count, char** arguments) {
    return loops::run_row(count, arguments,
                          {{"solve-3", solve<3>}, {"solve-8", solve<8>}, {"implicit-16", implicit}, {"eigh-3", eigh}});
}
