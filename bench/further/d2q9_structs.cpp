// A step of a D2Q9 lattice Boltzmann fluid, with the nine populations of a cell side by side.

#include "../kernels/kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr long side = 600;
constexpr int along_x[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
constexpr int along_y[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};

constexpr void step(in<double, n, n, 9> before, in<double, 9, 2> velocity, in<double, 9> weight,
                    out<double, n, n, 9> after) {
    const auto density = sum<2>(before, keep_dims);
    const auto u = matmul(before, velocity) / density;
    const auto along = 3 * matmul(u, transpose(velocity));
    const auto settled = weight * density * (1 + along + 0.5 * along * along - 1.5 * sum<2>(u * u, keep_dims));
    const auto leaving = before + 1.6 * (settled - before);
    [&]<int... Is>(std::integer_sequence<int, Is...>) {
        ((after(whole, whole, Is) = roll<0, along_y[Is]>(roll<1, along_x[Is]>(leaving(whole, whole, Is)))), ...);
    }(std::make_integer_sequence<int, 9>{});
}

[[gnu::noinline]] void step_loop(input before, input velocity, input weight, output after) {
    for (long y = 0; y < side; ++y) {
        const long rows[3] = {(y + side - 1) % side, y, (y + 1) % side};
        for (long x = 0; x < side; ++x) {
            const long columns[3] = {x == 0 ? side - 1 : x - 1, x, x == side - 1 ? 0 : x + 1};
            const double* const cell = before + 9 * (y * side + x);
            double density = 0, u = 0, v = 0;
            for (long i = 0; i < 9; ++i) {
                density += cell[i];
                u += cell[i] * velocity[2 * i];
                v += cell[i] * velocity[2 * i + 1];
            }
            u /= density;
            v /= density;
            for (long i = 0; i < 9; ++i) {
                const double along = 3 * (u * velocity[2 * i] + v * velocity[2 * i + 1]);
                const double settled = weight[i] * density * (1 + along + 0.5 * along * along - 1.5 * (u * u + v * v));
                after[9 * (rows[along_y[i] + 1] * side + columns[along_x[i] + 1]) + i] =
                    cell[i] + 1.6 * (settled - cell[i]);
            }
        }
    }
}

}  // namespace

int main() {
    const reals before = random_values(9 * side * side, 0.1, 0.12);
    const reals after = zeroed(9 * side * side);
    const reals velocity = zeroed(18);
    const reals weight = zeroed(9);
    for (std::size_t i = 0; i < 9; ++i) {
        velocity[2 * i] = along_x[i];
        velocity[2 * i + 1] = along_y[i];
        weight[i] = i == 0 ? 4.0 / 9 : i < 5 ? 1.0 / 9 : 1.0 / 36;
    }
    compare<step>(
        {.tolerance = 1e-12, .results = {after}}, std::make_tuple(given(n, side)),
        [&](auto run) { run(before, velocity, weight, after); },
        [&] { step_loop(before.data(), velocity.data(), weight.data(), after.data()); });
}
