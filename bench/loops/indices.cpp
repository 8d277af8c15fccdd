// Gathers and scatters.

#include "compare.hpp"

using namespace weft;
using namespace loops;

namespace {

constexpr void interpolate(in<double, n> x, out<double, n> y) {
    const auto table = x(range<0, 257>);
    const auto place = x * 256;
    const auto cell = cast<std::int32_t>(place);
    const auto left = take<0>(table, cell);
    y = left + (place - cast<double>(cell)) * (take<0>(table, cell + 1) - left);
}

void interpolate_loop(input<double> x, output<double> y) {
    for (long i = 0; i < items; ++i) {
        const auto cell = static_cast<std::int32_t>(x[i] * 256);
        y[i] = x[cell] + (x[i] * 256 - cell) * (x[cell + 1] - x[cell]);
    }
}

constexpr void histogram(in<std::uint8_t, n> x, out<std::int32_t, 256> y) {
    y = scatter_add<0>(zeros<std::int32_t, 256>(x), x, 1);
}

void histogram_loop(input<std::uint8_t> x, output<std::int32_t> y) {
    std::fill(y, y + 256, 0);
    for (long i = 0; i < items; ++i) ++y[x[i]];
}

constexpr long entries = 1024;

constexpr void elements(in<std::int32_t, n> x, out<std::int32_t, n> y) { y = take<0>(x(range<0, entries>), x); }

void elements_loop(input<std::int32_t> x, output<std::int32_t> y) {
    for (long i = 0; i < items; ++i) y[i] = x[x[i]];
}

constexpr void triples(in<std::int64_t, n, 3> x, out<std::int64_t, n, 3> y) { y = take<0>(x, x(whole, 0)); }

void triples_loop(input<std::int64_t> x, output<std::int64_t> y) {
    for (long i = 0; i < items; ++i)
        for (long c = 0; c < 3; ++c) y[3 * i + c] = x[3 * x[3 * i] + c];
}

constexpr void columns(in<std::int32_t, n, m> x, out<std::int32_t, n, m> y) { y = take<1>(x, x(0)); }

void columns_loop(input<std::int32_t> x, output<std::int32_t> y) {
    for (long row = 0; row < grid; row += side)
        for (long j = 0; j < side; ++j) y[row + j] = x[row + x[j]];
}

constexpr void deposit(in<double, n> x, out<double, entries> y) {
    y = scatter_add<0>(zeros<double, entries>(x), cast<std::int32_t>(x * entries), x * x);
}

void deposit_loop(input<double> x, output<double> y) {
    std::fill(y, y + entries, 0);
    for (long i = 0; i < items; ++i) y[static_cast<std::int32_t>(x[i] * entries)] += x[i] * x[i];
}

}  // namespace

int main(int count, char** arguments) {
    return run_row(
        count, arguments,
        {{"interpolate", [] { compare<interpolate, double>(interpolate_loop, items, items, 0, 1); }},
         {"histogram", [] { compare<histogram, std::uint8_t, std::int32_t>(histogram_loop, items, 256, 0, 255); }},
         {"elements", [] { compare<elements, std::int32_t>(elements_loop, items, items, 0, entries); }},
         {"triples", [] { compare<triples, std::int64_t>(triples_loop, 3 * items, 3 * items, 0, entries); }},
         {"columns", [] { compare<columns, std::int32_t>(columns_loop, grid, grid, 0, side, given(n, side)); }},
         {"deposit", [] { compare<deposit, double>(deposit_loop, items, entries, 0, 1); }}});
}
