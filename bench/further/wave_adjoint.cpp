// The gradient of a wave's misfit after 64 steps, by the speed in each cell.

#include "../kernels/kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr long side = 200;
constexpr long cells = side * side;
constexpr int steps = 64;

constexpr void gradient(in<double, n, n> speed, in<double, n, n> start, out<double, n, n> sensitivity) {
    const auto leap = [&](auto fields, auto) {
        auto [last, u] = fields;
        const auto curvature =
            u(lower, inner) + u(upper, inner) + u(inner, lower) + u(inner, upper) - 4 * u(inner, inner);
        last(inner, inner) = 2 * u(inner, inner) - last(inner, inner) + speed(inner, inner) * curvature;
        return std::pair{std::pair{u, last}, std::tuple{}};
    };
    const auto end = scan<0>(std::pair{start, start}, iota<steps>(start), leap).first.second;
    sensitivity = grad(0.5 * sum(end * end), speed);
}

[[gnu::always_inline]] inline double curvature_at(const double* u) {
    return u[-side] + u[side] + u[-1] + u[1] - 4 * u[0];
}

[[gnu::always_inline]] inline void for_each_inner(auto work) {
    for (long row = side; row < cells - side; row += side) {
        WEFT_INDEPENDENT_ITERATIONS
        for (long at = row + 1; at < row + side - 1; ++at) work(at);
    }
}

/// `tape` has room for all fields, and `work` for three more. The rims of both stay as `main` has set them.
[[gnu::noinline]] void gradient_loop(input speed, input start, output sensitivity, double* tape, double* work) {
    std::copy_n(start, cells, tape);
    std::copy_n(start, cells, tape + cells);
    for (double* u = tape + cells; u <= tape + steps * cells; u += cells)
        for_each_inner([&](long at) { u[cells + at] = 2 * u[at] - u[at - cells] + speed[at] * curvature_at(u + at); });
    double *now = work, *later = work + cells, *const scaled = work + 2 * cells;
    std::fill_n(sensitivity, cells, 0);
    std::fill_n(later, cells, 0);
    std::copy_n(tape + (steps + 1) * cells, cells, now);
    for (const double* u = tape + steps * cells; u > tape; u -= cells) {
        for_each_inner([&](long at) {
            sensitivity[at] += now[at] * curvature_at(u + at);
            scaled[at] = speed[at] * now[at];
        });
        for_each_inner([&](long at) { later[at] = 2 * now[at] - later[at] + curvature_at(scaled + at); });
        std::swap(now, later);
    }
}

}  // namespace

int main() {
    const reals speed = random_values(cells, 0.1, 0.2), start = zeroed(cells), sensitivity = zeroed(cells);
    for_each_inner([&](long at) { start.data()[at] = std::sin(0.01 * static_cast<double>(at)); });
    const reals tape = zeroed((steps + 2) * cells), work = zeroed(3 * cells);
    compare<gradient>(
        {.tolerance = 1e-11, .results = {sensitivity}}, std::make_tuple(given(n, side)),
        [&](auto run) { run(speed, start, sensitivity); },
        [&] { gradient_loop(speed.data(), start.data(), sensitivity.data(), tape.data(), work.data()); });
}
