// A step of a D3Q19 lattice Boltzmann fluid in a periodic box. Each cell pulls its populations, and collides them.

#include "../kernels/kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr long side = 70;
constexpr long cells = side * side * side;
constexpr int populations = 19;

constexpr int velocity[populations][3] = {{0, 0, 0},   {1, 0, 0},  {-1, 0, 0}, {0, 1, 0},  {0, -1, 0},
                                          {0, 0, 1},   {0, 0, -1}, {1, 1, 0},  {-1, 1, 0}, {1, -1, 0},
                                          {-1, -1, 0}, {1, 0, 1},  {-1, 0, 1}, {1, 0, -1}, {-1, 0, -1},
                                          {0, 1, 1},   {0, -1, 1}, {0, 1, -1}, {0, -1, -1}};

constexpr void for_each_population(auto work) {
    [&]<int... Is>(std::integer_sequence<int, Is...>) {
        (work(std::integral_constant<int, Is>{}), ...);
    }(std::make_integer_sequence<int, populations>{});
}

/// Serves the graph and the loop. `pull(i)` is a population that arrives, and `leave(i, value)` takes its new value.
constexpr void collide(auto pull, auto leave) {
    auto density = pull(std::integral_constant<int, 0>{});
    std::array<decltype(density), 3> momentum{0 * density, 0 * density, 0 * density};
    for_each_population([&](auto i) {
        if (i > 0) density += pull(i);
        if constexpr (velocity[decltype(i)::value][0] != 0) momentum[0] += velocity[i][0] * pull(i);
        if constexpr (velocity[decltype(i)::value][1] != 0) momentum[1] += velocity[i][1] * pull(i);
        if constexpr (velocity[decltype(i)::value][2] != 0) momentum[2] += velocity[i][2] * pull(i);
    });
    const std::array u{momentum[0] / density, momentum[1] / density, momentum[2] / density};
    const auto rest = 1 - 1.5 * (u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
    for_each_population([&](auto i) {
        const double weight = i == 0 ? 1.0 / 3 : i < 7 ? 1.0 / 18 : 1.0 / 36;
        const auto along = 3 * (velocity[i][0] * u[0] + velocity[i][1] * u[1] + velocity[i][2] * u[2]);
        leave(i, pull(i) + 1.6 * (weight * density * (rest + along + 0.5 * along * along) - pull(i)));
    });
}

constexpr void step(in<double, populations, n, n, n> before, out<double, populations, n, n, n> after) {
    collide(
        [&]<int I>(std::integral_constant<int, I>) {
            return tensor(roll<0, velocity[I][0]>(roll<1, velocity[I][1]>(roll<2, velocity[I][2]>(before(I)))));
        },
        [&](int i, auto value) { after(i) = value; });
}

[[gnu::noinline, gnu::flatten]] void step_loop(input before, output after) {
    for (long x = 0; x < side; ++x) {
        for (long y = 0; y < side; ++y) {
            long rows[populations];
            for (int i = 0; i < populations; ++i)
                rows[i] =
                    i * cells + ((x - velocity[i][0] + side) % side * side + (y - velocity[i][1] + side) % side) * side;
            const auto update = [&](long low, long z, long high) {
                double pulled[populations];
                for_each_population([&](int i) {
                    pulled[i] = before[rows[i] + (velocity[i][2] > 0 ? low : velocity[i][2] < 0 ? high : z)];
                });
                collide([&](int i) { return pulled[i]; },
                        [&](int i, double value) { after[i * cells + (x * side + y) * side + z] = value; });
            };
            update(side - 1, 0, 1);
            WEFT_INDEPENDENT_ITERATIONS
            for (long z = 1; z < side - 1; ++z) update(z - 1, z, z + 1);
            update(side - 2, side - 1, 0);
        }
    }
}

}  // namespace

int main() {
    const reals before = random_values(populations * cells, 0.04, 0.06);
    const reals after = zeroed(populations * cells);
    compare<step>(
        {.tolerance = 1e-12, .results = {after}}, std::make_tuple(given(n, side)),
        [&](auto run) { run(before, after); }, [&] { step_loop(before.data(), after.data()); });
}
