// Prints the least seconds for 100 steps of a shock tube, and its mass.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <vector>

#include "solver.hpp"

int main() {
    constexpr int cells = 10000;
    double least = 1e9;
    double mass = 0;
    for (int run = 0; run < 7; ++run) {
        std::vector<double> rho(cells, 0.125), momentum(cells), energy(cells, 0.25);
        std::fill_n(rho.begin(), cells / 2, 1.0);
        std::fill_n(energy.begin(), cells / 2, 2.5);
        const auto start = std::chrono::steady_clock::now();
        advance(100, rho, momentum, energy);
        least = std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
        mass = std::reduce(rho.begin(), rho.end());
    }
    std::printf("%g %.6f\n", least, mass);
}
