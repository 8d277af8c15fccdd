#include <weft/weft.hpp>

#include "race.hpp"

using namespace weft;

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;

constexpr void by_rows(in<float, n, m> x, out<float, n, m> y) { y = softmax<1>(x); }

int main() {
    constexpr int rows = 512 * bench::scale;
    constexpr std::size_t columns = 1024;
    const auto x = bench::random_array<float>(rows * columns, -5, 5);
    const auto y = bench::random_array<float>(x.size());
    std::vector<double> totals(rows);
    for (std::size_t i = 0; i < x.size(); ++i) totals[i / columns] += std::exp(double{x[i]});
    bench::race race(bench::writes(y, [&](std::size_t i) { return std::exp(double{x[i]}) / totals[i / columns]; }));
    program<by_rows> run;
    race.enter("weft", [&] { run(given(n, rows), x, y); });
#if defined(WEFT_WITH_EIGEN)
    race.enter_eigen([&] {
        const auto from = bench::as_rows(x, rows);
        auto to = bench::as_rows(y, rows);
        for (int i = 0; i < rows; ++i) {
            to.row(i) = (from.row(i) - from.row(i).maxCoeff()).exp();
            to.row(i) *= 1 / to.row(i).sum();
        }
    });
#endif
    race.run();
}
