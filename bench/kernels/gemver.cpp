// BLAS's GEMVER: a matrix gets an update of rank two, and then multiplies a vector from each side.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr long side = scaled_side(10'000, 2);

using operand = in<double, n>;

constexpr void gemver(in<double> alpha, in<double> beta, var<double, n, n> a, operand u1, operand v1, operand u2,
                      operand v2, operand y, operand z, var<double, n> x, acc<double, n> w) {
    const auto new_a = update(a, a + expand_dims<1>(u1) * v1 + expand_dims<1>(u2) * v2);
    const auto new_x = update(x, x + beta * matmul(y, new_a) + z);
    w += matmul(alpha * new_a, new_x);
}

[[gnu::noinline]] void gemver_loop(double alpha, double beta, output a, input u1, input v1, input u2, input v2, input y,
                                   input z, output x, output w) {
    for (long i = 0; i < side; ++i) {
        double* const row = a + i * side;
        const double weight = beta * y[i];
        for (long j = 0; j < side; ++j) {
            row[j] = row[j] + u1[i] * v1[j] + u2[i] * v2[j];
            x[j] += weight * row[j];
        }
    }
    for (long j = 0; j < side; ++j) x[j] += z[j];
    for (long i = 0; i < side; ++i) w[i] += alpha * dot_product(side, a + i * side, x);
}

}  // namespace

int main() {
    const reals a = random_values(side * side);
    const reals u1 = random_values(side);
    const reals v1 = random_values(side);
    const reals u2 = random_values(side);
    const reals v2 = random_values(side);
    const reals y = random_values(side);
    const reals z = random_values(side);
    const reals x = random_values(side);
    const reals w = random_values(side);
    compare<gemver>(
        {.tolerance = 1e-11, .state = {a, x, w}}, std::make_tuple(given(n, side)),
        [&](auto run) { run(1.5, 1.2, a, u1, v1, u2, v2, y, z, x, w); },
        [&] {
            gemver_loop(1.5, 1.2, a.data(), u1.data(), v1.data(), u2.data(), v2.data(), y.data(), z.data(), x.data(),
                        w.data());
        });
}
