// A weather model's implicit vertical advection: the Thomas algorithm in each column, whose levels are contiguous.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto nx = dim<"nx">;
constexpr auto ny = dim<"ny">;
constexpr auto nz = dim<"nz">;
constexpr long rows = scaled(180);
constexpr long columns = 180;
constexpr long levels = 160;
constexpr long plane = columns * levels;

using volume = in<double, nx, ny, nz>;

constexpr void advect(var<double, nx, ny, nz> tendency, volume stage, in<double, nx + 1, ny, nz> wind, volume present,
                      volume forcing, in<double> rate) {
    const auto lift = 0.125 * (wind(but_first, whole, but_first) + wind(but_last, whole, but_first));
    const auto flux = lift * (stage(whole, whole, but_first) - stage(whole, whole, but_last));
    const auto subdiagonal = pad<2, 1, 0>(-lift);
    const auto superdiagonal = pad<2, 0, 1>(lift);
    const auto right_side = rate * present + forcing + tendency - pad<2, 1, 0>(flux) - pad<2, 0, 1>(flux);
    const auto zero = zeros<double, nx, ny>(stage);

    const auto eliminate = [&](auto previous, auto equation) {
        const auto [below, above, value] = equation;
        const auto reciprocal = 1 / (rate - below - above - previous.first * below);
        const std::pair reduced{above * reciprocal, (value - previous.second * below) * reciprocal};
        return std::pair{reduced, reduced};
    };
    const auto substitute = [](auto above, auto equation) {
        const auto unknown = equation.second - equation.first * above;
        return std::pair{unknown, unknown};
    };
    const auto [factors, values] =
        scan<2>(std::pair{zero, zero}, std::tuple{subdiagonal, superdiagonal, right_side}, eliminate).second;
    const auto downwards = scan<2>(zero, std::pair{flip<2>(factors), flip<2>(values)}, substitute).second;
    update(tendency, rate * (flip<2>(downwards) - present));
}

WEFT_ITEM void advect_column(long column, output tendency, input stage, input wind, input present, input forcing,
                             double rate) {
    const long bottom = column * levels;
    double factors[levels];
    double values[levels];
    double below = 0;
    double inflow = 0;
    double factor = 0;
    double value = 0;
    const auto eliminate = [&](long level, double above, double outflow) {
        const long at = bottom + level;
        const double reciprocal = 1 / (rate - below - above - factor * below);
        value = (rate * present[at] + forcing[at] + tendency[at] - inflow - outflow - value * below) * reciprocal;
        factor = above * reciprocal;
        values[level] = value;
        factors[level] = factor;
        below = -above;
        inflow = outflow;
    };
    for (long level = 0; level < levels - 1; ++level) {
        const long next = bottom + level + 1;
        const double lift = 0.125 * (wind[next + plane] + wind[next]);
        eliminate(level, lift, lift * (stage[next] - stage[next - 1]));
    }
    eliminate(levels - 1, 0, 0);

    double unknown = 0;
    for (long level = levels - 1; level >= 0; --level) {
        unknown = values[level] - factors[level] * unknown;
        tendency[bottom + level] = rate * (unknown - present[bottom + level]);
    }
}

[[gnu::noinline]] void advect_loop(output tendency, input stage, input wind, input present, input forcing,
                                   double rate) {
    for (long column = 0; column < rows * columns; ++column)
        advect_column(column, tendency, stage, wind, present, forcing, rate);
}

}  // namespace

int main() {
    constexpr double rate = 0.75;
    const reals tendency = random_values(rows * plane);
    const reals stage = random_values(rows * plane);
    const reals wind = random_values((rows + 1) * plane);
    const reals present = random_values(rows * plane);
    const reals forcing = random_values(rows * plane);
    compare<advect>(
        {.tolerance = 1e-10, .state = {tendency}},
        std::make_tuple(given(nx, rows), given(ny, columns), given(nz, levels)),
        [&](auto run) { run(tendency, stage, wind, present, forcing, rate); },
        [&] { advect_loop(tendency.data(), stage.data(), wind.data(), present.data(), forcing.data(), rate); },
        items<advect_column>{rows * columns});
}
