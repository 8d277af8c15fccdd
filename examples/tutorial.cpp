// The programs of docs/tutorial.md.

#include <cmath>
#include <iostream>
#include <numeric>
#include <vector>
#include <weft/inspect.hpp>
#include <weft/weft.hpp>

namespace graphs {
using namespace weft;

constexpr auto n = dim<"n">;

constexpr void standardize(in<float, n, 3> points, out<float, n, 3> scores) {
    const auto centred = points - mean<0>(points);
    scores = centred / sqrt(mean<0>(centred * centred));
}

}  // namespace graphs

namespace graphs {

constexpr auto curvature(auto u) { return u(range<0, -2>) - 2 * u(range<1, -1>) + u(range<2>); }

constexpr void diffuse(in<double> rate, var<double, n> heat) {
    update(heat(range<1, -1>), heat(range<1, -1>) + rate * curvature(heat));
}

constexpr void swing(in<double> dt, var<double> x, var<double> v) {
    const auto next_v = update(v, v - dt * x);
    update(x, x + dt * next_v);  // with v in the place of next_v, this would be forward Euler
}

constexpr void burgers(in<double> inflow, in<double> end, var<double, n> u) {
    const auto dx = 1 / cast<double>(extent_of<0>(u));
    const auto step = [&](auto state) {
        auto [v, time] = state;
        const auto dt = minimum(0.9 * dx / max(v), end - time);
        v(range<1>) -= dt / dx * diff(v * v / 2);
        v(0) = inflow;
        return std::pair{v, time + dt};
    };
    const auto goes_on = [&](auto state) { return state.second < end; };
    update(u, while_loop(std::pair{u, 0.0}, goes_on, step).first);
}

struct gas {
    in<double, n> rho, momentum, energy;
    in<double> gamma;
    WEFT_NAMES(rho, momentum, energy, gamma);
};

constexpr void pressure(gas q, out<double, n> p) {
    p = maximum((q.gamma - 1) * (q.energy - q.momentum * q.momentum / (2 * q.rho)), 0);
}

constexpr void regress(params p, in<float, n, 2> x, in<float, n> y, out<float> loss) {
    const auto w = p.get<float, 2>("w");
    const auto error = matmul(x, w) - y;
    const auto mean_square = mean(error * error);
    loss = mean_square;
    update(w, w - 0.1f * grad(mean_square, w));
}

static_assert(plan<regress>.temporaries <= 2);

}  // namespace graphs

bool first_call() {
    const std::vector<float> points{1, 10, 100, 3, 30, 300};
    std::vector<float> scores(6);
    weft::program<graphs::standardize> run;
    run(points, scores);  // n is 2, and the scores are -1, -1, -1, 1, 1, 1
    if (scores != std::vector<float>{-1, -1, -1, 1, 1, 1}) return false;

    scores.resize(9);
    const weft::status outcome = run.try_run(points, scores);
    std::cout << outcome.message() << '\n';
    return !outcome.ok();
}

bool state() {
    std::vector<double> heat{0, 0, 4, 0, 0};
    weft::program<graphs::diffuse> step;
    step(0.25, heat);  // 0, 1, 2, 1, 0
    return heat == std::vector<double>{0, 1, 2, 1, 0};
}

/// Leapfrog keeps the amplitude of 1, which forward Euler would raise to 145.
bool oscillator() {
    double x = 1;
    double v = 0;
    weft::program<graphs::swing> step;
    for (int i = 0; i < 1000; ++i) step(0.1, x, v);
    return std::abs(std::hypot(x, v) - 1) < 0.06;
}

/// The shock between 2 and 1 moves at 1.5, so the mean grows at that rate.
bool solver() {
    std::vector<double> u(100, 1);
    u[0] = 2;
    weft::program<graphs::burgers>()(2.0, 0.4, u);
    return std::abs(std::accumulate(u.begin(), u.end(), 0.0) / 100 - (1.01 + 1.5 * 0.4)) < 1e-9;
}

bool names() {
    using weft::named;
    const std::vector<double> rho{1, 2}, momentum{2, 0}, energy{4, 6};
    std::vector<double> p(2);
    weft::program<graphs::pressure> state_equation;
    state_equation(named<"gamma">(1.5), named<"rho">(rho), named<"momentum">(momentum), named<"energy">(energy), p);
    return p == std::vector<double>{1, 3};
}

bool training() {
    const std::vector<float> x{1, 0, 0, 1, 1, 1}, y{2, -3, -1};
    float loss = 0;
    weft::weights store;
    weft::program<graphs::regress> fit;
    fit.initialize(store);  // adds "w", as zeros
    for (int i = 0; i < 200; ++i) fit(store, x, y, loss);
    const auto w = store.get<float>("w");  // close to 2 and -3
    return std::abs(w[0] - 2) + std::abs(w[1] + 3) < 1e-3F;
}

int main() {
    std::cout << weft::describe<graphs::regress>(weft::given(graphs::n, 1000));
    return first_call() && state() && oscillator() && solver() && names() && training() ? 0 : 1;
}
