// Shallow water on a periodic square: MUSCL, Rusanov's flux, and Heun's method at the time step that is stable.

#include "shallow_water.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto ny = dim<"ny">;
constexpr auto nx = dim<"nx">;
constexpr long rows = scaled(400);
constexpr long columns = 400;
constexpr long cells = rows * columns;

/// The state's axes are the field, y and x. Its fields are the depth, and the momenta along x and y.
constexpr int y_axis = 1;
constexpr int x_axis = 2;

template <int Axis>
constexpr auto along(auto water, auto part) {
    if constexpr (Axis == y_axis) return water(whole, part, whole);
    else return water(whole, whole, part);
}

template <int Axis>
constexpr auto differences(auto water) {
    return along<Axis>(water, but_first) - along<Axis>(water, but_last);
}

template <int Axis>
constexpr auto momentum_along(auto water) {
    return water(Axis == x_axis ? 1 : 2);
}

constexpr auto as_fields(auto... fields) { return concat<0>(expand_dims<0>(fields)...); }

template <int Axis>
constexpr auto physical_flux(auto water) {
    const auto depth = water(0);
    const auto velocity = momentum_along<Axis>(water) / depth;
    const auto pressure = 0.5 * gravity * depth * depth;
    if constexpr (Axis == x_axis) return as_fields(water(1), water(1) * velocity + pressure, water(2) * velocity);
    else return as_fields(water(2), water(1) * velocity, water(2) * velocity + pressure);
}

template <int Axis>
constexpr auto wave_speed(auto water) {
    return abs(momentum_along<Axis>(water) / water(0)) + sqrt(gravity * water(0));
}

template <int Axis>
constexpr auto outflow(auto water) {
    const auto padded = concat<Axis>(along<Axis>(water, range<-2>), water, along<Axis>(water, range<0, 2>));
    const auto jumps = differences<Axis>(padded);
    const auto half_slope = 0.5 * minmod(along<Axis>(jumps, but_last), along<Axis>(jumps, but_first));
    const auto centre = along<Axis>(padded, inner);
    const auto left = along<Axis>(centre + half_slope, but_last);
    const auto right = along<Axis>(centre - half_slope, but_first);
    return differences<Axis>(0.5 * (physical_flux<Axis>(left) + physical_flux<Axis>(right) -
                                    maximum(wave_speed<Axis>(left), wave_speed<Axis>(right)) * (right - left)));
}

constexpr void advance(var<double, 3, ny, nx> water, var<double> now, in<double> dx, in<double> end) {
    const auto dt = minimum(0.2 * dx / max(maximum(wave_speed<y_axis>(water), wave_speed<x_axis>(water))), end - now);
    const auto predicted = water - dt / dx * (outflow<y_axis>(water) + outflow<x_axis>(water));
    update(water, 0.5 * (water + predicted - dt / dx * (outflow<y_axis>(predicted) + outflow<x_axis>(predicted))));
    update(now, now + dt);
}

constexpr long flux_stride = columns + 8;

/// Fills `count` faces in a row of fluxes. `a` to `d` are the four cells across the first face, in fields that lie
/// `stride` apart.
template <int Axis>
[[gnu::flatten]] void find_fluxes(input a, input b, input c, input d, long stride, long count, output fluxes) {
    constexpr long normal = Axis == x_axis ? 1 : 2;
    constexpr long tangent = 3 - normal;
    WEFT_INDEPENDENT_ITERATIONS
    for (long face = 0; face < count; ++face) {
        const auto sides = [&](long field) {
            const long at = field * stride + face;
            return reconstruct(a[at], b[at], c[at], d[at]);
        };
        const rusanov flux{.depth = sides(0), .momentum = sides(normal)};
        const double sideways = flux.of_carried(sides(tangent));
        fluxes[face] = flux.of_depth();
        fluxes[normal * flux_stride + face] = flux.of_momentum();
        fluxes[tangent * flux_stride + face] = sideways;
    }
}

/// Face `i` is the left one of cell `i`. The four faces around the ends read a copy in which those ends meet.
void find_fluxes_in_row(input row, output fluxes) {
    double seam[3 * 8];
    for (long field = 0; field < 3; ++field) {
        std::copy_n(row + field * cells + columns - 4, 4, seam + field * 8);
        std::copy_n(row + field * cells, 4, seam + field * 8 + 4);
    }
    find_fluxes<x_axis>(row, row + 1, row + 2, row + 3, cells, columns - 4, fluxes + 2);
    find_fluxes<x_axis>(seam, seam + 1, seam + 2, seam + 3, 8, 4, fluxes + columns - 2);
    for (long field = 0; field < 3; ++field)
        std::copy_n(fluxes + field * flux_stride + columns, 2, fluxes + field * flux_stride);
}

/// An Euler step of `from`, which replaces `to` or is averaged with it.
template <bool Averages>
[[gnu::noinline]] void euler_step(input from, double courant, output to) {
    alignas(64) double fluxes[3][3 * flux_stride];
    double* const in_row = fluxes[0];
    double* below = fluxes[1];
    double* above = fluxes[2];
    const auto start_of = [=](long row) { return from + (row + rows) % rows * columns; };
    const auto find_fluxes_below = [&](long row, double* result) {
        find_fluxes<y_axis>(start_of(row - 2), start_of(row - 1), start_of(row), start_of(row + 1), cells, columns,
                            result);
    };
    find_fluxes_below(0, below);
    for (long row = 0; row < rows; ++row) {
        find_fluxes_below(row + 1, above);
        find_fluxes_in_row(start_of(row), in_row);
        for (long field = 0; field < 3; ++field)
            for (long column = 0; column < columns; ++column) {
                const long at = field * cells + row * columns + column;
                const long face = field * flux_stride + column;
                const double next = from[at] - courant * (above[face] - below[face] + in_row[face + 1] - in_row[face]);
                to[at] = Averages ? 0.5 * (to[at] + next) : next;
            }
        std::swap(below, above);
    }
}

/// Returns the time step.
double advance_loop(double* water, double* predicted, double dx, double time_left) {
    const double fastest = largest_of(cells, [=](long at) {
        const double momentum = std::max(std::abs(water[cells + at]), std::abs(water[2 * cells + at]));
        return momentum / water[at] + std::sqrt(gravity * water[at]);
    });
    const double dt = std::min(0.2 * dx / fastest, time_left);
    euler_step<false>(water, dt / dx, predicted);
    euler_step<true>(predicted, dt / dx, water);
    return dt;
}

}  // namespace

int main() {
    constexpr double dx = 1.0 / columns;
    constexpr double end = 5e-4;
    const reals water = zeroed(3 * cells);
    const reals predicted = zeroed(3 * cells);
    for (long cell = 0; cell < cells; ++cell) {
        const long y = cell / columns % columns - 150;
        const long x = cell % columns - 220;
        water.data()[cell] = 1 + 0.5 * std::exp(-0.001 * static_cast<double>(x * x + y * y));
    }
    const auto with_graph = [&](auto run) {
        double now = 0;
        while (now < end) run(water, now, dx, end);
    };
    const auto with_loop = [&] {
        double now = 0;
        while (now < end) now += advance_loop(water.data(), predicted.data(), dx, end - now);
    };
    compare<advance>({.tolerance = 1e-10, .state = {water}}, std::make_tuple(given(ny, rows), given(nx, columns)),
                     with_graph, with_loop);
}
