#include <iostream>
#include <vector>
#include <weft/inspect.hpp>

// Finds a NaN in a step of the Euler equations, looks at the values behind it, and then times the step.

using namespace weft;

constexpr auto n = dim<"n">;

/// The speed of the waves in each cell of a gas, relative to the fastest.
constexpr void waves(in<double, n> rho, in<double, n> momentum, in<double, n> energy, out<double, n> ratio) {
    const auto u = momentum / rho;
    const auto p = 0.4 * (energy - 0.5 * momentum * u);
    const auto speed = abs(u) + sqrt(1.4 * p / rho);
    ratio = speed / max(speed);
}

/// A place for a breakpoint: its body is ordinary C++, which runs during the call.
struct probe {
    static constexpr bool has_effect = true;
    static void shape(auto) {}
    static void run(operand<double, 1> x) {
        for (std::int64_t i = 0; i < x.size(); ++i)
            if (x(i) < 0) std::cerr << "negative at " << i << '\n';
    }
};

constexpr void pressure(in<double, n> rho, in<double, n> momentum, in<double, n> energy, out<double, n> p) {
    p = debug::print("p", 0.4 * (energy - 0.5 * momentum * momentum / rho));
    op<probe>(p);
}

bool find_the_nan() {
    const std::vector<double> rho{1, 1, 1, 1}, momentum{0, 1, 3, 0}, energy{2.5, 3, 2, 2.5};
    std::vector<double> result(4);

    program<waves, debug::check_finite> checked;
    const status outcome = checked.try_run(rho, momentum, energy, result);
    std::cout << outcome.message() << '\n';

    program<pressure> shown;
    debug::print_to(shown, std::cerr);
    shown(rho, momentum, energy, result);

    return outcome.message().ends_with("debugging.cpp:15: sqrt gave NaN at [2]");
}

bool find_the_slow_kernel() {
    const std::vector<double> rho(1000000, 1.0), momentum(rho.size(), 0.5), energy(rho.size(), 2.5);
    std::vector<double> result(rho.size());

    program<waves, debug::timed> run;
    run(rho, momentum, energy, result);
    debug::reset_times(run);  // the first call has paid for page faults
    for (int step = 0; step < 20; ++step) run(rho, momentum, energy, result);
    std::cout << describe(run);

    std::vector<const char*> open;
    const auto push = [&](const char* label) { open.push_back(label); };
    const auto pop = [&](const char*) { open.pop_back(); };
    debug::on_kernels(run, push, pop);
    run(rho, momentum, energy, result);
    return open.empty() && open.capacity() > 0;
}

int main() { return find_the_nan() && find_the_slow_kernel() ? 0 : 1; }
