// The LU factors of a diagonally dominant matrix, in its place.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr auto k = dim<"k">;
constexpr long side = scaled_side(700, 3);

constexpr void factorise(var<double, n, n> matrix) {
    const auto eliminate = [](auto a) {
        a(range<k + 1>, range<k, k + 1>) /= a(range<k, k + 1>, range<k, k + 1>);
        a(range<k + 1>, range<k + 1>) -= a(range<k + 1>, range<k, k + 1>) * a(range<k, k + 1>, range<k + 1>);
        return a;
    };
    update(matrix, repeat<n, k>(matrix, eliminate));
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
        {.tolerance = 1e-13, .state = {matrix}}, std::make_tuple(given(n, side)), [&](auto run) { run(matrix); },
        [&] { factorise_loop(matrix.data()); });
}
