// Nine-point Gauss-Seidel sweeps, in which each point waits for the one to its left.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr auto steps = dim<"steps">;
constexpr long side = scaled_side(200, 2);
constexpr long step_count = 40;

constexpr auto sums_of_three(auto row) { return row(lower) + row(inner) + row(upper); }

constexpr auto relax_point = [](auto left, auto others) { return std::pair{(others + left) / 9, (others + left) / 9}; };

constexpr auto relax_row = [](auto above, auto rows) {
    auto [row, below] = rows;
    row(inner) =
        scan<0>(row(0), sums_of_three(above) + row(inner) + row(upper) + sums_of_three(below), relax_point).second;
    return std::pair{row, row};
};

constexpr auto relax_grid = [](auto grid, auto) {
    grid(inner) = scan<0>(grid(0), std::pair{grid(inner), grid(upper)}, relax_row).second;
    return std::pair{grid, std::tuple{}};
};

constexpr void seidel(var<double, n, n> grid) { update(grid, scan<0>(grid, iota<steps>(grid), relax_grid).first); }

[[gnu::noinline]] void seidel_loop(output grid) {
    for (long step = 0; step < step_count; ++step)
        for (long i = 1; i < side - 1; ++i) {
            double* const row = grid + i * side;
            const double* const above = row - side;
            const double* const below = row + side;
            double left = row[0];
            for (long j = 1; j < side - 1; ++j) {
                const double others = above[j - 1] + above[j] + above[j + 1] + row[j] + row[j + 1] + below[j - 1] +
                                      below[j] + below[j + 1];
                left = (others + left) / 9;
                row[j] = left;
            }
        }
}

}  // namespace

int main() {
    const reals grid = random_values(side * side);
    compare<seidel>(
        {.tolerance = 1e-12, .state = {grid}}, std::make_tuple(given(n, side), given(steps, step_count)),
        [&](auto run) { run(grid); }, [&] { seidel_loop(grid.data()); });
}
