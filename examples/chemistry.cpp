// Robertson's stiff reactions in many cells, by implicit Euler steps. Each cell runs its own Newton iteration, whose
// Jacobian weft derives from the rates.

#include <cmath>
#include <iostream>
#include <vector>
#include <weft/weft.hpp>

using namespace weft;

constexpr auto cells = dim<"cells">;
using species = tensor<double, 3>;

constexpr species production(species y, tensor<double> slow_rate) {
    const auto slow = slow_rate * y(0);
    const auto fast = 3e7 * y(1) * y(1);
    const auto medium = 1e4 * y(1) * y(2);
    return stack<0>(medium - slow, slow - fast - medium, fast);
}

/// By Cramer's rule.
constexpr species solved(tensor<double, 3, 3> a, species right) {
    const auto cross = [](species u, species v) {
        return stack<0>(u(1) * v(2) - u(2) * v(1), u(2) * v(0) - u(0) * v(2), u(0) * v(1) - u(1) * v(0));
    };
    return (right(0) * cross(a(1), a(2)) + right(1) * cross(a(2), a(0)) + right(2) * cross(a(0), a(1))) /
           sum(a(0) * cross(a(1), a(2)));
}

constexpr void react(in<double, cells> slow_rates, in<double> dt, var<double, cells, 3> amounts) {
    const auto implicit_step = [&](species before, tensor<double> slow_rate) {
        const auto improve = [&](auto state) {
            const auto [y, change, tries] = state;
            const auto residual = y - before - dt * production(y, slow_rate);
            const auto excess = solved(jacobian(residual, y), residual);
            return std::tuple{y - excess, max(abs(excess)), tries + 1};
        };
        const auto goes_on = [](auto state) { return (std::get<1>(state) > 1e-13) & (std::get<2>(state) < 50); };
        return std::get<0>(while_loop(std::tuple{before, 1.0, 0}, goes_on, improve));
    };
    update(amounts, vmap(implicit_step)(amounts, slow_rates));
}

static_assert(plan<react>.kernels == 1 && plan<react>.workspace_bytes(given(cells, 1'000'000)) == 0);

int main() {
    constexpr std::size_t count = 100;
    std::vector<double> slow_rates(count);
    std::vector<double> amounts(3 * count);
    for (std::size_t cell = 0; cell < count; ++cell) {
        slow_rates[cell] = 0.04 * static_cast<double>(1 + cell);
        amounts[3 * cell] = 1;
    }
    program<react> step;
    for (int i = 0; i < 4000; ++i) step(slow_rates, 0.01, amounts);
    std::cout << "at t = 40, the first cell has " << amounts[0] << ", " << amounts[1] << " and " << amounts[2] << '\n';
    return std::abs(amounts[0] - 0.715827) < 1e-4 ? 0 : 1;  // the exact solution, to six digits
}
