#include "solver.hpp"

#include <weft/weft.hpp>

using namespace weft;

constexpr auto n = dim<"n">;

constexpr void euler(var<double, n> rho, var<double, n> momentum, var<double, n> energy) {
    const auto u = momentum / rho;
    const auto p = 0.4 * (energy - 0.5 * momentum * u);
    const auto ratio = 0.4 / max(abs(u) + sqrt(1.4 * p / rho));
    const auto next = [&](auto q, auto flux) {
        return 0.5 * (roll<0, 1>(q) + roll<0, -1>(q)) + ratio * (roll<0, 1>(flux) - roll<0, -1>(flux));
    };
    update(rho, next(rho, momentum));
    update(momentum, next(momentum, momentum * u + p));
    update(energy, next(energy, (energy + p) * u));
}

void advance(int steps, std::span<double> rho, std::span<double> momentum, std::span<double> energy) {
    program<euler> run;
    for (int step = 0; step < steps; ++step) run(rho, momentum, energy);
}
