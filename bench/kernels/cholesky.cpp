// The Cholesky factor of a positive definite matrix, in the place of its lower triangle.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr auto k = dim<"k">;
constexpr long side = scaled_side(800, 3);

constexpr void factorise(var<double, n, n> matrix) {
    const auto next_column = [](auto a) {
        const auto column = a(range<k>, k) - matmul(a(range<k>, range<0, k>), a(k, range<0, k>));
        a(range<k>, k) = column / sqrt(column(0));
        return a;
    };
    update(matrix, repeat<n, k>(matrix, next_column));
}

[[gnu::noinline]] void factorise_loop(double* matrix) {
    for (long i = 0; i < side; ++i) {
        double* const row = matrix + i * side;
        for (long j = 0; j < i; ++j) row[j] = (row[j] - dot_product(j, row, matrix + j * side)) / matrix[j * side + j];
        row[i] = std::sqrt(row[i] - dot_product(i, row, row));
    }
}

}  // namespace

int main() {
    const reals matrix = random_values(side * side);
    for (std::size_t diagonal = 0; diagonal < matrix.size(); diagonal += side + 1) matrix[diagonal] += side;
    compare<factorise>(
        {.tolerance = 1e-13, .state = {matrix}}, std::make_tuple(given(n, side)), [&](auto run) { run(matrix); },
        [&] { factorise_loop(matrix.data()); });
}
