// The heat equation in a cube, by explicit seven-point steps between two grids.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr auto steps = dim<"steps">;
constexpr long side = scaled_side(70, 3);
constexpr long plane = side * side;
constexpr long step_count = 100;

constexpr auto conducted(auto u) {
    const auto centre = u(inner, inner, inner);
    return 0.125 * (u(upper, inner, inner) - 2 * centre + u(lower, inner, inner)) +
           0.125 * (u(inner, upper, inner) - 2 * centre + u(inner, lower, inner)) +
           0.125 * (u(inner, inner, upper) - 2 * centre + u(inner, inner, lower)) + centre;
}

constexpr void heat(var<double, n, n, n> a, var<double, n, n, n> b) {
    const auto there_and_back = [](auto grids, auto) {
        grids.second(inner, inner, inner) = conducted(grids.first);
        grids.first(inner, inner, inner) = conducted(grids.second);
        return std::pair{grids, std::tuple{}};
    };
    const auto grids = scan<0>(std::pair{a, b}, iota<steps>(a), there_and_back).first;
    update(a, grids.first);
    update(b, grids.second);
}

[[gnu::noinline]] void conduct(input from, output to) {
    for (long layer = plane; layer < (side - 1) * plane; layer += plane)
        for (long row = layer + side; row < layer + plane - side; row += side)
            for (long at = row + 1; at < row + side - 1; ++at) {
                const auto along = [&](long stride) {
                    return 0.125 * (from[at + stride] - 2 * from[at] + from[at - stride]);
                };
                to[at] = along(plane) + along(side) + along(1) + from[at];
            }
}

void heat_loop(double* a, double* b) {
    for (long step = 0; step < step_count; ++step) {
        conduct(a, b);
        conduct(b, a);
    }
}

}  // namespace

int main() {
    const reals a = random_values(side * plane);
    const reals b = random_values(side * plane);
    compare<heat>(
        {.tolerance = 1e-12, .state = {a, b}}, std::make_tuple(given(n, side), given(steps, step_count)),
        [&](auto run) { run(a, b); }, [&] { heat_loop(a.data(), b.data()); });
}
