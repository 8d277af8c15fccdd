// Lennard-Jones forces between the atoms of a shaken crystal in a periodic box, from lists of neighbours.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr auto listed = dim<"listed">;
constexpr long side = scaled_side(47, 3);
constexpr long atoms = side * side * side;
constexpr long neighbour_count = 56;
constexpr double spacing = 1.1;
constexpr double cutoff = 2.5;

constexpr auto force_over_distance(auto distance_squared) {
    const auto inverse_square = 1 / distance_squared;
    const auto inverse_sixth = inverse_square * inverse_square * inverse_square;
    return 24 * inverse_square * inverse_sixth * (2 * inverse_sixth - 1);
}

constexpr void find_forces(in<double, n, 3> positions, in<std::int32_t, n, listed> neighbours, in<double> box,
                           out<double, n, 3> forces) {
    const auto direct = expand_dims<1>(positions) - take<0>(positions, neighbours);
    const auto nearest = direct - box * round(direct * (1 / box));
    const auto squared = sum<2>(nearest * nearest, keep_dims);
    forces = sum<1>(where(squared < cutoff * cutoff, force_over_distance(squared), 0) * nearest);
}

WEFT_ITEM void find_force(long atom, input positions, const std::int32_t* __restrict neighbours, double box,
                          output forces) {
    const double per_box = 1 / box;
    double force[3] = {};
    for (long entry = atom * neighbour_count; entry < (atom + 1) * neighbour_count; ++entry) {
        const long other = neighbours[entry];
        const auto nearest = [&](long axis) {
            const double direct = positions[3 * atom + axis] - positions[3 * other + axis];
            return direct - box * std::nearbyint(direct * per_box);
        };
        const double apart[3] = {nearest(0), nearest(1), nearest(2)};
        const double squared = apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2];
        if (squared >= cutoff * cutoff) continue;
        const double strength = force_over_distance(squared);
        for (long axis = 0; axis < 3; ++axis) force[axis] += strength * apart[axis];
    }
    for (long axis = 0; axis < 3; ++axis) forces[3 * atom + axis] = force[axis];
}

[[gnu::noinline]] void find_forces_loop(input positions, const std::int32_t* __restrict neighbours, double box,
                                        output forces) {
    for (long atom = 0; atom < atoms; ++atom) find_force(atom, positions, neighbours, box, forces);
}

using site = std::array<long, 3>;

constexpr site site_of(long number, long width) {
    return {number / (width * width), number / width % width, number % width};
}

/// From a site of the lattice to those in its first five shells.
std::vector<site> neighbour_offsets() {
    std::vector<site> offsets;
    for (long number = 0; number < 5 * 5 * 5; ++number) {
        site offset = site_of(number, 5);
        for (long& component : offset) component -= 2;
        const long squared = offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2];
        if (squared >= 1 && squared <= 5) offsets.push_back(offset);
    }
    return offsets;
}

}  // namespace

int main() {
    constexpr double box = spacing * side;
    const reals positions = random_values(3 * atoms, -0.1, 0.1);
    const auto neighbours = zeroed<std::int32_t>(atoms * neighbour_count);
    const reals forces = zeroed(3 * atoms);
    const std::vector<site> offsets = neighbour_offsets();
    auto coordinate = positions.begin();
    auto neighbour = neighbours.begin();
    for (long atom = 0; atom < atoms; ++atom) {
        const site home = site_of(atom, side);
        for (const long component : home) *coordinate++ += spacing * static_cast<double>(component);
        for (const site& offset : offsets) {
            const auto wrapped = [&](std::size_t axis) { return (home[axis] + offset[axis] + side) % side; };
            *neighbour++ = static_cast<std::int32_t>((wrapped(0) * side + wrapped(1)) * side + wrapped(2));
        }
    }
    compare<find_forces>(
        {.tolerance = 1e-11, .results = {forces}}, std::make_tuple(given(n, atoms), given(listed, neighbour_count)),
        [&](auto run) { run(positions, neighbours, box, forces); },
        [&] { find_forces_loop(positions.data(), neighbours.data(), box, forces.data()); }, items<find_force>{atoms});
}
