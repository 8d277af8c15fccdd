// The LU factors of a diagonally dominant matrix, in its place. The graph masks what the loop leaves out.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr long side = scaled_side(700, 3);

constexpr void factorise(var<double, n, n> matrix) {
    const auto position = iota<n>(matrix);
    const auto eliminate = [&](auto a, auto pivot) {
        const auto multipliers = a(whole, pivot) / a(pivot, pivot);
        a(whole, pivot) = where(position > pivot, multipliers, a(whole, pivot));
        a -= expand_dims<1>(where(position > pivot, multipliers, 0)) * where(position > pivot, a(pivot), 0);
        return std::pair{a, std::tuple{}};
    };
    update(matrix, scan<0>(matrix, position, eliminate).first);
}

inline void eliminate_from(output row, input pivot_row, long pivot) {
    const double multiplier = row[pivot] / pivot_row[pivot];
    row[pivot] = multiplier;
#pragma omp simd
    for (long column = pivot + 1; column < side; ++column) row[column] -= multiplier * pivot_row[column];
}

[[gnu::noinline]] void factorise_loop(double* matrix) {
    for (long row = 1; row < side; ++row)
        for (long pivot = 0; pivot < row; ++pivot) eliminate_from(matrix + row * side, matrix + pivot * side, pivot);
}

}  // namespace

int main() {
    const reals matrix = random_values(side * side);
    for (std::size_t diagonal = 0; diagonal < matrix.size(); diagonal += side + 1) matrix[diagonal] += side;
    compare<factorise>(
        {.tolerance = 1e-13, .state = {matrix}}, std::tuple{given(n, side)}, [&](auto run) { run(matrix); },
        [&] { factorise_loop(matrix.data()); });
}
