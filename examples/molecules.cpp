// A small crystal of Lennard-Jones atoms. Only the energy is written down: the forces are its gradient.

#include <cmath>
#include <cstdint>
#include <iostream>
#include <vector>
#include <weft/weft.hpp>

using namespace weft;

constexpr auto atoms = dim<"atoms">;
constexpr auto slots = dim<"slots">;

/// Each atom lists its neighbours, and pads the list with -1. An empty slot counts as an atom that is far away.
constexpr auto potential(tensor<double, atoms, 3> x, tensor<std::int32_t, atoms, slots> neighbours) {
    const auto apart = take<0>(x, neighbours, outside(1e9)) - expand_dims<1>(x);
    const auto inverse_sixth = pow(sum<2>(apart * apart), -3);
    return 2 * sum(inverse_sixth * (inverse_sixth - 1));
}

struct motion {
    tensor<double, atoms, 3> x;
    tensor<double, atoms, 3> v;
};

constexpr void advance(in<std::int32_t, atoms, slots> neighbours, in<double> dt, in<std::int32_t> steps,
                       var<double, atoms, 3> x, var<double, atoms, 3> v, out<double> energy) {
    const auto leapfrog = [&](motion now) {
        const auto halfway = watch(now.x + dt / 2 * now.v);
        const auto kicked = now.v - dt * grad(potential(halfway, neighbours), halfway);
        return motion{halfway + dt / 2 * kicked, kicked};
    };
    const motion last = repeat(steps, motion{x, v}, leapfrog);
    update(x, last.x);
    update(v, last.v);
    energy = potential(last.x, neighbours) + sum(last.v * last.v) / 2;
}

/// The atoms within `reach` of each, in rows of `width`.
std::vector<std::int32_t> neighbour_list(const std::vector<double>& x, double reach, std::size_t width) {
    const std::size_t count = x.size() / 3;
    std::vector<std::int32_t> list(count * width, -1);
    for (std::size_t i = 0; i < count; ++i)
        for (std::size_t j = 0, found = 0; j < count && found < width; ++j) {
            const auto apart = [&](std::size_t axis) { return x[3 * i + axis] - x[3 * j + axis]; };
            if (j != i && std::hypot(apart(0), apart(1), apart(2)) < reach)
                list[i * width + found++] = static_cast<std::int32_t>(j);
        }
    return list;
}

int main() {
    std::vector<double> x;
    for (int site = 0; site < 6 * 6 * 6; ++site) {
        const int place[] = {site % 6, site / 6 % 6, site / 36};
        if ((place[0] + place[1] + place[2]) % 2 != 0) continue;
        for (const int each : place) x.push_back(0.8 * each);
    }
    std::vector<double> v(x.size());
    const auto neighbours = neighbour_list(x, 2.1, 48);  // the atoms only vibrate, so it stays good

    program<advance> run;
    const auto energy_after = [&](std::int32_t steps) {
        double energy = 0;
        run(neighbours, 0.002, steps, x, v, energy);
        std::cout << "energy " << energy << ", first atom at " << x[0] << '\n';
        return energy;
    };
    const double first = energy_after(0);
    return std::abs(energy_after(500) / first - 1) < 1e-4 && x[0] != 0 ? 0 : 1;
}
