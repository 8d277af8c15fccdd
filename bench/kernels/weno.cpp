// A step of Euler's equations in a shock tube: WENO5, the HLL flux, and Runge-Kutta of third order.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr long cells = scaled(100'000);
constexpr double heat_ratio = 1.4;

template <class T>
struct gas {
    T density;
    T momentum;
    T energy;
};

constexpr auto squared(auto x) { return x * x; }

/// The value at the face between `c` and `d`, as seen from `c`.
constexpr auto weno5(auto a, auto b, auto c, auto d, auto e) {
    const auto upwind = 0.1 / squared(1e-6 + 13.0 / 12 * squared(a - 2 * b + c) + 0.25 * squared(a - 4 * b + 3 * c));
    const auto central = 0.6 / squared(1e-6 + 13.0 / 12 * squared(b - 2 * c + d) + 0.25 * squared(b - d));
    const auto downwind = 0.3 / squared(1e-6 + 13.0 / 12 * squared(c - 2 * d + e) + 0.25 * squared(3 * c - 4 * d + e));
    return (upwind * (2 * a - 7 * b + 11 * c) + central * (5 * c - b + 2 * d) + downwind * (2 * c + 5 * d - e)) /
           (6 * (upwind + central + downwind));
}

constexpr auto both_sides(auto a, auto b, auto c, auto d, auto e, auto f) {
    return std::pair{weno5(a, b, c, d, e), weno5(f, e, d, c, b)};
}

/// The HLL flux, from the left and right values of each field. It serves tensors and numbers alike.
constexpr auto hll_flux(auto density, auto momentum, auto energy, auto smaller, auto larger) {
    using std::sqrt;
    const auto velocity_left = momentum.first / density.first;
    const auto velocity_right = momentum.second / density.second;
    const auto pressure_left = (heat_ratio - 1) * (energy.first - 0.5 * momentum.first * velocity_left);
    const auto pressure_right = (heat_ratio - 1) * (energy.second - 0.5 * momentum.second * velocity_right);
    const auto sound_left = sqrt(heat_ratio * pressure_left / density.first);
    const auto sound_right = sqrt(heat_ratio * pressure_right / density.second);
    const auto slowest = smaller(smaller(velocity_left - sound_left, velocity_right - sound_right), 0);
    const auto fastest = larger(larger(velocity_left + sound_left, velocity_right + sound_right), 0);
    const auto reciprocal = 1 / (fastest - slowest);
    const auto blend = [&](auto left, auto right, auto amount) {
        return (fastest * left - slowest * right + slowest * fastest * (amount.second - amount.first)) * reciprocal;
    };
    return std::tuple{blend(momentum.first, momentum.second, density),
                      blend(momentum.first * velocity_left + pressure_left,
                            momentum.second * velocity_right + pressure_right, momentum),
                      blend((energy.first + pressure_left) * velocity_left,
                            (energy.second + pressure_right) * velocity_right, energy)};
}

constexpr auto at_faces(auto field) {
    const auto padded = concat<0>(broadcast<3>(field(0)), field, broadcast<3>(field(-1)));
    return both_sides(padded(range<0, -5>), padded(range<1, -4>), padded(range<2, -3>), padded(range<3, -2>),
                      padded(range<4, -1>), padded(range<5>));
}

using tube = gas<tensor<double, n>>;

constexpr tube euler_step(tube from, auto courant) {
    const auto density = at_faces(from.density);
    const auto momentum = at_faces(from.momentum);
    const auto energy = at_faces(from.energy);
    const auto fluxes = hll_flux(
        density, momentum, energy, [](auto a, auto b) { return minimum(a, b); },
        [](auto a, auto b) { return maximum(a, b); });
    const auto stepped = [&](auto field, auto flux) { return field - courant * (flux(but_first) - flux(but_last)); };
    return {.density = stepped(from.density, std::get<0>(fluxes)),
            .momentum = stepped(from.momentum, std::get<1>(fluxes)),
            .energy = stepped(from.energy, std::get<2>(fluxes))};
}

constexpr tube weighted(double share, tube a, tube b) {
    return {.density = share * a.density + (1 - share) * b.density,
            .momentum = share * a.momentum + (1 - share) * b.momentum,
            .energy = share * a.energy + (1 - share) * b.energy};
}

constexpr auto signal_speed(auto density, auto momentum, auto energy) {
    using std::abs;
    using std::sqrt;
    const auto velocity = momentum / density;
    return abs(velocity) + sqrt(heat_ratio * (heat_ratio - 1) * (energy - 0.5 * momentum * velocity) / density);
}

constexpr void advance(var<double, n> density, var<double, n> momentum, var<double, n> energy, var<double> now,
                       in<double> dx) {
    const auto courant = 0.5 / max(signal_speed(density, momentum, energy));
    const tube start{.density = density, .momentum = momentum, .energy = energy};
    const tube halfway = weighted(0.75, start, euler_step(euler_step(start, courant), courant));
    const tube next = weighted(1.0 / 3, start, euler_step(halfway, courant));
    update(density, next.density);
    update(momentum, next.momentum);
    update(energy, next.energy);
    update(now, now + courant * dx);
}

using arrays = gas<double*>;

arrays new_arrays(long count) {
    return {.density = zeroed(count).data(), .momentum = zeroed(count).data(), .energy = zeroed(count).data()};
}

/// Face `i` is the left one of cell `i`.
[[gnu::noinline, gnu::flatten]] void find_fluxes(arrays from, arrays fluxes) {
    const auto find = [=](long face, auto cell_at) {
        const auto sides = [&](const double* field) {
            const auto near = [&](long offset) { return field[cell_at(face + offset)]; };
            return both_sides(near(-3), near(-2), near(-1), near(0), near(1), near(2));
        };
        const auto density = sides(from.density);
        const auto momentum = sides(from.momentum);
        const auto energy = sides(from.energy);
        std::tie(fluxes.density[face], fluxes.momentum[face], fluxes.energy[face]) = hll_flux(
            density, momentum, energy, [](double a, double b) { return b < a ? b : a; },
            [](double a, double b) { return a < b ? b : a; });
    };
    WEFT_INDEPENDENT_ITERATIONS
    for (long face = 3; face < cells - 2; ++face) find(face, [](long cell) { return cell; });
    for (const long face : {0L, 1L, 2L, cells - 2, cells - 1, cells})
        find(face, [](long cell) { return std::clamp(cell, 0L, cells - 1); });
}

struct advance_loop {
    arrays first = new_arrays(cells);
    arrays second = new_arrays(cells);
    arrays fluxes = new_arrays(cells + 1);

    /// Returns the time step.
    double operator()(arrays start, double dx) const {
        const double courant = 0.5 / largest_of(cells, [=](long at) {
                                   return signal_speed(start.density[at], start.momentum[at], start.energy[at]);
                               });
        const auto stage = [&](double share, arrays from, arrays to) {
            find_fluxes(from, fluxes);
            for (const auto field : {&arrays::density, &arrays::momentum, &arrays::energy}) {
                const double* const flux = fluxes.*field;
                WEFT_INDEPENDENT_ITERATIONS
                for (long at = 0; at < cells; ++at)
                    (to.*field)[at] = share * (start.*field)[at] +
                                      (1 - share) * ((from.*field)[at] - courant * (flux[at + 1] - flux[at]));
            }
        };
        stage(0, start, first);
        stage(0.75, first, second);
        stage(1.0 / 3, second, start);
        return courant * dx;
    }
};

}  // namespace

int main() {
    constexpr double dx = 1.0 / cells;
    const reals density = zeroed(cells);
    const reals momentum = zeroed(cells);
    const reals energy = zeroed(cells);
    const reals now = zeroed(1);
    for (std::size_t at = 0; at < cells; ++at) {
        const bool compressed = at < cells / 2;
        density[at] = (compressed ? 1 : 0.125) + 0.01 * std::sin(0.01 * static_cast<double>(at));
        energy[at] = compressed ? 2.5 : 0.25;
    }
    const advance_loop loop;
    compare<advance>(
        {.tolerance = 1e-9, .state = {density, momentum, energy, now}}, std::make_tuple(given(n, cells)),
        [&](auto run) { run(density, momentum, energy, now[0], dx); },
        [&] { now[0] += loop({.density = density.data(), .momentum = momentum.data(), .energy = energy.data()}, dx); });
}
