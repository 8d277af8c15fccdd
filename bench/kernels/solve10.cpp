// Many systems of ten linear equations, without pivoting: by Gauss-Jordan in the graph, and by Gauss in the loop.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr long systems = scaled(50'000);
constexpr int order = 10;

constexpr void solve_all(in<double, n, order, order> matrices, in<double, n, order> right_sides,
                         out<double, n, order> solutions) {
    tensor augmented = concat<2>(matrices, expand_dims<2>(right_sides));
    for (int pivot = 0; pivot < order; ++pivot) {
        const auto pivot_row = augmented(whole, pivot) / expand_dims<1>(augmented(whole, pivot, pivot));
        augmented -= expand_dims<2>(augmented(whole, whole, pivot)) * expand_dims<1>(pivot_row);
        augmented(whole, pivot) = pivot_row;
    }
    solutions = augmented(whole, whole, order);
}

WEFT_ITEM void solve_one(long system, input matrices, input right_sides, output solutions) {
    const long first = system * order;
    double a[order][order];
    double x[order];
    double reciprocals[order];
    for (int row = 0; row < order; ++row) {
        x[row] = right_sides[first + row];
        for (int column = 0; column < order; ++column) a[row][column] = matrices[(first + row) * order + column];
    }
    for (int pivot = 0; pivot < order; ++pivot) {
        reciprocals[pivot] = 1 / a[pivot][pivot];
        for (int row = pivot + 1; row < order; ++row) {
            const double multiplier = a[row][pivot] * reciprocals[pivot];
            for (int column = pivot + 1; column < order; ++column) a[row][column] -= multiplier * a[pivot][column];
            x[row] -= multiplier * x[pivot];
        }
    }
    for (int row = order - 1; row >= 0; --row) {
        for (int column = row + 1; column < order; ++column) x[row] -= a[row][column] * x[column];
        x[row] *= reciprocals[row];
    }
    for (int row = 0; row < order; ++row) solutions[first + row] = x[row];
}

[[gnu::noinline]] void solve_all_loop(input matrices, input right_sides, output solutions) {
    for (long system = 0; system < systems; ++system) solve_one(system, matrices, right_sides, solutions);
}

}  // namespace

int main() {
    const reals matrices = random_values(systems * order * order, -1, 1);
    const reals right_sides = random_values(systems * order, -1, 1);
    const reals solutions = zeroed(systems * order);
    for (std::size_t row = 0; row < right_sides.size(); ++row) matrices[row * order + row % order] += 12;
    compare<solve_all>(
        {.tolerance = 1e-12, .results = {solutions}}, std::make_tuple(given(n, systems)),
        [&](auto run) { run(matrices, right_sides, solutions); },
        [&] { solve_all_loop(matrices.data(), right_sides.data(), solutions.data()); }, items<solve_one>{systems});
}
