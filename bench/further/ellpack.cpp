// A banded sparse matrix with 27 entries in each row, times a vector.

#include "../kernels/kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr auto width = dim<"width">;
constexpr long rows = 200'000;
constexpr long entries = 27;

constexpr void multiply(in<std::int32_t, n, width> columns, in<double, n, width> values, in<double, n> x,
                        out<double, n> y) {
    y = sum<1>(values * take<0>(x, columns));
}

[[gnu::noinline]] void multiply_loop(const std::int32_t* columns, input values, input x, output y) {
    for (long row = 0; row < rows; ++row) {
        double product = 0;
        for (long at = row * entries; at < (row + 1) * entries; ++at) product += values[at] * x[columns[at]];
        y[row] = product;
    }
}

}  // namespace

int main() {
    const auto columns = random_values<std::int32_t>(rows * entries, 0, 4000);
    for (long at = 0; at < rows * entries; ++at)
        columns.data()[at] = static_cast<std::int32_t>((at / entries + columns.data()[at]) % rows);
    const reals values = random_values(rows * entries), x = random_values(rows), y = zeroed(rows);
    compare<multiply>(
        {.tolerance = 1e-12, .results = {y}}, std::make_tuple(given(n, rows), given(width, entries)),
        [&](auto run) { run(columns, values, x, y); },
        [&] { multiply_loop(columns.data(), values.data(), x.data(), y.data()); });
}
