// Two steps of a D2Q9 lattice Boltzmann fluid: BGK collisions, periodic streaming, and bounce-back at a disc.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto ny = dim<"ny">;
constexpr auto nx = dim<"nx">;
constexpr long rows = scaled(500);
constexpr long columns = 1000;
constexpr long cells = rows * columns;

struct direction {
    int x;
    int y;
    int opposite;
    double weight;
};

constexpr direction lattice[9] = {
    {.x = 0, .y = 0, .opposite = 0, .weight = 4.0 / 9},   {.x = 1, .y = 0, .opposite = 3, .weight = 1.0 / 9},
    {.x = 0, .y = 1, .opposite = 4, .weight = 1.0 / 9},   {.x = -1, .y = 0, .opposite = 1, .weight = 1.0 / 9},
    {.x = 0, .y = -1, .opposite = 2, .weight = 1.0 / 9},  {.x = 1, .y = 1, .opposite = 7, .weight = 1.0 / 36},
    {.x = -1, .y = 1, .opposite = 8, .weight = 1.0 / 36}, {.x = -1, .y = -1, .opposite = 5, .weight = 1.0 / 36},
    {.x = 1, .y = -1, .opposite = 6, .weight = 1.0 / 36}};

template <int Direction = 0>
constexpr void for_each_direction(auto work) {
    work(std::integral_constant<int, Direction>{});
    if constexpr (Direction < 8) for_each_direction<Direction + 1>(work);
}

constexpr auto equilibrium(direction along, auto density, auto u, auto v) {
    const auto projection = 3 * (along.x * u + along.y * v);
    return along.weight * density * (1 + projection + 0.5 * projection * projection - 1.5 * (u * u + v * v));
}

constexpr void collide_and_stream(in<double, 9, ny, nx> before, in<bool, ny, nx> solid, in<double> relaxation,
                                  out<double, 9, ny, nx> after) {
    const tensor density = sum<0>(before);
    tensor momentum_x = zeros_like(density);
    tensor momentum_y = zeros_like(density);
    for (int i = 0; i < 9; ++i) {
        momentum_x += lattice[i].x * before(i);
        momentum_y += lattice[i].y * before(i);
    }
    const auto u = momentum_x / density;
    const auto v = momentum_y / density;
    for_each_direction([&]<int I>(std::integral_constant<int, I>) {
        const auto settled = equilibrium(lattice[I], density, u, v);
        const auto leaving = where(solid, before(lattice[I].opposite), before(I) + relaxation * (settled - before(I)));
        after(I) = roll<0, lattice[I].y>(roll<1, lattice[I].x>(leaving));
    });
}

/// Of the cell at `column` in `row`, whose neighbours are at `left` and `right`. `solid` is read as bytes, since g++
/// vectorises no loop that loads a `bool`.
WEFT_ITEM void push(long row, long left, long column, long right, input before, const bool* __restrict solid,
                    double relaxation, output after) {
    const long row_starts[3] = {(row + rows - 1) % rows * columns, row * columns, (row + 1) % rows * columns};
    const long cell = row * columns + column;
    double share[9];
    double density = 0;
    for_each_direction([&](int i) {
        share[i] = before[i * cells + cell];
        density += share[i];
    });
    const double u = (share[1] - share[3] + share[5] - share[6] - share[7] + share[8]) / density;
    const double v = (share[2] - share[4] + share[5] + share[6] - share[7] - share[8]) / density;
    const bool bounces = reinterpret_cast<const unsigned char*>(solid)[cell] != 0;
    for_each_direction([&]<int I>(std::integral_constant<int, I>) {
        constexpr direction along = lattice[I];
        const double relaxed = share[I] + relaxation * (equilibrium(along, density, u, v) - share[I]);
        const long target = along.x < 0 ? left : along.x > 0 ? right : column;
        after[I * cells + row_starts[along.y + 1] + target] = bounces ? share[along.opposite] : relaxed;
    });
}

WEFT_ITEM void push_cell(long cell, input before, const bool* __restrict solid, double relaxation, output after) {
    const long column = cell % columns;
    push(cell / columns, (column + columns - 1) % columns, column, (column + 1) % columns, before, solid, relaxation,
         after);
}

[[gnu::noinline, gnu::flatten]] void collide_and_stream_loop(input before, const bool* __restrict solid,
                                                             double relaxation, output after) {
    for (long row = 0; row < rows; ++row) {
        push(row, columns - 1, 0, 1, before, solid, relaxation, after);
        WEFT_INDEPENDENT_ITERATIONS
        for (long column = 1; column < columns - 1; ++column)
            push(row, column - 1, column, column + 1, before, solid, relaxation, after);
        push(row, columns - 2, columns - 1, 0, before, solid, relaxation, after);
    }
}

}  // namespace

int main() {
    constexpr double relaxation = 1.7;
    constexpr long radius = columns / 16;
    const reals even = random_values(9 * cells, 0.98, 1.02);
    const reals odd = zeroed(9 * cells);
    const auto solid = zeroed<bool>(cells);
    for (std::size_t at = 0; at < even.size(); ++at) even[at] *= lattice[at / cells].weight;
    for (long cell = 0; cell < cells; ++cell) {
        const long y = cell / columns - rows / 2;
        const long x = cell % columns - columns / 4;
        solid.data()[cell] = x * x + y * y < radius * radius;
    }

    const auto with_graph = [&](auto run) {
        run(even, solid, relaxation, odd);
        run(odd, solid, relaxation, even);
    };
    const auto with_loop = [&] {
        collide_and_stream_loop(even.data(), solid.data(), relaxation, odd.data());
        collide_and_stream_loop(odd.data(), solid.data(), relaxation, even.data());
    };
    compare<collide_and_stream>({.tolerance = 1e-11, .state = {even}, .results = {odd}},
                                std::make_tuple(given(ny, rows), given(nx, columns)), with_graph, with_loop,
                                items<push_cell>{cells});
}
