// A matrix and then its transpose, applied to a vector.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto m = dim<"m">;
constexpr auto n = dim<"n">;
constexpr long rows = scaled(10'000);
constexpr long columns = 12'500;

constexpr void atax(in<double, m, n> a, in<double, n> x, out<double, n> y) { y = matmul(matmul(a, x), a); }

[[gnu::noinline]] void atax_loop(input a, input x, output y) {
    std::fill_n(y, columns, 0.0);
    for (long i = 0; i < rows; ++i) {
        const double* const row = a + i * columns;
        const double weight = dot_product(columns, row, x);
        for (long j = 0; j < columns; ++j) y[j] += weight * row[j];
    }
}

}  // namespace

int main() {
    const reals a = random_values(rows * columns);
    const reals x = random_values(columns);
    const reals y = zeroed(columns);
    compare<atax>(
        {.tolerance = 1e-11, .results = {y}}, std::make_tuple(given(m, rows), given(n, columns)),
        [&](auto run) { run(a, x, y); }, [&] { atax_loop(a.data(), x.data(), y.data()); });
}
