// A sparse matrix times a vector. The graph reads a row index for each entry, and the loop reads compressed rows.

#include <numeric>

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto m = dim<"m">;
constexpr auto n = dim<"n">;
constexpr auto entries = dim<"entries">;
constexpr long side = 262'144 * bench::scale;
constexpr long entry_count = 32 * side;

constexpr void multiply(in<std::int32_t, entries> rows, in<std::int32_t, entries> columns, in<double, entries> values,
                        in<double, n> x, out<double, m> y) {
    y = scatter_add<0>(zeros<double, m>(x), rows, values * take<0>(x, columns));
}

[[gnu::noinline]] void multiply_loop(const std::int32_t* starts, const std::int32_t* columns, input values, input x,
                                     output y) {
    for (long row = 0; row < side; ++row) {
        double product = 0;
        for (long entry = starts[row]; entry < starts[row + 1]; ++entry) product += values[entry] * x[columns[entry]];
        y[row] = product;
    }
}

}  // namespace

int main() {
    const auto rows = random_values<std::int32_t>(entry_count, 0, side);
    const auto columns = random_values<std::int32_t>(entry_count, 0, side);
    const reals values = random_values(entry_count);
    const reals x = random_values(side);
    const reals y = zeroed(side);

    std::int32_t* const starts = zeroed<std::int32_t>(side + 1).data();
    for (const std::int32_t row : rows) ++starts[row + 1];
    std::partial_sum(starts, starts + side + 1, starts);
    for (std::int32_t row = 0; row < side; ++row)
        std::fill(rows.begin() + starts[row], rows.begin() + starts[row + 1], row);

    compare<multiply>(
        {.tolerance = 1e-12, .results = {y}}, std::tuple{given(m, side), given(n, side), given(entries, entry_count)},
        [&](auto run) { run(rows, columns, values, x, y); },
        [&] { multiply_loop(starts, columns.data(), values.data(), x.data(), y.data()); });
}
