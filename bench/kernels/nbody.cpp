// Bodies under softened gravity, advanced by leapfrog, with both energies after each step.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr auto steps = dim<"steps">;
constexpr long bodies = scaled_side(100, 2);
constexpr long step_count = 900;

constexpr auto separations(auto position) { return position - expand_dims<1>(position); }

constexpr auto acceleration_at(auto position, auto mass, auto softening) {
    const auto apart = separations(position);
    const auto squared = sum<2>(apart * apart) + softening * softening;
    return sum<1>(apart * expand_dims<2>(mass / (squared * sqrt(squared))));
}

constexpr auto potential_at(auto position, auto mass) {
    const auto x = separations(position(whole, 0));
    const auto y = separations(position(whole, 1));
    const auto z = separations(position(whole, 2));
    const auto body = iota<n>(position);
    return -sum(where(body > expand_dims<1>(body), mass * expand_dims<1>(mass) / sqrt(x * x + y * y + z * z), 0));
}

constexpr void orbit(in<double, n> mass, var<double, n, 3> positions, var<double, n, 3> velocities, in<double> dt,
                     in<double> softening, out<double, steps> kinetic, out<double, steps> potential) {
    const auto leap = [&](auto motion, auto) {
        auto [position, velocity, acceleration] = motion;
        velocity += acceleration * (dt / 2);
        position += velocity * dt;
        acceleration = acceleration_at(position, mass, softening);
        velocity += acceleration * (dt / 2);
        return std::pair{
            std::tuple{position, velocity, acceleration},
            std::pair{0.5 * sum(expand_dims<1>(mass) * velocity * velocity), potential_at(position, mass)}};
    };
    const auto [last, energies] = scan<0>(
        std::tuple{positions, velocities, acceleration_at(positions, mass, softening)}, iota<steps>(positions), leap);
    update(positions, std::get<0>(last));
    update(velocities, std::get<1>(last));
    kinetic = energies.first;
    potential = energies.second;
}

/// The loop keeps each component in an array of its own, so that vectors run along the bodies.
using components = double[3][bodies];

[[gnu::noinline]] void accelerate(input mass, const components& position, double softening, components& acceleration) {
    for (auto& component : acceleration) std::ranges::fill(component, 0.0);
    for (long source = 0; source < bodies; ++source) {
        const double source_x = position[0][source];
        const double source_y = position[1][source];
        const double source_z = position[2][source];
#pragma omp simd
        for (long body = 0; body < bodies; ++body) {
            const double x = source_x - position[0][body];
            const double y = source_y - position[1][body];
            const double z = source_z - position[2][body];
            const double squared = x * x + y * y + z * z + softening * softening;
            const double strength = mass[source] / (squared * std::sqrt(squared));
            acceleration[0][body] += strength * x;
            acceleration[1][body] += strength * y;
            acceleration[2][body] += strength * z;
        }
    }
}

[[gnu::noinline]] double potential_energy(input mass, const components& position) {
    double depth[bodies] = {};
    for (long source = 1; source < bodies; ++source)
        for (long body = 0; body < source; ++body) {
            const double x = position[0][source] - position[0][body];
            const double y = position[1][source] - position[1][body];
            const double z = position[2][source] - position[2][body];
            depth[body] += mass[source] / std::sqrt(x * x + y * y + z * z);
        }
    return -dot_product(bodies, mass, depth);
}

[[gnu::noinline]] void orbit_loop(input mass, output positions, output velocities, double dt, double softening,
                                  output kinetic, output potential) {
    alignas(64) components position;
    alignas(64) components velocity;
    alignas(64) components acceleration;
    const auto for_each_component = [](auto work) {
        for (long axis = 0; axis < 3; ++axis)
            for (long body = 0; body < bodies; ++body) work(axis, body);
    };
    for_each_component([&](long axis, long body) {
        position[axis][body] = positions[3 * body + axis];
        velocity[axis][body] = velocities[3 * body + axis];
    });
    accelerate(mass, position, softening, acceleration);
    for (long step = 0; step < step_count; ++step) {
        for_each_component([&](long axis, long body) {
            velocity[axis][body] += acceleration[axis][body] * (dt / 2);
            position[axis][body] += velocity[axis][body] * dt;
        });
        accelerate(mass, position, softening, acceleration);
        double speed_squared[bodies] = {};
        for_each_component([&](long axis, long body) {
            velocity[axis][body] += acceleration[axis][body] * (dt / 2);
            speed_squared[body] += velocity[axis][body] * velocity[axis][body];
        });
        kinetic[step] = 0.5 * dot_product(bodies, mass, speed_squared);
        potential[step] = potential_energy(mass, position);
    }
    for_each_component([&](long axis, long body) {
        positions[3 * body + axis] = position[axis][body];
        velocities[3 * body + axis] = velocity[axis][body];
    });
}

}  // namespace

int main() {
    constexpr double dt = 2e-4;
    constexpr double softening = 0.1;
    const reals mass = random_values(bodies, 0.1, 0.3);
    const reals positions = random_values(3 * bodies);
    const reals velocities = random_values(3 * bodies);
    const reals kinetic = zeroed(step_count);
    const reals potential = zeroed(step_count);
    compare<orbit>(
        {.tolerance = 1e-8, .state = {positions, velocities}, .results = {kinetic, potential}},
        std::make_tuple(given(n, bodies), given(steps, step_count)),
        [&](auto run) { run(mass, positions, velocities, dt, softening, kinetic, potential); },
        [&] {
            orbit_loop(mass.data(), positions.data(), velocities.data(), dt, softening, kinetic.data(),
                       potential.data());
        });
}
