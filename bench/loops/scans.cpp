// Recurrences.

#include "compare.hpp"

using namespace weft;
using namespace loops;

namespace {

constexpr void biquad(in<float, n> x, out<float, n> y) {
    const auto step = [](auto past, auto sample) {
        const auto next = sample - 0.25 * past.second + 0.5 * past.first;
        return std::pair{std::pair{next, past.first}, next};
    };
    y = scan<0>(std::pair{zeros<float>(x), zeros<float>(x)}, x, step).second;
}

void biquad_loop(input<float> x, output<float> y) {
    float first = 0, second = 0;
    for (long i = 0; i < items; ++i) second = std::exchange(first, y[i] = x[i] - 0.25F * second + 0.5F * first);
}

constexpr void smooth_rows(in<double, n, m> x, out<double, n, m> y) {
    y = scan<1>(zeros<double, n>(x), x, [](auto h, auto sample) {
            return std::pair{0.9 * h + sample, 0.9 * h + sample};
        }).second;
}

void smooth_rows_loop(input<double> x, output<double> y) {
    for (long row = 0; row < side * side; row += side) {
        double h = 0;
        for (long i = row; i < row + side; ++i) y[i] = h = 0.9 * h + x[i];
    }
}

constexpr void pendulum(in<double, n> push, out<double, n> angle) {
    const auto step = [](auto state, auto force) {
        const auto speed = 0.999 * state.second + 0.01 * (force - state.first * (1 - state.first * state.first / 6));
        const auto next = state.first + 0.01 * speed;
        return std::pair{std::pair{next, speed}, next};
    };
    angle = scan<0>(std::pair{zeros<double>(push), zeros<double>(push)}, push, step).second;
}

void pendulum_loop(input<double> push, output<double> angle) {
    double now = 0;
    double speed = 0;
    for (long i = 0; i < items; ++i) {
        speed = 0.999 * speed + 0.01 * (push[i] - now * (1 - now * now / 6));
        angle[i] = now += 0.01 * speed;
    }
}

constexpr void running_sums(in<float, n, 4> x, out<float, n, 4> y) { y = cumsum<1>(x); }

void running_sums_loop(input<float> x, output<float> y) {
    for (long row = 0; row < 4 * items; row += 4) {
        float total = 0;
        for (long i = row; i < row + 4; ++i) y[i] = total += x[i];
    }
}

}  // namespace

int main(int count, char** arguments) {
    return run_row(count, arguments,
                   {{"biquad", [] { compare<biquad, float>(biquad_loop, items, items, -1, 1); }},
                    {"rows", [] { compare<smooth_rows, double>(smooth_rows_loop, grid, grid, -1, 1, given(n, side)); }},
                    {"pendulum", [] { compare<pendulum, double>(pendulum_loop, items, items, -1, 1); }},
                    {"cumsum", [] { compare<running_sums, float>(running_sums_loop, 4 * items, 4 * items, -1, 1); }}});
}
