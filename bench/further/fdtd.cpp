// Maxwell's equations on a staggered grid, with a source along one edge.

#include "../kernels/kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr auto steps = dim<"steps">;
constexpr long side = 500;
constexpr long step_count = 60;
using field = var<double, n, n>;

constexpr void evolve(in<double, steps> source, field ex, field ey, field hz) {
    const auto [x, y, z] = scan<0>(std::tuple{ex, ey, hz}, source, [](auto fields, auto pulse) {
                               auto [a, b, h] = fields;
                               b(0) = pulse;
                               b(but_first) -= 0.5 * (h(but_first) - h(but_last));
                               a(whole, but_first) -= 0.5 * (h(whole, but_first) - h(whole, but_last));
                               h(but_last, but_last) -= 0.7 * (a(but_last, but_first) - a(but_last, but_last) +
                                                               b(but_first, but_last) - b(but_last, but_last));
                               return std::pair{std::tuple{a, b, h}, std::tuple{}};
                           }).first;
    update(ex, x);
    update(ey, y);
    update(hz, z);
}

[[gnu::noinline]] void evolve_loop(input source, output ex, output ey, output hz) {
    for (long t = 0; t < step_count; ++t) {
        std::fill_n(ey, side, source[t]);
        for (long at = side; at < side * side; ++at) ey[at] -= 0.5 * (hz[at] - hz[at - side]);
        for (long row = 0; row < side * side; row += side)
            for (long at = row + 1; at < row + side; ++at) ex[at] -= 0.5 * (hz[at] - hz[at - 1]);
        for (long row = 0; row < (side - 1) * side; row += side)
            for (long at = row; at < row + side - 1; ++at)
                hz[at] -= 0.7 * (ex[at + 1] - ex[at] + ey[at + side] - ey[at]);
    }
}

}  // namespace

int main() {
    const reals source = random_values(step_count);
    const reals ex = random_values(side * side), ey = random_values(side * side), hz = random_values(side * side);
    compare<evolve>(
        {.tolerance = 1e-10, .state = {ex, ey, hz}}, std::make_tuple(given(n, side), given(steps, step_count)),
        [&](auto run) { run(source, ex, ey, hz); },
        [&] { evolve_loop(source.data(), ex.data(), ey.data(), hz.data()); });
}
