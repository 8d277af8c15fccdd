// The gradient of a misfit after 256 steps of shallow water, by the first depth. The loop is the adjoint, written out.

#include <numbers>

#include "shallow_water.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr long cells = scaled(10'000);
constexpr int step_count = 256;
constexpr double courant = 0.1;
constexpr double first_velocity = 0.3;

constexpr auto differences(auto field) { return field(but_first) - field(but_last); }

constexpr auto at_faces(auto field) {
    const auto padded = concat<0>(field(range<-2>), field, field(range<0, 2>));
    const auto jumps = differences(padded);
    const auto half_slope = 0.5 * minmod(jumps(but_last), jumps(but_first));
    const auto centre = padded(inner);
    return std::pair{(centre + half_slope)(but_last), (centre - half_slope)(but_first)};
}

constexpr auto euler_step(auto water) {
    const auto [depth_left, depth_right] = at_faces(water.first);
    const auto [momentum_left, momentum_right] = at_faces(water.second);
    const auto velocity_left = momentum_left / depth_left;
    const auto velocity_right = momentum_right / depth_right;
    const auto fastest =
        maximum(abs(velocity_left) + sqrt(gravity * depth_left), abs(velocity_right) + sqrt(gravity * depth_right));
    const auto depth_flux = 0.5 * (momentum_left + momentum_right - fastest * (depth_right - depth_left));
    const auto momentum_flux = 0.5 * (momentum_left * velocity_left + 0.5 * gravity * depth_left * depth_left +
                                      momentum_right * velocity_right + 0.5 * gravity * depth_right * depth_right -
                                      fastest * (momentum_right - momentum_left));
    return std::pair{water.first - courant * differences(depth_flux),
                     water.second - courant * differences(momentum_flux)};
}

constexpr auto heun_step = [](auto water, auto) {
    const auto twice = euler_step(euler_step(water));
    return std::pair{std::pair{0.5 * (water.first + twice.first), 0.5 * (water.second + twice.second)}, std::tuple{}};
};

constexpr void misfit(in<double, n> depth, in<double, n> observed, out<double> loss, out<double, n> sensitivity) {
    const auto last = scan<0>(std::pair{depth, first_velocity * depth}, iota<step_count>(depth), heun_step).first;
    const auto residual = last.first - observed;
    const auto objective = 0.5 * sum(residual * residual);
    loss = objective;
    sensitivity = grad(objective, depth);
}

/// The loop's fields come in pairs that lie `pitch` apart, with two ghost cells at each end. Face `i` is the left one
/// of cell `i`.
constexpr long pitch = cells + 4;

double* new_pairs(long count) { return zeroed(2 * pitch * count).data() + 2; }

void wrap_around(double* pair) {
    for (double* const field : {pair, pair + pitch}) {
        std::copy_n(field + cells - 2, 2, field - 2);
        std::copy_n(field, 2, field + cells);
    }
}

inline rusanov flux_at(const double* water, long face) {
    const auto sides = [=](const double* field) {
        return reconstruct(field[face - 2], field[face - 1], field[face], field[face + 1]);
    };
    return {.depth = sides(water), .momentum = sides(water + pitch)};
}

class misfit_loop {
public:
    /// Records each step's state, and returns the last.
    const double* simulate(input depth) const {
        for (long at = 0; at < cells; ++at) {
            tape_[at] = depth[at];
            tape_[pitch + at] = first_velocity * depth[at];
        }
        wrap_around(tape_);
        for (long step = 0; step < step_count; ++step) {
            forwards(recorded(step), recorded(step), 0, predicted_);
            forwards(predicted_, recorded(step), 0.5, recorded(step + 1));
        }
        return recorded(step_count);
    }

    /// Returns the loss.
    double operator()(input depth, input observed, output sensitivity) const {
        const double* const last = simulate(depth);
        for (long at = 0; at < cells; ++at) {
            adjoint_[at] = last[at] - observed[at];
            adjoint_[pitch + at] = 0;
        }
        const double loss = 0.5 * dot_product(cells, adjoint_, adjoint_);
        for (long step = step_count - 1; step >= 0; --step) {
            forwards(recorded(step), recorded(step), 0, predicted_);
            backwards(predicted_, adjoint_, once_back_);
            backwards(recorded(step), once_back_, twice_back_);
            WEFT_INDEPENDENT_ITERATIONS
            for (long at = 0; at < pitch + cells; ++at) adjoint_[at] = 0.5 * (adjoint_[at] + twice_back_[at]);
        }
        for (long at = 0; at < cells; ++at) sensitivity[at] = adjoint_[at] + first_velocity * adjoint_[pitch + at];
        return loss;
    }

private:
    double* recorded(long step) const { return tape_ + 2 * pitch * step; }

    /// `to` gets `share` of `start`, and the rest from an Euler step of `from`.
    [[gnu::flatten]] void forwards(const double* from, const double* start, double share, output to) const {
        double* const fluxes = scratch_;
        WEFT_INDEPENDENT_ITERATIONS
        for (long face = 0; face <= cells; ++face) {
            const rusanov flux = flux_at(from, face);
            fluxes[face] = flux.of_depth();
            fluxes[pitch + face] = flux.of_momentum();
        }
        for (const long field : {0L, pitch})
            for (long at = field; at < field + cells; ++at)
                to[at] = share * start[at] + (1 - share) * (from[at] - courant * (fluxes[at + 1] - fluxes[at]));
        wrap_around(to);
    }

    /// Takes the adjoint `after` an Euler step of `water` to the one `before` it.
    void backwards(const double* water, double* after, double* before) const {
        wrap_around(after);
        back_through_fluxes(water, after, by_left_, by_right_);
        wrap_around(by_left_);
        for (const long field : {0L, pitch})
            back_through_slopes(water + field, after + field, by_left_ + field, by_right_ + field, before + field);
    }

    /// Finds the adjoints of the values on the left and on the right of each face.
    [[gnu::flatten]] static void back_through_fluxes(input water, input after, output by_left, output by_right) {
        WEFT_INDEPENDENT_ITERATIONS
        for (long face = 0; face < cells; ++face) {
            const rusanov flux = flux_at(water, face);
            const double by_depth_flux = 0.5 * courant * (after[face] - after[face - 1]);
            const double by_momentum_flux = 0.5 * courant * (after[pitch + face] - after[pitch + face - 1]);
            const double by_fastest = -by_depth_flux * (flux.depth.right - flux.depth.left) -
                                      by_momentum_flux * (flux.momentum.right - flux.momentum.left);
            const double unless_left_wins = flux.speed.left < flux.speed.right ? 0 : 0.5 * by_fastest;
            const double by_left_speed = flux.speed.left > flux.speed.right ? by_fastest : unless_left_wins;
            const auto store = [&](double face_values::* side, double by_speed, double damping, double* result) {
                const double velocity = flux.velocity.*side;
                const double through_velocity =
                    (by_momentum_flux * flux.momentum.*side + (velocity > 0 ? by_speed : -by_speed)) / flux.depth.*side;
                result[face] = by_depth_flux * damping + by_momentum_flux * gravity * flux.depth.*side -
                               through_velocity * velocity + by_speed * 0.5 * gravity / flux.celerity.*side;
                result[pitch + face] = by_depth_flux + by_momentum_flux * (velocity + damping) + through_velocity;
            };
            store(&face_values::left, by_left_speed, flux.fastest, by_left);
            store(&face_values::right, by_fastest - by_left_speed, -flux.fastest, by_right);
        }
    }

    void back_through_slopes(input field, input after, input by_left, input by_right, output before) const {
        double* const by_jump_behind = scratch_;
        double* const by_jump_ahead = scratch_ + pitch;
        WEFT_INDEPENDENT_ITERATIONS
        for (long at = 0; at < cells; ++at) {
            const double behind = field[at] - field[at - 1];
            const double ahead = field[at + 1] - field[at];
            const double by_slope = 0.5 * (by_left[at + 1] - by_right[at]);
            const double by_smaller = behind * ahead > 0 ? by_slope : 0;
            const double by_behind = std::abs(behind) < std::abs(ahead) ? by_smaller : 0;
            by_jump_behind[at] = by_behind;
            by_jump_ahead[at] = by_smaller - by_behind;
        }
        wrap_around(scratch_);
        WEFT_INDEPENDENT_ITERATIONS
        for (long at = 0; at < cells; ++at)
            before[at] = after[at] + by_left[at + 1] + by_right[at] + by_jump_behind[at] - by_jump_behind[at + 1] -
                         by_jump_ahead[at] + by_jump_ahead[at - 1];
    }

    double* tape_ = new_pairs(step_count + 1);
    double* predicted_ = new_pairs(1);
    double* scratch_ = new_pairs(1);
    double* by_left_ = new_pairs(1);
    double* by_right_ = new_pairs(1);
    double* adjoint_ = new_pairs(1);
    double* once_back_ = new_pairs(1);
    double* twice_back_ = new_pairs(1);
};

}  // namespace

int main() {
    const reals depth = zeroed(cells);
    const reals true_depth = zeroed(cells);
    const reals observed = zeroed(cells);
    const reals loss = zeroed(1);
    const reals sensitivity = zeroed(cells);
    for (std::size_t at = 0; at < cells; ++at) {
        const double angle = 2 * std::numbers::pi * static_cast<double>(at * bench::scale % cells) / cells;
        depth[at] = 1 + 0.02 * std::sin(7 * angle + 0.123);
        true_depth[at] = depth[at] + 0.03 * std::sin(20 * angle + 1);
    }
    const misfit_loop loop;
    std::copy_n(loop.simulate(true_depth.data()), cells, observed.begin());
    compare<misfit>(
        {.tolerance = 1e-6, .results = {loss, sensitivity}}, std::make_tuple(given(n, cells)),
        [&](auto run) { run(depth, observed, loss[0], sensitivity); },
        [&] { loss[0] = loop(depth.data(), observed.data(), sensitivity.data()); });
}
