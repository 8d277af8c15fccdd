// Five-point Jacobi sweeps, back and forth between two grids.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr auto steps = dim<"steps">;
constexpr long side = scaled_side(700, 2);
constexpr long step_count = 200;

constexpr auto average(auto u) {
    return 0.2 * (u(inner, inner) + u(inner, lower) + u(inner, upper) + u(upper, inner) + u(lower, inner));
}

constexpr void jacobi(var<double, n, n> a, var<double, n, n> b) {
    const auto there_and_back = [](auto grids, auto) {
        grids.second(inner, inner) = average(grids.first);
        grids.first(inner, inner) = average(grids.second);
        return std::pair{grids, std::tuple{}};
    };
    const auto grids = scan<0>(std::pair{a, b}, iota<steps>(a), there_and_back).first;
    update(a, grids.first);
    update(b, grids.second);
}

[[gnu::noinline]] void sweep(input from, output to) {
    for (long row = side; row < (side - 1) * side; row += side)
        for (long at = row + 1; at < row + side - 1; ++at)
            to[at] = 0.2 * (from[at] + from[at - 1] + from[at + 1] + from[at + side] + from[at - side]);
}

void jacobi_loop(double* a, double* b) {
    for (long step = 0; step < step_count; ++step) {
        sweep(a, b);
        sweep(b, a);
    }
}

}  // namespace

int main() {
    const reals a = random_values(side * side);
    const reals b = random_values(side * side);
    compare<jacobi>(
        {.tolerance = 1e-12, .state = {a, b}}, std::make_tuple(given(n, side), given(steps, step_count)),
        [&](auto run) { run(a, b); }, [&] { jacobi_loop(a.data(), b.data()); });
}
