#include <cmath>
#include <tuple>
#include <vector>
#include <weft/weft.hpp>

// A subject of the compile-time rows: the gradient of 200 time steps of Euler's equations in one dimension, with WENO5
// reconstruction, HLL fluxes and a Runge-Kutta scheme of three stages. That is over 5,000 nodes, few of them alike.
// With -DSTAGES=1 the scheme is forward Euler, and the graph has a third of the size.

#if !defined(STAGES)
#define STAGES 3
#endif

using namespace weft;

constexpr auto n = dim<"n">;
constexpr double heat_ratio = 1.4;
constexpr double dt_over_dx = 0.1;

/// Density, momentum and energy, or their fluxes.
template <class Field>
using conserved = std::tuple<Field, Field, Field>;
using cells = conserved<tensor<double, n>>;
using face_field = tensor<double, n + 1>;

constexpr auto squared(auto x) { return x * x; }

/// The value at the face between `own` and `next`, seen from `own`.
constexpr face_field reconstruct(auto far, auto previous, auto own, auto next, auto beyond) {
    const auto weight = [](double ideal, auto curvature, auto slope) {
        return ideal / squared(13.0 / 12 * squared(curvature) + squared(slope) * 0.25 + 1e-6);
    };
    const auto upwind = weight(0.1, far - 2 * previous + own, far - 4 * previous + 3 * own);
    const auto central = weight(0.6, previous - 2 * own + next, previous - next);
    const auto downwind = weight(0.3, own - 2 * next + beyond, 3 * own - 4 * next + beyond);
    const auto total = upwind * (2 * far - 7 * previous + 11 * own) + central * (5 * own - previous + 2 * next) +
                       downwind * (2 * own + 5 * next - beyond);
    return total / (6 * (upwind + central + downwind));
}

/// The first and the last cell are repeated beyond the ends.
constexpr face_field at_faces(tensor<double, n> q, bool from_left) {
    const auto wide = concat<0>(broadcast<3>(q(0)), q, broadcast<3>(q(-1)));
    const face_field shifted[] = {wide(range<0, -5>), wide(range<1, -4>), wide(range<2, -3>),
                                  wide(range<3, -2>), wide(range<4, -1>), wide(range<5>)};
    const auto cell = [&](int k) { return shifted[from_left ? k : 5 - k]; };
    return reconstruct(cell(0), cell(1), cell(2), cell(3), cell(4));
}

/// The gas on one side of each face.
struct side {
    conserved<face_field> state;
    conserved<face_field> flux;
    face_field slowest;
    face_field fastest;
};

constexpr side side_of(const cells& u, bool left) {
    const face_field density = at_faces(std::get<0>(u), left);
    const face_field momentum = at_faces(std::get<1>(u), left);
    const face_field energy = at_faces(std::get<2>(u), left);
    const auto velocity = momentum / density;
    const auto pressure = (heat_ratio - 1) * (energy - 0.5 * momentum * velocity);
    const auto sound = sqrt(heat_ratio * pressure / density);
    return {.state = {density, momentum, energy},
            .flux = {momentum, momentum * velocity + pressure, (energy + pressure) * velocity},
            .slowest = velocity - sound,
            .fastest = velocity + sound};
}

/// One stage: a step of forward Euler from `u`, blended with `kept` of `start`.
constexpr cells advance(const cells& start, const cells& u, double kept) {
    const side left = side_of(u, true);
    const side right = side_of(u, false);
    const auto low = minimum(minimum(left.slowest, right.slowest), 0);
    const auto high = maximum(maximum(left.fastest, right.fastest), 0);
    const auto per_spread = 1 / (high - low);
    const auto field = [&]<std::size_t K>(std::integral_constant<std::size_t, K>) -> tensor<double, n> {
        const auto jump = std::get<K>(right.state) - std::get<K>(left.state);
        const auto flux =
            (high * std::get<K>(left.flux) - low * std::get<K>(right.flux) + low * high * jump) * per_spread;
        const auto moved = std::get<K>(u) - dt_over_dx * (flux(range<1>) - flux(range<0, -1>));
        if (kept == 0) return moved;
        return kept * std::get<K>(start) + (1 - kept) * moved;
    };
    return {field(std::integral_constant<std::size_t, 0>()), field(std::integral_constant<std::size_t, 1>()),
            field(std::integral_constant<std::size_t, 2>())};
}

constexpr void adjoint(in<double, n> density, in<double, n> momentum, in<double, n> energy, out<double> cost,
                       out<double, n> by_energy) {
    const auto time_step = [](const cells& start, auto) {
        const double kept[] = {0, 0.75, 1.0 / 3};
        cells u = start;
        for (int stage = 0; stage < STAGES; ++stage) u = advance(start, u, kept[stage]);
        return std::pair(u, std::tuple());
    };
    const auto last = scan<0>(cells(density, momentum, energy), iota<200>(density), time_step).first;
    const auto motion = sum(squared(std::get<1>(last)));
    cost = motion;
    by_energy = grad(motion, energy);
}

/// Fails unless one element of the gradient agrees with central differences.
int main() {
    constexpr std::size_t count = 256;
    constexpr std::size_t probe = 100;
    const std::vector<double> density(count, 1);
    const std::vector<double> momentum(count);
    std::vector<double> gradient(count);
    program<adjoint> run;
    const auto cost_with = [&](double nudge) {
        std::vector<double> energy(count);
        for (std::size_t i = 0; i < count; ++i) energy[i] = 2.5 + 0.1 * std::cos(static_cast<double>(i) / 30);
        energy[probe] += nudge;
        double cost = NAN;
        return run.try_run(density, momentum, energy, cost, gradient).ok() ? cost : NAN;
    };
    const double difference = (cost_with(1e-6) - cost_with(-1e-6)) / 2e-6;
    cost_with(0);
    return std::abs(gradient[probe] / difference - 1) < 1e-4 ? 0 : 1;
}
