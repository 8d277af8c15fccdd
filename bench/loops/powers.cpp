// Powers of `double`.

#include "compare.hpp"

using namespace weft;
using namespace loops;

namespace {

constexpr void fraction(in<double, n> x, out<double, n> y) { y = pow(x, 1.4); }

void fraction_loop(input<double> x, output<double> y) {
    for (long i = 0; i < items; ++i) y[i] = std::pow(x[i], 1.4);
}

constexpr void cubes(in<double, n> x, out<double, n> y) { y = pow(x, 3); }

void cubes_loop(input<double> x, output<double> y) {
    for (long i = 0; i < items; ++i) y[i] = x[i] * x[i] * x[i];
}

constexpr void roots(in<double, n> x, out<double, n> y) { y = pow(x, 0.5); }

void roots_loop(input<double> x, output<double> y) {
    for (long i = 0; i < items; ++i) y[i] = std::sqrt(x[i]);
}

}  // namespace

int main(int count, char** arguments) {
    return run_row(count, arguments,
                   {{"fraction", [] { compare<fraction, double>(fraction_loop, items, items, 0.1, 10); }},
                    {"cube", [] { compare<cubes, double>(cubes_loop, items, items, -10, 10); }},
                    {"root", [] { compare<roots, double>(roots_loop, items, items, 0.1, 10); }}});
}
