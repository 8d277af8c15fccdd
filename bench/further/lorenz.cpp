// An ensemble of Lorenz systems, each a struct of three, through 100 steps of the classical Runge-Kutta method.

#include "../kernels/kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr long members = 20'000;
constexpr int steps = 100;
constexpr double dt = 0.002;

constexpr auto slope(auto u) {
    const auto x = u(whole, 0), y = u(whole, 1), z = u(whole, 2);
    return concat<1>(expand_dims<1>(10 * (y - x)), expand_dims<1>(x * (28 - z) - y), expand_dims<1>(x * y - 2.5 * z));
}

constexpr void evolve(var<double, n, 3> state) {
    update(state, scan<0>(state, iota<steps>(state), [](auto u, auto) {
                      const auto a = slope(u), b = slope(u + dt / 2 * a), c = slope(u + dt / 2 * b),
                                 d = slope(u + dt * c);
                      return std::pair{u + dt / 6 * (a + 2 * b + 2 * c + d), std::tuple{}};
                  }).first);
}

using point = std::array<double, 3>;

[[gnu::always_inline]] inline point slope_at(const point& u, double length, const point& towards) {
    const double x = u[0] + length * towards[0], y = u[1] + length * towards[1], z = u[2] + length * towards[2];
    return {10 * (y - x), x * (28 - z) - y, x * y - 2.5 * z};
}

[[gnu::noinline]] void evolve_loop(output state) {
    for (int t = 0; t < steps; ++t) {
        for (long at = 0; at < 3 * members; at += 3) {
            const point u{state[at], state[at + 1], state[at + 2]};
            const point a = slope_at(u, -0.0, {}), b = slope_at(u, dt / 2, a), c = slope_at(u, dt / 2, b),
                        d = slope_at(u, dt, c);
            for (std::size_t k = 0; k < 3; ++k) (state + at)[k] = u[k] + dt / 6 * (a[k] + 2 * b[k] + 2 * c[k] + d[k]);
        }
    }
}

}  // namespace

int main() {
    const reals state = random_values(3 * members, -10, 10);
    compare<evolve>(
        {.tolerance = 1e-11, .state = {state}}, std::make_tuple(given(n, members)), [&](auto run) { run(state); },
        [&] { evolve_loop(state.data()); });
}
