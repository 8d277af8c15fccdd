// An implicit Euler step of Robertson's three reactions in many cells, by Newton's method. Each cell stops when it has
// converged.

#include "cofactors.hpp"
#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr long cells = scaled(200'000);
constexpr double fast_rate = 3e7;
constexpr double medium_rate = 1e4;

constexpr auto by_cramers_rule(auto entry, auto right_side) {
    const auto reciprocal = 1 / determinant(entry);
    const auto unknown = [&](int column) {
        return (cofactor(entry, 0, column) * right_side(0) + cofactor(entry, 1, column) * right_side(1) +
                cofactor(entry, 2, column) * right_side(2)) *
               reciprocal;
    };
    return std::tuple{unknown(0), unknown(1), unknown(2)};
}

constexpr auto as_species = [](auto... amounts) { return concat<0>(expand_dims<0>(amounts)...); };

constexpr auto production(auto amounts, auto slow_rate) {
    const auto slow = slow_rate * amounts(0);
    const auto fast = fast_rate * amounts(1) * amounts(1);
    const auto medium = medium_rate * amounts(1) * amounts(2);
    return as_species(medium - slow, slow - fast - medium, fast);
}

constexpr void react(in<double, n, 3> before, in<double, n> slow_rates, in<double> dt, out<double, n, 3> after) {
    const auto solve_cell = [&](auto start, auto slow_rate) {
        const auto improve = [&](auto state) {
            const auto residual = state.first - start - dt * production(state.first, slow_rate);
            const auto slopes = jacobian(residual, state.first);
            const auto excess = std::apply(as_species, by_cramers_rule(slopes, residual));
            return std::pair{state.first - excess, max(abs(excess))};
        };
        return while_loop(std::pair{start, 1.0}, [](auto state) { return state.second >= 1e-12; }, improve).first;
    };
    after = vmap(solve_cell)(before, slow_rates);
}

WEFT_ITEM void react_cell(long cell, input before, input slow_rates, double dt, output after) {
    const double* const start = before + 3 * cell;
    const double slow_rate = slow_rates[cell];
    double a = start[0];
    double b = start[1];
    double c = start[2];
    double change = INFINITY;
    while (change >= 1e-12) {
        const double slow = slow_rate * a;
        const double fast = fast_rate * b * b;
        const double medium = medium_rate * b * c;
        const double residual[3] = {a - start[0] - dt * (medium - slow), b - start[1] - dt * (slow - fast - medium),
                                    c - start[2] - dt * fast};
        const double slopes[3][3] = {
            {1 + dt * slow_rate, -dt * medium_rate * c, -dt * medium_rate * b},
            {-dt * slow_rate, 1 + dt * (2 * fast_rate * b + medium_rate * c), dt * medium_rate * b},
            {0, -dt * (2 * fast_rate) * b, 1}};
        const auto [excess_a, excess_b, excess_c] = by_cramers_rule(
            [&](int row, int column) { return slopes[row][column]; }, [&](int row) { return residual[row]; });
        a -= excess_a;
        b -= excess_b;
        c -= excess_c;
        change = std::max({std::abs(excess_a), std::abs(excess_b), std::abs(excess_c)});
    }
    after[3 * cell] = a;
    after[3 * cell + 1] = b;
    after[3 * cell + 2] = c;
}

[[gnu::noinline, gnu::flatten]] void react_loop(input before, input slow_rates, double dt, output after) {
    for (long cell = 0; cell < cells; ++cell) react_cell(cell, before, slow_rates, dt, after);
}

}  // namespace

int main() {
    constexpr std::array fresh{1.0, 0.0, 0.0};
    constexpr std::array settled{0.9, 2.17e-5, 0.1};
    const reals before = zeroed(3 * cells);
    const reals slow_rates = random_values(cells, 0.039, 0.041);
    const reals after = zeroed(3 * cells);
    for (long cell = 0; cell < cells; ++cell)
        std::ranges::copy(cell % 20 == 0 ? fresh : settled, before.begin() + 3 * cell);
    compare<react>(
        {.tolerance = 1e-10, .results = {after}}, std::make_tuple(given(n, cells)),
        [&](auto run) { run(before, slow_rates, 0.1, after); },
        [&] { react_loop(before.data(), slow_rates.data(), 0.1, after.data()); }, items<react_cell>{cells});
}
