// Forward substitution with a lower triangular matrix, in the place of the right side.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr auto k = dim<"k">;
constexpr long side = scaled_side(4000, 2);

constexpr void substitute(in<double, n, n> matrix, var<double, n> right) {
    const auto next_unknown = [&](auto x) {
        x(k) = (x(k) - matmul(matrix(k, range<0, k>), x(range<0, k>))) / matrix(k, k);
        return x;
    };
    update(right, repeat<n, k>(right, next_unknown));
}

[[gnu::noinline]] void substitute_loop(input matrix, double* x) {
    for (long i = 0; i < side; ++i) x[i] = (x[i] - dot_product(i, matrix + i * side, x)) / matrix[i * side + i];
}

}  // namespace

int main() {
    const reals matrix = random_values(side * side);
    const reals right = random_values(side);
    for (std::size_t diagonal = 0; diagonal < matrix.size(); diagonal += side + 1) matrix[diagonal] += side;
    compare<substitute>(
        {.tolerance = 1e-13, .state = {right}}, std::make_tuple(given(n, side)), [&](auto run) { run(matrix, right); },
        [&] { substitute_loop(matrix.data(), right.data()); });
}
