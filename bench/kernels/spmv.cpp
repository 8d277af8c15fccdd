// A matrix in compressed rows times a vector.

#include <numeric>

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto m = dim<"m">;
constexpr auto n = dim<"n">;
constexpr auto entries = dim<"entries">;
constexpr long side = scaled(262'144);
constexpr long entry_count = 32 * side;

constexpr void multiply(in<std::int32_t, m + 1> starts, in<std::int32_t, entries> columns, in<double, entries> values,
                        in<double, n> x, out<double, m> y) {
    y = sparse::matmul(starts, columns, values, x);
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

    const auto starts = zeroed<std::int32_t>(side + 1);
    for (const std::int32_t row : rows) ++starts[static_cast<std::size_t>(row) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    compare<multiply>(
        {.tolerance = 1e-12, .results = {y}},
        std::make_tuple(given(m, side), given(n, side), given(entries, entry_count)),
        [&](auto run) { run(starts, columns, values, x, y); },
        [&] { multiply_loop(starts.data(), columns.data(), values.data(), x.data(), y.data()); });
}
