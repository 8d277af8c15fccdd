// Incompressible flow in a box under a moving lid. Each time step relaxes the pressure by Jacobi sweeps.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto ny = dim<"ny">;
constexpr auto nx = dim<"nx">;
constexpr auto steps = dim<"steps">;
constexpr auto sweeps = dim<"sweeps">;
constexpr long side = scaled_side(201, 2);
constexpr long step_count = 100;
constexpr long sweep_count = 20;

constexpr auto here(auto field) { return field(inner, inner); }
constexpr auto east(auto field) { return field(inner, upper); }
constexpr auto west(auto field) { return field(inner, lower); }
constexpr auto north(auto field) { return field(upper, inner); }
constexpr auto south(auto field) { return field(lower, inner); }

constexpr void cavity(var<double, ny, nx> velocity_x, var<double, ny, nx> velocity_y, var<double, ny, nx> pressure,
                      in<double> dt, in<double> dx, in<double> dy, in<double> density, in<double> viscosity) {
    const auto central_x = 0.5 / dx;
    const auto central_y = 0.5 / dy;
    const auto weight = 0.5 / (dx * dx + dy * dy);
    const auto advance = [&](auto fields, auto) {
        const auto u = std::get<0>(fields);
        const auto v = std::get<1>(fields);
        const auto du_dx = (east(u) - west(u)) * central_x;
        const auto du_dy = (north(u) - south(u)) * central_y;
        const auto dv_dx = (east(v) - west(v)) * central_x;
        const auto dv_dy = (north(v) - south(v)) * central_y;
        const auto source = density * ((du_dx + dv_dy) * (1 / dt) - du_dx * du_dx - 2 * du_dy * dv_dx - dv_dy * dv_dy);
        const auto relax = [&](auto guess, auto) {
            guess(inner, inner) = (east(guess) + west(guess)) * (dy * dy * weight) +
                                  (north(guess) + south(guess)) * (dx * dx * weight) -
                                  dx * dx * dy * dy * weight * source;
            guess(whole, -1) = guess(whole, -2);
            guess(0) = guess(1);
            guess(whole, 0) = guess(whole, 1);
            guess(-1) = 0;
            return std::pair{guess, std::tuple{}};
        };
        const auto p = scan<0>(std::get<2>(fields), iota<sweeps>(u), relax).first;
        const auto transport = [&](auto field, auto pressure_term, double at_lid) {
            field(inner, inner) = here(field) - here(u) * (dt / dx) * (here(field) - west(field)) -
                                  here(v) * (dt / dy) * (here(field) - south(field)) - pressure_term +
                                  viscosity * dt / (dx * dx) * (east(field) - 2 * here(field) + west(field)) +
                                  viscosity * dt / (dy * dy) * (north(field) - 2 * here(field) + south(field));
            field(0) = 0;
            field(whole, 0) = 0;
            field(whole, -1) = 0;
            field(-1) = at_lid;
            return field;
        };
        const auto next_u = transport(u, dt * central_x / density * (east(p) - west(p)), 1);
        const auto next_v = transport(v, dt * central_y / density * (north(p) - south(p)), 0);
        return std::pair{std::tuple{next_u, next_v, p}, std::tuple{}};
    };
    const auto last = scan<0>(std::tuple{velocity_x, velocity_y, pressure}, iota<steps>(velocity_x), advance).first;
    update(velocity_x, std::get<0>(last));
    update(velocity_y, std::get<1>(last));
    update(pressure, std::get<2>(last));
}

constexpr long lid = (side - 1) * side;

struct cavity_loop {
    double dt = 0.1 / ((side - 1) * (side - 1));
    double dx = 2.0 / (side - 1);
    double dy = 2.0 / (side - 1);
    double density = 1;
    double viscosity = 0.1;
    double* scratch = zeroed(4 * side * side).data();

    [[gnu::noinline]] void find_source(input u, input v, output source) const {
        const double central_x = 0.5 / dx;
        const double central_y = 0.5 / dy;
        const double frequency = 1 / dt;
        for (long row = side; row < lid; row += side)
            for (long at = row + 1; at < row + side - 1; ++at) {
                const double du_dx = (u[at + 1] - u[at - 1]) * central_x;
                const double du_dy = (u[at + side] - u[at - side]) * central_y;
                const double dv_dx = (v[at + 1] - v[at - 1]) * central_x;
                const double dv_dy = (v[at + side] - v[at - side]) * central_y;
                source[at] =
                    density * ((du_dx + dv_dy) * frequency - du_dx * du_dx - 2 * du_dy * dv_dx - dv_dy * dv_dy);
            }
    }

    [[gnu::noinline]] void relax(input p, input source, output next) const {
        const double weight = 0.5 / (dx * dx + dy * dy);
        const double weight_x = dy * dy * weight;
        const double weight_y = dx * dx * weight;
        const double weight_source = dx * dx * weight_x;
        for (long row = side; row < lid; row += side) {
            const long last = row + side - 1;
            for (long at = row + 1; at < last; ++at)
                next[at] = (p[at + 1] + p[at - 1]) * weight_x + (p[at + side] + p[at - side]) * weight_y -
                           weight_source * source[at];
            next[row] = next[row + 1];
            next[last] = next[last - 1];
        }
        std::copy_n(next + side, side, next);
        std::fill_n(next + lid, side, 0.0);
    }

    [[gnu::noinline]] void transport(input u, input v, input p, output next_u, output next_v) const {
        const double courant_x = dt / dx;
        const double courant_y = dt / dy;
        const double push_x = 0.5 * courant_x / density;
        const double push_y = 0.5 * courant_y / density;
        const double friction_x = viscosity * courant_x / dx;
        const double friction_y = viscosity * courant_y / dy;
        const auto carried = [=](const double* field, long at) {
            const double centre = field[at];
            return centre - u[at] * courant_x * (centre - field[at - 1]) -
                   v[at] * courant_y * (centre - field[at - side]) +
                   friction_x * (field[at + 1] - 2 * centre + field[at - 1]) +
                   friction_y * (field[at + side] - 2 * centre + field[at - side]);
        };
        for (long row = side; row < lid; row += side) {
#pragma omp simd
            for (long at = row + 1; at < row + side - 1; ++at) {
                next_u[at] = carried(u, at) - push_x * (p[at + 1] - p[at - 1]);
                next_v[at] = carried(v, at) - push_y * (p[at + side] - p[at - side]);
            }
            for (const long wall : {row, row + side - 1}) next_u[wall] = next_v[wall] = 0;
        }
        std::fill_n(next_u, side, 0.0);
        std::fill_n(next_v, side, 0.0);
        std::fill_n(next_u + lid, side, 1.0);
        std::fill_n(next_v + lid, side, 0.0);
    }

    void operator()(double* u, double* v, double* p) const {
        static_assert(step_count % 2 == 0, "the last swaps have to leave the fields in the caller's arrays");
        double* const source = scratch;
        double* next_u = scratch + side * side;
        double* next_v = scratch + 2 * side * side;
        double* next_p = scratch + 3 * side * side;
        for (long step = 0; step < step_count; ++step) {
            find_source(u, v, source);
            for (long sweep = 0; sweep < sweep_count; ++sweep) {
                relax(p, source, next_p);
                std::swap(p, next_p);
            }
            transport(u, v, p, next_u, next_v);
            std::swap(u, next_u);
            std::swap(v, next_v);
        }
    }
};

}  // namespace

int main() {
    const reals u = random_values(side * side, 0, 1e-3);
    const reals v = random_values(side * side, 0, 1e-3);
    const reals p = zeroed(side * side);
    const cavity_loop loop;
    compare<cavity>(
        {.tolerance = 1e-9, .state = {u, v, p}},
        std::make_tuple(given(ny, side), given(nx, side), given(steps, step_count), given(sweeps, sweep_count)),
        [&](auto run) { run(u, v, p, loop.dt, loop.dx, loop.dy, loop.density, loop.viscosity); },
        [&] { loop(u.data(), v.data(), p.data()); });
}
