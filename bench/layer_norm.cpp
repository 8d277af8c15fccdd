#include <weft/weft.hpp>

#include "race.hpp"

using namespace weft;

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;

constexpr void layer_norm(in<float, n, m> x, in<float, m> scale, in<float, m> shift, out<float, n, m> y) {
    y = (x - mean<1>(x, keep_dims)) * rsqrt(variance<1>(x, keep_dims) + 1e-5F) * scale + shift;
}

int main() {
    constexpr int rows = 512 * bench::scale;
    constexpr std::size_t columns = 1024;
    const auto x = bench::random_array<float>(rows * columns, -3, 5);
    const auto y = bench::random_array<float>(x.size());
    const auto scale = bench::random_array<float>(columns);
    const auto shift = bench::random_array<float>(columns);
    std::vector<double> means(rows);
    std::vector<double> variances(rows);
    for (std::size_t i = 0; i < x.size(); ++i) means[i / columns] += double{x[i]} / columns;
    for (std::size_t i = 0; i < x.size(); ++i)
        variances[i / columns] += std::pow(x[i] - means[i / columns], 2) / columns;
    bench::race race(bench::writes(y, [&](std::size_t i) {
        return (x[i] - means[i / columns]) / std::sqrt(variances[i / columns] + 1e-5) * scale[i % columns] +
               shift[i % columns];
    }));
    program<layer_norm> run;
    race.enter("weft", [&] { run(x, scale, shift, y); });
#if defined(WEFT_WITH_EIGEN)
    race.enter_eigen([&] {
        const auto from = bench::as_rows(x, rows);
        auto to = bench::as_rows(y, rows);
        for (int i = 0; i < rows; ++i) {
            const float centre = from.row(i).mean();
            const float factor = 1 / std::sqrt((from.row(i) - centre).square().mean() + 1e-5F);
            to.row(i) =
                (from.row(i) - centre) * factor * bench::as_rows(scale, 1).row(0) + bench::as_rows(shift, 1).row(0);
        }
    });
#endif
    race.run();
}
