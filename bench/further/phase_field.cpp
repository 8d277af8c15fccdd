// A step of the Cahn-Hilliard equation on a periodic square, and the free energy before it.

#include "../kernels/kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr long side = 1200;

constexpr auto laplacian(auto u) { return roll<0, 1>(u) + roll<0, -1>(u) + roll<1, 1>(u) + roll<1, -1>(u) - 4 * u; }

constexpr void step(in<double, n, n> c, out<double, n, n> next, out<double, 1> energy) {
    next = c + 0.01 * laplacian(c * c * c - c - laplacian(c));
    const auto down = roll<0, -1>(c) - c, right = roll<1, -1>(c) - c, well = c * c - 1;
    energy(0) = sum(0.25 * well * well + 0.5 * (down * down + right * right));
}

/// Calls `at(cell, laplacian, below, right)` for each cell of one row.
[[gnu::always_inline]] inline void along_row(input u, long row, auto at) {
    const long above = (row + side - 1) % side * side, own = row * side, below = (row + 1) % side * side;
    const auto visit = [&](long left, long j, long right) {
        at(own + j, u[above + j] + u[below + j] + u[own + left] + u[own + right] - 4 * u[own + j], u[below + j],
           u[own + right]);
    };
    visit(side - 1, 0, 1);
    WEFT_INDEPENDENT_ITERATIONS
    for (long j = 1; j < side - 1; ++j) visit(j - 1, j, j + 1);
    visit(side - 2, side - 1, 0);
}

[[gnu::noinline, gnu::flatten]] void step_loop(input c, output next, output energy, output potential) {
    double by_column[side] = {};
    for (long row = 0; row < side; ++row)
        along_row(c, row, [&](long at, double curvature, double below, double right) {
            const double own = c[at], well = own * own - 1;
            potential[at] = own * own * own - own - curvature;
            by_column[at - row * side] +=
                0.25 * well * well + 0.5 * ((below - own) * (below - own) + (right - own) * (right - own));
        });
    for (long row = 0; row < side; ++row)
        along_row(potential, row,
                  [&](long at, double curvature, double, double) { next[at] = c[at] + 0.01 * curvature; });
    energy[0] = reduce_in_lanes(side, [&](long j) { return by_column[j]; }, std::plus{});
}

}  // namespace

int main() {
    const reals c = random_values(side * side, -1, 1), next = zeroed(side * side), potential = zeroed(side * side);
    const reals energy = zeroed(1);
    compare<step>(
        {.tolerance = 1e-11, .results = {next, energy}}, std::make_tuple(given(n, side)),
        [&](auto run) { run(c, next, energy); },
        [&] { step_loop(c.data(), next.data(), energy.data(), potential.data()); });
}
