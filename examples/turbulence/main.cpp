// Checks the solver on the Taylor-Green vortex, and then lets random eddies merge and draws them.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <numeric>
#include <random>
#include <vector>

#include "../arguments.hpp"
#include "../png.hpp"
#include "flow.hpp"

namespace {

using solver = weft::program<turbulence::advance>;

double mean_square(const std::vector<double>& w) {
    return std::inner_product(w.begin(), w.end(), w.begin(), 0.0) / static_cast<double>(w.size());
}

/// The vortex keeps its shape, and its amplitude decays at the rate 2 nu.
void check_taylor_green(solver& advance) {
    constexpr int side = 32;
    constexpr double nu = 0.05;
    std::vector<double> w;
    const auto wave = [](int i) { return std::sin(2 * std::numbers::pi * i / side); };
    for (int y = 0; y < side; ++y)
        for (int x = 0; x < side; ++x) w.push_back(2 * wave(x) * wave(y));
    const double before = mean_square(w);
    advance(weft::given(turbulence::n, side), nu, 0.01, 100, w);
    const double rate = std::log(before / mean_square(w)) / 2;
    std::printf("Taylor-Green vortex: decay rate %.12f, and %.12f in theory\n", rate, 2 * nu);
    if (!(std::abs(rate - 2 * nu) < 1e-10)) throw std::runtime_error("the decay rate is wrong");
}

/// Red turns anticlockwise, and blue clockwise.
void draw(const std::string& path, const std::vector<double>& w, int side) {
    const double scale = 3 * std::sqrt(mean_square(w));
    const auto faded = [](double by) { return static_cast<std::uint8_t>(255 * (1 - std::clamp(by, 0.0, 1.0))); };
    std::vector<std::uint8_t> pixels;
    for (auto row = w.end(); row != w.begin(); row -= side)
        for (const double each : std::span(row - side, row))
            pixels.insert(pixels.end(),
                          {faded(-each / scale), faded(0.8 * std::abs(each) / scale), faded(each / scale)});
    save_png(path, pixels, side, 3);
}

void simulate(arguments::list given) {
    if (given.size() > 2) throw std::invalid_argument("there are more than two arguments");
    const auto side = static_cast<int>(arguments::number_below(4097, given[0]));
    if (side < 32) throw std::invalid_argument("the side is at least 32");
    solver advance;
    check_taylor_green(advance);

    std::mt19937 random(1);
    std::vector<double> w(static_cast<std::size_t>(side * side));
    for (double& each : w) each = std::normal_distribution()(random);
    const auto grid = weft::view(w.data(), {side, side});
    weft::program<turbulence::stir>{}(grid);
    for (int time = 1; time <= 10; ++time) {
        advance(16.0 / (side * side), 2.0 / side, side / 2, grid);
        std::printf("time %2d: enstrophy %.4f\n", time, mean_square(w) / 2);
    }
    if (!(mean_square(w) < 16)) throw std::runtime_error("the enstrophy has grown");
    draw(given[1], w, side);
    std::printf("vorticity saved as %s\n", given[1].c_str());
}

}  // namespace

int main(int count, char** values) { return arguments::run(count, values, "turbulence SIDE PICTURE.png", simulate); }
