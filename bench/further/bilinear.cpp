// An equation of state: pressures from a table over density and energy.

#include "../kernels/kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr long cells = 2'000'000;
constexpr int side = 128;

constexpr void look_up(in<double, side * side> table, in<double, n> density, in<double, n> energy,
                       out<double, n> pressure) {
    const auto x = density * (side - 1), y = energy * (side - 1);
    const auto row = clip(floor(x), 0, side - 2), column = clip(floor(y), 0, side - 2);
    const auto corner = cast<std::int32_t>(row) * side + cast<std::int32_t>(column);
    const auto along = [&](int offset) {
        return (1 - (y - column)) * take<0>(table, corner + offset) +
               (y - column) * take<0>(table, corner + offset + 1);
    };
    pressure = (1 - (x - row)) * along(0) + (x - row) * along(side);
}

[[gnu::noinline]] void look_up_loop(input table, input density, input energy, output pressure) {
    for (long i = 0; i < cells; ++i) {
        const double x = density[i] * (side - 1), y = energy[i] * (side - 1);
        const int row = std::clamp(static_cast<int>(x), 0, side - 2),
                  column = std::clamp(static_cast<int>(y), 0, side - 2);
        const auto along = [&](int at) { return (1 - (y - column)) * table[at] + (y - column) * table[at + 1]; };
        pressure[i] = (1 - (x - row)) * along(row * side + column) + (x - row) * along((row + 1) * side + column);
    }
}

}  // namespace

int main() {
    const reals table = random_values(long{side} * side), density = random_values(cells), energy = random_values(cells);
    const reals pressure = zeroed(cells);
    compare<look_up>(
        {.tolerance = 1e-12, .results = {pressure}}, std::make_tuple(given(n, cells)),
        [&](auto run) { run(table, density, energy, pressure); },
        [&] { look_up_loop(table.data(), density.data(), energy.data(), pressure.data()); });
}
